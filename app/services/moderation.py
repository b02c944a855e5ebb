"""Moderators' actions. Each returns a log entry for every row that it changed, to undo it by."""

import logging
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from django.db import transaction
from django.db.models import Max, QuerySet

from app.assessment.documents import DriveDocument
from app.errors import InputError
from app.models import (
    Alias,
    Drive,
    ModerationAction,
    Run,
    RunState,
    SourcedFact,
    SubjectType,
    Submitter,
    Tombstone,
    TrustLevel,
)
from app.models.runs import RunQuerySet
from app.naming import parse_name
from app.queries.documents import get_drive_document
from app.services import aliases
from app.services.database import ROWS_PER_QUERY, write_transaction
from app.services.rebuild import rebuild_drives
from app.services.removal_log import Removal, record_removals
from app.services.sourced_facts import CORRECTION_FIELDS, build_correction
from app.services.subtraction import subtract_runs

logger = logging.getLogger(__name__)

type RunAction = Literal["approve", "hide", "confirm", "dismiss"]
type KeyAction = Literal["trust", "block", "reset"]
# Values by column name, as in `ModerationAction.before`. None means that the row does not exist.
type ColumnValues = dict[str, Any] | None

_VALUES_BY_RUN_ACTION: dict[RunAction, ColumnValues] = {
    "approve": {"state": RunState.ACCEPTED, "reviewed": True, "approved": True, "confirmed": False},
    "hide": {"state": RunState.HIDDEN, "reviewed": True, "approved": False, "confirmed": False},
    "confirm": {"state": RunState.ACCEPTED, "reviewed": True, "approved": True, "confirmed": True},
    "dismiss": {"reviewed": True},
}
_VALUES_BY_KEY_ACTION: dict[KeyAction, ColumnValues] = {
    "trust": {"trust_level": TrustLevel.TRUSTED},
    "block": {"trust_level": TrustLevel.BLOCKED},
    "reset": {"trust_level": TrustLevel.DEFAULT},
}
_LOGGED_ALIAS_FIELDS = ("name", "target_key", "target_name")
# The logged columns of the rows that actions create and delete.
_FIELDS_BY_CREATED_TYPE: dict[str, tuple[str, ...]] = {
    SubjectType.ALIAS: _LOGGED_ALIAS_FIELDS,
    SubjectType.FACT: CORRECTION_FIELDS,
}


def moderate_runs(
    moderator: str, action: RunAction, run_ids: Iterable[str]
) -> list[ModerationAction]:
    return _apply_action(moderator, action, SubjectType.RUN, run_ids, _VALUES_BY_RUN_ACTION[action])


def moderate_keys(moderator: str, action: KeyAction, keys: Iterable[str]) -> list[ModerationAction]:
    return _apply_action(moderator, action, SubjectType.KEY, keys, _VALUES_BY_KEY_ACTION[action])


def add_alias(moderator: str, name: str, target_name: str) -> list[ModerationAction]:
    """Make `name` an alias of the model `target_name`. If `name` is a model, that merges them."""
    with write_transaction():
        alias = build_alias(name, target_name)
        action = "merge" if Drive.objects.filter(key=alias.key).exists() else "alias"
        values = {field: getattr(alias, field) for field in _LOGGED_ALIAS_FIELDS}
        return _apply_action(moderator, action, SubjectType.ALIAS, [alias.key], values)


class AliasPreview(NamedTuple):
    source: DriveDocument | None  # None if the name is not a model.
    target: DriveDocument | None
    merged: DriveDocument | None


def preview_alias(name: str, target_name: str) -> AliasPreview:
    """Return the models that `add_alias` would merge, and the result. It stores nothing."""
    with write_transaction():
        alias = build_alias(name, target_name)
        source, target = map(get_drive_document, (alias.key, alias.target_key))
        values = {field: getattr(alias, field) for field in _LOGGED_ALIAS_FIELDS}
        rebuild_drives(_replace_alias(alias.key, values))
        merged = get_drive_document(alias.target_key)
        transaction.set_rollback(True)
    return AliasPreview(source, target, merged)


