"""What a run without a penalty shows about a drive's sector size."""

import pytest

from app.queries.lookup import look_up_drive
from tests.factories import (
    ingest_report,
    make_no_penalty_report,
    make_report,
    upload_report,
)
from tests.services.seed_models import (
    PUBLISHED_NATIVE,
)

pytestmark = pytest.mark.usefixtures("seed_models")


@pytest.mark.parametrize(
    ("document", "basis"),
    [
        pytest.param(make_no_penalty_report(), "measured", id="every offset, and a stated 512"),
        pytest.param(make_report(unit_bytes=None), "reported", id="a jumper can hide the penalty"),
        pytest.param(make_no_penalty_report(physical_sector_bytes=None), None, id="no stated size"),
        pytest.param(make_no_penalty_report(identity_source="typed"), None, id="typed model"),
    ],
)
def test_no_penalty_shows_512n_only_with_stated_size_and_every_offset(document, basis):
    ingest_report(document)

    answer = look_up_drive("WD30TEST").document
    assert (answer.basis, answer.advanced_format) == (basis, basis and False)
    assert look_up_drive(PUBLISHED_NATIVE).document.confidence == "established"


def test_verdict_uses_the_sector_size_that_a_bridge_presents():
    passes = [
        {"operation": "write", "count": 4096, "size": size, "offset": offset, "step": 4 * size}
        | {"elapsed_ns": 4 * 10**9}
        for size in (8192, 16384, 32768, 65536)
        for offset in (0, 4096, 8192, 16384, 32768)
        if offset <= size // 2
    ]
    native = make_report(passes=passes, logical_sector_bytes=4096, physical_sector_bytes=4096)
    bridged = make_report("ST3000XX001", passes=passes, kernel={"logical_sector_bytes": 4096})

    verdict = upload_report(bridged).verdict

    assert verdict == upload_report(native).verdict
    assert verdict.outcome == "no_penalty"
    assert look_up_drive("ST3000XX001").document.basis == "reported"
