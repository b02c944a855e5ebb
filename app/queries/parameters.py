"""Query string parameters. A page and its JSON and CSV forms accept the same ones."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_origin
from urllib.parse import urlencode

from django.http import QueryDict
from pydantic import BaseModel, Field, ValidationError, create_model, field_validator
from pydantic_core import ErrorDetails

from app.assessment.rankings import RANKINGS
from app.errors import InputError
from app.naming.brands import find_brand
from app.search.facets import FACETS
from app.search.ordering import SORT_FIELDS
from app.search.released_order import PARAMETER_ORDER, apply_order

MAX_NAME_LENGTH = 200
MAX_COMPARED = 6
SORT_VALUES = tuple(sign + name for name in SORT_FIELDS for sign in ("", "-"))
_WITHOUT_NUL = r"^[^\x00]*$"

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=_WITHOUT_NUL)]
Limit = Annotated[int, Field(ge=1, le=500, description="The maximum number of results on a page.")]
CapacityBound = Annotated[int, Field(ge=0, le=2**63)]
_BOUND_DESCRIPTION = "Inclusive, with a tolerance of 2%. It excludes drives of unknown capacity."


def build_parameter_error(errors: Iterable[ErrorDetails]) -> InputError:
    """Return a `bad_parameter` error for the first of `errors`, naming its parameter."""
    error = next(iter(errors))
    names = [part for part in error["loc"] if isinstance(part, str)]
    return InputError("bad_parameter", ": ".join([*names[-1:], f"{error['msg']}."]))


class Parameters(BaseModel):
    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        """Parse `query`, ignoring the empty fields that a form sends. Raises InputError."""
        arguments: dict[str, object] = {}
        for name, texts in query.lists():
            if (field := cls.model_fields.get(name)) and (values := list(filter(None, texts))):
                arguments[name] = values if get_origin(field.annotation) is list else values[-1]
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            raise build_parameter_error(error.errors()) from None

    def list_parameters(self, **overrides: object) -> list[tuple[str, str]]:
        """Return the non-default parameters and `overrides`. An override of None removes one."""
        return [
            (name, str(item).lower() if isinstance(item, bool) else str(item))
            for name, value in (self.model_dump(exclude_defaults=True) | overrides).items()
            if value is not None
            for item in (value if isinstance(value, list) else [value])
        ]

    def build_query_string(self, **overrides: object) -> str:
        return urlencode(self.list_parameters(**overrides))


def _define_filter_fields() -> dict[str, Any]:
    """Return the pydantic type and default of `q` and of each facet's parameter."""
    search_description = (
        "Part of a name, a description such as `wd red 4tb`, or a pattern with `*` and `?`. "
        "Letter case, spaces, vendor names and one typo are ignored."
    )
    search_field = Field(
        "", max_length=MAX_NAME_LENGTH, pattern=_WITHOUT_NUL, description=search_description
    )
    brand_field: Any = Field([], max_length=100, description="A brand name, or any alias of one.")
    fields: dict[str, Any] = {"q": (str, search_field), "brand": (list[Name], brand_field)}
    for facet in FACETS:
        if facet.labels and True in facet.labels:
            fields[facet.name] = bool | None, None
        elif facet.labels:
            fields[facet.name] = list[Literal[*facet.labels]], []  # type: ignore[valid-type]
    return apply_order(PARAMETER_ORDER, fields)


if TYPE_CHECKING:
    Sort = str
    RankingName = str

    class _FacetParameters(Parameters):
        q: str = ""

else:
    Sort = Literal[SORT_VALUES]
    RankingName = Literal[*RANKINGS]
    _FacetParameters = create_model("Filters", __base__=Parameters, **_define_filter_fields())


class DriveFilter(_FacetParameters):
    """A repeated filter matches any of its values. Different filters must all match."""

    sort: Sort | None = Field(
        None, description="A leading minus reverses. The default is relevance, then drive count."
    )
    min_capacity_bytes: CapacityBound | None = Field(None, description=_BOUND_DESCRIPTION)
    max_capacity_bytes: CapacityBound | None = Field(None, description=_BOUND_DESCRIPTION)

    @field_validator("brand")
    @classmethod
    def _normalize_brands(cls, names: list[str]) -> list[str]:
        return [_normalize_brand(name) for name in names]


def _normalize_brand(name: str) -> str:
    """Return the canonical brand if the whole of `name` is an alias of one, or else `name`."""
    match = find_brand(name.upper())
    return match[0] if match and match[1:] == (0, len(name)) else name


class DriveQuery(DriveFilter):
    limit: Limit = 50
    cursor: str | None = Field(
        None, pattern=r"^([0-9a-f]{2}){1,1000}$", description="Taken from `next_url`."
    )


class RankingFilter(DriveFilter):
    by: RankingName = Field(
        "speed",
        description="A metric. `speed` is that of aligned 4 KiB writes, and `penalty` the slowdown"
        " of misaligned ones.",
    )


class RankingQuery(DriveQuery, RankingFilter):
    pass


class RunFilter(Parameters):
    drive: Name | None = Field(None, description="Any name of a model, or of one variant.")
    firmware: Name | None = Field(None, description="A firmware version. Requires `drive`.")


class RunQuery(RunFilter):
    limit: Limit = 50
    cursor: int | None = Field(None, ge=0, le=2**53, description="Taken from `next_url`.")


class Selection(Parameters):
    drive: list[Name] = Field(
        min_length=1,
        max_length=MAX_COMPARED,
        description="A name, or NAME@FIRMWARE for one firmware version.",
        examples=[["WD20EARS", "ST2000DL003@CC32"]],
    )
