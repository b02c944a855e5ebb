"""Benchmarks `bench` beside fio: on a random drive of each model, and on memory."""

import contextlib
import json
import random
import resource
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.client.overhead import measure_peak_mib
from tests.benchmarks.client.row import Row
from tests.client.disks import MIB, attach_loop_device, run_command
from tests.simdrive import SimDrive
from tests.simdrive.model import build_program, format_parameters
from tests.simdrive.population import FIRST_EVALUATION_SEED
from tests.simdrive.virtual import compute_workload_rates, simulate_run

DESTROY = ("--destroy", "--yes")
# fio starts a session for its job, and the scheduler shares a busy CPU equally between sessions.
NEW_SESSION = {"start_new_session": True}
FIO_SECONDS = 15
VIRTUAL_DRIVE_COUNT = 20
MEMORY_IMAGE_MIB = 1024
MEMORY_ROUNDS = 5
DEEP_RANDOM_READ = ("read", "random", 32)
# What the client does with io_uring. By default fio makes a system call for each request.
FIO_TUNING = (
    *("--fixedbufs", "--registerfiles", "--iodepth_batch_submit=32"),
    *("--iodepth_batch_complete_min=1", "--iodepth_batch_complete_max=32"),
)


class Rates(NamedTuple):
    """Requests per second of wall time, and of CPU time."""

    wall: float
    cpu: float


def draw_evaluation_seed():
    return random.randrange(FIRST_EVALUATION_SEED, 2 * FIRST_EVALUATION_SEED)


def draw_drives(seed):
    """Return (profile, overrides) by model, for hard drives with random parameters."""
    rng = random.Random(seed)
    mechanical = {
        "rpm": rng.choice((5400, 5900, 7200, 10_000)),
        "track_kib": rng.randrange(600, 2400),
        "head_switch_us": rng.randrange(600, 1400),
        "command_gap_us": rng.randrange(20, 500),
        "cache_entries": rng.choice((32, 64, 128, 256, 512, 1024)),
        "capacity_gib": 16,
    }
    fixed_cost = {
        "op_us": rng.randrange(40, 600),
        "seek_us": rng.randrange(4000, 15_000),
        "stream_mib_s": rng.randrange(60, 250),
        "queue_ops": rng.choice((0, 32, 64, 256)),
        "noise": round(rng.uniform(0.03, 0.3), 2),
    }
    return {
        "Mechanical model": ("mechanical-512n", mechanical | {"seed": seed}),
        "Fixed-cost model": ("hitachi", fixed_cost | {"seed": seed}),
    }


