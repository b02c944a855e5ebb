"""Random drive parameters, to test the probe on drives that it was not tuned for."""

import math
import random
import statistics
from typing import NamedTuple

from tests.simdrive.virtual import compute_pass_rates, compute_true_slowdown, simulate_run

KIB = 1024
MIB = KIB * KIB
# Seeds from here up are for the benchmark alone. Tune and test with lower ones.
FIRST_EVALUATION_SEED = 4_000_000


class RandomDrive(NamedTuple):
    parameters: dict  # for simulate_run("instant", ...)
    layout: tuple[int, int] | None  # (unit_bytes, aligned_offset_bytes); None without a penalty

    def compute_slowdown(self):
        return compute_true_slowdown("instant", **self.parameters) if self.layout else 1

    def grade_run(self, run):
        """Compare the verdict of `run` with the drive's true layout."""
        if run.outcome == "inconclusive":
            return "inconclusive"
        if run.layout == self.layout:
            return "correct"
        if run.outcome == "no_penalty":
            return "missed penalty"
        return "wrong unit" if self.layout else "false penalty"


class Generator(random.Random):
    def draw_log_uniform(self, low, high):
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def draw_or_zero(self, probability, value):
        return value if self.random() < probability else 0

    def draw_unit(self, logical):
        return self.choice([KIB << n for n in range(9) if KIB << n > logical])

    def draw_mechanical_drive(self, logical, has_penalty):
        drive = {
            "rpm": self.choice((5400, 5900, 7200, 10_000)),
            "track_kib": self.uniform(600, 2400),
            "head_switch_us": self.uniform(600, 1400),
            "command_gap_us": self.draw_log_uniform(20, 500),
            "cache_entries": 32 << self.randrange(6),
            "rmw_window": self.choice((1, 4, 32, 256, 256)),
            "destage_delay_us": self.draw_or_zero(0.5, self.uniform(0, 50_000)),
            "flush_us": self.draw_log_uniform(100, 2000),
            "read_ahead_kib": self.choice((64, 256, 1024)),
            "caches_track": self.draw_or_zero(0.5, 1),
        }
        if has_penalty:
            is_4096 = logical < 4096 and self.random() < 0.8
            drive["physical"] = 4096 if is_4096 else self.draw_unit(logical)
            drive["media_cache_mib"] = self.draw_or_zero(0.05, self.draw_log_uniform(1024, 32768))
        return drive

    def draw_fixed_cost_drive(self, is_hdd):
        draw = self.draw_log_uniform
        drive = {
            "op_us": draw(40, 600 if is_hdd else 800),
            "queue_ops": self.choice((0, 32, 64, 256, 1024, 8192)),
            "noise": self.uniform(0.03, 0.3),
            "drift": self.draw_or_zero(0.5, self.uniform(0.05, 0.35)),
            "drift_s": draw(0.2, 5),
            "stall_rate": self.draw_or_zero(0.4, draw(0.0001, 0.002)),
            "stall_us": draw(10_000, 150_000),
        }
        if not is_hdd:
            return drive | {
                "kib_us": draw(1, 40),
                "stream_mib_s": draw(20, 2000),
                "flush_us": self.draw_or_zero(0.8, draw(100, 3000)),
                "free_zeros": self.draw_or_zero(0.3, 1),
                "unwritten": self.draw_or_zero(0.3, 1),
            }
        drive |= {
            "kib_us": draw(8, 120),
            "stream_mib_s": draw(30, 250),
            "seek_us": draw(4000, 15000),
            "flush_us": draw(4000, 11000),
            "reorder": self.draw_or_zero(0.25, draw(0.02, 0.15)),
        }
        if self.random() < 0.5:
            # Most of a flush is rotational latency.
            rpm = self.choice((5400, 5900, 7200, 10_000))
            drive |= {"spin_us": 60e6 / rpm, "flush_us": drive["flush_us"] / 4}
        return drive

    def draw_fixed_cost_penalty(self, drive):
        unit = self.draw_unit(drive["logical"])
        slowdown = self.draw_log_uniform(*(1.5, 3) if self.random() < 0.4 else (3, 70))
        streaming_us = unit / (drive["stream_mib_s"] * MIB) * 1e6
        aligned_us = drive["op_us"] + min(unit / KIB * drive["kib_us"], 4 * streaming_us)
        # Without a write cache, the host's own time is part of every write.
        aligned_us += 0 if drive["queue_ops"] else drive["host_us"]
        # No read-modify-write takes longer than a few revolutions of a slow hard drive.
        rmw2_us = min((slowdown - 1) * aligned_us, 50_000)
        return {"physical": unit, "rmw1_us": rmw2_us * self.uniform(0.33, 0.62), "rmw2_us": rmw2_us}


