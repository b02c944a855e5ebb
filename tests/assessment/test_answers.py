import pytest

from app.assessment.runs import is_conclusive
from app.evidence.counts import EquivalentModel, ReportedCount
from app.evidence.sourced_facts import MODEL_LABELLED, SourcedFact
from app.reports.identity import DriveIdentity
from app.reports.report import Verdict
from tests.assessment.evidence_factories import (
    MODEL,
    SSD,
    VARIANT_A,
    VARIANT_B,
    assess_counts,
    get_firmware_answers,
    get_variant,
    make_measured,
    make_published,
    make_reported,
)

QUIRK_VARIANT = "ST7777DM777-AAA111"
MAJORITY = make_reported(512, 45, firmware="RR07", rotation_rpm=7200)

# Evidence counts, and the expected (advanced_format, misreports, basis).
HDD_CASES = {
    "reports of 512": ([make_reported(512, 5)], (False, False, "reported")),
    "one report of 4096": ([make_reported(4096)], (True, False, "reported")),
    "4096 overrides a majority of 512": (
        [make_reported(512, 16), make_reported(4096, 2)],
        (True, True, "reported"),
    ),
    "one penalty overrides reports": (
        [make_reported(512, 50), make_measured(4096, networks=[0])],
        (True, True, "measured"),
    ),
    "penalty without reports": ([make_published(4096)], (True, None, "measured")),
    "penalty below 4096": (
        [make_reported(512), make_measured(2048, networks=[0])],
        (False, False, "reported"),
    ),
    "no penalty confirms 512": (
        [make_reported(512), make_measured(None, networks=[0])],
        (False, False, "measured"),
    ),
    "report of 4096 overrides no penalty": (
        [make_reported(4096), make_published(None)],
        (True, False, "reported"),
    ),
    "measured drive's report of 4096 overrides no penalty": (
        [
            make_reported(4096, networks=[0, 1, 2]),
            make_measured(None, networks=[0, 1, 2], physical=4096),
        ],
        (True, False, "reported"),
    ),
    "variants differ": (
        [make_reported(512, 6), make_reported(4096, name=VARIANT_B)],
        (None, None, "reported"),
    ),
    "quirk entry is a hint": ([make_reported(512, 6, name=QUIRK_VARIANT)], (None, None, "listed")),
    "AF family is a hint": ([make_reported(512, family="Acme (AF)")], (None, None, "reported")),
    "AFT family is a hint": ([make_reported(512, family="Acme (AFT)")], (None, None, "reported")),
    "hinted variant with two reports of 512 makes the model unknown": (
        [make_reported(512, 2, name=QUIRK_VARIANT), make_reported(4096, name="ST7777DM777-BBB222")],
        (None, None, "reported"),
    ),
    "hinted variant does not affect a misreporting model": (
        [
            make_reported(512, 5, family="Acme (AF)"),
            make_reported(4096, name=VARIANT_B),
            make_reported(512, name=VARIANT_B),
        ],
        (True, True, "reported"),
    ),
    "quirk entry overrides one run without penalty": (
        [
            make_reported(512, name=QUIRK_VARIANT),
            make_measured(None, name=QUIRK_VARIANT, networks=[0]),
        ],
        (None, None, "listed"),
    ),
    "established absence of penalty overrides quirk entry": (
        [
            make_reported(512, name=QUIRK_VARIANT),
            make_measured(None, name=QUIRK_VARIANT, networks=[0], source="trusted"),
        ],
        (False, False, "measured"),
    ),
    "quirk entry matches without brand prefix": (
        [make_reported(512, name="HDS5C3030ALA630")],
        (None, None, "listed"),
    ),
    "invalid physical size is ignored": ([make_reported(33553920)], (None, None, None)),
    "physical size that is no multiple is ignored": ([make_reported(4104)], (None, None, None)),
    "logical size alone is ignored": ([make_reported(None)], (None, None, None)),
    "report with other rate and firmware format is an outlier": (
        [MAJORITY, make_reported(4096, firmware="80.00A80", rotation_rpm=5400)],
        (False, False, "reported"),
    ),
    "measurement with other rate and firmware format is an outlier": (
        [MAJORITY, make_measured(4096, firmware="80.00A80", rotation_rpm=5400, networks=[0])],
        (False, False, "reported"),
    ),
    "512 synthesised by a controller is an outlier": (
        [make_reported(4096, 14, rotation_rpm=7200), make_reported(512, firmware="80103060")],
        (True, False, "reported"),
    ),
    "rotation rate within tolerance is no outlier": (
        [
            make_reported(4096, 9, rotation_rpm=7200),
            make_reported(512, firmware="0004LVM1", rotation_rpm=7242),
        ],
        (True, True, "reported"),
    ),
    "HP name with another brand's firmware is an outlier": (
        [make_reported(4096, name="GB0500EAFJH", firmware="KC48")],
        (None, None, None),
    ),
}


