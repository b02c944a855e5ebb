"""FreeBSD's diskinfo -t and -wS."""

import re
from collections.abc import Iterator

from app.importers.base import Format, InputText, ParsedReport, Section
from app.importers.imported_report import ImportedReport
from app.importers.parsers.key_value import Block, KeyRank, find_blocks, split_at_colon
from app.importers.parsers.workloads import (
    DECIMAL_PATTERN,
    build_workload,
    check_rate,
    parse_decimal,
)
from app.measurements.workloads import Workload

FORMAT = Format(
    "diskinfo",
    "diskinfo -t or -wS",
    anchor=r"Transfer\srates:|Synchronous\srandom\swrites:",
    category="Timings",
    markers=("kbytes/sec", "usec/IO"),
)

_ZONE_KEYS = ("outside", "middle", "inside")
_SIZE_BY_KEY = {f"{2**exponent / 1024:g} kbytes": 2**exponent for exponent in range(9, 24)}
_KEY_RANKS = dict.fromkeys((*_ZONE_KEYS, *_SIZE_BY_KEY), KeyRank.FIELD)
_TRANSFER = re.compile(
    rf"([0-9]{{1,9}})\skbytes\sin\s++({DECIMAL_PATTERN})\ssec\s=\s*+([0-9]{{1,12}})\skbytes/sec"
)
_SYNC_WRITE = re.compile(rf"({DECIMAL_PATTERN})\susec/IO\s=\s*+({DECIMAL_PATTERN})\sMbytes/s")
_TRANSFER_REQUEST_BYTES = 2**20
# diskinfo repeats each size for at least this long, and prints only the mean latency.
_SYNC_WRITE_SECONDS = 1


def find_sections(input_text: InputText) -> Iterator[Section[Block]]:
    for block in find_blocks(input_text.lines, split_at_colon, _KEY_RANKS):
        if any("kbytes/sec" in text or "usec/IO" in text for text in block.values.values()):
            yield block.to_section()


def parse_section(block: Block) -> ParsedReport:
    workloads = tuple(
        _parse_transfer(block, key) if key in _ZONE_KEYS else _parse_sync_write(block, key)
        for key in block.values
    )
    return ParsedReport(ImportedReport(source=FORMAT.source, workloads=workloads))


def _parse_transfer(block: Block, key: str) -> Workload:
    kibibytes, seconds, rate = map(parse_decimal, block.require_value(key, _TRANSFER).groups())
    check_rate(rate * seconds, kibibytes, "diskinfo")
    iops = rate * 1024 / _TRANSFER_REQUEST_BYTES
    return build_workload(
        "read",
        "sequential",
        size=_TRANSFER_REQUEST_BYTES,
        queue_depth=1,
        iops=iops,
        seconds=seconds,
    )


def _parse_sync_write(block: Block, key: str) -> Workload:
    microseconds, rate = map(parse_decimal, block.require_value(key, _SYNC_WRITE).groups())
    size, iops = _SIZE_BY_KEY[key], 1e6 / microseconds if microseconds else 0
    check_rate(iops * size / 2**20, rate, "diskinfo")
    return build_workload(
        "sync_write", "random", size=size, queue_depth=1, iops=iops, seconds=_SYNC_WRITE_SECONDS
    )
