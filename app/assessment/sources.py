"""Names the source of a group of evidence counts, for a statement."""

from collections.abc import Sequence

from app.assessment.formatting import format_count
from app.evidence import credits
from app.evidence.counts import EvidenceCount, MeasuredCount
from app.evidence.support import get_network_mask, is_reviewed

SMARTCTL_SOURCE = "smartctl's drive database", "https://www.smartmontools.org/"


def get_source_type(count: EvidenceCount) -> str:
    """Return `count.source`, with all types of signed upload as `signed`."""
    return count.source if count.source in ("published", "approved") else "signed"


def get_source(counts: Sequence[EvidenceCount]) -> tuple[str, str | None]:
    """Return the source name and URL of `counts`, which must have the same source type."""
    if counts[0].source == "published":
        credit = credits.PUBLISHED if isinstance(counts[0], MeasuredCount) else credits.REPORTS
        return credit.name, credit.url
    if counts[0].source == "approved":
        return "Unsigned files that a moderator approved", None
    networks = format_count(get_network_mask(counts).bit_count() or 1, "independent network")
    review_note = ", reviewed by a moderator" if any(map(is_reviewed, counts)) else ""
    return f"Signed uploads from {networks}{review_note}", None
