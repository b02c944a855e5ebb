"""Benchmarks the client's own overhead, on a loop device over memory."""

import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.client import fio
from tests.benchmarks.client.row import Row
from tests.benchmarks.client.simulated import DESTROY
from tests.client.disks import MIB, attach_loop_device, run_command
from tests.simdrive.model import build_program
from tests.simdrive.virtual import compute_pass_rates

SIZE = 4096
PASS_BYTES = 16 * MIB
IMAGE_BYTES = 400 * MIB
ROUNDS = 21


def measure_peak_mib(command, **options):
    with tempfile.NamedTemporaryFile("r") as output:
        run_command("time", "--format=%M", f"--output={output.name}", *command, **options)
        return int(output.read()) / 1024


def build_fio_command(device, base):
    return fio.build_command(device, SIZE, 0, base, f"--io_size={PASS_BYTES}")


def pick_base_offset():
    """Return a random start offset, so that no program gets warmer pages than the client."""
    return random.randrange(MIB, IMAGE_BYTES - 4 * PASS_BYTES, MIB)


def measure_rates(client, device):
    """Yield (client, fio, pwrite loop) rates, interleaved so that drift affects all equally."""
    pwrite_loop = build_program("benchmarks/client/pwrite_loop")
    arguments = ("run", "--exact", "-l", SIZE, "-h", SIZE, "-t", PASS_BYTES, device, *DESTROY)
    for _ in range(ROUNDS):
        yield (
            compute_pass_rates(client.json(*arguments))[SIZE, 0],
            fio.measure_rate(build_fio_command(device, pick_base_offset())),
            float(run_command(pwrite_loop, device, pick_base_offset(), SIZE, PASS_BYTES // SIZE)),
        )


def benchmark_overhead(client):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        image = Path(directory, "image")
        # Written in full, so that no program is timed on first-touch page faults.
        with image.open("wb") as contents:
            contents.writelines([bytes(MIB)] * (IMAGE_BYTES // MIB))
        with attach_loop_device(image) as device:
            rounds = list(measure_rates(client, device))
            full_run = [client.binary, "run", device, "--sustained", "256M", *DESTROY]
            memory = measure_peak_mib(full_run, env=client.environment, stderr=subprocess.DEVNULL)
            fio_memory = measure_peak_mib(build_fio_command(device, MIB))
    rate, fio_rate, loop_rate = map(statistics.median, zip(*rounds, strict=True))
    fio_ratio = statistics.median(rates[0] / rates[1] for rates in rounds)
    loop_ratio = statistics.median(rates[0] / rates[2] for rates in rounds)
    yield Row(
        "Requests a second, loop device over memory",
        "at least fio's, and 95% of a bare `pwrite` loop's",
        f"{rate:,.0f}: {fio_ratio:.0%} of fio's, {loop_ratio:.0%} of the loop's {loop_rate:,.0f}",
        fio_ratio >= 1 and loop_ratio >= 0.95,
        f"{fio_rate:,.0f}",
    )
    case = "Peak memory of `run` with every test"
    yield Row(case, "16 MiB", f"{memory:.1f} MiB", memory <= 16, f"{fio_memory:.1f} MiB")
