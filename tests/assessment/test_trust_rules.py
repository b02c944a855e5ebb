"""How counted evidence ranks. tests/services/test_trust.py covers which uploads count."""

import pytest

from tests.assessment.evidence_factories import (
    VARIANT_A,
    VARIANT_B,
    assess_counts,
    get_variant,
    make_measured,
    make_published,
    make_reported,
)

TRUSTED = make_measured(4096, networks=[0], source="trusted")
# Evidence counts, and the expected (advanced_format, confidence).
CONFLICT_CASES = {
    "one network is unconfirmed": (
        [make_measured(4096, networks=[0])],
        (True, "unconfirmed"),
    ),
    "1000 drives on one network are unconfirmed": (
        [make_measured(4096, networks=[0])._replace(drive_count=1000)],
        (True, "unconfirmed"),
    ),
    "three networks establish": (
        [make_measured(4096, networks=[0, 1, 2])],
        (True, "established"),
    ),
    "networks add up across variants": (
        [make_measured(4096, networks=[0, 1]), make_measured(4096, networks=[2], name=VARIANT_B)],
        (True, "established"),
    ),
    "trusted key establishes": ([TRUSTED], (True, "established")),
    "published measurement establishes": ([make_published(4096)], (True, "established")),
    "reports do not establish": (
        [make_reported(4096, networks=[0, 1, 2, 3])],
        (True, "unmeasured"),
    ),
    "approved penalty prevails over no penalty": (
        [make_published(None), make_measured(4096, networks=[0], source="approved_upload")],
        (True, "unconfirmed"),
    ),
    "confirmed run overrides other measurements and reports": (
        [TRUSTED, make_reported(4096, 9), make_measured(None, networks=[9], source="confirmed")],
        (False, "established"),
    ),
    "no penalty at every offset and a stated 512 is 512n": (
        [make_measured(None, networks=[0, 1, 2])],
        (False, "established"),
    ),
    "no penalty without a stated physical size is unknown": (
        [make_measured(None, physical=None, networks=[0], source="trusted")],
        (None, "unmeasured"),
    ),
    "no penalty at only some offsets is unknown": (
        [make_measured(None, tried_every_offset=False, networks=[0], source="trusted")],
        (None, "unmeasured"),
    ),
    "published table without a penalty is 512n": ([make_published(None)], (False, "established")),
}


@pytest.mark.parametrize(("counts", "expected"), CONFLICT_CASES.values(), ids=CONFLICT_CASES)
def test_counted_evidence(counts, expected):
    answer = assess_counts(*counts).answer
    assert (answer.advanced_format, answer.confidence) == expected


def test_trusted_variant_measurement_overrides_published_measurement():
    assessment = assess_counts(make_published(None), make_reported(512, name=VARIANT_B), TRUSTED)
    assert get_variant(assessment, VARIANT_A).answer.advanced_format is True
    assert get_variant(assessment, VARIANT_B).answer.advanced_format is False
    assert assessment.answer.unknown_reason == "variants_differ"
