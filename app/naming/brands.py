"""Brand names, and each manufacturer's scheme for model numbers."""

import re
from typing import Literal, NamedTuple

MediaType = Literal["hdd", "ssd"]

_BRAND_PATTERNS = {
    "Western Digital": "WDC|WD|WESTERN DIGITAL",
    "SK hynix": "SK ?HYNIX|HYNIX",
    "Lite-On": "LITE-?ON ?IT|LITE-?ON",
    "Kioxia": "KIOXIA",
    "Toshiba": "TOSHIBA MEMORY|TOSHIBA",
    "Apple": "APPLE",
    "Innodisk": r"INNODISK CORP\.?|INNODISK\.?",
    "Silicon Power": "SPCC|SILICON POWER",
    "Team Group": "TEAM ?GROUP|TEAM|T-FORCE",
    "ADATA": "A-?DATA|XPG",
    "ExcelStor": "EXCELSTOR TECHNOLOGY|EXCELSTOR",
    "HP": "HPE?",
    "Delkin": "DELKIN DEVICES|DELKIN",
    "Intenso": "INTENSO",
}
_OTHER_BRANDS = (
    "Acer, addlink, aigo, AirDisk, AMD, Apacer, Asgard, ASint, ATP, Biostar, Biwin, Colorful, "
    "Corsair, Crucial, CWDisk, Dahua, Dell, DEXP, Dogfish, Drevo, Eaget, Emtec, Fanxiang, "
    "faspeed, Fikwot, Foresee, Fujitsu, Gigabyte, Gigastone, Gloway, Gofatoo, Goldenfir, "
    "Goodram, Great Wall, HGST, Hikvision, Hitachi, Hoodisk, HyperX, IBM, Inland, Intel, "
    "kimtigo, Kingchuxing, KingDian, KingFast, KingSpec, Kingston, Klevv, Kston, Lenovo, Lexar, "
    "Maxtor, Micron, MidasForce, MSI, Mushkin, Neo Forza, Netac, OCZ, Orico, OWC, Palit, "
    "Patriot, Phison, Pioneer, Plextor, PNY, Protectli, Quantum, Sabrent, Samsung, SanDisk, "
    "Seagate, ShiJi, Smartbuy, Solidigm, SSSTC, STEC, Supermicro, Synology, TCSunBow, Teclast, "
    "Timetec, Transcend, UMIS, Vaseky, Verbatim, Walram, XrayDisk, YMTC, Zotac"
)
_BRANDS = _BRAND_PATTERNS | {brand: brand.upper() for brand in _OTHER_BRANDS.split(", ")}
_BRAND_NAMES = tuple(_BRANDS)
_BRAND = re.compile(
    "(?<![A-Z0-9])(?:" + "|".join(f"({pattern})" for pattern in _BRANDS.values()) + ")(?![A-Z0-9])"
)


# Product lines whose model strings may omit the brand.
_PRODUCT_LINES = {
    "ADATA": r"ASU\d{3}|SX\d{4}|IM2[PS]",
    "AMD": r"R[35](SL|M[PS]?)\d{3}",
    "Corsair": r"FORCE MP",
    "Gigabyte": r"GP-(AG|GS)",
    "Hikvision": r"HS-SSD",
    "Innodisk": r"SATADOM|.*\b3[MSIT][EG]\d?(-P)?$",
    "Kingston": r"RBU-?S",
    "OWC": r"MERCURY |AURA PRO",
    "Patriot": r"VIPER ",
    "Plextor": r"PX-\d+[GMST]",
    "Verbatim": r"VI5\d0",
}
_BRAND_BY_PRODUCT_LINE = {re.compile(pattern): brand for brand, pattern in _PRODUCT_LINES.items()}


def find_product_line_brand(name: str) -> str | None:
    return next((brand for line, brand in _BRAND_BY_PRODUCT_LINE.items() if line.match(name)), None)


def find_brand(name: str) -> tuple[str, int, int] | None:
    """Return the first brand in the uppercase `name`, with its start and end index."""
    match = _BRAND.search(name)
    if match is None or match.lastindex is None:
        return None
    return _BRAND_NAMES[match.lastindex - 1], match.start(), match.end()


class NumberingScheme(NamedTuple):
    """A pattern for one manufacturer's model numbers, each of which determines the capacity."""

    brand: str
    media_type: MediaType | None
    pattern: str
    # The text that drives report before the number. Quirk tables match on it.
    prefix: str = ""
    # A pattern for text that may follow the number without changing the model.
    suffix: str = ""
    # A substring of all firmware versions of these drives.
    firmware_marker: str = ""


