"""Error messages for input that no importer recognises.

This module is also the dispatcher's last importer, which rejects the remaining JSON objects.
"""

from collections.abc import Iterator
from typing import NoReturn

from app.errors import InputError
from app.importers.base import Format, InputText, Section
from app.importers.parsers.json_documents import JsonDocument, find_json_documents

FORMAT = Format(source="", description="", anchor="", category="Any system", markers=("{",))

_FORMAT_HINT = "Paste the output of smartctl -i, lsblk, fdisk, fio or a similar tool."
_FILE_SIGNATURES = {
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"PK\x03\x04": "a zip archive or an office document",
    b"\x1f\x8b": "compressed",
    b"\xfd7zXZ": "compressed",
    b"\x28\xb5\x2f\xfd": "compressed",
    b"7z\xbc\xaf": "compressed",
}
_HINT_BY_MARKER = {
    ", FwRev=": "This is hdparm -i, which has no sector sizes. Run hdparm -I, with a capital I.",
    "HDIO_DRIVE_CMD": "hdparm got no response from the drive. Try smartctl -i.",
    " at scbus": "This is camcontrol devlist, which has no sector sizes. Run camcontrol identify.",
    "Run status group": "This is only the end of fio's output. Paste it from its first line.",
    "READ WRITE CKSUM": "This zpool status names no model. Add zdb -C, or lsblk -o +MODEL.",
    "MAJ:MIN": "This lsblk output has no models. Run lsblk -o NAME,MODEL,LOG-SEC,PHY-SEC.",
    "json_format_version": "smartctl's JSON is read only in its plain form, from --json.",
    "Device Model:": "The report is truncated, or has lost its line breaks. Paste all of it again.",
    "Model Number:": "The report is truncated, or has lost its line breaks. Paste all of it again.",
    "command not found": "The command was not found. Install it and run it again.",
    "Permission denied": "The command was not allowed to open the drive. Run it as root.",
    "ATTRIBUTE_NAME": "These are SMART attributes alone. Run smartctl -i or -x.",
}


def find_sections(input_text: InputText) -> Iterator[Section[JsonDocument]]:
    for document in input_text.parse_once(find_json_documents):
        yield Section(document.position, document)


def parse_section(document: JsonDocument) -> NoReturn:
    raise document.error or InputError(
        "unrecognised",
        f"The JSON at line {document.position.line_index + 1} is not in a supported format."
        f" {_FORMAT_HINT}",
    )


def diagnose_input(data: bytes, input_text: InputText) -> InputError:
    """Return the error for an input without sections: what it probably is, and what to send."""
    text = " ".join(input_text.lines).replace("\t", " ")
    if not text.strip():
        return InputError("empty", f"There is nothing to read. {_FORMAT_HINT}")
    file_types = (name for magic, name in _FILE_SIGNATURES.items() if data.startswith(magic))
    if (file_type := next(file_types, None)) or "\x00" in text:
        message = f"This is {file_type or 'binary'}, not plain text. {_FORMAT_HINT}"
        return InputError("not_text", message)
    hint = next((hint for marker, hint in _HINT_BY_MARKER.items() if marker in text), None)
    return InputError("unrecognised", hint or f"This is not a supported format. {_FORMAT_HINT}")
