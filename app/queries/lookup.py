"""Resolves any name of a drive to the stored document of its model, variant or firmware."""

from collections.abc import Collection, Container, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from pydantic import BaseModel

from app.assessment.advice import Advice
from app.assessment.documents import DRIVE_JSON, DriveDocument
from app.errors import InputError
from app.models import Alias, Drive
from app.models.sql import fetch_rows_by_key
from app.naming import DriveName, is_truncation_of, normalize_firmware, parse_name
from app.queries.documents import get_stored_series
from app.queries.parameters import MAX_NAME_LENGTH
from app.search.loading import lock_index
from app.search.matching import find_matches
from app.search.ordering import DEFAULT_SORT

# exact    The result is for exactly the requested model, variant and firmware.
# broader  The requested variant or firmware is unknown, so the result covers all known ones.
# cut      The name is truncated, and only one known model or variant starts with it.
Match = Literal["exact", "broader", "cut"]

# A SCSI INQUIRY truncates a name to 16 characters, or to 24 including the vendor field.
_TRUNCATED_LENGTHS = (16, 24)
_MAX_CANDIDATES = 30
_MAX_SUGGESTIONS = 5

# Both databases name the column of a VALUES list `column1`.
_LOOKUP_SQL = f"""
    SELECT requested.column1, drive.key, drive.model, drive.document, drive.variants_differ,
        drive.is_reviewed
    FROM (VALUES {{}}) AS requested
    JOIN {Drive._meta.db_table} AS drive ON drive.key = COALESCE(
        (SELECT drive_key FROM {Alias._meta.db_table} WHERE key = requested.column1),
        requested.column1
    )
"""


class UnknownDriveError(InputError):
    """No model has the name. For the code `ambiguous_name`, `suggestions` are the candidates."""

    def __init__(self, code: str, message: str, suggestions: list[str]) -> None:
        super().__init__(code, message)
        self.suggestions = suggestions


class LookupResult(NamedTuple):
    """A model's stored document, and the part of it that a lookup selected."""

    key: str
    model: str
    model_json: str
    variants_differ: bool
    is_reviewed: bool
    match: Match = "exact"
    # Set if the result is for one variant, or for one firmware version.
    variant_key: str | None = None
    firmware: str | None = None

    @property
    def model_document(self) -> DriveDocument:
        """The document of the whole model, regardless of `variant_key` and `firmware`."""
        return _parse_document(self.model_json)

    @property
    def document(self) -> DriveDocument:
        """The document for `variant_key` and `firmware`."""
        document = self.model_document
        if self.variant_key is not None:
            document = document.select_variant(self.variant_key) or document
        if self.firmware is not None:
            document = document.select_firmware(self.firmware) or document
        return document

    def get_json(self) -> bytes:
        """Return `document` as JSON. A whole model's is returned as stored, without parsing."""
        if self.variant_key is None and self.firmware is None:
            return self.model_json.encode()
        return DRIVE_JSON.dump_json(self.document)

    def get_series_json(self) -> tuple[str, ...]:
        """Return the measurement series of the selected model, variant or firmware, as JSON."""
        if not self.model_document.run_count:
            return ()
        return get_stored_series(self.key, self.variant_key, self.firmware)


class _DocumentAdvice(BaseModel):
    """Parses only the advice of a drive document."""

    advice: Advice


def look_up_drive(
    text: str, firmware: str | None = None, capacity_bytes: int | None = None
) -> LookupResult:
    """Look up a model number or full name, following aliases. Raises UnknownDriveError.

    `capacity_bytes` distinguishes drives that share a name, such as `SATA SSD`.
    """
    if len(text) > MAX_NAME_LENGTH:
        message = f"The drive name is longer than {MAX_NAME_LENGTH} characters."
        raise UnknownDriveError("unknown_drive", message, [])
    name = parse_name(text, capacity_bytes)
    return _resolve_lookup(name, firmware, fetch_models([name.key]).get(name.key))


