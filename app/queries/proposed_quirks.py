"""Entries for misreporting hard drives that the FreeBSD and OpenZFS quirk tables lack."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from pyroaring import BitMap

from app import seed
from app.assessment.aggregate import AGGREGATE_JSON
from app.assessment.answers import Answer
from app.assessment.assess import assess_model
from app.assessment.documents import DriveDocument, PerformanceSummary
from app.evidence.quirk_tables import QuirkEntry, QuirkTableName
from app.models import Drive, Run
from app.naming import parse_name
from app.released_names import document
from app.search.index import DriveIndex
from app.search.loading import lock_index
from app.search.names import strip_punctuation

_SECTOR_BYTES = 4096
_INQUIRY_PRODUCT_LENGTH = 16
# An ATA model string without any of the metacharacters of FreeBSD's patterns.
_LITERAL_NAME = re.compile(r"(?:(?![*?\[\\])[ -~]){1,40}")


@document
class ProposedQuirk:
    """An entry that matches no known drive other than Advanced Format ones.

    `basis` is `measured` (and established) or `reported`.
    """

    entry: QuirkEntry
    model: str
    basis: str | None
    reporting_drive_count: int
    misreporting_drive_count: int


def list_proposed_quirks() -> list[ProposedQuirk]:
    """Return the proposed entries of all quirk tables, sorted by table and model pattern."""
    drives = Drive.objects.filter(is_reviewed=True, drive_count__gt=0).exclude(media_type="ssd")
    drives = drives.exclude(misreports=False)
    quirks: dict[QuirkEntry, ProposedQuirk] = {}
    for aggregate_json in drives.order_by("key").values_list("aggregate", flat=True).iterator():
        for quirk in _propose_quirks(_assess_reviewed_evidence(aggregate_json)):
            quirks.setdefault(quirk.entry, quirk)
    flagged_runs = Run.objects.counted().filter(review_reason__isnull=False)
    flagged_keys = set(filter(None, flagged_runs.values_list("drive_key", flat=True)))
    with lock_index() as index:
        # An anonymous flag does not make it safe for another model's pattern to match.
        other_ids = index.all_ids - index.get_facet_ids("advanced_format", True)
        other_ids.update(index.id_by_key[key] for key in flagged_keys & index.id_by_key.keys())
        other_ids = (other_ids & index.all_ids) - index.unreviewed_ids
        safe_quirks = [
            quirk for quirk in quirks.values() if not _matches_other_model(index, quirk, other_ids)
        ]
    return sorted(
        safe_quirks, key=lambda quirk: (quirk.entry.table_name, quirk.entry.model_pattern)
    )


def _assess_reviewed_evidence(aggregate_json: str) -> DriveDocument:
    """Return a model's document without anonymous uploads, which never justify a kernel change."""
    aggregate = AGGREGATE_JSON.validate_json(aggregate_json)
    evidence = aggregate.build_evidence(reviewed_only=True)
    assessment = assess_model(evidence, seed.load_quirk_tables())
    document = DriveDocument.from_assessment(assessment, (), 0, PerformanceSummary())
    return replace(document, model=aggregate.equivalence_state.model)


def _has_sufficient_evidence(answer: Answer) -> bool:
    # An unconfirmed measurement does not justify a kernel change.
    return (
        answer.misreports is True
        and answer.physical_sector_bytes == _SECTOR_BYTES
        and (answer.confidence == "established" or answer.basis == "reported")
    )


def _propose_quirks(drive: DriveDocument) -> Iterator[ProposedQuirk]:
    if drive.facts.is_generic or drive.facts.interface not in ("sata", None):
        return
    excluded_names = [
        name
        for variant in drive.variants
        if not variant.advanced_format
        for name in parse_name(variant.variant).reported_names
    ]
    quirk_tables = seed.load_quirk_tables()
    for variant in filter(_has_sufficient_evidence, drive.variants):
        names = parse_name(variant.variant).reported_names
        entries = [entry for name in names for entry in quirk_tables.find_entries(name)]
        skipped_tables = {entry.table_name for entry in (*variant.quirk_entries, *entries)}
        if not variant.reporting_drive_count:
            # OpenZFS matches exactly, and no drive is known to report exactly this name.
            skipped_tables.add("openzfs")
        for table_name in get_args(QuirkTableName):
            # The last name includes the vendor, which some sources omit.
            entry = _build_entry(table_name, names[-1], None if excluded_names else drive.model)
            if (
                entry
                and table_name not in skipped_tables
                and not _matches_any(entry, excluded_names)
            ):
                answer = drive if entry.model_pattern.endswith(f"{drive.model}*") else variant
                counts = answer.reporting_drive_count, answer.misreporting_drive_count
                yield ProposedQuirk(entry, drive.model, variant.basis, *counts)


def _build_entry(table_name: QuirkTableName, name: str, model: str | None) -> QuirkEntry | None:
    """Return an entry for `name`, or None if `name` cannot be written as a literal pattern.

    If `model` is given, a FreeBSD pattern covers all of that model's variants.
    """
    if not _LITERAL_NAME.fullmatch(name):
        return None
    if table_name == "openzfs":
        product = name[:_INQUIRY_PRODUCT_LENGTH].rstrip()
        return QuirkEntry(table_name, "ATA", product, "*", _SECTOR_BYTES)
    prefix = name[: name.index(model) + len(model)] if model and model in name else name
    if table_name == "freebsd-ata":
        return QuirkEntry(table_name, "*", f"{prefix}*", "*", _SECTOR_BYTES)
    product = prefix[:_INQUIRY_PRODUCT_LENGTH].rstrip()
    return QuirkEntry(table_name, "ATA", f"{product}*", "*", _SECTOR_BYTES)


def _matches_any(entry: QuirkEntry, names: list[str]) -> bool:
    return any(entry.matches_drive(name, "", "sata") for name in names)


def _matches_other_model(index: DriveIndex, quirk: ProposedQuirk, candidate_ids: BitMap) -> bool:
    """Return whether `quirk` matches another model among `candidate_ids`."""
    stem = strip_punctuation(parse_name(quirk.entry.model_pattern.rstrip("*")).stem)
    reported_names = [
        reported_name
        for drive_id in index.names.find_substring(stem, candidate_ids)
        if index.rows[drive_id].model != quirk.model
        for name in index.list_names(drive_id)
        for reported_name in parse_name(name).reported_names
    ]
    return _matches_any(quirk.entry, reported_names)
