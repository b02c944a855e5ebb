"""Checks the facts and warnings that come from capabilities and sourced facts."""

import pytest

from app.assessment.advice import build_advice
from app.assessment.warnings import build_warnings
from app.evidence.sourced_facts import MODEL_LABELLED, SourcedFact, apply_corrections
from tests.assessment.evidence_factories import MODEL, assess_counts, make_reported

URL = "https://www.example.org/list"
NVME = {"name": "Acme Bolt 500GB", "transport": "nvme", "rotation_rpm": 0}


def make_fact(value, source=URL, attribute="recording_technology", **fields):
    return SourcedFact(MODEL, attribute, value, source, **fields)


def list_warning_codes(assessment, firmware=None):
    return [entry.code for entry in build_warnings(assessment.facts, assessment.answer, firmware)]


def list_tools(assessment):
    return [command.tool for command in build_advice(assessment.facts, assessment.answer).commands]


@pytest.mark.parametrize(
    ("count", "facts", "expected"),
    [
        pytest.param(make_reported(4096), [make_fact("cmr")], (False, "listed"), id="listed"),
        pytest.param(
            make_reported(4096), [make_fact("smr", MODEL_LABELLED)], (None, None), id="label alone"
        ),
        pytest.param(
            make_reported(4096),
            [make_fact("smr"), make_fact("cmr", MODEL_LABELLED)],
            (None, None),
            id="label contradicts document",
        ),
        pytest.param(
            make_reported(4096, family="Acme (SMR)"),
            [make_fact("cmr")],
            (None, None),
            id="family contradicts document",
        ),
        pytest.param(
            make_reported(4096),
            [make_fact("smr"), make_fact("host_managed_smr")],
            (True, "listed"),
            id="host-managed refines SMR",
        ),
        pytest.param(
            make_reported(4096, zoned=True), [make_fact("cmr")], (True, "reported"), id="declared"
        ),
        pytest.param(make_reported(512), [], (False, "inferred"), id="512n"),
        pytest.param(make_reported(512, trim=True), [], (None, None), id="512n with TRIM"),
        pytest.param(make_reported(512, name="Acme 9000"), [], (None, None), id="unknown type"),
        pytest.param(
            make_reported(4096, family="Acme (SMR)"),
            [make_fact("smr"), make_fact("cmr", is_correction=True)],
            (False, "listed"),
            id="correction",
        ),
    ],
)
def test_shingled(count, facts, expected):
    facts = assess_counts(count, sourced_facts=apply_corrections(facts)).facts
    assert (facts.shingled, facts.shingled_basis) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"trim": True}, ["probably_shingled"]),
        ({"trim": True, "family": "Seagate Laptop SSHD"}, []),
        ({"trim": True, "rotation_rpm": 0}, []),
        ({"trim": True, "zoned": True}, ["shingled"]),
        ({"zoned": True, "host_managed": True}, ["host_managed"]),
        ({"zoned": True, "host_managed": True, "rotation_rpm": 0}, ["host_managed"]),
    ],
)
def test_shingling_warning(fields, expected):
    assert list_warning_codes(assess_counts(make_reported(4096, **fields))) == expected


@pytest.mark.parametrize(
    ("technology", "expected"),
    [("cmr", []), ("smr", ["shingled"]), ("host_managed_smr", ["host_managed"])],
)
@pytest.mark.parametrize("is_reported", [False, True])
def test_correction_determines_host_managed(is_reported, technology, expected):
    count = make_reported(4096, zoned=is_reported, host_managed=is_reported)
    assessment = assess_counts(count, sourced_facts=(make_fact(technology, is_correction=True),))
    assert assessment.facts.host_managed is (technology == "host_managed_smr")
    assert list_warning_codes(assessment) == expected


def test_evidence_against_correction_is_shown_as_conflicting():
    statements = assess_counts(
        make_reported(4096, zoned=True),
        collapse_network_count=1,
        sourced_facts=(make_fact("cmr", is_correction=True),),
    ).statements
    conflicts = [(entry.basis, entry.conflicts) for entry in statements if entry.fact == "shingled"]
    assert conflicts == [("measured", True), ("reported", True), ("listed", False)]


