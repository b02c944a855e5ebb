"""The sector format that documents state for a model."""

from dataclasses import replace

from app.assessment.answers import Answer
from app.assessment.recommendation import get_sector_format
from app.assessment.sector_sizes import is_large_sector
from app.evidence.counts import Evidence
from app.evidence.sourced_facts import SIZES_BY_SECTOR_FORMAT


def _get_listed_sizes(evidence: Evidence) -> set[tuple[int, int]]:
    """Return each documented pair of logical and physical sector sizes, in bytes."""
    return {
        SIZES_BY_SECTOR_FORMAT[fact.value]
        for fact in evidence.sourced_facts
        if fact.attribute == "sector_format" and fact.is_documented
    }


def is_listed_as_advanced_format(evidence: Evidence) -> bool:
    return any(is_large_sector(physical_bytes) for _, physical_bytes in _get_listed_sizes(evidence))


def apply_listed_format(answer: Answer, evidence: Evidence) -> Answer:
    """Return `answer` with the documented sector format, if no drive has reported a size."""
    sizes = _get_listed_sizes(evidence)
    if len(sizes) != 1 or answer.logical_sector_bytes or answer.advanced_format is not None:
        return answer
    [(logical_bytes, physical_bytes)] = sizes
    is_advanced = is_large_sector(physical_bytes)
    return replace(
        answer,
        advanced_format=is_advanced,
        misreports=None if is_advanced else False,
        logical_sector_bytes=logical_bytes,
        physical_sector_bytes=physical_bytes,
        sector_format=get_sector_format(is_advanced, logical_bytes),
        basis="listed",
        unknown_reason=None,
    )
