"""Pasted output is answered from reviewed evidence, and consistently with the advice."""

import pytest

from app import services
from tests.factories import ingest_report, make_identity_report, upload_report
from tests.importers.samples import SAMPLES

pytestmark = pytest.mark.django_db

MODEL = "Samsung SSD 980 1TB"
SSD = {"transport": "nvme", "rotation_rpm": 0}


def import_text(text):
    return services.import_file(text.encode(), "192.0.2.0/24", contribute=False)


def import_smartctl(model, physical_bytes):
    sizes = f"512 bytes logical, {physical_bytes} bytes physical"
    [result] = import_text(f"Device Model:     {model}\nSector Sizes:     {sizes}\n")
    return result


def import_lsblk(model, physical_bytes):
    [result] = import_text(f"NAME MODEL LOG-SEC PHY-SEC\nsda {model} 512 {physical_bytes}")
    return result


@pytest.mark.parametrize("import_sizes", [import_smartctl, import_lsblk])
@pytest.mark.parametrize("known_bytes", [4096, None])
def test_invalid_physical_size_is_ignored(import_sizes, known_bytes):
    ingest_report(make_identity_report("WD30TEST", physical_sector_bytes=known_bytes))
    assert import_sizes("WD30TEST", 33_553_920).answer.physical_sector_bytes == known_bytes


def test_ashift_covers_the_pasted_physical_size():
    ingest_report(make_identity_report(MODEL, **SSD))
    answer = import_smartctl(MODEL, 16384).answer
    assert (answer.physical_sector_bytes, answer.recommended_ashift) == (16384, 13)


@pytest.mark.parametrize(
    ("physical_bytes", "expected"),
    [
        (16384, "16384-byte physical sectors (512e). ashift=13"),
        (33_553_920, "logical sectors, which does not rule out 4096-byte physical sectors."),
    ],
)
def test_summary_of_unknown_model(physical_bytes, expected):
    assert expected in import_lsblk("Acme77", physical_bytes).summary


@pytest.mark.parametrize(("known_bytes", "pasted_bytes"), [(4096, 512), (512, 4096)])
def test_summary_explains_a_kernel_size_that_differs_from_the_answer(known_bytes, pasted_bytes):
    ingest_report(make_identity_report("WD30TEST", physical_sector_bytes=known_bytes))
    result = import_lsblk("WD30TEST", pasted_bytes)
    assert result.answer.physical_sector_bytes == known_bytes
    assert f"shows {pasted_bytes}-byte physical sectors" in result.summary
    assert import_lsblk("WD30TEST", known_bytes).summary is None


def test_anonymous_model_does_not_capture_a_name_in_free_text():
    ingest_report(make_identity_report(MODEL, **SSD))
    upload_report(make_identity_report(f"{MODEL} is slow", **SSD))

    [result] = import_text(f"My {MODEL} is slow today.")

    assert result.answer.model == MODEL


@pytest.mark.parametrize(("ashift", "warning_count"), [(12, 1), (13, 0)])
def test_ashift_warning_agrees_with_the_recommendation(ashift, warning_count):
    ingest_report(make_identity_report(MODEL, **SSD, physical_sector_bytes=16384))

    [result] = import_text(SAMPLES["zdb.txt"].replace(": 9", f": {ashift}"))

    assert (result.answer.recommended_ashift, len(result.warnings)) == (13, warning_count)
    assert all("with ashift=13" in warning.message for warning in result.warnings)
