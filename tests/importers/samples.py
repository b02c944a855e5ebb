from dataclasses import replace

import pytest

from app.errors import InputError
from app.importers import parse_file
from tests.paths import ROOT

SAMPLES_DIRECTORY = ROOT / "tests" / "data" / "samples"
SAMPLES = {path.name: path.read_text() for path in sorted(SAMPLES_DIRECTORY.glob("[a-z]*"))}
TEXT_SAMPLES = [name for name in SAMPLES if name.endswith(".txt")]


def parse_single_item(text, **options):
    (item,) = parse_file(text.encode() if isinstance(text, str) else text, **options)
    return item


def edit_sample(name, *replacements):
    """Return the sample with each (old, new) pair replaced. Each `old` must occur in it."""
    text = SAMPLES[name]
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def get_parse_error(text, **options):
    with pytest.raises(InputError) as caught:
        parse_single_item(text, **options)
    return caught.value


def clear_unit_id(report):
    return replace(report, unit_id="")


def get_drive_fields(report):
    """Return the drive fields that `manage.py ingest` prints."""
    return (
        report.model,
        report.firmware,
        report.capacity_bytes,
        report.logical_sector_bytes,
        report.physical_sector_bytes,
        report.rotation_rpm,
    )
