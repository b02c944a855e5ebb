"""Stable identifiers for what a drive reported or was measured to do.

Runs store these ids, and the points of a series publish them, so they must not change.
"""

import hashlib
import json
from operator import attrgetter

from app.reports.identity import DriveIdentity

# Do not add a field here when DriveIdentity gains one: that would change every id.
_get_claim_fields = attrgetter(
    "name",
    "firmware",
    "logical_sector_bytes",
    "physical_sector_bytes",
    "rotation_rpm",
    "capacity_bytes",
    "transport",
    "zoned",
    "offers_4k",
    "family",
)


def compute_digest(*values: object) -> str:
    """Return a 96-bit hex digest of the JSON encoding of `values`."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:24]


def get_reported_claim_id(identity: DriveIdentity) -> str:
    return compute_digest(_get_claim_fields(identity))


def get_measured_claim_id(identity: DriveIdentity, unit_bytes: int | None) -> str:
    return compute_digest(_get_claim_fields(identity), unit_bytes)
