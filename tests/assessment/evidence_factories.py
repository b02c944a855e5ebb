"""Factories for evidence about synthetic drives."""

from app import seed
from app.assessment.assess import assess_model
from app.evidence.counts import Evidence, MeasuredCount, ReportedCount
from app.reports.identity import DriveIdentity

MODEL = "WD77TEST"
VARIANT_A = "WDC WD77TEST-00AAA0"
VARIANT_B = "WDC WD77TEST-11BBB0"
SSD = {"name": "Acme Bolt 500GB", "rotation_rpm": 0}


def make_reported(physical, drive_count=1, *, networks=(), source=None, logical=512, **fields):
    """Return reports of a sector size: uploads from `networks`, or seed data if that is empty."""
    defaults = DriveIdentity(VARIANT_A, "A1", logical, physical, transport="sata")
    return ReportedCount(
        defaults._replace(**fields),
        source or ("signed" if networks else "published"),
        drive_count=max(drive_count, len(networks)),
        network_mask=sum(1 << index for index in networks),
    )


def make_measured(unit_bytes, *, physical=512, tried_every_offset=True, **options):
    """Return measurements of a penalty at `unit_bytes`, or of no penalty if that is None."""
    fields = make_reported(physical, **options)._asdict()
    return MeasuredCount(unit_bytes=unit_bytes, tried_every_offset=tried_every_offset, **fields)


def make_published(unit_bytes):
    """Return a published measurement, which names no variant or firmware."""
    return MeasuredCount(DriveIdentity(MODEL), "published", unit_bytes)


def assess_counts(*counts, **evidence_fields):
    return assess_model(Evidence(**evidence_fields).add_counts(counts), seed.load_quirk_tables())


def get_variant(assessment, name):
    return next(variant for variant in assessment.variants if variant.variant == name)


def get_firmware_answers(model_or_variant):
    return {entry.firmware: entry.answer for entry in model_or_variant.firmwares}
