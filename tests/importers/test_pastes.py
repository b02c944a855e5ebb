import html
import quopri
import re
from itertools import starmap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InputError
from app.importers import parse_file
from tests.importers.samples import SAMPLES, TEXT_SAMPLES, edit_sample, parse_single_item


def format_each_line(template):
    return lambda text: "".join(template.format(line) + "\n" for line in text.splitlines())


def number_each_line(template):
    return lambda text: "\n".join(starmap(template.format, enumerate(text.splitlines())))


TRANSFORMS = {
    "a prompt above and below": lambda text: f"root@nas:~# sh ./report /dev/sda\n{text}[me ~]$ ",
    "prose around it": lambda text: f"Hi, 2 questions (see below):\n\n{text}\nThanks {{Bo}}\n",
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "double spacing": lambda text: text.replace("\n", "\n\n"),
    "no final newline": str.rstrip,
    "a byte-order mark": lambda text: "\ufeff" + text,
    "mail quoting": format_each_line("> > {}"),
    "indented": format_each_line("    {}"),
    "trailing spaces": format_each_line("{}   "),
    "terminal colours": format_each_line("\x1b[0;32m{}\x1b[0m"),
    "code fences": lambda text: f"```console\n{text}```\n",
    "forum tags": lambda text: f'[QUOTE="bo, post: 1"][CODE]{text.rstrip()}[/CODE][/QUOTE]',
    "HTML": lambda text: "<pre>" + html.escape(text).replace(" ", "&nbsp;") + "</pre>",
    "HTML line breaks": lambda text: text.replace("\n", "<br />"),
    "HTML paragraphs": format_each_line("<p>{}</p>"),
    "a Markdown table": lambda text: format_each_line("| {} |")(
        re.sub(r"(?<=\S)  +(?=\S)", " | ", text)
    ),
    "Markdown's escapes": lambda text: re.sub(r"[-_=#\[\]]", r"\\\g<0>", text),
    "Markdown's line breaks": format_each_line("{}\\"),
    "initials before the quoting": format_each_line("DES> {}"),
    "a diff": format_each_line("+{}"),
    "a file's name from grep": format_each_line("shelf/sda.txt:{}"),
    "line numbers": number_each_line("{:6}\t{}"),
    "a log": number_each_line("Jan  5 10:00:{:02} nas sh[81]: {}"),
    "tput's reset": format_each_line("{}\x1b(B\x1b[m"),
    "a raw mail": lambda text: quopri.encodestring(f"===\n{text}".encode()).decode(),
    "UTF-8 read as Latin-1": lambda text: text.replace("  ", "Â\u00a0 "),
    "a command with braces": lambda text: f"$ sh report | awk '{{\"date\" | getline}}'\n{text}",
    "a command with a label": lambda text: f"$ sh report | grep -A99 'Device Model:'\n{text}",
    "a bug report's form": lambda text: f"Product: NAS\nRevision: 11\n\n{text}",
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "tabs for runs of spaces": lambda text: re.sub(" {2,}", "\t", text),
    "spaces for tabs": str.expandtabs,
    "squeezed spaces": lambda text: re.sub("[ \t]+", " ", text),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transformed_paste_equals_original(transform):
    for text in SAMPLES.values():
        assert parse_single_item(TRANSFORMS[transform](text)) == parse_single_item(text)


@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_tabs_can_replace_all_spaces(name):
    assert parse_single_item(SAMPLES[name].replace(" ", "\t")) == parse_single_item(SAMPLES[name])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_windows_encodings_are_decoded(encoding):
    for text in SAMPLES.values():
        assert parse_single_item(
            text.replace("  ", "\u00a0 ").encode(encoding, "replace")
        ) == parse_single_item(text)


@pytest.mark.parametrize(
    "capacity",
    [
        *("18.000.207.937.536", "18 000 207 937 536", "18'000'207'937'536", "18000207937536"),
        *("18\u202f000\u202f207\u202f937\u202f536", "18’000’207’937’536", "18?000?207?937?536"),
        *("1,80,00,20,79,37,536", "18,0002,0793,7536", "18я000я207я937я536", "18ÿ000ÿ207ÿ937ÿ536"),
    ],
)
def test_any_thousands_separator_is_accepted(capacity):
    text = edit_sample("smartctl-ata.txt", "18,000,207,937,536", capacity)
    assert parse_single_item(text).capacity_bytes == 18_000_207_937_536


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_truncated_paste_is_rejected_or_has_no_wrong_value(name, data):
    complete = parse_single_item(SAMPLES[name])
    try:
        truncated = parse_single_item(
            SAMPLES[name][: data.draw(st.integers(0, len(SAMPLES[name])))]
        )
    except InputError:
        return
    for field in ("capacity_bytes", "logical_sector_bytes", "physical_sector_bytes"):
        # Without its last lines, a report may have only a rounded capacity.
        expected = pytest.approx(getattr(complete, field) or 0, rel=1e-3)
        assert getattr(truncated, field) in (None, expected)
    # Listings truncate names themselves, and are not evidence.
    is_prefix = truncated.from_host and (complete.model or "").startswith(truncated.model or "")
    assert is_prefix or truncated.model in (None, complete.model)
    assert truncated.passes == complete.passes[: len(truncated.passes)]


@st.composite
def draw_corrupt_sample(draw):
    data = SAMPLES[draw(st.sampled_from(sorted(SAMPLES)))].encode()
    edge_cases = st.sampled_from([b"\0", b"\n", b" ", b"-1", b"0", b"9" * 30, b"null", b"[]", b'"'])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        stop = start + draw(st.integers(0, 12))
        data = data[:start] + draw(edge_cases | st.binary(max_size=6)) + data[stop:]
    return data


@given(draw_corrupt_sample() | st.binary())
def test_corrupt_input_is_rejected_or_within_limits(data):
    assert_rejected_or_within_limits(data)


def assert_rejected_or_within_limits(data):
    try:
        items = parse_file(data)
    except InputError as error:
        items = [error]
    for item in items:
        if isinstance(item, InputError):
            assert item.message.isprintable()
            assert "SECRET" not in item.message
        else:
            assert item.model is None or 0 < len(item.model) <= 128
            assert "\0" not in f"{item.model}{item.firmware}{item.family}"