def look_up_drives(
    items: Sequence[tuple[str, str | None, int | None]],
) -> Iterator[LookupResult | UnknownDriveError]:
    """Yield the result or error of `look_up_drive(*item)` for each item, fetched in one query."""
    names = [parse_name(text, capacity_bytes) for text, _, capacity_bytes in items]
    results = fetch_models({name.key for name in names})
    for name, (_, firmware, _) in zip(names, items, strict=True):
        try:
            yield _resolve_lookup(name, firmware, results.get(name.key))
        except UnknownDriveError as error:
            yield error


def find_typed_version(text: str, known_keys: Container[str]) -> LookupResult | None:
    """Return the known variant, firmware version or both that the search text `text` names."""
    model_text, _, last_word = text.strip().rpartition(" ")
    for name_text, firmware in ((model_text, last_word), (text, None)):
        name = parse_name(name_text)
        if (firmware or name.variant_key) and name.key in known_keys:
            for model in fetch_models([name.key]).values():
                result = _select_version(model, name, firmware)
                if result.firmware if firmware else result.variant_key:
                    return result
    return None


def get_advice_by_model(models: list[str]) -> dict[str, Advice]:
    """Return the advice for each of `models` that exists."""
    drives = Drive.objects.filter(key__in=[parse_name(model).key for model in models])
    return {
        model: _DocumentAdvice.model_validate_json(document_json).advice
        for model, document_json in drives.values_list("model", "document")
    }


@lru_cache(maxsize=64)
def _parse_document(document_json: str) -> DriveDocument:
    # Cached because the most requested models have the most variants, and the longest documents.
    return DRIVE_JSON.validate_json(document_json)


def fetch_models(keys: Collection[str]) -> dict[str, LookupResult]:
    """Map each known key in `keys` to its model, or to its alias target."""
    return {key: LookupResult(*row) for key, row in fetch_rows_by_key(_LOOKUP_SQL, keys).items()}


def _resolve_lookup(
    name: DriveName, firmware: str | None, exact: LookupResult | None
) -> LookupResult:
    """Return the result for `name`. `exact` is the model that has its key, if there is one."""
    if not (exact and exact.is_reviewed) and (result := _resolve_part_number(name)):
        return _select_version(result, parse_name(result.model), firmware)
    return _select_version(_resolve_name(name, exact), name, firmware)


def _resolve_part_number(name: DriveName) -> LookupResult | None:
    """Return the model that is sold as part `name`. Raise UnknownDriveError if several are."""
    with lock_index() as index:
        ids = index.retail.match_part_number(name.raw.upper())
        models = sorted(index.rows[drive_id].model for drive_id in ids)
    if len(models) > 1:
        message = "Drives with that part number report several names. Choose one."
        raise UnknownDriveError("ambiguous_name", message, models)
    keys = [parse_name(model).key for model in models]
    return fetch_models(keys).get(keys[0]) if keys else None


def _resolve_name(name: DriveName, exact: LookupResult | None) -> LookupResult:
    """Return `exact`, unless it is unreviewed and `name` is a partial name of reviewed models."""
    if exact and (exact.is_reviewed or not (name.is_generic or _may_be_truncated(name))):
        return exact
    try:
        return _complete_name(name)
    except UnknownDriveError as error:
        if exact and error.code != "ambiguous_name":
            return exact
        raise


def _may_be_truncated(name: DriveName) -> bool:
    # A truncated name is one character shorter if it ended in a space.
    return any(len(name.raw) in (length, length - 1) for length in _TRUNCATED_LENGTHS)


def _select_version(result: LookupResult, name: DriveName, firmware: str | None) -> LookupResult:
    """Restrict a whole model's `result` to the variant in `name` and to `firmware`, if known."""
    if name.variant_key or result.match == "cut" or _is_suffixless_variant(result, name):
        result = _select_variant(result, name)
    if firmware and (version := normalize_firmware(firmware)):
        document = result.model_document
        variant = (entry for entry in document.variants if entry.key == result.variant_key)
        if all(entry.firmware != version for entry in next(variant, document).firmwares):
            return _mark_fallback(result)
        return result._replace(firmware=version)
    return result