def build_alias(name: str, target_name: str) -> Alias:
    """Return the unsaved alias that `add_alias` would store, or raise its InputError."""
    parsed_name = parse_name(name)
    target = Drive.objects.filter(key=aliases.resolve_alias(parse_name(target_name).key)).first()
    if target is None:
        raise InputError("unknown_model", "The catalogue has no model of the target's name.")
    if not parsed_name.key or parsed_name.key == target.key:
        raise InputError("same_model", "The name must be that of another model, or a new one.")
    if Alias.objects.filter(key=parsed_name.key).exists():
        raise InputError(
            "already_merged", "That name is an alias already. Remove that alias first."
        )
    return Alias(
        key=parsed_name.key,
        name=parsed_name.model,
        target_key=target.key,
        target_name=target.model,
        drive_key=target.key,
    )


def remove_aliases(moderator: str, keys: Iterable[str]) -> list[ModerationAction]:
    return _apply_action(moderator, "unmerge", SubjectType.ALIAS, keys, None)


def add_corrections(moderator: str, facts: Iterable[SourcedFact]) -> list[ModerationAction]:
    """Store results of `build_correction`. Each replaces any earlier correction of its scope."""
    with write_transaction():
        decision = _Decision(moderator, "correct")
        for fact in facts:
            values = {field: getattr(fact, field) for field in CORRECTION_FIELDS}
            decision.update_subject(SubjectType.FACT, fact.key, values)
        return decision.save()


def remove_corrections(moderator: str, keys: Iterable[str]) -> list[ModerationAction]:
    return _apply_action(moderator, "remove correction", SubjectType.FACT, keys, None)


def undo_actions(moderator: str, entries: Iterable[ModerationAction]) -> list[ModerationAction]:
    """Restore the `before` values of all `entries` or none. This is logged, and can be undone."""
    with write_transaction():
        decision = _Decision(moderator, "undo")
        for entry in sorted(entries, key=attrgetter("id"), reverse=True):
            if _load_values(entry.subject_type, entry.subject, entry.after) != entry.after:
                raise InputError(
                    "changed_since",
                    f"Nothing was undone: the subject of “{entry}” has since changed.",
                )
            decision.update_subject(entry.subject_type, entry.subject, entry.before)
        return decision.save()


def select_moderated_subjects(subject_type: SubjectType) -> QuerySet[ModerationAction, str]:
    """Return the run ids or keys that this site's moderators have acted on."""
    entries = ModerationAction.objects.filter(subject_type=subject_type)
    return entries.values_list("subject", flat=True)


def select_affected_runs(subject_type: str, subject: str) -> RunQuerySet:
    """Return the run whose id is `subject`, or the runs that the key `subject` signed."""
    is_run = subject_type == SubjectType.RUN
    return Run.objects.filter(id=subject) if is_run else Run.objects.filter(submitter=subject)


def _apply_action(
    moderator: str, action: str, subject_type: str, subjects: Iterable[str], after: ColumnValues
) -> list[ModerationAction]:
    with write_transaction():
        decision = _Decision(moderator, action)
        for subject in subjects:
            decision.update_subject(subject_type, subject, after)
        return decision.save()


def _select_subject(subject_type: str, subject: str) -> QuerySet[Any]:
    if subject_type == SubjectType.RUN:
        return Run.objects.filter(id=subject)
    if subject_type == SubjectType.KEY:
        return Submitter.objects.filter(key=subject)
    if subject_type == SubjectType.FACT:
        return SourcedFact.objects.filter(key=subject)
    return Alias.objects.filter(key=subject)


def _load_values(subject_type: str, subject: str, template: ColumnValues) -> ColumnValues:
    """Return the subject's current values for the columns in `template`."""
    fields = template or _FIELDS_BY_CREATED_TYPE[subject_type]
    return _select_subject(subject_type, subject).values(*fields).first()


