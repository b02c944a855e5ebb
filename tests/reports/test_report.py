import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InputError
from app.measurements.matrix import MAX_PASSES, MAX_SAMPLES
from app.reports.report import MAX_REPORT_BYTES, parse_report
from tests.paths import ROOT

REPORT_DOCUMENTATION = (ROOT / "docs/formats.md").read_text().partition("## The report")[2]
EXAMPLE = json.loads(REPORT_DOCUMENTATION.partition("```json")[2].partition("```")[0])
PASS = EXAMPLE["passes"][0]
LATENCY = {"min": 1, "p50": 2, "p90": 3, "p99": 4, "max": 5}
SAMPLE = {"round": 0, "size": 4096, "offset": 512, "step": 16384, "count": 8, "elapsed_ns": 10**7}
FULL_REPORT = EXAMPLE | {
    "method": "adaptive",
    "measured_at": "2027-01-04T19:30:00+01:00",
    "client": {"version": "0.1.0", "system": "linux"},
    "target": {"access": "scratch", "in_use": True, "start_bytes": 32256},
    "drive": EXAMPLE["drive"] | {"nvme": {"lba_formats": [{"data_bytes": 512}]}, "kernel": {}},
    "passes": [PASS | {"latency_ns": LATENCY}],
    "samples": [SAMPLE],
    "caveats": ["other_io"],
    "tests": {"seek": [{"pattern": "full_stroke", "count": 1, "elapsed_ns": 1}], "sustained": []},
}


def encode_with_value(path, value):
    """Return FULL_REPORT as JSON, with the member at the dotted `path` set to `value`."""
    document = parent = copy.deepcopy(FULL_REPORT)
    *parent_keys, last_key = (int(part) if part.isdigit() else part for part in path.split("."))
    for part in parent_keys:
        parent = parent[part]
    parent[last_key] = value
    return json.dumps(document).encode()


def iter_paths(value, parent_keys=()):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for name, member in members:
        yield ".".join(map(str, (*parent_keys, name)))
        if isinstance(member, (dict, list)):
            yield from iter_paths(member, (*parent_keys, name))


def test_documented_example_parses():
    report = parse_report(json.dumps(EXAMPLE).encode())
    assert (report.drive.model, report.method) == ("WDC WD20EARS-00MVWB0", "exact")
    assert round(report.passes[0].tps) == 27


def test_timestamp_is_converted_to_utc():
    report = parse_report(json.dumps(FULL_REPORT).encode())
    assert report.measured_at.isoformat() == "2027-01-04T18:30:00+00:00"


@pytest.mark.parametrize(
    ("path", "value"),
    [
        pytest.param("colour", {"of": ["the", 1.5, "label"]}, id="unknown keys are ignored"),
        pytest.param("verdict", {"outcome": 7}, id="the client's verdict is ignored"),
        pytest.param("tests.sustained", None, id="null is the same as absent"),
        pytest.param("drive.firmware", " 51.0AB51 ", id="whitespace is stripped from names"),
    ],
)
def test_equivalent_input_parses_to_equal_report(path, value):
    assert parse_report(encode_with_value(path, value)) == parse_report(
        json.dumps(FULL_REPORT).encode()
    )


def test_absurd_physical_size_is_accepted():
    report = parse_report(encode_with_value("drive.physical_sector_bytes", 33_553_920))
    assert report.drive.physical_sector_bytes == 33_553_920


def test_largest_report_fits_size_limit():
    largest = FULL_REPORT | {
        "passes": FULL_REPORT["passes"] * MAX_PASSES,
        "samples": [SAMPLE] * MAX_SAMPLES,
    }
    assert len(parse_report(json.dumps(largest).encode()).samples) == MAX_SAMPLES


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("format", 0),
        ("format", True),
        ("drive", None),
        ("drive.model", "x" * 129),
        ("drive.transport", "scsi"),
        ("drive.logical_sector_bytes", 0),
        ("drive.logical_sector_bytes", "512"),
        ("drive.physical_sector_bytes", 4000),
        ("drive.rotation_rpm", -1),
        ("drive.capacity_bytes", 2**64),
        ("drive.unit_id", "WD-WCAZA1234567"),
        ("measured_at", 1799088140),
        ("measured_at", "0001-01-01T00:00:00+10:00"),
        ("passes", [PASS] * (MAX_PASSES + 1)),
        ("passes.0.count", 0),
        ("passes.0.count", 1.5),
        ("passes.0.count", 2**32),
        ("passes.0.elapsed_ns", 0),
        ("passes.0.elapsed_ns", 10**30),
        ("passes.0.offset", -512),
        ("passes.0.size", 1000),
        ("passes.0.step", 512),
        ("passes.0.latency_ns.p50", 9),
        ("samples.0.round", -1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_value_error_names_field(path, value):
    with pytest.raises(InputError, match=path.rpartition(".")[2]) as raised:
        parse_report(encode_with_value(path, value))
    assert raised.value.code == "invalid_report"


MALFORMED_PAYLOADS = {
    "not JSON": (b"count size", "invalid_json", "not valid JSON"),
    "not an object": (b"[]", "invalid_json", "not a JSON object"),
    "not UTF-8": (b'{"a": "\xff"}', "invalid_json", "UTF-8"),
    "NaN": (encode_with_value("verdict", float("nan")), "invalid_json", "NaN"),
    "a number that overflows": (b'{"a": 1e999}', "invalid_json", "infinite"),
    "a number of 5000 digits": (b'{"a": %s}' % (b"9" * 5000), "invalid_json", "digits"),
    "a duplicate key": (b'{"format": 1, "format": 1}', "invalid_json", "duplicate key"),
    "17 levels": (b'{"a": %s}' % (b"[" * 16 + b"]" * 16), "too_deep", "16 levels"),
    "100,000 levels": (b"[" * 100_000, "too_deep", "16 levels"),
    "NUL": (encode_with_value("drive.model", "a\0"), "invalid_text", "U+0000"),
    "an escape sequence": (
        encode_with_value("drive.firmware", "\x1b[2J"),
        "invalid_text",
        "U+001B",
    ),
    "a right-to-left override": (
        encode_with_value("drive.model", "\u202ea"),
        "invalid_text",
        "U+202E",
    ),
    "a lone surrogate, even in an unknown name": (
        encode_with_value("\ud800", 1),
        "invalid_text",
        "U+D800",
    ),
    "a newer format": (encode_with_value("format", 2), "unsupported_format", "newer"),
    "too large": (b" " * (MAX_REPORT_BYTES + 1), "too_large", "786,432 bytes"),
}


@pytest.mark.parametrize(
    ("payload", "code", "cause"), MALFORMED_PAYLOADS.values(), ids=MALFORMED_PAYLOADS
)
def test_malformed_payload_error_names_cause(payload, code, cause):
    with pytest.raises(InputError) as raised:
        parse_report(payload)
    assert raised.value.code == code
    assert cause in raised.value.message


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from(list(iter_paths(FULL_REPORT))), JSON_VALUES)
def test_arbitrary_value_is_rejected_or_round_trips(path, value):
    try:
        report = parse_report(encode_with_value(path, value))
    except InputError:
        return
    assert parse_report(report.model_dump_json().encode()) == report
