"""The registry of drive attributes.

To add one, define an `Attribute` in a module of this package and append it to `ATTRIBUTES`. Its
`facts` field, list and CSV column, filter, facet, sort order, comparison row and OpenAPI
description are derived from that definition. It needs no migration: increment `ANALYSIS_VERSION`,
and the next start rebuilds the stored documents.
"""

from typing import TYPE_CHECKING, Any

from app.attributes import capabilities, hardware, media_type, names, shingled, sourced
from app.attributes.definitions import Attribute, ModelEvidence, define_document
from app.released_names import document

ATTRIBUTES: tuple[Attribute[Any], ...] = (
    names.MODEL,
    names.BRAND,
    media_type.MEDIA_TYPE,
    hardware.INTERFACE,
    hardware.CAPACITY,
    hardware.ROTATION_RATE,
    names.FAMILY,
    names.IS_GENERIC,
    shingled.SHINGLED,
    shingled.SHINGLED_BASIS,
    capabilities.OFFERS_4K,
    hardware.DRIVE_COUNT,
    names.EQUIVALENT_MODEL_KEYS,
    sourced.PRODUCT_LINE,
    sourced.PRODUCT_LINE_BASIS,
    sourced.PART_NUMBERS,
    sourced.FIRMWARE_ADVISORIES,
    shingled.HOST_MANAGED,
    shingled.HYBRID,
    capabilities.LBA_FORMATS,
    capabilities.ERROR_RECOVERY_CONTROL,
    capabilities.TRIM,
    capabilities.FORM_FACTOR,
    capabilities.SURFACE_READ_TIME,
    capabilities.SURFACE_READ_RATE,
)

if TYPE_CHECKING:

    @document
    class Facts:
        def __init__(self, **values: object) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

else:
    Facts = define_document("Facts", "The attributes of a drive model.", ATTRIBUTES)


def resolve_facts(evidence: ModelEvidence) -> Facts:
    """Return the value of every registered attribute."""
    return Facts(**{attribute.name: attribute.resolve(evidence) for attribute in ATTRIBUTES})
