"""phybs's passes, reproduced in fio as closely as it allows."""

import json

from tests.client.disks import MIB, run_command


def build_command(device, size, offset, base, *limits):
    """Return the command for one pass from `base`: direct writes at depth 1, then a flush."""
    return [
        *("fio", "--name=pass", f"--filename={device}", "--output-format=json"),
        *("--ioengine=psync", "--direct=1", "--end_fsync=1", f"--rw=write:{3 * size}"),
        *(f"--bs={size}", f"--offset={base + offset}", *limits),
    ]


def measure_rate(fio_command):
    write_stats = json.loads(run_command(*fio_command))["jobs"][0]["write"]
    return write_stats["total_ios"] / write_stats["runtime"] * 1000


def measure_pass_rates(device, passes, *limits):
    """Return requests per second by (size, offset). Each pass uses a separate range."""
    return {
        (size, offset): measure_rate(
            build_command(device, size, offset, (1 + 512 * index) * MIB, *limits)
        )
        for index, (size, offset) in enumerate(passes)
    }
