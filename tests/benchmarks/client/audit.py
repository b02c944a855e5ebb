"""How the audit's time grows with the number of drives, on loop devices over sparse files."""

import contextlib
import statistics
import time

from tests.benchmarks.client.row import Row
from tests.client.disks import MIB, add_partition, attach_loop_device, make_filesystem

REPEAT_COUNT = 5


def attach_drive(stack, image_path):
    with image_path.open("wb") as image:
        image.truncate(64 * MIB)
    device = stack.enter_context(attach_loop_device(image_path, "--partscan"))
    make_filesystem(add_partition(device, 1, 2048, 4), "ext4", "-O", "^has_journal")
    add_partition(device, 2, 16385, 32)
    return device


def measure_audit_seconds(client, devices):
    def time_once():
        start_seconds = time.perf_counter()
        audit = client.json("audit", *devices, "--physical-sector-size", "4096", status=6)
        assert len(audit["findings"]) == len(devices)
        return time.perf_counter() - start_seconds

    return statistics.median(time_once() for _ in range(REPEAT_COUNT))


def benchmark_audit(client):
    with contextlib.ExitStack() as stack:
        devices = [attach_drive(stack, client.home / f"{index}.img") for index in range(24)]
        small_seconds = measure_audit_seconds(client, devices)
        devices += [attach_drive(stack, client.home / f"{index}.img") for index in range(24, 240)]
        large_seconds = measure_audit_seconds(client, devices)
    yield Row("`audit` of 24 drives", "under 1 s", f"{small_seconds:.3f} s", small_seconds < 1)
    ratio = large_seconds / small_seconds
    yield Row(
        "`audit` of 240 drives",
        "under 10 times that",
        f"{large_seconds:.3f} s ({ratio:.1f} times)",
        ratio < 10,
    )