class _Decision:
    """The changes of one action. The caller holds the writer lock."""

    def __init__(self, moderator: str, action: str) -> None:
        last_id = ModerationAction.objects.aggregate(last=Max("decision_id"))["last"] or 0
        self._common_values = {"moderator": moderator, "action": action, "decision_id": last_id + 1}
        self._entries: list[ModerationAction] = []
        self._affected_keys: set[str | None] = set()
        # The runs that were hidden or blocked, as they were before.
        self._removed_runs: list[Run] = []

    def update_subject(self, subject_type: str, subject: str, after: ColumnValues) -> None:
        """Set the subject's columns to `after`."""
        before = _load_values(subject_type, subject, after)
        # A run or key that no longer exists was withdrawn in the meantime.
        if before == after or (before is None and subject_type not in _FIELDS_BY_CREATED_TYPE):
            return
        if subject_type == SubjectType.ALIAS:
            self._affected_keys.update(_replace_alias(subject, after))
        elif subject_type == SubjectType.FACT:
            self._affected_keys.update(_replace_correction(subject, after))
        else:
            runs = select_affected_runs(subject_type, subject)
            if _is_removed(after):
                self._removed_runs += runs.for_aggregation()
                # A run that is not evidence has no screening outcome.
                runs.update(disputed=False, review_reason=None)
            else:
                self._affected_keys.update(runs.values_list("drive_key", flat=True))
            _select_subject(subject_type, subject).update(**after or {})
        self._entries.append(
            ModerationAction(
                subject_type=subject_type,
                subject=subject,
                before=before,
                after=after,
                **self._common_values,
            )
        )

    def save(self) -> list[ModerationAction]:
        """Log the changes and update the affected models."""
        ModerationAction.objects.bulk_create(self._entries, ROWS_PER_QUERY)
        record_removals(list(filter(None, map(build_removal, self._entries))))
        subtract_runs(self._removed_runs, self._affected_keys)
        if self._entries:
            first = self._entries[0]
            logger.info(
                "Moderator %s: %s, %d rows.", first.moderator, first.action, len(self._entries)
            )
        return self._entries


def _is_removed(values: ColumnValues) -> bool:
    """Return whether `values` are those of a hidden run or a blocked key."""
    values = values or {}
    return values.get("state") == RunState.HIDDEN or values.get("trust_level") == TrustLevel.BLOCKED


def build_removal(entry: ModerationAction) -> Removal | None:
    """Return the line for the removal log, if `entry` hid or blocked its subject or undid that."""
    was_removed, is_removed = _is_removed(entry.before), _is_removed(entry.after)
    if was_removed == is_removed:
        return None
    is_run = entry.subject_type == SubjectType.RUN
    return Removal(
        created_at=entry.created_at,
        type="run" if is_run else "key",
        subject=Tombstone.compute_digest(entry.subject) if is_run else entry.subject,
        is_removed=is_removed,
    )


def _replace_alias(key: str, values: ColumnValues) -> set[str]:
    """Create, replace or delete the alias `key`, and return the affected drive keys."""
    old_drive_key = aliases.load_alias_map().get(key, key)
    Alias.objects.filter(key=key).delete()
    if values:
        Alias.objects.create(key=key, **values)
    aliases.resolve_alias_chains()
    return aliases.reassign_drive_keys({old_drive_key, aliases.load_alias_map().get(key, key)})


def _replace_correction(key: str, values: ColumnValues) -> set[str | None]:
    """Create, replace or delete the correction `key`, and return the affected drive keys."""
    stored = SourcedFact.objects.filter(key=key)
    name_keys = set(stored.values_list("name_key", flat=True))
    stored.delete()
    if values:
        fact = build_correction(**values)
        fact.key = key
        fact.save()
        name_keys.add(fact.name_key)
    return set(map(aliases.resolve_alias, name_keys))
