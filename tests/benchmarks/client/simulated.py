"""Benchmarks the compiled client against simulated drives, attached as block devices."""

import statistics
import time

from tests.benchmarks.client import fio
from tests.benchmarks.client.row import Row
from tests.client.disks import MIB, mount_new_filesystem
from tests.factories import MATRIX
from tests.simdrive import PROFILES, SimDrive
from tests.simdrive.model import get_true_layout
from tests.simdrive.virtual import compute_pass_rates, get_layout, simulate_run

DRIVES = [name for name in PROFILES if name != "instant"]
DESTROY = ("--destroy", "--yes")
REPEATS = 3


def time_call(function, *arguments):
    start = time.monotonic()
    return function(*arguments), time.monotonic() - start


def is_correct(profile, verdict):
    if profile == "wd20eads":  # erratic: as for its published table, inconclusive is acceptable
        return verdict["outcome"] != "penalty"
    if layout := get_true_layout(profile):
        return get_layout(verdict) == layout
    return verdict["outcome"] == "no_penalty"


def format_verdict(verdict):
    if verdict["outcome"] != "penalty":
        return verdict["outcome"].replace("_", " ")
    return f"{verdict['unit_bytes']} at offset {verdict['aligned_offset_bytes']}"


def compute_max_error(rates, reference):
    return max(abs(rate / reference[key] - 1) for key, rate in rates.items())


def benchmark_destructive_probe(client):
    for profile in DRIVES:
        verdicts, seconds, written_mib = [], [], []
        for seed in range(1, REPEATS + 1):
            with SimDrive(profile, seed=seed) as drive:
                report, elapsed = time_call(client.json, "probe", drive.path, *DESTROY)
                written_mib.append(drive.compute_totals()["bytes_written"] / MIB)
            verdicts.append(report["verdict"])
            seconds.append(elapsed)
        has_penalty = bool(get_true_layout(profile))
        yield Row(
            f"`probe --destroy`, {profile}",
            "right, 5 s, 64 MiB" if has_penalty else "right, 12 s",
            f"{' or '.join(sorted(set(map(format_verdict, verdicts))))}; "
            f"{statistics.median(seconds):.1f} s "
            f"(worst of {REPEATS}: {max(seconds):.1f} s), {max(written_mib):.0f} MiB",
            all(is_correct(profile, verdict) for verdict in verdicts)
            and statistics.median(seconds) <= (5 if has_penalty else 12)
            and (max(written_mib) <= 64 or not has_penalty),
        )


def benchmark_nondestructive_probe(client):
    def make_row(case, report, seconds):
        is_met = is_correct("wd20ears", report["verdict"]) and seconds <= 20
        return Row(
            case, "right, 20 s", f"{format_verdict(report['verdict'])}; {seconds:.1f} s", is_met
        )

    with (
        SimDrive("wd20ears", size_mib=4096) as drive,
        mount_new_filesystem(drive.path) as directory,
    ):
        yield make_row(
            "`probe` of an ext4 directory, wd20ears", *time_call(client.json, "probe", directory)
        )
    with SimDrive("wd20ears", size_mib=1024, filled=True) as drive:
        probed = time_call(client.json, "probe", drive.path, "--rewrite", "--yes")
        yield make_row("`probe --rewrite`, wd20ears", *probed)


def benchmark_adaptive_run(client):
    steady_run = simulate_run("wd20ears", method="exact", tests=["sweep"], noise=0)
    steady_rates = compute_pass_rates(steady_run.report)
    with SimDrive("wd20ears") as drive:
        report, seconds = time_call(client.json, "run", drive.path, *DESTROY)
    with SimDrive("wd20ears") as drive:
        fio_rates, fio_seconds = time_call(
            fio.measure_pass_rates, drive.path, MATRIX, "--runtime=1"
        )
    error = compute_max_error(compute_pass_rates(report), steady_rates)
    yield Row(
        "`run --destroy`, wd20ears",
        "45 s, each pass within 10% of its steady rate",
        f"{seconds:.1f} s for the probe, {len(report['passes'])} passes and the additional tests; "
        f"worst pass {error:.1%} off",
        seconds <= 45 and error <= 0.1 and is_correct("wd20ears", report["verdict"]),
        f"{fio_seconds:.0f} s for 14 passes of 1 s; "
        f"worst {compute_max_error(fio_rates, steady_rates):.1%} off",
    )


def benchmark_exact_run(client):
    with SimDrive("wd10ears") as drive:
        report, seconds = time_call(client.json, "run", "--exact", "-t", "4M", drive.path, *DESTROY)
    with SimDrive("wd10ears") as drive:
        fio_rates, fio_seconds = time_call(
            fio.measure_pass_rates, drive.path, MATRIX, "--io_size=4M"
        )
    error = compute_max_error(compute_pass_rates(report), fio_rates)
    yield Row(
        "`run --exact -t 4M`, wd10ears",
        "each pass within 10% of fio's",
        f"worst pass {error:.1%} from fio's; {seconds:.1f} s",
        error <= 0.1,
        f"{fio_seconds:.1f} s",
    )


def benchmark_findings(client):
    boundary_by_profile = {}
    for profile in DRIVES:
        with SimDrive(profile) as drive:
            report = client.json("probe", drive.path, "--tests", "boundaries")
        if boundary_bytes := report["findings"]["boundary_bytes"]:
            boundary_by_profile[profile] = boundary_bytes
    yield Row(
        "Boundaries found by reading, each drive",
        "4 MiB on sd-card, nothing elsewhere",
        ", ".join(f"{size / MIB:g} MiB on {name}" for name, size in boundary_by_profile.items())
        or "nothing",
        boundary_by_profile == {"sd-card": 4 * MIB},
    )
    with SimDrive("shingled") as drive:
        report = client.json("probe", drive.path, "--sustained", "1G", *DESTROY)
    after_mib = (report["findings"]["collapse_after_bytes"] or 0) / MIB
    yield Row(
        "`--sustained 1G`, shingled",
        "a collapse at about 512 MiB",
        f"after {after_mib:.0f} MiB" if after_mib else "none",
        abs(after_mib - 512) < 32,
    )
