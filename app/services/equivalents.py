"""Equivalent models: those that share a dual name, such as `ST2000DL004 HD204UI`.

If one is Advanced Format, that is evidence about the other, so a change to one outdates both.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, cast

from app.assessment.aggregate import EquivalenceState
from app.evidence.counts import EquivalentModel
from app.models import Drive

# An adjacency list of drive keys. Models without an equivalent are absent.
type EquivalenceGraph = Mapping[str, Collection[str]]


def load_equivalence_graph() -> EquivalenceGraph:
    graph = defaultdict(set)
    drives = Drive.objects.exclude(equivalent_model_keys="")
    for key, other_keys in drives.values_list("key", "equivalent_model_keys"):
        for other_key in set(other_keys.split("\n")) - {key}:
            graph[key].add(other_key)
            graph[other_key].add(key)
    return dict(graph)


def get_linked_keys(drive_keys: Iterable[str], graph: EquivalenceGraph) -> set[str]:
    """Return those of `drive_keys` that have equivalent models, and the keys of those models."""
    return {linked for key in drive_keys if graph.get(key) for linked in (key, *graph[key])}


def load_equivalent_models(
    drive_keys: Collection[str], graph: EquivalenceGraph
) -> dict[str, tuple[EquivalentModel, ...]]:
    """Return, for each of `drive_keys`, its equivalent models that are Advanced Format."""
    drives = Drive.objects.filter(
        key__in=get_linked_keys(drive_keys, graph), equivalent_model_basis__isnull=False
    )
    by_key = {
        key: EquivalentModel(model, cast("Literal['measured', 'reported']", basis))
        for key, model, basis in drives.values_list("key", "model", "equivalent_model_basis")
    }
    return {
        key: tuple(by_key[other] for other in sorted(graph.get(key, ())) if other in by_key)
        for key in drive_keys
    }


def find_outdated_equivalents(previous_states: Mapping[str, EquivalenceState]) -> set[str]:
    """Return the drive keys to rebuild after the models in `previous_states` changed state."""
    if not previous_states:
        return set()
    previous_graph = {key: state.equivalent_model_keys for key, state in previous_states.items()}
    return get_linked_keys(previous_states, previous_graph) | get_linked_keys(
        previous_states, load_equivalence_graph()
    )
