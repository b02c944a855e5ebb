"""Parse a drive's model string into brand, model and variant."""

from app.naming.names import (
    DriveName,
    has_brand,
    has_model_number,
    is_bridge_name,
    is_split_by_bridge,
    is_truncation_of,
    parse_name,
)
from app.naming.non_drives import EXTERNAL_PRODUCT, get_non_drive_type
from app.naming.normalization import format_capacity_label, make_key, normalize_firmware
from app.naming.system_names import split_by_id_name, strip_windows_suffix

__all__ = [
    "EXTERNAL_PRODUCT",
    "DriveName",
    "format_capacity_label",
    "get_non_drive_type",
    "has_brand",
    "has_model_number",
    "is_bridge_name",
    "is_split_by_bridge",
    "is_truncation_of",
    "make_key",
    "normalize_firmware",
    "parse_name",
    "split_by_id_name",
    "strip_windows_suffix",
]
