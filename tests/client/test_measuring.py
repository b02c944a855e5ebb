"""The passes and the additional tests, on a virtual clock and on a block device."""

import zlib

import pytest

from tests.factories import MATRIX
from tests.simdrive import PROFILES, Request, SimDrive, population
from tests.simdrive.model import MIB, get_true_layout
from tests.simdrive.virtual import compute_pass_rates, get_layout, simulate_run

DESTROY = ("--destroy", "--yes")


def list_passes(run):
    """Return the (size, offset) of each pass."""
    return [(row["size"], row["offset"]) for row in run.report["passes"]]


def simulate_rows(profile, test, **options):
    return simulate_run(profile, tests=[test], **options).report["tests"][test]


def simulate_boundary_bytes(profile, **options):
    run = simulate_run(profile, tests=["boundaries"], access="read", **options)
    return run.report["findings"]["boundary_bytes"]


def simulate_collapse_bytes(profile, **options):
    run = simulate_run(profile, tests=["sustained"], **options)
    return run.report["findings"]["collapse_after_bytes"]


def test_adaptive_passes_are_within_10_percent_of_their_steady_rate():
    steady_run = simulate_run("wd20ears", method="exact", tests=["sweep"], noise=0)
    steady_rates = compute_pass_rates(steady_run.report)
    run = simulate_run("wd20ears", method="adaptive")
    assert set(list_passes(run)) >= set(MATRIX)
    for key, rate in compute_pass_rates(run.report).items():
        assert rate == pytest.approx(steady_rates[key], rel=0.1)
    for latency in (row["latency_ns"] for row in run.report["passes"]):
        assert 0 < latency["min"] <= latency["p50"] <= latency["p90"]
        assert latency["p90"] <= latency["p99"] <= latency["max"]


def test_adaptive_passes_match_exact_passes_on_mechanical_drives():
    errors = [
        error for seed in range(8) for error in population.compute_pass_errors(seed, 16 * MIB)
    ]
    assert sum(error > 0.1 for error in errors) <= 0.05 * len(errors)


def test_adaptive_run_takes_at_most_45_seconds():
    assert simulate_run("wd20ears", method="adaptive").seconds <= 45


@pytest.mark.parametrize("profile", ["wd10ears-jumpered", "sd-card"])
def test_adaptive_run_finds_layouts_outside_the_matrix(profile):
    assert simulate_run(profile, method="exact", pass_bytes=8 * MIB).outcome != "penalty"
    run = simulate_run(profile, method="adaptive")
    assert run.layout == get_true_layout(profile)
    assert get_true_layout(profile) in list_passes(run)


def test_adaptive_run_without_a_penalty_sweeps_every_offset_and_larger_sizes():
    run = simulate_run("hitachi", method="adaptive")
    assert run.outcome == "no_penalty"
    expected = {(4096, offset) for offset in range(0, 4096, 512)} | {(65536, 0)}
    assert set(list_passes(run)) >= expected


def test_matrix_scales_with_the_logical_sector():
    run = simulate_run("instant", method="exact", logical=4096, pass_bytes=MIB)
    assert list_passes(run) == [(8 * size, 8 * offset) for size, offset in MATRIX]


def test_exact_rewrite_shows_the_penalty_despite_reading_first():
    run = simulate_run("wd10ears", method="exact", access="rewrite", pass_bytes=4 * MIB)
    assert run.verdict["slowdown"] == pytest.approx(4.1, rel=0.1)


def test_sequential_throughput_matches_the_medium():
    rows = simulate_rows("wd20ears", "sequential")
    assert [row["operation"] for row in rows] == ["read", "write"]
    rates = [row["count"] * row["size"] / MIB / row["elapsed_ns"] * 1e9 for row in rows]
    assert rates == pytest.approx([62, 62], rel=0.05)