def generate_drive(seed, kind=None):
    """Return a drive of `kind`: "mechanical", or with fixed costs "hdd" or "ssd"."""
    rng = Generator(seed)
    kind = kind or rng.choices(("mechanical", "hdd", "ssd"), (40, 20, 40))[0]
    has_penalty = rng.random() < 0.7
    logical = 4096 if rng.random() < 0.1 else 512
    cache_sizes_mib = (8, 32, 64, 128, 256, 512, 1024)
    drive = {
        "seed": seed,
        "logical": logical,
        "physical": logical,
        "host_us": rng.draw_log_uniform(10, 80),
        "cache_mib": rng.choice(cache_sizes_mib if kind == "mechanical" else (0, *cache_sizes_mib)),
    }
    if kind == "mechanical":
        drive |= rng.draw_mechanical_drive(logical, has_penalty)
    else:
        drive |= rng.draw_fixed_cost_drive(is_hdd=kind == "hdd")
        drive |= rng.draw_fixed_cost_penalty(drive) if has_penalty else {}
    if not has_penalty:
        return RandomDrive(drive, None)
    unit = drive["physical"]
    # A disk's only shift is its jumper's, but the probe tries every offset of 4096 bytes.
    any_shift = 0 if kind == "mechanical" and unit > 4096 else rng.randrange(0, unit, logical)
    drive["shift"] = rng.choice((0, 0, logical, any_shift))
    return RandomDrive(drive, (unit, -drive["shift"] % unit))


class GradedProbe(NamedTuple):
    has_penalty: bool
    slowdown: float  # the true one
    verdict: dict
    seconds: float
    written_bytes: int
    grade: str


def probe_random_drive(seed, kind=None, **overrides):
    drive = generate_drive(seed, kind)
    if overrides.get("access") == "rewrite":
        overrides |= {"unwritten": 0}  # --rewrite is for a drive that holds data
    run = simulate_run("instant", **drive.parameters | overrides)
    slowdown, grade = drive.compute_slowdown(), drive.grade_run(run)
    return GradedProbe(
        bool(drive.layout), slowdown, run.verdict, run.seconds, run.written_bytes, grade
    )


class Summary(NamedTuple):
    wrong_count: int
    penalty_found_fraction: float  # of drives with a slowdown of 1.5x or more
    none_confirmed_fraction: float  # of drives with no penalty
    coverage: float  # how often the interval contains the true slowdown


def summarize_probes(probes):
    return Summary(
        sum(probe.grade not in ("correct", "inconclusive") for probe in probes),
        statistics.fmean(probe.grade == "correct" for probe in probes if probe.slowdown >= 1.5),
        statistics.fmean(probe.grade == "correct" for probe in probes if not probe.has_penalty),
        statistics.fmean(
            probe.verdict["slowdown_low"] <= probe.slowdown <= probe.verdict["slowdown_high"]
            for probe in probes
            if probe.has_penalty and probe.grade == "correct"
        ),
    )


def compute_pass_errors(seed, pass_bytes):
    """Return the relative error of each pass of `run` against `run --exact -t pass_bytes`."""
    # The longer run would fill a media cache, and so measure something else.
    parameters = generate_drive(seed, "mechanical").parameters | {"media_cache_mib": 0}
    exact = simulate_run("instant", method="exact", pass_bytes=pass_bytes, **parameters)
    rates = compute_pass_rates(simulate_run("instant", method="adaptive", **parameters).report)
    return [abs(rates[key] / rate - 1) for key, rate in compute_pass_rates(exact.report).items()]
