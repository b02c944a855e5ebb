"""Facts about a model that come from documents, not from drives, and the sources of those facts."""

from collections.abc import Iterable
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

FactAttribute = Literal[
    "recording_technology",
    "product_line",
    "part_number",
    "sector_format",
    "firmware_advisory",
    "capacity_bytes",
    "media_type",
    "brand",
]
RECORDING_TECHNOLOGIES = {"cmr": "CMR", "smr": "SMR", "host_managed_smr": "host-managed SMR"}
# A drive that is shipped as 512e and can be converted to 4Kn.
SWITCHABLE_FORMAT = "512e/4Kn"
# The logical and physical sector size in bytes, as shipped.
SIZES_BY_SECTOR_FORMAT = {
    "512n": (512, 512),
    "512e": (512, 4096),
    SWITCHABLE_FORMAT: (512, 4096),
    "4Kn": (4096, 4096),
}
# The source of a fact that a language model supplied, and that no document supports.
MODEL_LABELLED = "model-labelled"
# Lists that were compiled from shop pages, and are known to contain errors.
WEAK_SOURCES = frozenset(
    {"11trees/hard-drive-type-checker", "tomrbon/diskprices", "onlyoasis/Diskprices"}
)


class SourcedFact(NamedTuple):
    model: str
    attribute: FactAttribute
    value: str
    # MODEL_LABELLED, or URLs separated by spaces. Of two URLs, the first states the fact for a
    # product line or part number, and the second connects the model to that.
    source: str
    firmware: str = ""  # The version that an advisory applies to. Empty means every version.
    is_correction: bool = False  # A moderator entered it.
    is_retraction: bool = False  # A correction that states no value of its own.

    @property
    def is_documented(self) -> bool:
        return self.source != MODEL_LABELLED

    @property
    def scope(self) -> tuple[str, str]:
        """A correction replaces the bundled facts of its model that have the same scope."""
        return self.attribute, self.value if self.attribute == "part_number" else self.firmware


def apply_corrections(facts: Iterable[SourcedFact]) -> tuple[SourcedFact, ...]:
    """Return one model's `facts`, sorted, without those that a moderator replaced or retracted."""
    facts = sorted(facts)
    corrected_scopes = {fact.scope for fact in facts if fact.is_correction}
    return tuple(
        fact
        for fact in facts
        if not fact.is_retraction and (fact.is_correction or fact.scope not in corrected_scopes)
    )


def get_publisher(url: str) -> str:
    """Return the repository of a GitHub `url`, or the host name of any other."""
    parts = urlsplit(url)
    if parts.hostname == "github.com":
        return "/".join(parts.path.split("/")[1:3])
    return (parts.hostname or url).removeprefix("www.")


def describe_source(fact: SourcedFact) -> tuple[str, str | None]:
    """Return the display name and the main URL of `fact.source`."""
    if not fact.is_documented:
        return "Model-labelled: supplied by a language model, with no document behind it", None
    urls = fact.source.split()
    name = " and ".join(
        f"{publisher} (unverified list)" if publisher in WEAK_SOURCES else publisher
        for publisher in dict.fromkeys(map(get_publisher, urls))
    )
    return f"{name}, cited by a moderator" if fact.is_correction else name, urls[0]