def test_every_seek_misses_the_cache():
    rows = simulate_rows("wd20ears", "seek", access="read", read_ahead_kib=1024)
    assert [row["elapsed_ns"] / row["count"] for row in rows] == pytest.approx([9.4e6] * 5, 0.1)


def test_sync_write_latency_includes_the_flush():
    small, large = simulate_rows("hitachi", "sync_write")
    assert (small["size"], large["size"]) == (4096, 8192)
    assert small["latency_ns"]["p50"] == pytest.approx(4.5e6, rel=0.1)


@pytest.mark.parametrize("profile", PROFILES)
def test_only_the_sd_card_has_a_boundary(profile):
    sizes = {simulate_boundary_bytes(profile, seed=seed) for seed in range(8)}
    assert sizes == {4 * MIB if profile == "sd-card" else None}


@pytest.mark.parametrize("block_kib", [16, 512, 16384])
def test_boundaries_up_to_16_mib_are_found(block_kib):
    assert simulate_boundary_bytes("sd-card", block_kib=block_kib) == 1024 * block_kib


@pytest.mark.parametrize("access", ["destroy", "scratch"])
def test_shingled_drive_collapses(access):
    # The probe has already used part of the 512 MiB staging area.
    assert 464 * MIB <= simulate_collapse_bytes("shingled", access=access) <= 512 * MIB


@pytest.mark.parametrize("profile", ["hitachi", "wd20eads", "ssd-8k"])
def test_other_drives_do_not_collapse(profile):
    assert simulate_collapse_bytes(profile) is None


@pytest.mark.root
@pytest.mark.parametrize("synchronous", [False, True])
def test_exact_run_issues_only_the_matrix_requests(client, synchronous):
    pass_bytes = MIB // 4
    with SimDrive("instant") as drive:
        client("run", "--exact", "-t", pass_bytes, *["-s"] * synchronous, drive.path, *DESTROY)
        requests = drive.read_requests()
    # The signature scan reads first, and closing the device may flush and trigger another scan.
    write_indexes = [index for index, request in enumerate(requests) if request.kind == "W"]
    requests = requests[write_indexes[0] : write_indexes[-1] + 2]
    flush, expected, bases = Request("F", 0, 0), [], []
    for size, offset in MATRIX:
        bases.append(requests[len(expected)].offset - offset)
        for index in range(pass_bytes // size):
            expected += [Request("W", bases[-1] + 4 * index * size + offset, size)]
            expected += [flush] * (synchronous or index == pass_bytes // size - 1)
    assert requests == expected
    assert all(base % MIB == 0 for base in bases)
    assert len(set(bases)) == len(MATRIX)


@pytest.mark.root
def test_written_data_is_incompressible_and_unique(client):
    with SimDrive("instant") as drive, drive.image.open("rb") as image:
        client("run", "--exact", "-t", "64K", drive.path, *DESTROY)
        blocks = []
        for write in (request for request in drive.read_requests() if request.kind == "W"):
            image.seek(write.offset)
            blocks.append(image.read(write.size))
    assert all(len(zlib.compress(block)) >= len(block) for block in blocks)
    sectors = [block[i : i + 512] for block in blocks for i in range(0, len(block), 512)]
    assert len(set(sectors)) == len(sectors) == 14 * 128


@pytest.mark.root
@pytest.mark.parametrize("command", ["probe", "run"])
def test_failed_write_gives_no_verdict(client, command):
    with SimDrive("instant", fail_write=40) as drive:
        process = client(command, drive.path, *DESTROY, "--json", status=3)
    assert "Input/output error" in process.stderr
    assert (process.stdout, client.list_results()) == ("", [])


@pytest.mark.root
def test_probe_finds_a_jumpered_drive_on_a_block_device(client):
    with SimDrive("wd20ears", shift=512) as drive:
        report = client.json("probe", drive.path, *DESTROY, "--timeout", 30)
    assert get_layout(report["verdict"]) == (4096, 3584)
