"""The tags that summarise an answer. Lists, drive pages and comparisons all use these."""

from collections.abc import Iterable
from functools import cache

from markupsafe import Markup

from app.assessment.answers import Answer, Statement
from app.assessment.rows import DriveRow
from app.assessment.warnings import DriveWarning
from app.web.formatting import format_label

_WARNING_LABELS = {
    "shingled": "Shingled (SMR)",
    "probably_shingled": "Probably SMR",
    "host_managed": "Host-managed SMR",
    "misaligned_partition": "Misaligned partition",
    "ashift_too_small": "ashift too small",
}
_BASIS_CSS_CLASSES = {"measured": "tag success", "disputed": "tag warning", "hint": "tag outline"}


@cache
def _render_tag(text: str, css_class: str) -> Markup:
    """`text` must come from a fixed set, which bounds the cache."""
    return Markup('<span class="{}">{}</span>').format(css_class, text)


def _join_tags(tags: list[Markup]) -> Markup:
    # Markup.join would escape each tag again.
    return tags[0] if len(tags) == 1 else Markup(" ".join(tags))


def _get_warning_label(code: str) -> str:
    return _WARNING_LABELS.get(code) or format_label(code)


def render_warning_tags(warnings: Iterable[DriveWarning]) -> Markup:
    codes = dict.fromkeys(warning.code for warning in warnings)
    return _join_tags([_render_tag(_get_warning_label(code), "tag warning") for code in codes])


def render_basis_tag(statement: Statement) -> Markup:
    css_class = _BASIS_CSS_CLASSES.get(statement.basis, "tag")
    return _render_tag(get_basis_label(statement), css_class)


def get_basis_label(statement: Statement) -> str:
    # The only hint about a field of `facts` is a label that a language model supplied.
    is_model_labelled = statement.basis == "hint" and statement.fact
    return "Model-labelled" if is_model_labelled else format_label(statement.basis)


def render_format_tags(answer: Answer | DriveRow) -> Markup:
    """Return the sector format, and whether drives misreport it."""
    if answer.sector_format:
        tags = [_render_tag(answer.sector_format, "format")]
    else:
        is_mixed = answer.unknown_reason in ("variants_differ", "firmwares_differ", "units_differ")
        tags = [_render_tag("Varies" if is_mixed else "Unknown", "format muted")]
    if answer.misreports:
        tags.append(_render_tag("Misreports", "tag warning"))
    return _join_tags(tags)


def render_evidence_tags(answer: Answer | DriveRow) -> Markup:
    """Return the basis of the sector format and its confidence, as one label."""
    if answer.basis != "measured":
        tags = [_render_tag(format_label(answer.basis) if answer.basis else "No evidence", "tag")]
    elif not answer.measured_drive_count:
        tags = [_render_tag("Inferred from the model", "tag")]
    elif answer.confidence == "established":
        tags = [_render_tag("Measured", "tag success")]
    elif answer.confidence == "unconfirmed":
        tags = [_render_tag("Measured, unconfirmed", "tag outline")]
    else:
        tags = [_render_tag("Partly measured", "tag outline")]
    if answer.disputed:
        tags.append(_render_tag("Disputed", "tag warning"))
    return _join_tags(tags)
