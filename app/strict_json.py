"""Strict JSON parsing: input that two parsers could interpret differently is rejected."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from app.errors import InputError

MAX_DEPTH = 16
# Skips strings and other text, and captures the next bracket.
_NEXT_BRACKET = re.compile(rb'(?:[^][{}"]++|"(?:[^"\\]++|\\.)*+"?)*+([][{}]?)', re.DOTALL)

# Control characters, lone surrogates, and zero-width or bidirectional formatting characters.
UNSAFE_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
)


class FrozenModel(BaseModel):
    """An immutable model that ignores unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


def parse_json_object(data: bytes, subject: str) -> dict[str, Any]:
    """Parse `data` as one JSON object. Error messages start with `subject` ("The report")."""
    check_depth(data, subject)
    try:
        document = json.loads(
            data.decode("utf-8-sig"),
            object_pairs_hook=_build_object,
            parse_float=_parse_finite_float,
            parse_constant=_parse_finite_float,
        )
    except UnicodeDecodeError:
        raise InputError("invalid_json", f"{subject} is not UTF-8 text.") from None
    except ValueError as error:
        raise InputError("invalid_json", f"{subject} is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise InputError("invalid_json", f"{subject} is not a JSON object.")
    _check_strings(document, subject)
    return document


def validate_document[Model: FrozenModel](
    model: type[Model], document: object, error_code: str, subject: str
) -> Model:
    """Build `model` from parsed JSON, or raise an InputError that names the first invalid field."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        detail = error.errors(include_url=False, include_input=False)[0]
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in detail["loc"])
        cause = detail["msg"].removeprefix("Value error, ")
        location = f" at {path.removeprefix('.')}" if path else ""
        message = f"{subject} is invalid{location}: {cause[0].lower()}{cause[1:]}."
        raise InputError(error_code, message) from None


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("an object has a duplicate key")
    return members


def _parse_finite_float(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("a number is NaN or infinite")
    return number


def check_depth(data: bytes, subject: str) -> None:
    """Reject `data` if its brackets nest deeper than MAX_DEPTH, before the parser recurses."""
    brackets = (match[1] for match in _NEXT_BRACKET.finditer(data) if match[1])
    depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
    if any(depth > MAX_DEPTH for depth in depths):
        message = f"{subject} is nested deeper than the limit of {MAX_DEPTH} levels."
        raise InputError("too_deep", message)


def _check_strings(document: dict[str, Any], subject: str) -> None:
    """Reject `document` if any key or string value matches UNSAFE_CHARACTER."""
    containers: list[Any] = [document]
    strings: set[str] = set()
    while containers:
        members: list[Any] = []
        for container in containers:
            if isinstance(container, dict):
                strings.update(container)
                members.extend(container.values())
            else:
                members.extend(container)
        members = [member for member in members if type(member) is not int]
        strings.update(member for member in members if isinstance(member, str))
        containers = [member for member in members if isinstance(member, (dict, list))]
    for string in strings:
        if not string.isprintable() and (match := UNSAFE_CHARACTER.search(string)):
            raise InputError(
                "invalid_text",
                f"{subject} contains U+{ord(match[0]):04X}, a control character or lone surrogate.",
            )
