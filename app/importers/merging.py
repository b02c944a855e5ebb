"""Combine what several tools in one input say about one drive."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from app.importers.base import ParsedReport
from app.importers.imported_report import ImportedReport
from app.naming import get_non_drive_type, is_truncation_of, parse_name

# The parts of one drive, by their index in the input.
type _Group = dict[int, ParsedReport]

_DRIVE_FIELDS = (
    *("firmware", "family", "capacity_bytes", "rotation_rpm", "zoned", "trim", "lba_formats"),
    *("supported_sector_bytes", "error_recovery_control", "extended_self_test_minutes"),
    "form_factor",
)
_SIZE_FIELDS = ("logical_sector_bytes", "physical_sector_bytes", "alignment_offset_bytes")
# Only this many of the latest drives are searched for a match, which keeps the time linear.
_MAX_OPEN_GROUPS = 128
_MAX_PARTS_PER_GROUP = 128


def merge_reports(parts: dict[int, ParsedReport]) -> dict[int, ParsedReport]:
    """Return one report for each drive, or for each of its tables, at the index of a part."""
    if len(parts) < 2:
        return parts
    groups: list[_Group] = []
    for index, part in parts.items():
        if group := _find_group(part, groups[-_MAX_OPEN_GROUPS:]):
            group[index] = part
        else:
            groups.append({index: part})
    return dict(item for group in _attach_unnamed(groups) for item in _merge_group(group))


def _find_group(part: ParsedReport, groups: Sequence[_Group]) -> _Group | None:
    """Return the group with the same device or serial number, or the only one of that model."""
    groups = [group for group in groups if _can_join(part, group)]
    for group in reversed(groups):
        if any(_has_same_id(part, other) for other in group.values()):
            return group
    if not part.report.model:
        return None
    named_groups = [group for group in groups if _is_named(group)]
    return named_groups[0] if len(named_groups) == 1 else None


def _attach_unnamed(groups: list[_Group]) -> list[_Group]:
    """Attach unnamed output to the input's only drive, and timings to the one drive above them."""
    drives = [group for group in groups if _is_named(group)] or groups[:1]
    others = [part for group in groups if group is not drives[0] for part in group.values()]
    signature_counts = Counter(
        _get_command_signature(part.report) for part in others if not part.device
    )
    is_single_drive = (
        len(drives) == 1
        and len({part.device for part in others} - {None}) <= 1
        and max(signature_counts.values(), default=0) <= 1
    )
    preceding_drives: list[_Group] = []
    remaining_groups = []
    for group in groups:
        if _is_named(group) or group is drives[0]:
            preceding_drives += [group] if _is_named(group) else []
            remaining_groups.append(group)
            continue
        is_timings = all(part.report.has_timings for part in group.values())
        candidates = drives if is_single_drive else preceding_drives if is_timings else []
        if len(candidates) == 1 and all(_can_join(part, candidates[0]) for part in group.values()):
            candidates[0].update(group)
        else:
            remaining_groups.append(group)
        if is_timings:
            preceding_drives = []
    return remaining_groups


def _is_named(group: _Group) -> bool:
    return any(part.report.model for part in group.values())


def _get_command_signature(report: ImportedReport) -> tuple[object, ...]:
    """Return a value that is equal for two runs of one command, which are never merged."""
    is_named = bool(report.model)
    return (
        report.source,
        is_named,
        report.from_host,
        report.bridged,
        report.is_translated,
        report.has_timings,
    )


def _has_same_id(part: ParsedReport, other: ParsedReport) -> bool:
    if part.device and part.device == other.device:
        return True
    return bool(part.real_serial_number) and part.real_serial_number == other.real_serial_number


def _can_join(part: ParsedReport, group: _Group) -> bool:
    return len(group) < _MAX_PARTS_PER_GROUP and all(
        _are_compatible(part, other) for other in group.values()
    )


