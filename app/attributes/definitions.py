"""The types that define an attribute, and the input of its resolver."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, make_dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from app.evidence.counts import EvidenceCount, get_name
from app.evidence.sourced_facts import FactAttribute, SourcedFact
from app.evidence.support import get_most_common
from app.released_names import get_released_name, with_released_names
from app.reports.identity import DriveIdentity

type Choices = Mapping[str | bool, str]
YES_OR_NO: Choices = {True: "Yes", False: "No"}


@dataclass(frozen=True)
class ModelEvidence:
    """The evidence about one model, after outliers are excluded."""

    counts: Sequence[EvidenceCount]  # Never empty.
    is_solid_state: bool
    drive_count: int
    has_write_collapse: bool  # A sustained-write test showed a throughput collapse.
    physical_sector_bytes: int | None = None  # From the model's answer.
    sourced_facts: Sequence[SourcedFact] = ()

    def get_facts(self, attribute: FactAttribute) -> list[SourcedFact]:
        return [fact for fact in self.sourced_facts if fact.attribute == attribute]

    def get_fact_value(self, attribute: FactAttribute) -> str | None:
        return next((fact.value for fact in self.get_facts(attribute)), None)

    def get_most_common[T](self, get_value: Callable[[DriveIdentity], T | None]) -> T | None:
        """Return the non-None value of `get_value` that has the most independent sources."""
        return get_most_common(self.counts, lambda count: get_value(count.identity))

    @cached_property
    def counts_with_model_name(self) -> Sequence[EvidenceCount]:
        """The counts with the most common model name. A merged model has several names."""
        model = get_most_common(self.counts, lambda count: get_name(count).model)
        return [count for count in self.counts if get_name(count).model == model]


@dataclass(frozen=True, kw_only=True)
class FieldDefinition:
    """How one value of a drive model appears in documents, lists and comparisons."""

    name: str
    type: Any
    label: str
    description: str
    # The label of each value, in display order. If set, the field is a list filter and a facet.
    choices: Choices | None = None
    # If set, the value of the `sort` parameter that orders a list by this field.
    sort_name: str | None = None
    is_compared: bool = True

    @property
    def released_name(self) -> str:
        return get_released_name(self.name)


@dataclass(frozen=True, kw_only=True)
class Attribute[T](FieldDefinition):
    """One field of `Facts`."""

    resolve: Callable[[ModelEvidence], T]
    # If False, it is in `Facts` only: no list column, filter or comparison row.
    is_listed: bool = True


def define_document(name: str, docstring: str, fields: Iterable[FieldDefinition]) -> type:
    """Return a dataclass with `fields`, serialised with released names. Treat it as immutable.

    It is not frozen, because that would slow the loading of the search index.
    """
    annotations = [
        (field.name, Annotated[field.type, Field(description=field.description)])
        for field in fields
    ]
    namespace = {"__doc__": docstring}
    return with_released_names(make_dataclass(name, annotations, namespace=namespace, slots=True))
