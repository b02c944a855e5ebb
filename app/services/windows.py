"""Find the runs that enter a window of the latest runs when others are removed from it."""

from collections import Counter
from collections.abc import Collection, Iterator

from app.assessment.runs import PUBLISHED, compute_network_hash
from app.measurements.series import evict_excess_item
from app.models import Run
from app.models.runs import RunQuerySet


def load_missing_runs(
    runs: RunQuerySet, capacity: int, present_ids: Collection[str]
) -> Iterator[tuple[int, Run]]:
    """Yield the index and row of each run in the window over `runs` that is not in `present_ids`.

    The indexes ascend, so each run can be inserted in turn.
    """
    window: list[tuple[str, str]] = []
    for candidate in reversed(_load_candidates(runs, capacity)):
        window.append(candidate)
        evict_excess_item(window, capacity, lambda item: compute_network_hash(item[1]))
    for index, (run_id, _) in enumerate(window):
        if run_id not in present_ids:
            yield index, Run.objects.select_related("submitter").get(id=run_id)


def _load_candidates(runs: RunQuerySet, capacity: int) -> list[tuple[str, str]]:
    """Return the id and network of every run that can be in the window, latest first.

    A window has the latest run of each network before the second latest of any. So the number of
    rows that the queries return depends only on `capacity`. No index covers their filters, so the
    database may still scan all runs of the model.
    """
    candidates: list[tuple[str, str]] = []
    count_by_network: Counter[str] = Counter()
    remaining = uploads = runs.exclude(source=PUBLISHED).order_by("-sequence")
    while page := list(remaining.values_list("sequence", "id", "network")[: 2 * capacity]):
        candidates += ((run_id, network) for _, run_id, network in page)
        count_by_network.update(network for _, _, network in page)
        # The number of runs that one network can have in the window.
        max_count = capacity - len(count_by_network) + 1
        if max_count <= 1:
            return candidates
        complete_networks = [name for name, count in count_by_network.items() if count >= max_count]
        remaining = uploads.filter(sequence__lt=page[-1][0]).exclude(network__in=complete_networks)
    # Published tables precede all other runs, as in a rebuild.
    return candidates + sorted(
        runs.filter(source=PUBLISHED).values_list("id", "network"), reverse=True
    )
