"""Parse a model string into brand, model and variant."""

import re
from dataclasses import dataclass
from functools import lru_cache

from app.naming.brands import (
    MediaType,
    NumberingScheme,
    find_brand,
    find_model_numbers,
    find_product_line_brand,
)
from app.naming.non_drives import get_non_drive_type
from app.naming.normalization import format_capacity_label, make_key, normalize_whitespace
from app.naming.system_names import split_by_id_name, strip_windows_suffix

# SCSI INQUIRY data has 8 characters for the vendor and 16 for the product.
_VENDOR_CHARACTERS = 8

_TRANSPORT_AS_VENDOR = re.compile(r"(?i:ATA) |NVMe (?=.{15,16}$)(?!SSD)")
_BRIDGE_NAME = re.compile(
    r"\b(?:usb|jmicron|asmt|asmedia|initio|sabrent|innostor|mass storage|external|ext\. hdd"
    r"|my book|my passport|elements|easystore|expansion|backup\+|freeagent|goflex|rtl9210"
    r"|storejet|touro|canvio|rugged|portable|enclosure|one touch|pssd|extreme (?:ssd|55))",
    re.IGNORECASE,
)
# The model strings of Sun's drives end in a serial number.
_SUN_SERIAL = re.compile(r"(?<=[GT]) \d{4}\w{6}$", re.IGNORECASE)
# A bare G (`Electra 6G`, `S40G`) is a capacity only if the number matches the drive's.
_CAPACITY = re.compile(r"\d ?[GT]B|\dT(?![A-Z])")
_CAPACITY_SUFFIX = re.compile(r" ?\((\d[\d.]* ?[MGT]B)\)[_ ]*$", re.IGNORECASE)
_SOLID_STATE = re.compile(
    r"SSD|SOLID ?STATE|NVME|MSATA|\bM\.2|NGFF|FLASH|SATADOM|\bI?CF(AST)?\b|^SDCF|^THNS|^MC[A-C]OE"
    r"|^WD.* S[AN]\d{3}"
)
_GENERIC_WORDS = re.compile(
    r"\b(SSD|HDD|[MPE]?SATA ?(I+|\d)?|PCIE|NVME|NGFF|M[. ]?2|22[468][02]|2\.5|SOLID|STATE|DISK|"
    r"DRIVE|FLASH|HARD|[QTM]LC|PORTABLE|SERIES|INCH|GEN\d|G3X4|[\d.]+ ?[GT]B?)\b|SOLIDSTATEDISK"
)
# Ten characters or more, with a capacity or with digits in two places: `T253X1120G`.
_PART_NUMBER = re.compile(r"(?=(-?[A-Z\d]){10})(?=\S*\d([GT]|[A-Z-]+\d))[A-Z\d-]+")
_SSD_ONLY_BRANDS = frozenset(
    {"ADATA", "Corsair", "Crucial", "Innodisk", "Intel", "Kingston", "Kioxia", "Lite-On", "Micron"}
    | {"OCZ", "Patriot", "Plextor", "PNY", "SanDisk", "SK hynix", "STEC", "Transcend"}
)
# These brands relabel other manufacturers' drives. The model number identifies the manufacturer.
_RESELLERS = frozenset({"Apple", "Dell", "HP", "IBM", "Lenovo"})


@dataclass(frozen=True, slots=True)
class DriveName:
    """A parsed model string. For `WDC WD10EADS-11P8B1`, `model` is `WD10EADS`."""

    raw: str  # The input with normalized whitespace, and without any serial number.
    brand: str | None
    model: str  # For display and URLs. Parsing it gives the same `key`.
    key: str  # Equal for all names of one model. Empty if the input has no letters or digits.
    variant: str | None  # None if the name is no more specific than `model`.
    variant_key: str  # Distinguishes the variants of one model. Empty if `variant` is None.
    stem: str  # `make_key` of the name without its leading brand, for prefix matching.
    equivalent_model_key: str | None = None  # The second key, if there are two model numbers.
    media_type: MediaType | None = None  # Set if the name alone determines it.
    is_generic: bool = False  # Unrelated drives share the name, as with `SATA SSD`.
    is_ambiguous: bool = False  # The name is generic, and no capacity is known.
    non_drive_type: str | None = None  # Such as `a RAID volume`. None for a drive.
    reported_names: tuple[str, ...] = ()  # Model strings to match against quirk tables.
    firmware_marker: str = ""  # A substring of every genuine drive's firmware version.

    @property
    def label(self) -> str:
        """The full name, with the capacity if that distinguishes the drive."""
        return self.variant or (self.model if self.is_generic else self.raw)


