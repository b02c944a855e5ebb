"""The output of an assessment: an answer for the model, and for each variant and firmware."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from app.attributes import Facts
from app.evidence.counts import Basis, EvidenceCount
from app.evidence.quirk_tables import QuirkEntry
from app.released_names import document

SectorFormat = Literal["512n", "512e", "4Kn"]
Confidence = Literal["established", "unconfirmed", "unmeasured"]
UnknownReason = Literal[
    "variants_differ", "firmwares_differ", "units_differ", "hinted", "no_evidence"
]


def describe(description: str) -> Any:
    """Return the annotation that sets a field's description in the OpenAPI document."""
    return Field(description=description)


@document
class Answer:
    advanced_format: Annotated[
        bool | None,
        describe(
            "For a hard drive, whether its physical sectors are 4096 bytes or more; for an SSD, "
            "whether it reports so. If null, `doubt` gives the reason."
        ),
    ]
    misreports: Annotated[
        bool | None,
        describe("Some drives of an Advanced Format hard drive, or variant, report 512/512."),
    ]
    physical_sector_bytes: Annotated[
        int | None, describe("The actual size, which can differ from the reported size.")
    ]
    logical_sector_bytes: Annotated[int | None, describe("The size that most drives report.")]
    sector_format: Annotated[SectorFormat | None, describe("Null if unknown or unsupported.")]
    basis: Annotated[
        Basis | None,
        describe("The strongest evidence: `measured`, `reported`, or `listed` in a document."),
    ]
    confidence: Annotated[
        Confidence,
        describe(
            "`established` by a published measurement, a trusted key or three independent "
            "networks; `unconfirmed` if measured by fewer; otherwise `unmeasured`."
        ),
    ]
    unknown_reason: Annotated[UnknownReason | None, describe("Why `advanced_format` is null.")]
    recommended_ashift: Annotated[int, describe("For `zpool create`. Never null or below 12.")]
    openzfs_ashift: Annotated[
        int | None, describe("The ashift from OpenZFS's quirk table, if an entry matches.")
    ]
    write_unit_bytes: Annotated[int | None, describe("The unit of a measured penalty.")]
    measured_drive_count: Annotated[
        int, describe("Drives of this very model, variant or firmware with a conclusive verdict.")
    ]
    submitter_count: Annotated[
        int, describe("Independent sources of the measurements that support the answer.")
    ]
    reporting_drive_count: Annotated[
        int, describe("Drives that reported their sector sizes, without outliers.")
    ]
    misreporting_drive_count: Annotated[int, describe("Drives that wrongly reported 512/512.")]
    disputed: Annotated[bool, describe("An upload that awaits review contradicts the answer.")]
    drive_count: Annotated[
        int, describe("Drives of this model, variant or firmware, without outliers.")
    ]


@dataclass(frozen=True, slots=True)
class FirmwareAnswer:
    firmware: str | None
    answer: Answer


@dataclass(frozen=True, slots=True)
class VariantAnswer:
    variant: str  # The most common spelling.
    key: str  # `DriveName.variant_key`: empty for drives that report the model name alone.
    answer: Answer
    firmwares: tuple[FirmwareAnswer, ...]
    quirk_entries: tuple[QuirkEntry, ...]
    is_reviewed: bool  # Not only anonymous uploads name it.


@document
class Statement:
    """One piece of evidence as a sentence, with its source."""

    basis: Basis | Literal["inferred", "hint", "set_aside", "disputed"]
    text: str
    source: str
    url: str | None = None
    conflicts: Annotated[bool, describe("It contradicts the answer or a quirk table.")] = False
    fact: Annotated[str | None, describe("The field of `facts` that it is evidence for.")] = None


@dataclass(frozen=True, slots=True)
class Assessment:
    """All conclusions about one model."""

    facts: Facts
    answer: Answer
    variants: tuple[VariantAnswer, ...]
    firmwares: tuple[FirmwareAnswer, ...]  # Across variants.
    quirk_entries: tuple[QuirkEntry, ...]
    statements: tuple[Statement, ...]
    outliers: tuple[EvidenceCount, ...]  # Excluded counts of probably relabelled drives.