def run_fio(device, workload, seconds, *options):
    """Run `workload` in fio. A write's time includes the closing flush."""
    operation, pattern, depth = workload
    direction = "read" if operation == "read" else "write"
    is_large = pattern == "sequential" and operation != "sync_write"
    command = [
        *("fio", "--name=workload", f"--filename={device}", "--output-format=json", "--direct=1"),
        f"--rw={'rand' if pattern == 'random' else ''}{direction}",
        *(f"--bs={'1M' if is_large else '4K'}", f"--iodepth={depth}", "--offset=1M"),
        f"--ioengine={'io_uring' if depth > 1 else 'psync'}",
        *("--time_based", f"--runtime={seconds}", "--randrepeat=0"),
        *(["--fdatasync=1"] if operation == "sync_write" else []),
        *(["--end_fsync=1"] if operation == "write" else []),
        *options,
    ]
    job = json.loads(run_command(*command))["jobs"][0]
    request_count = job[direction]["total_ios"]
    # The job's own CPU time, without fio's start-up.
    cpu_ms = (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"]
    return Rates(1000 * request_count / job[direction]["runtime"], 1000 * request_count / cpu_ms)


def time_bench(client, device, *options):
    """Return the rates by workload, and the wall time of the whole command."""
    start = time.monotonic()
    report = client.json("bench", device, *options, **NEW_SESSION)
    return compute_workload_rates(report), time.monotonic() - start


def make_time_rows(name, read_seconds, total_seconds):
    yield Row(f"{name}: all reads", "15 s", f"{read_seconds:.1f} s", read_seconds <= 15)
    yield Row(f"{name}: with the writes", "30 s", f"{total_seconds:.1f} s", total_seconds <= 30)


def make_accuracy_rows(name, rates, fio_rates):
    for workload, rate in rates.items():
        error = rate / fio_rates[workload] - 1
        yield Row(
            "{}: {}, {}, depth {}".format(name, *workload),
            "within 5% of fio",
            f"{rate:,.1f}/s ({error:+.1%})",
            abs(error) <= 0.05,
            f"{fio_rates[workload]:,.1f}/s",
        )


def benchmark_drive(client, name, profile, overrides):
    with SimDrive(profile, **overrides) as drive:
        _, read_seconds = time_bench(client, drive.path)
        rates, total_seconds = time_bench(client, drive.path, *DESTROY)
        fio_rates = {key: run_fio(drive.path, key, FIO_SECONDS).wall for key in rates}
    return [
        *make_time_rows(name, read_seconds, total_seconds),
        *make_accuracy_rows(name, rates, fio_rates),
    ]


def benchmark_simulated_drives(client):
    """The drives are slow and mostly idle, so both are measured at once."""
    seed = draw_evaluation_seed()
    yield Row("Seed of the simulated drives", "", str(seed), None)
    with ThreadPoolExecutor() as pool:
        futures = [
            pool.submit(benchmark_drive, client, name, *drive)
            for name, drive in draw_drives(seed).items()
        ]
        for future in futures:
            yield from future.result()


def compare_with_steady_rates(profile, overrides):
    """Return the relative error of each workload's rate, and the virtual time of the reads and of
    the whole run."""
    program = build_program("benchmarks/client/steady_rate")
    reads, run = (
        simulate_run(profile, method="bench", access=access, **overrides)
        for access in ("read", "destroy")
    )
    errors = {}
    rows = run.report["tests"]["workloads"]
    for row, (key, rate) in zip(rows, compute_workload_rates(run.report).items(), strict=True):
        operation, pattern, depth = key
        parameters = format_parameters(profile, overrides)
        steady_rate = run_command(program, parameters, operation, pattern, row["size"], depth)
        errors[key] = rate / float(steady_rate) - 1
    return errors, reads.seconds, run.seconds


def benchmark_virtual_drives(_client):
    """Many drives on a virtual clock, which other load on the machine cannot disturb."""
    first_seed = draw_evaluation_seed()
    yield Row("First seed on the virtual clock", "", str(first_seed), None)
    drives = [draw_drives(first_seed + index) for index in range(VIRTUAL_DRIVE_COUNT)]
    for model in drives[0]:
        results = [compare_with_steady_rates(*drive[model]) for drive in drives]
        errors, read_seconds, total_seconds = zip(*results, strict=True)
        name = f"{model}, worst of {len(drives)}"
        yield from make_time_rows(name, max(read_seconds), max(total_seconds))
        for key in errors[0]:
            error = max((by_workload[key] for by_workload in errors), key=abs)
            case = "{}: {}, {}, depth {}".format(name, *key)
            yield Row(case, "within 5% of the steady rate", f"{error:+.1%}", abs(error) <= 0.05)


@contextlib.contextmanager
def attach_memory_device():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        image = Path(directory, "image")
        with image.open("wb") as contents:
            contents.writelines([random.randbytes(MIB)] * MEMORY_IMAGE_MIB)
        with attach_loop_device(image) as device:
            yield device


def benchmark_memory_device(client):
    name = "Loop device over memory"
    with attach_memory_device() as device:
        _, read_seconds = time_bench(client, device)
        rates, total_seconds = time_bench(client, device, *DESTROY)
        fio_rates = {
            key: run_fio(device, key, 4, *(FIO_TUNING if key[2] > 1 else ())).wall for key in rates
        }
        command = [client.binary, "bench", device, *DESTROY, "--engine", "threads"]
        peak_mib = measure_peak_mib(command, env=client.environment, stderr=subprocess.DEVNULL)
    yield from make_time_rows(name, read_seconds, total_seconds)
    yield from make_accuracy_rows(name, rates, fio_rates)
    yield Row("Peak memory of `bench`", "32 MiB", f"{peak_mib:.1f} MiB", peak_mib <= 32)


def run_client_random_reads(device, seconds):
    program = build_program("benchmarks/client/random_reads")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    request_count, elapsed_ns = map(
        int, run_command(program, device, seconds, **NEW_SESSION).split()
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Rates(1e9 * request_count / elapsed_ns, request_count / cpu_seconds)


def benchmark_peak_rate(_client):
    """The loop driver's worker threads are in neither program's CPU time."""
    with attach_memory_device() as device:
        rounds = [
            (
                run_client_random_reads(device, 2),
                run_fio(device, DEEP_RANDOM_READ, 2),
                run_fio(device, DEEP_RANDOM_READ, 2, *FIO_TUNING),
            )
            for _ in range(MEMORY_ROUNDS)
        ]
    for index, (clock, goal) in enumerate([("wall time", 1), ("CPU time", 1.2)]):
        rate, fio_rate, tuned_rate = (
            statistics.median(rates[index] for rates in column)
            for column in zip(*rounds, strict=True)
        )
        yield Row(
            f"4 KiB reads at depth 32, per second of {clock}",
            f"{goal}x fio's with io_uring",
            f"{rate:,.0f}: {rate / fio_rate:.2f}x, and {rate / tuned_rate:.2f}x tuned fio's",
            rate >= goal * fio_rate,
            f"{fio_rate:,.0f}; tuned {tuned_rate:,.0f}",
        )