@pytest.mark.parametrize(("counts", "expected"), HDD_CASES.values(), ids=HDD_CASES)
def test_hdd_answer(counts, expected):
    answer = assess_counts(*counts).answer
    assert (answer.advanced_format, answer.misreports, answer.basis) == expected


def test_name_only_report_adds_no_variant_or_firmware():
    name_only = ReportedCount(DriveIdentity(MODEL), "published")
    assert assess_counts(name_only).answer.unknown_reason == "no_evidence"
    assert assess_counts(name_only, make_reported(512)) == assess_counts(make_reported(512))


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "Seagate ST7777DM777-AAA111"},
        {"name": "APPLE HDD ST7777DM777"},
        {"name": "wdc wd77ears-00aaa0"},
        {"name": "wdc wd1600bevt-00aaa0"},
        {"name": "HGST HTS777777A7E380"},
        {"name": QUIRK_VARIANT, "transport": "sas"},
        {"name": QUIRK_VARIANT, "transport": "nvme", "rotation_rpm": 0},
    ],
    ids=str,
)
def test_quirk_entry_is_a_hint_for_any_spelling_or_transport(fields):
    assessment = assess_counts(make_reported(512, networks=[0], **fields))
    assert (assessment.answer.sector_format, assessment.answer.unknown_reason) == (None, "hinted")
    [hint] = [statement for statement in assessment.statements if statement.basis == "hint"]
    assert "quirk table has 4096 bytes" in hint.text
    # The kernel matches the name as the drive reports it.
    assert (assessment.quirk_entries, assessment.answer.openzfs_ashift) == ((), None)


@pytest.mark.parametrize(
    ("sector_formats", "source", "expected"),
    [
        (["512e"], "https://example.org", None),
        (["512e/4Kn", "4Kn"], "https://example.org", None),
        (["512n"], "https://example.org", "512n"),
        (["512e"], MODEL_LABELLED, "512n"),
    ],
)
def test_documented_advanced_format_is_a_hint(sector_formats, source, expected):
    facts = tuple(SourcedFact(MODEL, "sector_format", value, source) for value in sector_formats)
    assert assess_counts(make_reported(512), sourced_facts=facts).answer.sector_format == expected


def test_equivalent_model_is_a_hint():
    assessment = assess_counts(
        make_reported(512), equivalent_models=(EquivalentModel("ST7777LM777", "reported"),)
    )
    assert (assessment.answer.advanced_format, assessment.answer.unknown_reason) == (None, "hinted")
    assert any("ST7777LM777" in statement.text for statement in assessment.statements)


def test_single_report_of_4096_applies_to_its_firmware_only():
    assessment = assess_counts(make_reported(512, 3), make_reported(4096, firmware="A2"))
    firmwares = get_firmware_answers(assessment)
    assert (firmwares["A1"].advanced_format, firmwares["A2"].advanced_format) == (False, True)
    assert assessment.answer.unknown_reason == "firmwares_differ"


def test_two_reports_apply_to_variant_and_misreports_are_counted_by_firmware():
    firmwares = get_firmware_answers(
        assess_counts(make_reported(512, 10), make_reported(4096, 2, firmware="A2"))
    )
    assert [
        (answer.advanced_format, answer.misreporting_drive_count, answer.reporting_drive_count)
        for answer in firmwares.values()
    ] == [(True, 10, 10), (True, 0, 2)]


def test_firmware_in_differing_variants_is_unknown():
    assessment = assess_counts(make_reported(512), make_reported(4096, name=VARIANT_B))
    assert get_firmware_answers(assessment)["A1"].unknown_reason == "variants_differ"


def test_model_wide_measurement_applies_to_every_variant():
    assessment = assess_counts(
        make_reported(512), make_reported(512, name=VARIANT_B), make_published(4096)
    )
    assert [entry.answer.misreports for entry in assessment.variants] == [True, True]
    assert assessment.answer.measured_drive_count == 1


def test_variant_measurement_overrides_model_wide_measurement():
    model_wide = make_measured(4096, name=MODEL, firmware=None, physical=None, networks=[0])
    assessment = assess_counts(
        make_reported(512),
        make_reported(512, name=VARIANT_B),
        model_wide,
        make_measured(None, networks=[1]),
    )
    assert get_variant(assessment, VARIANT_A).answer.advanced_format is False
    assert get_variant(assessment, VARIANT_B).answer.advanced_format is True


