"""Load a dump. Its moderation is trusted, but never overrides this site's own moderators."""

from collections.abc import Iterable
from datetime import datetime
from itertools import batched

from app.errors import InputError
from app.models import (
    Alias,
    Run,
    RunState,
    SourcedFact,
    SubjectType,
    Submitter,
    Tombstone,
    TrustLevel,
)
from app.replication import dump_lines
from app.reports.identity import DriveIdentity
from app.services import aliases
from app.services.database import ROWS_PER_QUERY, upsert_rows, write_transaction
from app.services.moderation import select_moderated_subjects
from app.services.rebuild import rebuild_all_drives
from app.services.seed_data import replace_seed_reports
from app.services.upgrade import LOADED_DUMP, LOADED_SEED, load_versions, save_versions
from app.services.withdrawals import delete_withdrawn_runs


def load_dump(lines: Iterable[bytes]) -> int:
    """Create or update a mirror from a dump, atomically, and return the dump's number of runs.

    Raises InputError, and stores nothing, if a line is invalid or a later dump was loaded.
    """
    run_count = 0
    # Lines are verified under the lock, because a dump need not fit in memory or be seekable.
    with write_transaction():
        loader = _DumpLoader()
        loader.reset_imported_moderation()
        for batch in batched(dump_lines.parse_dump(lines), ROWS_PER_QUERY, strict=False):
            runs = [record for record in batch if isinstance(record, Run)]
            run_count += len(runs)
            loader.save_runs(runs)
            for record in batch:
                loader.apply_line(record)
        loader.finish_load()
    return run_count


class _DumpLoader:
    def __init__(self) -> None:
        self._seed_version = ""
        self._seed_reports: list[tuple[DriveIdentity, int]] = []
        self._tombstones: list[Tombstone] = []
        self._previous_alias_targets = set(aliases.load_alias_map().values())
        self._moderated = {
            subject_type: set(select_moderated_subjects(subject_type))
            for subject_type in SubjectType
        }

    def reset_imported_moderation(self) -> None:
        """Clear the aliases, facts and trust levels of earlier dumps: no line removes them."""
        Alias.objects.exclude(key__in=select_moderated_subjects(SubjectType.ALIAS)).delete()
        SourcedFact.objects.filter(is_correction=True).exclude(
            key__in=select_moderated_subjects(SubjectType.FACT)
        ).delete()
        Submitter.objects.exclude(trust_level=TrustLevel.DEFAULT).exclude(
            key__in=select_moderated_subjects(SubjectType.KEY)
        ).update(trust_level=TrustLevel.DEFAULT)

    def save_runs(self, runs: list[Run]) -> None:
        first_runs = {run.submitter_id: run for run in reversed(runs) if run.submitter_id}
        submitters = [
            Submitter(key=key, network=run.network, first_seen_at=run.received_at)
            for key, run in first_runs.items()
        ]
        upsert_rows(submitters, update_fields=["network"])
        upsert_rows(
            [run for run in runs if run.id not in self._moderated[SubjectType.RUN]],
            update_fields=["network", "received_at", "state", "reviewed", "approved", "confirmed"],
            unique_field="id",
        )

    def apply_line(self, line: dump_lines.Line | Run | SourcedFact) -> None:
        """Apply or collect any line other than a run."""
        match line:
            case dump_lines.HeaderLine():
                self._seed_version = line.seed_version or ""
                _save_dump_time(line.changed_at)
            case dump_lines.SeedReportLine():
                self._seed_reports.append((line.identity, line.drive_count))
            case dump_lines.AliasLine() if line.key not in self._moderated[SubjectType.ALIAS]:
                alias = Alias(**line.model_dump(exclude={"type"}), drive_key=line.target_key)
                Alias.objects.bulk_create([alias], ignore_conflicts=True)
            case SourcedFact() if line.key not in self._moderated[SubjectType.FACT]:
                line.save()
            case dump_lines.RejectionLine() if line.id not in self._moderated[SubjectType.RUN]:
                runs = Run.objects.filter(id=line.id)
                runs.update(state=RunState.HIDDEN, reviewed=True, approved=False, confirmed=False)
            case dump_lines.KeyLine() if line.key not in self._moderated[SubjectType.KEY]:
                submitter = Submitter(**line.model_dump(exclude={"type"}))
                upsert_rows([submitter], update_fields=["network", "trust_level"])
            case dump_lines.WithdrawalLine():
                self._tombstones.append(Tombstone(digest=line.id_sha256))

    def finish_load(self) -> None:
        """Apply the aliases, seed reports and withdrawals, and rebuild the derived tables."""
        aliases.resolve_alias_chains()
        aliases.reassign_drive_keys(self._previous_alias_targets | aliases.load_alias_map().keys())
        if self._seed_reports:
            replace_seed_reports(self._seed_reports)
            save_versions({LOADED_SEED: self._seed_version})
        Tombstone.objects.bulk_create(self._tombstones, ROWS_PER_QUERY, ignore_conflicts=True)
        delete_withdrawn_runs(set(Tombstone.objects.values_list("digest", flat=True)))
        rebuild_all_drives()


def _save_dump_time(changed_at: datetime | None) -> None:
    """Record the time of a dump. Reject an older one, which would undo later moderation."""
    loaded = load_versions().get(LOADED_DUMP)
    if loaded and (changed_at is None or changed_at < datetime.fromisoformat(loaded)):
        raise InputError(
            "outdated_dump",
            f"The dump is older than the one of {loaded} that this site has loaded, and could "
            "publish hidden results again. Download a new one.",
        )
    if changed_at:
        save_versions({LOADED_DUMP: changed_at.isoformat()})
