"""Store seed reports and published tables. The caller holds the writer lock, and then rebuilds."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace

from app import seed
from app.assessment.aggregate import DriveAggregate
from app.assessment.documents import DriveDocument
from app.assessment.runs import PUBLISHED
from app.evidence.counts import parse_identity_name
from app.importers import ImportedReport, parse_file
from app.models import Run, SeedReport
from app.naming import parse_name
from app.reports.identity import DriveIdentity
from app.services import aliases
from app.services.analysis import ANALYSIS_FIELDS, build_imported_run
from app.services.database import insert_values, upsert_rows
from app.services.drive_builder import DriveBuilder


def load_bundled_data() -> None:
    """Replace the seed reports and the published runs with those in this package."""
    replace_seed_reports(
        (count.identity, count.drive_count) for count in seed.load_reported_counts()
    )
    drive_key_by_alias = aliases.load_alias_map()
    runs = [_build_published_run(table) for table in seed.load_published_tables()]
    for run in runs:
        aliases.assign_drive_key(run, drive_key_by_alias)
    Run.objects.filter(source=PUBLISHED).exclude(id__in=[run.id for run in runs]).delete()
    # A run that is already stored keeps its date and the moderators' decisions.
    upsert_rows(runs, ["payload", "drive_key", *ANALYSIS_FIELDS], unique_field="id")


def assess_bundled_data() -> dict[str, DriveDocument]:
    """Return each model's document by key, from this package's data and without the database.

    It lacks the hints from equivalent models.
    """
    builders: dict[str, DriveBuilder] = {}

    def get_builder(key: str) -> DriveBuilder:
        return builders.setdefault(key, DriveBuilder(key, DriveAggregate()))

    for fact in sorted(seed.load_sourced_facts()):
        get_builder(parse_name(fact.model).key).aggregate.sourced_facts += (fact,)
    for count in seed.load_reported_counts():
        aggregate = get_builder(parse_identity_name(count.identity).key).aggregate
        aggregate.add_reports(count.identity, count.source, count.drive_count)
    for run in map(_build_published_run, seed.load_published_tables()):
        if run.name_key:
            builder, counted_run = get_builder(run.name_key), run.to_counted_run()
            builder.count_run(counted_run)
            builder.add_metrics(counted_run)
    return {key: builder.build_document() for key, builder in builders.items()}


def reparse_report_names() -> None:
    """Recompute the keys of the stored seed reports, as the naming rules may have changed."""
    rows = SeedReport.objects.order_by("id").values_list("identity", "drive_count")
    replace_seed_reports((DriveIdentity(*json.loads(text)), count) for text, count in rows)


def replace_seed_reports(drive_counts: Iterable[tuple[DriveIdentity, int]]) -> None:
    drive_key_by_alias = aliases.load_alias_map()
    rows = []
    for identity, drive_count in drive_counts:
        name_key = parse_identity_name(identity).key
        drive_key = drive_key_by_alias.get(name_key, name_key)
        rows.append((name_key, drive_key, json.dumps(identity), drive_count))
    SeedReport.objects.all().delete()
    insert_values(SeedReport, ("name_key", "drive_key", "identity", "drive_count"), rows)


def _build_published_run(table: seed.PublishedTable) -> Run:
    [report] = parse_file(table.text.encode(), model=table.model)
    if not isinstance(report, ImportedReport):
        raise ValueError(f"The published table {table.name} cannot be parsed: {report}")
    report = replace(report, unit_id="", notes=(table.description, *report.notes))
    run = build_imported_run(report, network=PUBLISHED)
    run.source = PUBLISHED
    # The id depends on the table's name only, so its URL survives a change to the importer.
    run.id = hashlib.sha256(f"{PUBLISHED} {table.name}".encode()).hexdigest()[:32]
    return run
