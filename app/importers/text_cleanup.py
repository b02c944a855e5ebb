"""Remove the encodings and markup that terminals, forums, mail and editors add to a report."""

import html
import json
import quopri
import re

from app.errors import InputError

MAX_LINES = 400_000

_SPACES = "\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_REPLACEMENTS = {
    # Some drives report bytes that are not valid UTF-8. Decode each as Latin-1.
    **{chr(0xDC00 + byte): chr(byte) for byte in range(0x80, 0x100)},
    **dict.fromkeys(_SPACES + "\udca0\udcff", " "),
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u2019\u02bc\udc92", "'"),
    **dict.fromkeys("\u2028\u2029", "\n"),
}
_TRANSLATION_TABLE = str.maketrans(_REPLACEMENTS)
# Each pattern runs only if the text contains the character, which is far faster to search for.
_SUBSTITUTIONS = tuple(
    (character, re.compile(pattern, re.IGNORECASE), replacement)
    for character, pattern, replacement in (
        ("|", r" \| ", "  "),  # Markdown's cell separator.
        ("\r", r"\r(?:\r?\n)?", "\n"),
        # phybs draws a progress bar in each row, and backspaces over it.
        ("\b", r" \[[-|]{16}\]\x08++", ""),
        ("\x1b", r"\x1b(?:\[[0-9;?]{0,32}[A-Za-z]|\(B)", ""),
        ("<", r"<(?:br ?/?|/p|/div|/li)>\n?", "\n"),
        ("<", r"</?(?:code|pre|b|i|tt|span|strong|blockquote|p|div|li)(?: [^<>\n]{0,200})?>", ""),
        ("[", r"\[/?(?:code|quote|b|i|u|color|font|size|tt|pre)(?:[= ][^\]\[\n]{0,80})?\]", ""),
        # Markdown's emphasis, code and escapes. None of these is an escape in JSON.
        ("*", r"\*\*", ""),
        ("`", "`", ""),
        ("\\", r"\\(?<!\\\\)(?=[-_=#*.|\[\]])", ""),
    )
)
_ENTITY = re.compile(r"&(?:nbsp|gt|lt|amp|quot|#[0-9]{2,5}|#x[0-9a-fA-F]{2,4});")
_LEADING_CHARACTERS = " \t>|#*•\f"
_TRAILING_CHARACTERS = " \t|\\\x00\x1a"
# A no-break space and smartctl's "===" heading, in quoted-printable encoding.
_QUOTED_PRINTABLE_MARKERS = (b"=C2=A0", b"=3D=3D=3D")


def normalize_characters(text: str) -> str:
    return text if text.isascii() else text.translate(_TRANSLATION_TABLE)


def decode_lines(data: bytes) -> list[str]:
    """Decode `data`, and return its lines without markup, quoting or indentation."""
    if any(marker in data for marker in _QUOTED_PRINTABLE_MARKERS):
        data = quopri.decodestring(data)
    try:
        text = data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError:
        message = "This is not text, or its last character is truncated."
        raise InputError("not_text", message) from None
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    # Replace a no-break space that was decoded as Latin-1.
    text = normalize_characters(text.replace("Â\xa0", " "))
    for character, pattern, replacement in _SUBSTITUTIONS:
        if character in text:
            text = pattern.sub(replacement, text)
    if text.count("\n") > MAX_LINES:
        raise InputError("too_large", f"The file is longer than the limit of {MAX_LINES:,} lines.")
    return [
        line.lstrip(_LEADING_CHARACTERS).rstrip(_TRAILING_CHARACTERS) for line in text.split("\n")
    ]
