"""Write the public dump: every source record, as JSON lines. docs/moderation.md has the format.

The keys are released names, so they differ from some of the column names.
"""

import json
from collections.abc import Iterator
from typing import Any

from django.db.models import Max, Q

from app.assessment.runs import PUBLISHED, SIGNED
from app.evidence import credits
from app.models import (
    Alias,
    DriveChange,
    ModerationAction,
    Run,
    RunState,
    SeedReport,
    SourcedFact,
    SubjectType,
    Submitter,
    Tombstone,
    TrustLevel,
)
from app.models.runs import PUBLIC_STATES
from app.reports.envelope import RUN_TYPE, Envelope
from app.reports.identity import DriveIdentity
from app.services.database import iterate_rows
from app.services.moderation import select_moderated_subjects
from app.services.sourced_facts import CORRECTION_FIELDS
from app.services.upgrade import LOADED_SEED, load_versions

FORMAT = 1
LICENCE = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"

type JsonObject = dict[str, Any]


def generate_dump() -> Iterator[bytes]:
    """Yield the dump's lines, in constant memory and without a transaction or a lock."""
    line_count = 0
    for line in _generate_lines():
        line_count += 1
        yield json.dumps(line, separators=(",", ":")).encode() + b"\n"
    yield b'{"type":"end","lines":%d}\n' % (line_count + 1)


def _generate_lines() -> Iterator[JsonObject]:
    yield {
        "type": "truesector-dump",
        "format": FORMAT,
        "licence": LICENCE,
        "credits": [credit.text for credit in credits.ALL],
        "starter_version": load_versions().get(LOADED_SEED) or None,
        "changed_at": _get_last_change_time(),
    }
    for alias in iterate_rows(Alias.objects.all()):
        yield {
            "type": "alias",
            "key": alias.key,
            "name": alias.name,
            "target_key": alias.target_key,
            "target_name": alias.target_name,
        }
    for fact in iterate_rows(SourcedFact.objects.filter(is_correction=True)):
        yield {"type": "fact", **{field: getattr(fact, field) for field in CORRECTION_FIELDS}}
    for report in iterate_rows(SeedReport.objects.all()):
        identity = DriveIdentity(*json.loads(report.identity))
        yield {"type": "reported", "drive": identity._asdict(), "units": report.drive_count}
    yield from _generate_run_lines()

    # These come last, so that they include the changes made while the runs were read.
    for submitter in iterate_rows(Submitter.objects.exclude(trust_level=TrustLevel.DEFAULT)):
        yield {
            "type": "key",
            "key": submitter.key,
            "network": submitter.network,
            "standing": submitter.trust_level,
        }
    for tombstone in iterate_rows(Tombstone.objects.all()):
        yield {"type": "withdrawal", "id_sha256": tombstone.digest}


def _get_last_change_time() -> str | None:
    """Return when an answer or a moderation last changed, by which a mirror orders dumps."""
    timestamps = [
        *DriveChange.objects.order_by("-id").values_list("changed_at", flat=True)[:1],
        *ModerationAction.objects.order_by("-id").values_list("created_at", flat=True)[:1],
    ]
    return max(timestamps).isoformat() if timestamps else None


def _generate_run_lines() -> Iterator[JsonObject]:
    # Without this bound, a busy site's dump would never end. Runs are inserted under the writer
    # lock, so no lower sequence number can commit later and reach a mirror out of order.
    last_sequence = Run.objects.aggregate(last=Max("sequence"))["last"] or 0
    runs = Run.objects.filter(
        ~Q(state=RunState.PENDING) | Q(id__in=select_moderated_subjects(SubjectType.RUN)),
        sequence__lte=last_sequence,
    )
    for run in iterate_rows(runs):
        if run.source in (SIGNED, PUBLISHED) or run.state in PUBLIC_STATES:
            yield _serialize_run(run)
        else:
            # The sender of an unsigned file cannot withdraw it, so a rejected one is not published.
            yield {"type": "rejection", "id": run.id}


def _serialize_run(run: Run) -> JsonObject:
    line = {
        "type": "run",
        "id": run.id,
        "source": run.source,
        "network": run.network,
        "state": run.state,
        "reviewed": run.reviewed,
        "approved": run.approved,
        "upheld": run.confirmed,
        "received_at": f"{run.received_at:%Y-%m-%dT%H:%M:%SZ}",
        "verdict": run.verdict and json.loads(run.verdict),
    }
    payload = bytes(run.payload)
    if not (run.submitter_id and run.signature):
        return line | {"reading": json.loads(payload)}
    envelope = Envelope(RUN_TYPE, payload, bytes.fromhex(run.submitter_id), bytes(run.signature))
    return line | {"envelope": envelope.to_dict()}
