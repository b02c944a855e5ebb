"""Maps Python field names to the spellings that released JSON fields and CSV columns keep."""

from dataclasses import dataclass
from typing import dataclass_transform

from pydantic import ConfigDict, with_config

_RELEASED_NAME_BY_FIELD = {
    "drive_count": "units",
    "equivalent_model_keys": "twin_keys",
    "had_external_io": "disturbed",
    "included_run_count": "runs",
    "imported_report": "reading",
    "is_generic": "generic",
    "last_new_result_at": "finding_at",
    "measured_drive_count": "measured_units",
    "media_type": "kind",
    "metric_summaries": "figures",
    "misreporting_drive_count": "misreporting_units",
    "performance": "headline",
    "physical_drive_id": "unit",
    "quarantine_reason": "implausibility",
    "quirk_entries": "claims",
    "reporting_drive_count": "reporting_units",
    "submitter_count": "submitters",
    "supported_claim_id": "claim",
    "table_name": "list_name",
    "unknown_reason": "doubt",
}


def get_released_name(field_name: str) -> str:
    """Return the spelling of `field_name` in JSON and CSV."""
    return _RELEASED_NAME_BY_FIELD.get(field_name, field_name)


# Pydantic also applies this to nested dataclasses that have no configuration of their own.
with_released_names = with_config(
    ConfigDict(alias_generator=get_released_name, serialize_by_alias=True, validate_by_name=True)
)


@dataclass_transform(frozen_default=True)
def document[T](cls: type[T]) -> type[T]:
    """Make `cls` an immutable dataclass that a `TypeAdapter` reads and writes with released names.

    Only the type checker enforces that, since a frozen dataclass is much slower to construct.
    """
    return with_released_names(dataclass(unsafe_hash=True, slots=True)(cls))