def test_harmful_commands_are_omitted():
    shingled = assess_counts(make_reported(4096, zoned=True))
    assert "zfs" not in str(build_advice(shingled.facts, shingled.answer).commands)
    assert "zpool" not in list_tools(shingled)
    assert "mkfs.ext4" in list_tools(shingled)
    assert list_tools(assess_counts(make_reported(4096, zoned=True, host_managed=True))) == []


@pytest.mark.parametrize(
    ("logical", "physical", "new_size"),
    [(520, 520, 512), (528, 4224, 512), (520, None, 512), (4160, 4160, 4096), (4224, 4224, 4096)],
)
def test_storage_array_sector_size(logical, physical, new_size):
    assessment = assess_counts(make_reported(physical, logical=logical, transport="sas"))
    answer, advice = assessment.answer, build_advice(assessment.facts, assessment.answer)
    assert (answer.sector_format, answer.advanced_format) == (None, None)
    assert (answer.logical_sector_bytes, answer.recommended_ashift) == (logical, 12)
    assert list_warning_codes(assessment) == ["unsupported_sector_size"]
    assert [command.command.split()[:3] for command in advice.commands] == [
        ["sg_format", "--format", f"--size={new_size}"]
    ]


def test_sentence_for_unknown_media_type_omits_advanced_format():
    assessment = assess_counts(make_reported(512, name="Acme Bolt 500GB"))
    assert assessment.facts.media_type == "unknown"
    assert "Advanced Format" not in build_advice(assessment.facts, assessment.answer).sentence


@pytest.mark.parametrize(
    ("lba_formats", "logical", "expected"),
    [
        pytest.param("512+0:2 4096+0:1", 512, True, id="rated faster"),
        pytest.param("512+0:0 4096+0:0", 512, False, id="rated equal"),
        pytest.param("512+0:0 4096+0:1", 512, False, id="rated slower"),
        pytest.param("512+0: 4096+0:", 512, False, id="not rated"),
        pytest.param("512+0:2 4096+8:0", 512, False, id="needs metadata"),
        pytest.param("512+0:2 4096+0:1", 4096, False, id="already in use"),
    ],
)
def test_nvme_format_is_suggested(lba_formats, logical, expected):
    count = make_reported(None, logical=logical, encoded_lba_formats=lba_formats, **NVME)
    assert ("nvme" in list_tools(assess_counts(count))) == expected


@pytest.mark.parametrize(("firmware", "expected"), [(None, 2), ("A1", 2), ("B2", 1)])
def test_advisory_applies_to_its_firmware(firmware, expected):
    facts = (
        make_fact("Always hangs.", attribute="firmware_advisory"),
        make_fact("Loses data.", attribute="firmware_advisory", firmware="A1"),
    )
    assessment = assess_counts(make_reported(4096), sourced_facts=facts)
    assert list_warning_codes(assessment, firmware) == ["firmware_advisory"] * expected


@pytest.mark.parametrize(
    ("minutes", "trim", "expected"),
    [
        pytest.param([480], False, 480, id="one drive"),
        pytest.param([470, 480, 500, 7], False, 480, id="median despite an outlier"),
        pytest.param([400, 900], False, None, id="drives disagree"),
        pytest.param([7, 7], True, None, id="implausibly fast"),
        pytest.param([65535], False, None, id="implausibly slow"),
        pytest.param([480], True, None, id="one drive with TRIM may be partly blank"),
    ],
)
def test_surface_read_time(minutes, trim, expected):
    fields = {"capacity_bytes": 4 * 10**12, "trim": trim}
    counts = [make_reported(4096, extended_self_test_minutes=m, **fields) for m in minutes]
    facts = assess_counts(*counts).facts
    assert facts.surface_read_seconds == (expected and 60 * expected)
    assert facts.surface_read_bytes_per_second == (expected and round(4e12 / (60 * expected)))


@pytest.mark.parametrize(
    ("source", "basis", "source_name", "url"),
    [
        (f"{URL} https://github.com/a/b/blob/c/d", "listed", "example.org and a/b", URL),
        (MODEL_LABELLED, "model-labelled", "Model-labelled", None),
    ],
)
def test_product_line_shows_its_source(source, basis, source_name, url):
    fact = make_fact("Acme Red", source, "product_line")
    assessment = assess_counts(make_reported(4096), sourced_facts=(fact,))
    [statement] = [entry for entry in assessment.statements if entry.fact == "product_line"]
    assert assessment.facts.product_line_basis == basis
    assert (statement.source.partition(":")[0], statement.url) == (source_name, url)
