"""Find the JSON objects in a text. They may be consecutive, in an array or among other output."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from app.errors import InputError
from app.importers.base import InputText, Position, Section
from app.strict_json import check_depth

MAX_CONTAINERS = 100_000

_OBJECT_START = re.compile(r'\{\s*+"[^"\n]{0,200}+"\s*+:')
_DECODER = json.JSONDecoder()


class JsonDocument(NamedTuple):
    position: Position
    text: str
    members: dict[str, Any]
    error: InputError | None = None  # If set, `text` and `members` are empty.


def find_json_documents(input_text: InputText) -> list[JsonDocument]:
    """Return the objects up to and including the first invalid one, whose end is unknown."""
    text = input_text.text
    if "{" in text and text.count("{") + text.count("[") > MAX_CONTAINERS:
        raise InputError(
            "too_large", f"There are more than the limit of {MAX_CONTAINERS:,} objects and arrays."
        )
    documents: list[JsonDocument] = []
    start = end = line_index = line_start = 0
    while match := _OBJECT_START.search(text, end):
        line_index += text.count("\n", start, match.start())
        line_start = max(line_start, text.rfind("\n", start, match.start()) + 1)
        start = match.start()
        position = Position(line_index, start - line_start)
        try:
            members, end = _decode_object(text, start, f"The JSON at line {line_index + 1}")
        except InputError as error:
            return [*documents, JsonDocument(position, "", {}, error)]
        documents.append(JsonDocument(position, text[start:end], members))
    return documents


def find_json_sections(input_text: InputText, *keys: str) -> Iterator[Section[JsonDocument]]:
    """Yield a section for each object that has any of `keys` at its top level."""
    for document in input_text.parse_once(find_json_documents):
        if not document.members.keys().isdisjoint(keys):
            yield Section(document.position, document)


def _decode_object(text: str, start: int, subject: str) -> tuple[dict[str, Any], int]:
    """Return the object at `text[start]` and the index of its end."""
    members: dict[str, Any] = {}
    end, cause = len(text), None
    try:
        members, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        end, cause = error.pos, f"{error.msg.removesuffix(' at').lower()} at line {error.lineno}"
    except ValueError:
        cause = "a number has too many digits"
    except RecursionError:
        cause = "it is nested too deeply"
    # The depth at which the decoder fails depends on the stack size, so apply a fixed limit.
    check_depth(text[start:end].encode(errors="surrogatepass"), subject)
    if cause:
        raise InputError("invalid_json", f"The JSON is truncated or malformed: {cause}.")
    return members, end
