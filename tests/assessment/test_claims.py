from collections import namedtuple

import pytest

from app.assessment.aggregate import DriveAggregate
from app.assessment.claims import get_measured_claim_id, get_reported_claim_id
from app.reports.identity import DriveIdentity

IDENTITY = DriveIdentity(
    "WDC WD77TEST-00AAA0", "A1", 512, 4096, 5400, 10**12, "sata", True, False, "Acme (AF)"
)
ExtendedIdentity = namedtuple("ExtendedIdentity", [*DriveIdentity._fields, "added_field"])


@pytest.mark.parametrize(
    "identity", [IDENTITY, ExtendedIdentity(*IDENTITY, True)], ids=["current", "added field"]
)
def test_claim_ids_equal_released_ids(identity):
    assert get_reported_claim_id(identity) == "c7315b4eba0928f2e8c22669"
    assert get_measured_claim_id(identity, 4096) == "da17006bafa1dc663163b4e7"
    assert get_measured_claim_id(identity, None) == "bca418d3367e1e0404b8a820"


def test_aggregate_separates_identities_with_the_same_claim_id():
    aggregate = DriveAggregate()
    for value in (True, False, True):
        aggregate.add_reports(ExtendedIdentity(*IDENTITY, value), "published", 1)
    counts = aggregate.build_evidence().reported
    assert {count.identity.added_field: count.drive_count for count in counts} == {
        True: 2,
        False: 1,
    }