def test_variant_measurement_does_not_affect_other_variants():
    assessment = assess_counts(
        make_reported(512), make_reported(512, name=VARIANT_B), make_measured(4096, networks=[0])
    )
    assert [entry.answer.advanced_format for entry in assessment.variants] == [True, False]


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (make_reported(512), "512n"),
        (make_reported(4096), "512e"),
        (make_reported(4096, logical=4096), "4Kn"),
    ],
)
def test_sector_format(count, expected):
    assert assess_counts(count).answer.sector_format == expected


NVME = {"name": "Acme Bolt 500GB", "transport": "nvme"}
# Evidence counts, and the expected (advanced_format, write_unit_bytes, recommended_ashift).
SSD_CASES = {
    "report of 512": ([make_reported(512, **SSD)], (False, None, 12)),
    "report of 4096": ([make_reported(4096, **SSD)], (True, None, 12)),
    "write unit is not a misreport": (
        [make_reported(512, **SSD), make_measured(8192, networks=[0], **SSD)],
        (False, 8192, 13),
    ),
    "quirk entry is ignored": (
        [make_reported(512, name="Samsung SSD 840 EVO 1TB")],
        (False, None, 12),
    ),
    "formatted with 4096": ([make_reported(None, logical=4096, **NVME)], (True, None, 12)),
    "reformatted minority is ignored": (
        [make_reported(None, 50, **NVME), make_reported(None, 2, logical=4096, **NVME)],
        (False, None, 12),
    ),
    "no two-thirds majority": (
        [make_reported(None, 3, **NVME), make_reported(None, 2, logical=4096, **NVME)],
        (None, None, 12),
    ),
    "ashift covers the reported size": ([make_reported(8192, **SSD)], (True, None, 13)),
    "reported size caps ashift at 13": ([make_reported(16384, **SSD)], (True, None, 13)),
    "invalid size is ignored": ([make_reported(2**25, **SSD)], (None, None, 12)),
    "unconfirmed write unit caps ashift at 13": (
        [make_measured(16384, networks=[0, 1], **SSD)],
        (None, 16384, 13),
    ),
    "established write unit raises ashift": (
        [make_measured(16384, networks=[0], source="trusted", **SSD)],
        (None, 16384, 14),
    ),
    "ashift is at most 16": (
        [make_measured(2**18, networks=[0], source="trusted", **SSD)],
        (None, 2**18, 16),
    ),
}


@pytest.mark.parametrize(("counts", "expected"), SSD_CASES.values(), ids=SSD_CASES)
def test_ssd_answer(counts, expected):
    answer = assess_counts(*counts).answer
    assert (answer.advanced_format, answer.write_unit_bytes, answer.recommended_ashift) == expected
    assert answer.misreports is False


def test_conflicting_quirk_tables_each_have_a_statement():
    assessment = assess_counts(make_reported(512, name="Samsung SSD 840 EVO 1TB"))
    assert assessment.answer.openzfs_ashift == 13
    sources = [(s.source, s.conflicts) for s in assessment.statements if s.basis == "listed"]
    assert sources == [("FreeBSD", True), ("OpenZFS", True)]


def test_statements_have_basis_and_source():
    statements = assess_counts(
        make_published(4096), make_reported(512, 16), make_reported(4096, networks=[0, 1])
    ).statements
    assert [(s.basis, s.text, s.source.split()[0]) for s in statements] == [
        (
            "measured",
            "Published measurements of this model show a penalty at 4096 bytes.",
            "Dag-Erling",
        ),
        ("reported", "2 of 18 drives reported 512/4096 (firmware A1).", "Signed"),
        ("reported", "16 of 18 drives wrongly reported 512/512 (firmware A1).", "BSD"),
        ("listed", f"FreeBSD's quirk table lacks {VARIANT_A}, which can misreport 512.", "FreeBSD"),
        ("listed", f"OpenZFS's quirk table lacks {VARIANT_A}, which can misreport 512.", "OpenZFS"),
    ]


@pytest.mark.parametrize(
    ("outcome", "sizes", "offsets", "expected"),
    [
        ("penalty", None, None, True),
        ("inconclusive", None, None, False),
        ("no_penalty", (4096,), (0, 512), True),
        pytest.param("no_penalty", (1024,), (0, 512), False, id="4096 not tested"),
        pytest.param("no_penalty", (8192,), (0, 4096), False, id="no partial sector tested"),
    ],
)
def test_is_conclusive(outcome, sizes, offsets, expected):
    verdict = Verdict(outcome=outcome, sizes_tried=sizes, offsets_tried=offsets)
    assert is_conclusive(verdict, DriveIdentity(VARIANT_A)) is expected
