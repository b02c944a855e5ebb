"""Real seed models for the tests of screening, and their conclusions."""

from dataclasses import asdict

from app import seed
from app.assessment.screening import CONCLUSION_LABELS
from app.queries.lookup import look_up_drive
from tests.factories import (
    upload_report,
)

SEED_MODELS = (
    *("WD10EZEX", "WD1003FBYZ", "HD204UI", "HDS722020ALA330", "WD10EADS", "ST2000DL003"),
    *("HN-M101MBB", "Samsung SSD 860 EVO 500GB"),
)
ADVANCED, NATIVE, PUBLISHED, PUBLISHED_NATIVE = SEED_MODELS[:4]
COLLAPSE = {
    "sustained": [
        {"size": 2**17, "count": 1024, "elapsed_ns": 10**9 * (1 if index < 12 else 60)}
        for index in range(24)
    ]
}
SEED_COUNTS = [
    count
    for count in seed.load_reported_counts()
    if any(model in count.identity.name for model in SEED_MODELS)
]


def describe_drive(model, **overrides):
    """Return the arguments of `make_report` for the most common drive of `model` in the seed."""
    counts = (count for count in SEED_COUNTS if model in count.identity.name)
    identity = max(counts, key=lambda count: count.drive_count).identity
    names = "firmware", "physical_sector_bytes", "rotation_rpm", "capacity_bytes"
    return {"model": identity.name, **{name: getattr(identity, name) for name in names}} | overrides


def get_conclusions(answer):
    return {name: getattr(answer, name) for name in CONCLUSION_LABELS}


def load_conclusions(model):
    """Return the conclusions for `model` and for each of its variants and firmware versions."""
    drive = look_up_drive(model).model_document
    answers = {}
    for key, scope in [(None, drive), *((variant.key, variant) for variant in drive.variants)]:
        answers.setdefault((key, None), scope)
        answers |= {(key, entry.firmware): entry for entry in scope.firmwares if entry.firmware}
    facts = {name: value for name, value in asdict(drive.facts).items() if name != "drive_count"}
    return {scope: get_conclusions(answer) for scope, answer in answers.items()} | {"facts": facts}


def upload_from_networks(make_document, drive, network_count=5):
    return [upload_report(make_document(**drive), index) for index in range(network_count)]