# Large enough for every name in the seed data, which the first start parses several times.
@lru_cache(maxsize=16384)
def parse_name(text: str, capacity_bytes: int | None = None) -> DriveName:
    """Parse a model number or a full model string, in any letter case. Never raises.

    If the name does not determine the capacity, each `capacity_bytes` is a variant, as in
    `ADATA SU800 (256 GB)`. If the name is also generic, each is a model: `SATA SSD (120 GB)`.
    """
    raw = strip_windows_suffix(normalize_whitespace(text))
    if by_id := split_by_id_name(raw):
        raw = by_id.model
    if "SUN" in raw.upper():
        raw = _SUN_SERIAL.sub("", raw)
    if transport := _TRANSPORT_AS_VENDOR.match(raw):
        raw = raw[transport.end() :]
    raw = _rejoin_split_name(raw)
    return _parse_numbered_name(raw) or _parse_other_name(raw, capacity_bytes)


def is_truncation_of(truncated_name: DriveName, full_name: DriveName) -> bool:
    """Return whether `truncated_name` could be a prefix of `full_name`."""
    is_same_brand = truncated_name.brand == full_name.brand or not (
        truncated_name.brand and full_name.brand
    )
    return full_name.stem.startswith(truncated_name.stem) and (
        is_same_brand or {truncated_name.brand, full_name.brand} == {"Hitachi", "HGST"}
    )


def is_split_by_bridge(text: str) -> bool:
    """Return whether `text` is one ATA name, split into a SCSI vendor and product."""
    raw = normalize_whitespace(text)
    return _rejoin_split_name(raw) != raw


def is_bridge_name(text: str) -> bool:
    """Return whether a SCSI name is a USB bridge's own, or an ATA name that a bridge split."""
    return bool(_BRIDGE_NAME.search(text)) or is_split_by_bridge(text)


def has_model_number(text: str) -> bool:
    return bool(find_model_numbers(_to_uppercase(text)))


def has_brand(text: str) -> bool:
    return find_brand(_to_uppercase(text)) is not None


def _to_uppercase(raw: str) -> str:
    # Convert only ASCII, so that an index into the result is also valid in `raw`.
    return raw.encode().upper().decode().replace("_", " ")


def _rejoin_split_name(raw: str) -> str:
    """Undo a bridge's split of one name into vendor and product: `WDC WD20 EARS-00MVWB0`."""
    if raw[_VENDOR_CHARACTERS : _VENDOR_CHARACTERS + 1] != " ":
        return raw
    joined = raw[:_VENDOR_CHARACTERS] + raw[_VENDOR_CHARACTERS + 1 :]
    spans_split = any(
        start < _VENDOR_CHARACTERS < start + len(number)
        for _, number, start in find_model_numbers(_to_uppercase(joined))
    )
    return joined if spans_split or joined[_VENDOR_CHARACTERS:].startswith("-") else raw