def _is_suffixless_variant(result: LookupResult, name: DriveName) -> bool:
    """Return whether some drives report `name`, a brand and model, while others add a suffix."""
    if not result.variants_differ:
        return False
    raw_name = name.raw.upper()
    return raw_name != name.model.upper() and any(
        not variant.key
        and variant.reviewed
        and variant.reporting_drive_count
        and variant.variant.upper() == raw_name
        for variant in result.model_document.variants
    )


def _select_variant(result: LookupResult, name: DriveName) -> LookupResult:
    variants = result.model_document.variants
    reviewed_keys = [variant.key for variant in variants if variant.reviewed]
    is_truncated = len(name.raw) in _TRUNCATED_LENGTHS or result.match == "cut"
    if name.variant_key not in reviewed_keys and is_truncated:
        # A reviewed variant that starts with the name precedes an unreviewed one that equals it.
        match [key for key in reviewed_keys if key.startswith(name.variant_key or name.stem)]:
            case [key]:
                return result._replace(variant_key=key, match="cut")
            case completions if completions or result.match == "cut":
                return _mark_fallback(result)
    if any(variant.key == name.variant_key for variant in variants):
        return result._replace(variant_key=name.variant_key)
    return _mark_fallback(result)


def _mark_fallback(result: LookupResult) -> LookupResult:
    return result._replace(match="broader") if result.match == "exact" else result


def _complete_name(name: DriveName) -> LookupResult:
    """Return the only model that a truncated `name` can belong to, or raise UnknownDriveError."""
    if name.non_drive_type:
        message = f"That is the name of {name.non_drive_type}, not a drive."
        raise UnknownDriveError("not_a_drive", message, [])
    with lock_index() as index:
        # `Samsung SSD 850` is a product line, but also what remains of `Samsung SSD 850 EVO 1TB`.
        is_partial = name.is_generic or _may_be_truncated(name)
        tiers, is_approximate = find_matches(index, name.raw or "-", by_line=not is_partial)
        ids: list[int] = []
        for tier in tiers:
            ids += index.sort_ids(
                tier - index.unreviewed_ids, DEFAULT_SORT, b"", _MAX_CANDIDATES + 1 - len(ids)
            )
        names_by_model = {names[0]: names for names in map(index.list_names, ids)}
    candidates = _list_candidates(name, names_by_model)
    if len(candidates) > 1:
        message = "That name matches several models. Choose one, or give the drive's full name."
        raise UnknownDriveError("ambiguous_name", message, candidates[:_MAX_CANDIDATES])
    is_uncertain = is_approximate or name.is_generic or len(ids) > _MAX_CANDIDATES
    if candidates and len(name.raw) in _TRUNCATED_LENGTHS and not is_uncertain:
        key = parse_name(candidates[0]).key
        if result := fetch_models([key]).get(key):
            return result._replace(match="cut")
    suggestions = list(dict.fromkeys([*candidates, *names_by_model]))[:_MAX_SUGGESTIONS]
    message = "Nothing is known about a drive of that name."
    raise UnknownDriveError("unknown_drive", message, suggestions)


def _list_candidates(name: DriveName, names_by_model: dict[str, list[str]]) -> list[str]:
    """Return the models that `name` denotes if it lacks a capacity label or is truncated."""
    if name.is_generic:
        prefix = f"{name.raw.upper()} ("
        return [model for model in names_by_model if model.upper().startswith(prefix)]
    if not _may_be_truncated(name):
        return []
    return [
        model
        for model, full_names in names_by_model.items()
        if any(is_truncation_of(name, parse_name(full_name)) for full_name in full_names)
    ]
