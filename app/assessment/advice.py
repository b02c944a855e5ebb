"""Formats an answer as warnings and sentences, with the commands that apply it."""

from dataclasses import dataclass

from app.assessment.answers import Answer
from app.assessment.commands import AdviceCommand, build_commands
from app.assessment.formatting import format_count
from app.assessment.recommendation import MAX_UNCONFIRMED_ASHIFT, MIN_ASHIFT
from app.assessment.warnings import DriveWarning, build_warnings
from app.attributes import Facts
from app.evidence.support import NETWORKS_TO_ESTABLISH

_SENTENCE_BY_UNKNOWN_REASON = {
    "variants_differ": "{model} has variants that differ: look up your drive's full name.",
    "firmwares_differ": (
        "{model} may have 4096-byte sectors: one drive reports them, and drives with other "
        "firmware report 512."
    ),
    "units_differ": "{model} is an SSD: some drives use 4096-byte sectors, and some 512.",
    "hinted": "{model} may have 4096-byte sectors: the evidence is indirect.",
    "no_evidence": "The sector size of {model} is unknown.",
}


@dataclass(frozen=True, slots=True)
class Advice:
    """Show `warnings` first. `commands` omits any that would fail or do harm: it may be empty."""

    warnings: tuple[DriveWarning, ...]
    sentence: str  # The answer.
    certainty: str  # The strength of the evidence.
    ashift_reason: str
    commands: tuple[AdviceCommand, ...]  # `zpool` first, if it is included.


def build_advice(
    facts: Facts,
    answer: Answer,
    variant: str | None = None,
    firmware: str | None = None,
    warnings: tuple[DriveWarning, ...] | None = None,
) -> Advice:
    """Return the advice for a model, or for its given `variant` and `firmware`.

    `warnings` defaults to the result of `build_warnings`.
    """
    subject = (variant or facts.model) + (f" with firmware {firmware}" if firmware else "")
    if warnings is None:
        warnings = build_warnings(facts, answer, firmware)
    codes = {warning.code for warning in warnings}
    reason = _format_ashift_reason(facts, answer)
    if "unsupported_sector_size" in codes:
        sentence = f"{subject} reports {answer.logical_sector_bytes}-byte sectors."
        reason = "It applies only after the drive is reformatted."
    elif facts.media_type == "ssd":
        sentence = _format_ssd_sentence(subject, answer)
    elif facts.media_type == "unknown" and answer.advanced_format is False:
        sentence = f"{subject} reports 512-byte sectors. It may be a hard drive or an SSD."
    else:
        sentence = _format_hdd_sentence(subject, answer)
    if "host_managed" in codes:
        reason = "ZFS cannot use this drive with any ashift."
    commands = tuple(build_commands(facts, answer, codes))
    return Advice(warnings, sentence, _format_certainty(answer), reason, commands)


def _format_hdd_sentence(model: str, answer: Answer) -> str:
    if answer.unknown_reason:
        return _SENTENCE_BY_UNKNOWN_REASON[answer.unknown_reason].format(model=model)
    size_bytes = answer.physical_sector_bytes
    if not answer.advanced_format:
        verb = "reports" if answer.basis == "reported" else "has"
        return f"{model} {verb} {size_bytes}-byte sectors (512n): it is not Advanced Format."
    prefix = f"{model} is Advanced Format ({answer.sector_format}), with {size_bytes}-byte sectors"
    misreporting_count = answer.misreporting_drive_count
    reporting_count = answer.reporting_drive_count
    if answer.misreports is None:
        return f"{prefix}."
    if not misreporting_count:
        return f"{prefix}. It reports its sector size correctly."
    if reporting_count == 1:
        # `reporting_count` omits the other drives that have disputed runs.
        subject = "at least one drive" if answer.disputed else "the only known drive"
        return f"{prefix}, but {subject} reports 512."
    verb = "misreports" if misreporting_count == 1 else "misreport"
    return f"{prefix}, but {misreporting_count:,} of {reporting_count:,} drives {verb} 512."


def _format_ssd_sentence(model: str, answer: Answer) -> str:
    if answer.physical_sector_bytes:
        prefix = f"{model} is an SSD that reports {answer.physical_sector_bytes}-byte sectors"
    elif answer.unknown_reason == "no_evidence":
        prefix = f"{model} is an SSD"
    else:
        template = _SENTENCE_BY_UNKNOWN_REASON[answer.unknown_reason or "units_differ"]
        prefix = template.format(model=model).removesuffix(".")
    if answer.write_unit_bytes:
        return f"{prefix}; its measured write unit is {answer.write_unit_bytes} bytes."
    if answer.measured_drive_count:
        return f"{prefix}; measurements show no penalty for misaligned writes."
    return f"{prefix}."


def _format_certainty(answer: Answer) -> str:
    submitters = format_count(answer.submitter_count, "independent submitter")
    reporting_drives = format_count(answer.reporting_drive_count, "drive")
    measured_drives = format_count(answer.measured_drive_count, "drive")
    if answer.confidence == "established" and answer.submitter_count < NETWORKS_TO_ESTABLISH:
        text = "Established by a published or trusted measurement."
    elif answer.confidence == "established":
        text = f"Established by measurements from {submitters}."
    elif answer.confidence == "unconfirmed":
        text = f"Measured by {submitters}, and unconfirmed."
    elif answer.measured_drive_count:
        text = f"{measured_drives} measured, which does not determine the sector size."
    elif answer.reporting_drive_count:
        text = f"Reported by {reporting_drives}. There is no conclusive measurement."
    elif answer.sector_format:
        text = "Listed in a document. There is no report or conclusive measurement."
    else:
        text = "There is no conclusive measurement."
    return f"{text} Some uploads dispute it." if answer.disputed else text


def _format_ashift_reason(facts: Facts, answer: Answer) -> str:
    ashift = answer.recommended_ashift
    unit_bytes = answer.write_unit_bytes or 0
    if unit_bytes > 2**ashift and ashift == MAX_UNCONFIRMED_ASHIFT:
        reason = (
            f"A write unit of {unit_bytes} bytes was measured but is unconfirmed by a moderator. "
            f"A pool's ashift is permanent, so the recommendation is limited to {ashift}."
        )
    elif unit_bytes >= 2**ashift:
        reason = f"Writes of less than its measured unit of {unit_bytes} bytes are slow."
    elif ashift > MIN_ASHIFT:
        reason = f"Drives report sectors of {2**ashift} bytes or more."
    elif answer.advanced_format:
        reason = "It matches the drive's 4096-byte sectors."
    elif facts.media_type == "ssd":
        reason = "Flash is written in pages of 4096 bytes or more, whatever an SSD reports."
    elif answer.advanced_format is None or facts.media_type == "unknown":
        reason = "It is correct for both 512- and 4096-byte sectors."
    else:
        reason = "A pool's ashift is permanent, and a replacement drive will need 12."
    if answer.misreports:
        reason += " Set it explicitly: ZFS may use the reported size and choose 9."
    if answer.openzfs_ashift and answer.openzfs_ashift > MIN_ASHIFT:
        size_bytes = 2**answer.openzfs_ashift
        reason += f" OpenZFS's quirk table has {size_bytes} bytes (ashift={answer.openzfs_ashift})."
    return reason