_X = "[A-Z0-9]"
_SIZE = r"(?:\d{3}|\dT\d)"
_SANDISK_SIZE = r"(?:\d{3}G|\dT\d\d)"
_SUN = r"(?:SUN[\d.]+[GT])?"
# Listed explicitly, because a general pattern would match WD's SN570 and Apple's SM0256G.
_KINGSTON_LINE = (
    r"S(?:(?:A|U?V|VP|KC|H|Q|S|MSM?|EDC)\d{3}|E\d\d|M2280|NS\d{4}|NV[\dS]|H[FPS][A-Z]|FYR)"
)

NUMBERING_SCHEMES = (
    NumberingScheme("Western Digital", "ssd", rf"WDS\d{{3}}[GT]\d[A-Z]{_X}[A-Z]", "WDC "),
    NumberingScheme("Western Digital", "ssd", rf"WDB{_X}{{3}}\d{{4}}[A-Z]{{3}}", "WDC "),
    NumberingScheme("Western Digital", "hdd", rf"WD\d{{2,4}}(?![GT]B?\b)[A-Z]{_X}{{0,4}}", "WDC "),
    NumberingScheme("Western Digital", "hdd", rf"W[US]H72\d{{4}}[A-Z]{{2}}{_X}{{4}}", "WDC "),
    NumberingScheme("Western Digital", "hdd", rf"WUS72\d{_X}{{3}}[A-Z]{{2}}{_X}{{4}}", "WDC "),
    NumberingScheme("Western Digital", "ssd", rf"WUS[3-5][A-C]{_X}{{10}}"),
    NumberingScheme("Seagate", "ssd", r"ST\d{3,5}(?:F[MNP]\d{3,4}|HM\d{3})"),
    NumberingScheme("Seagate", "hdd", rf"ST\d{{3,5}}[A-Z]{{2}}\d{{3}}{_X}?"),
    NumberingScheme("Seagate", "hdd", r"ST[1369]\d{4,7}(?:A[SGMC]?[EGNQ]?|[NSC]S|SV|SCE|L[CW]|FC)",
                    "", _SUN),
    NumberingScheme("Seagate", "ssd", r"[ZX][APS]\d{3,5}[A-Z]{2}\d{5}"),
    NumberingScheme("Maxtor", "hdd", r"STM\d{6,8}AS?", "MAXTOR "),
    NumberingScheme("Maxtor", "hdd", r"[4-7][A-Z]\d{3}[A-Z]\d", "Maxtor "),
    NumberingScheme("Seagate", "ssd", r"XF1[24][34]\d-1A\d{4}"),
    NumberingScheme("HGST", "hdd", rf"HU(?:H72\d{{4}}|S726\d{{3}}|S72\dT\dT)[A-Z]{{2}}{_X}{{4}}",
                    "HGST "),
    NumberingScheme(
        "Hitachi",
        "hdd",
        rf"H[CDETUM][ACEHNPST][457][\dC]\d{_X}\d{_X}[A-Z]{_X}{{5}}",
        "Hitachi ",
    ),
    NumberingScheme("Hitachi", "hdd", r"H[DU][AS]72\d\dS[A-Z]", "HITACHI ", _SUN),
    NumberingScheme("HGST", "ssd", rf"HUS[MSPT][A-Z]\d{{4}}[A-Z]{{2}}{_X}{{4}}", "HGST "),
    NumberingScheme("HGST", "hdd", rf"HU[CS]1\d{{5}}[A-Z]{{2}}{_X}{{4}}", "HGST "),
    NumberingScheme("IBM", "hdd", rf"IC[23]5[A-Z]\d{{3}}[A-Z]{{3}}{_X}{{3}}"),
    NumberingScheme("Samsung", "hdd", r"H[DEM]\d\d[\dH](?!GB)[A-Z]{2}|HN-?M\d{3}[A-Z]{3}",
                    "SAMSUNG "),
    NumberingScheme("Samsung", "hdd", r"S[PV]\d{4}[CNH]|HS\d\d[\dA-Z](?!GB)[A-Z]{2}", "SAMSUNG "),
    NumberingScheme(
        "Samsung", "ssd", rf"MZ{_X}{{3}}(?:{_SIZE}|\d\dT)H[A-Z]{{3}}", "SAMSUNG ", r"(?:0{1,2}D3)?"
    ),
    NumberingScheme("Toshiba", "hdd",
                    r"(?:M[GDNCQ]|DT|AL)\d\d[A-Z]{3}\d\d[\dTE][A-Z]{0,3}", "TOSHIBA "),
    NumberingScheme("Toshiba", "hdd", r"MK\d{4}(?:G[ARS]|T[RS])[A-Z]{1,3}", "TOSHIBA "),
    NumberingScheme("Toshiba", "hdd", rf"HDW[A-Z]\d\d{_X}", "TOSHIBA ", "(?:[UEX]Z[A-Z]{3})?"),
    NumberingScheme("Toshiba", "ssd", rf"THNS{_X}{{9,10}}", "TOSHIBA "),
    NumberingScheme("Kioxia", "ssd",
                    rf"K[BXSHCP][GKDM]\d{_X}[A-Z]{{3}}(?:\d{{3}}G|\dT\d\d|\d\dT\d)"),
    NumberingScheme("Fujitsu", "hdd", r"M[HJ][A-Z]2\d{3}[A-C][A-Z]", "FUJITSU "),
    # The suffix identifies the OEM: R is Dell, and L is Lenovo.
    NumberingScheme("Intel", "ssd", rf"(?:SSD[SPM][ACEF]|MEMPE){_X}{{2,3}}\d{{3}}[ABGHTPX]{_X}",
                    "INTEL ", rf"{_X}{{0,2}}"),
    NumberingScheme("Intel", "ssd", rf"(?:HBR|MDT)PE{_X}{{3}}\d{{3,4}}[A-Z]{{1,3}}", "INTEL "),
    NumberingScheme("Micron", "ssd",
                    rf"[MCE][TE]FD[A-Z]{{3}}(?:{_SIZE}|\d\dT)[A-Z]{{3}}", "", "Z?"),
    NumberingScheme("Crucial", "ssd", rf"(?:FC)?CT\d{{3,4}}[A-Z]{_X}{{1,5}}SSD\d"),
    NumberingScheme("SK hynix", "ssd", rf"HF[SM](?:{_SIZE})[GT]{_X}{{5,8}}"),
    NumberingScheme("SK hynix", "ssd", r"SH[GP][PS]\d\d-\d{3,4}G[MS]"),
    NumberingScheme("Western Digital", "ssd", rf"SD[A-F][PQS][A-Z]{_X}{{2}}[A-Z]?-{_SANDISK_SIZE}"),
    NumberingScheme("SanDisk", "ssd", rf"SD(?:\d[A-Z]{{2}}{_X}|SA\d[A-Z])[A-Z\d]-?{_SANDISK_SIZE}",
                    "SanDisk ", r"(?:\d{4}[A-Z]?)?"),
    NumberingScheme("SanDisk", "ssd", r"SDSSD[A-Z]{1,3}\d?[ -]?(?:\d{3,4}G|\dT\d\d)", "SanDisk ",
                    "(?:G25)?"),
    NumberingScheme("SanDisk", "ssd", r"SDL[A-Z][A-Z\d][A-Z]{3}-?\d{3}[GT]"),
    NumberingScheme("Lite-On", "ssd", rf"C[AVLS]{_X}-{_X}[A-Z]\d{{2,4}}"),
    NumberingScheme("Lite-On", "ssd", r"[LC][CMJS8][HSTM]-\d{2,3}[A-Z]\d[A-Z]"),
    NumberingScheme("Kingston", "ssd",
                    rf"{_KINGSTON_LINE}{_X}{{0,8}}(?:/|(?<=S37) |(?<=S37A) )?\d{{2,4}}G",
              "KINGSTON ", "B?"),
    NumberingScheme("Kingston", "ssd", rf"O[MC]{_X}{{4,5}}\d{{3,4}}[A-Z]", "KINGSTON "),
    NumberingScheme("Transcend", "ssd", rf"TS\d{{1,3}}[GT](?:SSD|MT[SE]|MS[AM]|CF|HSD){_X}+"),
    NumberingScheme("Goodram", "ssd", rf"(?:IRP?-)?SSDPR-{_X}+-\d\d[\dT]"),
    NumberingScheme("Mushkin", "ssd", r"MKNSSD[A-Z]{2}\d+[GT]B"),
    NumberingScheme("HP", "hdd", r"(?:M[BM]|[GVF]B|GJ|E[GH])\d{3,6}[A-Z][A-Z\d]{4}",
                    firmware_marker="HP"),
    NumberingScheme("HP", "ssd", r"[MVLXF][KORTP](?:\d{4}|\d{6})[A-Z]{5}"),
)  # fmt: skip

_MODEL_NUMBER = re.compile(
    "(?<![A-Z0-9])(?:"
    + "|".join(f"({scheme.pattern}){scheme.suffix}" for scheme in NUMBERING_SCHEMES)
    + ")(?![A-Z0-9])"
)


def find_model_numbers(name: str) -> list[tuple[NumberingScheme, str, int]]:
    """Return (scheme, model number, start index) for each match in the uppercase `name`."""
    return [
        (NUMBERING_SCHEMES[match.lastindex - 1], match[match.lastindex], match.start())
        for match in _MODEL_NUMBER.finditer(name)
        if match.lastindex
    ]
