"""Benchmarks the probe and `run` against random drives, on a virtual clock."""

import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.client.row import Row
from tests.simdrive import population
from tests.simdrive.model import MIB

DRIVE_COUNT = 5000
NOISY_DRIVE_COUNT = 500
RUN_DRIVE_COUNT = 100
MODE_NAMES = {"destroy": "`--destroy`", "scratch": "a directory", "rewrite": "`--rewrite`"}
NOISE_PARAMETERS = {
    "that another program reads": {"other_rate": 0.05, "other_us": 10_000},
    "that ignore flushes": {"ignores_flush": 1, "urgent_reads": 1},
}


def map_seeds(function, count, **keywords):
    seeds = range(population.FIRST_EVALUATION_SEED, population.FIRST_EVALUATION_SEED + count)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(partial(function, **keywords), seeds))


def make_fraction_row(case, fraction, goal):
    return Row(case, f"{goal:.0%}", f"{fraction:.1%}", fraction >= goal)


def make_duration_row(case, probes, goal_seconds):
    deciles = statistics.quantiles((probe.seconds for probe in probes), n=10)
    written_mib = statistics.median(probe.written_bytes for probe in probes) / MIB
    result = f"median {deciles[4]:.1f} s and {written_mib:.0f} MiB, 9 in 10 in {deciles[8]:.1f} s"
    if not goal_seconds:
        return Row(case, "", result, None)
    return Row(case, f"median {goal_seconds} s", result, deciles[4] <= goal_seconds)


def benchmark_mode(access):
    probes = map_seeds(population.probe_random_drive, DRIVE_COUNT, access=access)
    summary = population.summarize_probes(probes)
    case = f"{DRIVE_COUNT:,} random drives, {MODE_NAMES[access]}: wrong verdicts"
    yield Row(case, "0", str(summary.wrong_count), not summary.wrong_count)
    with_penalty = [probe for probe in probes if probe.slowdown >= 1.5]
    without_penalty = [probe for probe in probes if not probe.has_penalty]
    case = f"Conclusive, of the {len(with_penalty):,} with a penalty of 1.5x or more"
    yield make_fraction_row(case, summary.penalty_found_fraction, 0.97)
    yield make_duration_row("Their duration", with_penalty, access == "destroy" and 5)
    yield make_fraction_row("The interval contains the true slowdown", summary.coverage, 0.93)
    case = f"Conclusive, of the {len(without_penalty):,} with no penalty"
    yield make_fraction_row(case, summary.none_confirmed_fraction, 0.95)
    yield make_duration_row("Their duration", without_penalty, access == "destroy" and 12)


def benchmark_noisy_drives():
    for description, overrides in NOISE_PARAMETERS.items():
        probes = map_seeds(population.probe_random_drive, NOISY_DRIVE_COUNT, **overrides)
        wrong_count = population.summarize_probes(probes).wrong_count
        fraction = statistics.fmean(probe.grade == "correct" for probe in probes)
        case = f"{NOISY_DRIVE_COUNT} random drives {description}: wrong verdicts"
        yield Row(case, "0", f"{wrong_count}; {fraction:.0%} conclusive", not wrong_count)


def benchmark_pass_accuracy():
    drives = map_seeds(population.compute_pass_errors, RUN_DRIVE_COUNT, pass_bytes=32 * MIB)
    fraction = statistics.fmean(error <= 0.1 for errors in drives for error in errors)
    case = f"Passes of `run` within 10% of `--exact -t 32M`, on {RUN_DRIVE_COUNT} mechanical drives"
    yield make_fraction_row(case, fraction, 0.95)


def benchmark_random_drives(_client):
    for access in MODE_NAMES:
        yield from benchmark_mode(access)
    yield from benchmark_noisy_drives()
    yield from benchmark_pass_accuracy()
