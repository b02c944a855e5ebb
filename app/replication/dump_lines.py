"""Parse and validate a dump. Each run's signature is verified, and its payload analysed again."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from app.assessment.runs import PUBLISHED, SIGNED
from app.errors import InputError
from app.evidence.counts import parse_identity_name
from app.evidence.sourced_facts import FactAttribute
from app.importers import ImportedReport
from app.measurements.schema import SECTOR_BYTES
from app.models import Run, RunState, SourcedFact, TrustLevel
from app.reports.envelope import parse_run_envelope, verify_envelope
from app.reports.identity import DriveIdentity
from app.reports.report import Drive, Timestamp
from app.services.analysis import build_imported_run, build_signed_run
from app.services.sourced_facts import build_correction
from app.strict_json import UNSAFE_CHARACTER, FrozenModel

_MAX_DRIVE_COUNT = 10**6


def _reject_control_characters(text: str) -> str:
    if UNSAFE_CHARACTER.search(text):
        raise ValueError("the text contains a control character")
    return text


HexId = Annotated[str, Field(pattern=r"^[0-9a-f]{32,64}$")]
Name = Annotated[
    str, Field(min_length=1, max_length=256), AfterValidator(_reject_control_characters)
]
NetworkId = Annotated[str, Field(pattern=r"^[0-9a-z]{0,32}$")]
_OPTIONAL_NAMES = TypeAdapter(tuple[Name | None, ...])


def _validate_identity(identity: DriveIdentity) -> DriveIdentity:
    """Apply the limits of an uploaded report's `drive` object to `identity`."""
    name_key = parse_identity_name(identity).key
    _OPTIONAL_NAMES.validate_python((name_key, identity.name, identity.firmware, identity.family))
    logical_bytes = identity.logical_sector_bytes or SECTOR_BYTES
    Drive(**identity._asdict() | {"logical_sector_bytes": logical_bytes, "zoned": None})
    return identity


class HeaderLine(FrozenModel):
    type: Literal["truesector-dump"]
    format: Literal[1]
    seed_version: HexId | None = Field(alias="starter_version")
    changed_at: Timestamp | None = None


class SeedReportLine(FrozenModel):
    type: Literal["reported"]
    identity: Annotated[DriveIdentity, AfterValidator(_validate_identity)] = Field(alias="drive")
    drive_count: int = Field(alias="units", ge=1, le=_MAX_DRIVE_COUNT)


class AliasLine(FrozenModel):
    type: Literal["alias"]
    key: Name
    name: Name
    target_key: Name
    target_name: Name


class FactLine(FrozenModel):
    type: Literal["fact"]
    model: str
    attribute: FactAttribute
    value: str
    source: str
    firmware: str
    is_retraction: bool


class RunLine(FrozenModel):
    type: Literal["run"]
    id: HexId
    source: str
    received_at: Timestamp
    network: NetworkId
    state: RunState
    reviewed: bool
    approved: bool = False
    confirmed: bool = Field(alias="upheld")
    envelope: dict[str, Any] | None = None
    report: ImportedReport | None = Field(None, alias="reading")


class RejectionLine(FrozenModel):
    type: Literal["rejection"]
    id: HexId


class KeyLine(FrozenModel):
    type: Literal["key"]
    key: HexId
    network: NetworkId
    trust_level: TrustLevel = Field(alias="standing")


class WithdrawalLine(FrozenModel):
    type: Literal["withdrawal"]
    id_sha256: HexId


class EndLine(FrozenModel):
    type: Literal["end"]
    line_count: int = Field(alias="lines")


Line = (
    HeaderLine
    | SeedReportLine
    | AliasLine
    | FactLine
    | RunLine
    | RejectionLine
    | KeyLine
    | WithdrawalLine
    | EndLine
)
_LINE_JSON: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="type")])


def validate_dump(lines: Iterable[bytes]) -> int:
    """Parse a dump without using the database, and return its number of runs."""
    return sum(isinstance(record, Run) for record in parse_dump(lines))


def parse_dump(lines: Iterable[bytes]) -> Iterator[Line | Run | SourcedFact]:
    """Yield each validated line, with an unsaved row in place of each `RunLine` and `FactLine`.

    Raises InputError, with the line number, if a line is invalid or the dump is incomplete.
    """
    line, line_number = None, 0
    for line_number, text in enumerate(filter(bytes.strip, lines), 1):
        try:
            line = _LINE_JSON.validate_json(text.removeprefix(BOM_UTF8))
            if isinstance(line, HeaderLine) != (line_number == 1):
                raise InputError("invalid_dump", "A dump has one header, on its first line.")
            if isinstance(line, FactLine):
                yield build_correction(**line.model_dump(exclude={"type"}))
            else:
                yield _build_run(line) if isinstance(line, RunLine) else line
        except ValidationError as error:
            first_error = error.errors(include_input=False)[0]
            location = ".".join(map(str, first_error["loc"])) or "its start"
            cause = f"{first_error['type'].replace('_', ' ')} at {location}"
            raise InputError(
                "invalid_dump", f"Line {line_number} of the dump is invalid: {cause}."
            ) from None
        except InputError as error:
            raise InputError(error.code, f"Line {line_number} of the dump: {error}") from None
    if not isinstance(line, EndLine) or line.line_count != line_number:
        raise InputError("invalid_dump", "The dump is truncated or lacks lines. Download it again.")


def _build_run(line: RunLine) -> Run:
    if line.source == SIGNED:
        run = build_signed_run(parse_run_envelope(verify_envelope(line.envelope)))
        if run.id != line.id:
            raise InputError("invalid_dump", "The run's id does not match its envelope.")
    elif (report := line.report) and line.source in (PUBLISHED, report.source):
        _OPTIONAL_NAMES.validate_python((report.model, report.firmware, report.family))
        run = build_imported_run(report)
    else:
        raise InputError("invalid_dump", "The unsigned run has no `reading` from its source.")
    run.id = line.id
    run.source = line.source
    run.network = line.network
    run.received_at = line.received_at
    run.reviewed = line.reviewed
    run.approved = line.approved
    run.confirmed = line.confirmed
    # Otherwise this site's plausibility rules determine the state.
    if line.reviewed or line.state in (RunState.PENDING, RunState.HIDDEN):
        run.state = line.state
    return run
