import pytest

from app.assessment.advice import build_advice
from tests.assessment.evidence_factories import (
    SSD,
    VARIANT_B,
    assess_counts,
    make_measured,
    make_published,
    make_reported,
)


def build_advice_for_counts(*counts):
    assessment = assess_counts(*counts)
    return build_advice(assessment.facts, assessment.answer)


@pytest.mark.parametrize(
    ("counts", "sentence", "certainty"),
    [
        (
            [make_reported(512, 16), make_reported(4096, 2)],
            "but 16 of 18 drives misreport 512.",
            "no conclusive measurement",
        ),
        (
            [make_reported(4096)],
            "(512e), with 4096-byte sectors. It reports its sector size correctly.",
            "Reported by 1 drive",
        ),
        ([make_reported(512)], "reports 512-byte sectors (512n)", "no conclusive measurement"),
        ([make_published(None)], "has 512-byte sectors (512n)", "Established"),
        (
            [make_measured(4096, networks=[0, 1])],
            "is Advanced Format",
            "2 independent submitters, and unconf",
        ),
        (
            [make_reported(512), make_reported(4096, name=VARIANT_B)],
            "variants that differ",
            "Reported by 2 drives",
        ),
        (
            [make_reported(512, family="Acme (AF)")],
            "the evidence is indirect",
            "no conclusive measurement",
        ),
        ([make_reported(None)], "is unknown", "no conclusive measurement"),
        (
            [make_reported(512, **SSD), make_measured(8192, networks=[0], **SSD)],
            "an SSD that reports 512-byte sectors; its measured write unit is 8192 bytes.",
            "unconfirmed",
        ),
    ],
)
def test_sentence_and_certainty(counts, sentence, certainty):
    advice = build_advice_for_counts(*counts)
    assert sentence in advice.sentence
    assert certainty in advice.certainty


@pytest.mark.parametrize(
    ("counts", "ashift", "reason"),
    [
        ([make_reported(512)], 12, "a replacement drive will need 12"),
        (
            [make_reported(512), make_published(4096)],
            12,
            "ZFS may use the reported size and choose 9",
        ),
        (
            [make_reported(512, name="Samsung SSD 840 EVO 1TB")],
            12,
            "OpenZFS's quirk table has 8192",
        ),
        ([make_measured(16384, networks=[0], **SSD)], 13, "unconfirmed"),
        ([make_measured(16384, networks=[0, 1, 2], **SSD)], 13, "unconfirmed by a moderator"),
        (
            [make_measured(16384, networks=[0], source="trusted", **SSD)],
            14,
            "measured unit of 16384",
        ),
    ],
)
def test_zpool_command_and_ashift_reason(counts, ashift, reason):
    advice = build_advice_for_counts(*counts)
    assert f"zpool create -o ashift={ashift} " in advice.commands[0].command
    assert reason in advice.ashift_reason


@pytest.mark.parametrize(
    ("transport", "prefix"), [("sata", "ata"), ("sas", "wwn"), ("nvme", "nvme")]
)
def test_commands_have_warning_and_placeholder_device(transport, prefix):
    commands = build_advice_for_counts(make_reported(4096, transport=transport)).commands
    tools = ["zpool", "parted", "gpart", "cryptsetup", "pvcreate", "mkfs.ext4", "mkfs.xfs"]
    assert [command.tool for command in commands] == tools
    for command in commands:
        assert command.warning
        assert (
            "daX" if command.tool == "gpart" else f"/dev/disk/by-id/{prefix}-"
        ) in command.command


def test_variant_advice_names_variant_and_firmware():
    assessment = assess_counts(make_reported(512), make_reported(4096, name=VARIANT_B))
    advice = build_advice(assessment.facts, assessment.variants[1].answer, VARIANT_B, "A1")
    assert advice.sentence.startswith(f"{VARIANT_B} with firmware A1 is Advanced Format")
