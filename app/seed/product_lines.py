"""Chooses one retail name for a model from the differing spellings of its sources."""

import re
from collections.abc import Sequence

from app.evidence.sourced_facts import SourcedFact

_SPELLING_BY_PATTERN = {
    r"(?i)^WD[_ ]BLACK": "WD Black",
    r"^Spinpoint": "SpinPoint",
    r"^EXTREME PRO": "Extreme Pro",
    r"^SSDNOW": "SSDNow",
    r"^WD SE$": "WD Se",
    r"^Barracuda(?= Compute|$)": "BarraCuda",
    r"^MG10AFA$": "MG10F",
    r"^(M[DG]\d\d)[AS][CD]A$": r"\1",
    # Words that describe the market or the interface, and are not part of the name.
    r"(?<=IronWolf) NAS|(?<=Pro) NAS|(?<=N300) NAS$|(?<=Exos) (Enterprise|Recertified)": "",
    r" (Compute|Surveillance( \+Rescue)?|Serial ATA|\(He12\))$|(?<=BarraCuda) [23]\.5$": "",
}
# A name such as `Exos X20/X22` or `WD Purple (Pro)` covers several product lines.
_SEVERAL_LINES = re.compile(r"\w/\w|\(Pro\)")
# Model-labelled: the product line that a model number indicates, where sources name several
# lines or none.
_LINE_BY_MODEL_PATTERN = {
    r"WD\d+PUR[XZU]": "WD Purple",
    r"WD\d+PUR[PA]": "WD Purple Pro",
    r"HDW[GNQ][1-47]\w\w": "N300",
    r"MN(0\d|10)A\w+": "MN",
    r"HUS726T\w+": "Ultrastar DC HC310",
    r"HUS728T\w+": "Ultrastar DC HC320",
    r"ST\d+NM00\dD": "Exos X20",
    r"ST\d+NM00\dE": "Exos X22",
    r"ZA\d+NM10002": "IronWolf 125",
    r"ZA\d+NX10001": "IronWolf Pro 125",
    r"ZP\d+GM300[12]3": "FireCuda 530",
    r"CT\d+T705SSD\d": "T705",
    r"SNV2S\d+G": "NV2",
    r"SNV3S\d+G": "NV3",
    r"SKC3000[SD]\d+G": "KC3000",
    r"SFYR[SD]K?\d+G": "Fury Renegade",
    r"SEDC600M\d+G": "DC600M",
    r"SHPP41-\d+GM": "Platinum P41",
    r"SHGP31-\d+GM": "Gold P31",
    r"SSDPFKKW\d{3}X7": "P44 Pro",
    r"TM8FP4\w{4}": "MP34",
    r"TM8FP6\w{4}": "MP33",
    r"MTFDDA[KV]\w{3}TGA": "5400 PRO",
    r"MTFDDAK\w{3}TGB": "5400 MAX",
}


def normalize_product_line(name: str) -> str:
    for pattern, spelling in _SPELLING_BY_PATTERN.items():
        name = re.sub(pattern, spelling, name)
    return name


def label_product_line(model: str) -> str | None:
    """Return the product line that the number `model` indicates, if a rule covers it."""
    rules = _LINE_BY_MODEL_PATTERN.items()
    return next((line for pattern, line in rules if re.fullmatch(pattern, model)), None)


def select_product_line(facts: Sequence[SourcedFact]) -> str | None:
    """Return the first name of a single line in `facts`, or a later name that extends it."""
    selected: list[str] = []
    for fact in facts:
        words = fact.value.split()
        is_extension = selected in (words[: len(selected)], words[-len(selected) :])
        if is_extension and not _SEVERAL_LINES.search(fact.value):
            selected = words
    return " ".join(selected) or None