def _are_compatible(part: ParsedReport, other: ParsedReport) -> bool:
    first, second = part.report, other.report
    if not first.has_timings and _get_command_signature(first) == _get_command_signature(second):
        return False
    # SCSI generic devices have their own numbers.
    devices = {device for device in (part.device, other.device) if device and device[:2] != "sg"}
    if len(devices) > 1 or first.device_type != second.device_type:
        return False
    has_same_id = _has_same_id(part, other)
    if not (has_same_id and "nvme" in (first.transport, second.transport)):
        # A namespace may be smaller than its drive. Otherwise only rounding may differ.
        smaller, larger = sorted((first.capacity_bytes or 0, second.capacity_bytes or 0))
        if smaller and (larger - smaller) * 100 > larger:
            return False
    if has_same_id and (first.bridged or second.bridged):
        return True  # A bridge has its own name, serial number and sector sizes.
    serial_numbers = {part.real_serial_number, other.real_serial_number} - {None}
    logical_sizes = {first.logical_sector_bytes, second.logical_sector_bytes} - {None}
    return (
        len(serial_numbers) <= 1
        and (has_same_id or len(logical_sizes) <= 1)
        and not (
            first.model and second.model and not _are_names_compatible(first.model, second.model)
        )
    )


def _are_names_compatible(first_model: str, second_model: str) -> bool:
    first, second = parse_name(first_model[:200]), parse_name(second_model[:200])
    return is_truncation_of(first, second) or is_truncation_of(second, first)


def _has_drive_values(report: ImportedReport) -> bool:
    """Return whether the values come from the drive, and not from a kernel or an adapter."""
    return report.is_from_drive and report.source != "diskinfo"


def _merge_group(group: _Group) -> Iterator[tuple[int, ParsedReport]]:
    def get_priority(part: ParsedReport) -> tuple[object, ...]:
        report = part.report
        is_product = bool(get_non_drive_type((report.model or "")[:200]))
        return (
            not report.model,
            is_product,
            report.has_timings,
            not _has_drive_values(report),
            report.from_host,
        )

    tables = {index: part for index, part in group.items() if part.report.passes}
    parts = sorted((part for part in group.values() if not part.report.passes), key=get_priority)
    if not parts or len(group) == 1:
        yield from group.items()
        return
    report = parts[0].report
    for part in parts[1:]:
        report = _add_report(report, part.report)
    for index, table in tables.items() or [(min(group), None)]:
        merged = _add_passes(report, table.report) if table else report
        sources = dict.fromkeys(part.report.source for _, part in sorted(group.items()))
        yield index, parts[0]._replace(report=replace(merged, merged_sources=tuple(sources)))


def _add_report(report: ImportedReport, other: ImportedReport) -> ImportedReport:
    """Return `report` with the values that only `other` has."""
    changes: dict[str, Any] = {
        "workloads": report.workloads + other.workloads,
        "notes": tuple(dict.fromkeys(report.notes + other.notes)),
        "partitions": report.partitions or other.partitions,
        "ashift": report.ashift or other.ashift,
    }
    # A report that can become evidence takes only the drive's own values.
    if report.from_host or _has_drive_values(other):
        changes |= {
            name: getattr(other, name)
            for name in _DRIVE_FIELDS
            if getattr(report, name) in (None, ())
        }
        if report.logical_sector_bytes is None or other.logical_sector_bytes in (
            None,
            report.logical_sector_bytes,
        ):
            changes |= {
                name: getattr(other, name) for name in _SIZE_FIELDS if getattr(report, name) is None
            }
        if report.from_host and report.transport == "unknown":
            changes |= {"transport": other.transport, "bridged": other.bridged}
    elif report.presented_sector_bytes is None:
        changes["presented_sector_bytes"] = other.logical_sector_bytes
    return replace(report, **changes)


def _add_passes(report: ImportedReport, table: ImportedReport) -> ImportedReport:
    return replace(
        report,
        source=table.source,
        passes=table.passes,
        synchronous=table.synchronous,
        caveats=table.caveats,
        notes=report.notes + table.notes,
    )