def _parse_numbered_name(raw: str) -> DriveName | None:
    """Parse `raw`, or return None if it has no model number of a known scheme."""
    uppercase = _to_uppercase(raw)
    numbers = find_model_numbers(uppercase)
    if not numbers:
        return None
    scheme, number, start = numbers[0]
    stated_brand, brand_start, brand_end = find_brand(uppercase) or (None, 0, 0)
    key = make_key(number)
    stem = make_key(uppercase[brand_end:] if brand_start == 0 and brand_end <= start else uppercase)
    if stated_brand == "Apple":
        stem = make_key(uppercase)
    equivalent_model_key = next(
        (make_key(other) for _, other, _ in numbers[1:] if make_key(other) != key), None
    )
    has_variant = stem != key
    reported_names = [raw]
    # An HGST drive never reports "Hitachi", so quirk entries for that prefix must not match it.
    if start == 0 or (not has_variant and stated_brand == scheme.brand):
        reported_names.append(scheme.prefix + uppercase[start:])
    return DriveName(
        raw=raw,
        brand=_resolve_brand(scheme, stated_brand),
        model=number.replace(" ", "").replace("/", ""),
        key=key,
        variant=raw if has_variant else None,
        variant_key=stem if has_variant else "",
        stem=stem,
        equivalent_model_key=equivalent_model_key,
        media_type=scheme.media_type,
        reported_names=tuple(dict.fromkeys(reported_names)),
        firmware_marker=scheme.firmware_marker,
    )


def _resolve_brand(scheme: NumberingScheme, stated_brand: str | None) -> str:
    return scheme.brand if stated_brand is None or stated_brand in _RESELLERS else stated_brand


def _parse_other_name(raw: str, capacity_bytes: int | None) -> DriveName:
    """Parse a name without a known model number. The whole name is the model."""
    label = format_capacity_label(capacity_bytes) if capacity_bytes else None
    if capacity_suffix := _CAPACITY_SUFFIX.search(raw):
        raw, label = raw[: capacity_suffix.start()], capacity_suffix[1].upper()
    uppercase = _to_uppercase(raw)
    brand, brand_start, brand_end = find_brand(uppercase) or (None, 0, 0)
    without_brand = f"{uppercase[:brand_start]} {uppercase[brand_end:]}".strip(" -")
    is_generic = _is_generic(without_brand, brand)
    is_part_number = not is_generic and _PART_NUMBER.fullmatch(without_brand)
    key = make_key(raw)
    if is_part_number:
        key = make_key(without_brand)
    elif brand is None and (brand := find_product_line_brand(uppercase)):
        key = make_key(brand) + key
    has_capacity = _includes_capacity(uppercase, capacity_bytes)
    if is_part_number or (has_capacity and not capacity_suffix):
        label = None
    name_with_capacity = f"{raw} ({label})" if label else raw
    model = name_with_capacity if is_generic else without_brand if is_part_number else raw
    # The brackets distinguish `SATA SSD (240 GB)` from a drive named `SATA SSD 240GB`.
    suffix = f"({make_key(label)})" if label and make_key(raw) else ""
    stem = make_key(uppercase[brand_end:] if brand_start == 0 else uppercase) or make_key(uppercase)
    has_variant = bool(label) and not is_generic
    is_solid_state = brand in _SSD_ONLY_BRANDS or _SOLID_STATE.search(uppercase)
    return DriveName(
        raw=raw,
        brand=brand or find_product_line_brand(uppercase),
        model=model.replace("_", " "),
        key=key + (suffix if is_generic else ""),
        variant=name_with_capacity if has_variant else None,
        variant_key=stem + suffix if has_variant else "",
        stem=stem + suffix,
        media_type="ssd" if is_solid_state else None,
        is_generic=is_generic,
        is_ambiguous=is_generic and not (label or has_capacity),
        non_drive_type=get_non_drive_type(raw),
        reported_names=(raw,),
    )


def _is_generic(without_brand: str, brand: str | None) -> bool:
    """Return whether the name has only a brand and words that apply to any drive."""
    words = re.findall(r"[^\W_]+", _GENERIC_WORDS.sub(" ", without_brand))
    return not words or (brand is None and len(words) == 1 and words[0].isalpha())


def _includes_capacity(uppercase: str, capacity_bytes: int | None) -> bool:
    if _CAPACITY.search(uppercase) or any(map(_PART_NUMBER.fullmatch, uppercase.split())):
        return True
    gigabytes = (capacity_bytes or 0) / 1e9
    return any(
        0.9 * number <= gigabytes <= 1.03 * number
        for number in map(float, re.findall("[0-9]+", uppercase))
    )
