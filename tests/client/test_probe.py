"""The probe's verdicts. The clock is virtual, so machine load does not affect them."""

import statistics
from collections import Counter

import pytest

from tests.simdrive import PROFILES, population
from tests.simdrive.model import MIB, get_true_layout
from tests.simdrive.virtual import compute_true_slowdown, simulate_run

PENALTY_PROFILES = [name for name in PROFILES if get_true_layout(name)]
each_write_access = pytest.mark.parametrize("access", ["destroy", "scratch", "rewrite"])


def count_grades(drive_count, **overrides):
    return Counter(
        population.probe_random_drive(seed, **overrides).grade for seed in range(drive_count)
    )


@each_write_access
@pytest.mark.parametrize("profile", PENALTY_PROFILES)
def test_probe_finds_the_layout_of_each_profile(profile, access):
    run = simulate_run(profile, access=access)
    assert run.layout == get_true_layout(profile)
    # Without a read cache no eviction can be verified, so a scratch file's reserve is written.
    if access != "scratch" or "cache_mib" in PROFILES[profile]:
        assert run.written_bytes <= 64 * MIB


@each_write_access
def test_steady_512n_drive_has_no_penalty(access):
    assert simulate_run("hitachi", access=access).outcome == "no_penalty"


@each_write_access
def test_rotational_phase_does_not_prevent_no_penalty(access):
    runs = [simulate_run("mechanical-512n", access=access, seed=seed) for seed in range(5)]
    assert {run.outcome for run in runs} == {"no_penalty"}


@pytest.mark.parametrize(("profile", "max_seconds"), [("wd20ears", 5), ("mechanical-512n", 12)])
def test_median_duration(profile, max_seconds):
    runs = [simulate_run(profile, seed=seed) for seed in range(15)]
    assert statistics.median(run.seconds for run in runs) <= max_seconds


@pytest.mark.parametrize("cache_mib", [0, 4, 1024])
@pytest.mark.parametrize("method", ["probe", "adaptive"])
def test_blank_ssd_is_written_before_the_verdict(method, cache_mib):
    ssd = {"physical": 16384, "unwritten": 1, "cache_mib": cache_mib}
    assert simulate_run("ssd-8k", method=method, **ssd).layout == (16384, 0)


def test_exact_run_on_a_blank_ssd_is_inconclusive():
    run = simulate_run("ssd-8k", method="exact", unwritten=1, pass_bytes=4 * MIB)
    assert run.verdict["reason"] == "unwritten_blocks"


@each_write_access
@pytest.mark.parametrize("unit", [4096, 131072])
def test_media_cache_is_detected(unit, access):
    run = simulate_run("mechanical-serial", access=access, physical=unit, media_cache_mib=20_000)
    assert run.verdict["reason"] == "media_cache"


@pytest.mark.parametrize("seed", [2_000_833, 2_002_460, 3_001_511, 3_002_129])
def test_media_cache_that_logs_large_units_is_detected(seed):
    assert population.probe_random_drive(seed).verdict["reason"] == "media_cache"


def test_disk_with_an_unlocated_unit_never_has_no_penalty():
    disk = {"physical": 32768, "shift": 5120}
    runs = [simulate_run("mechanical-merging", seed=seed, **disk) for seed in range(6)]
    assert "no_penalty" not in {run.outcome for run in runs}
    run = simulate_run("mechanical-serial", physical=4 * MIB, cache_mib=256)
    assert run.outcome == "inconclusive"


def test_erratic_512n_drive_never_has_a_penalty():
    assert all(simulate_run("wd20eads", seed=seed).outcome != "penalty" for seed in range(40))


@pytest.mark.parametrize("unit", [1024 << exponent for exponent in range(9)])
@pytest.mark.parametrize("shift", [0, 512, 2560])
def test_probe_finds_any_unit_at_any_alignment(unit, shift):
    run = simulate_run("hitachi", physical=unit, shift=shift, rmw1_us=900, rmw2_us=1500)
    assert run.layout == (unit, -shift % unit)


def test_4kn_drive_has_a_penalty_only_with_a_larger_unit():
    assert simulate_run("hitachi", logical=4096, physical=4096).outcome == "no_penalty"
    assert simulate_run("sd-card", logical=4096).layout == (16384, 0)


@pytest.mark.parametrize("profile", PENALTY_PROFILES)
def test_slowdown_is_the_sustained_ratio(profile):
    verdict, expected = simulate_run(profile).verdict, compute_true_slowdown(profile)
    assert verdict["slowdown_low"] <= expected <= verdict["slowdown_high"]
    assert verdict["slowdown"] == pytest.approx(expected, rel=0.25)


def test_probe_and_exact_run_agree_on_a_disk_that_merges_reads():
    exact = simulate_run("mechanical-merging", method="exact", pass_bytes=16 * MIB).verdict
    probe = simulate_run("mechanical-merging").verdict
    assert probe["slowdown_low"] <= exact["slowdown"] <= probe["slowdown_high"]


@each_write_access
def test_random_drives_get_no_wrong_verdict(access):
    probes = [population.probe_random_drive(seed, access=access) for seed in range(60)]
    summary = population.summarize_probes(probes)
    assert summary.wrong_count == 0
    assert summary.penalty_found_fraction >= 0.95
    assert summary.none_confirmed_fraction >= 0.85
    assert summary.coverage >= 0.85


@pytest.mark.parametrize(
    "noise_parameters",
    [
        pytest.param({"other_rate": 0.05, "other_us": 10_000}, id="external I/O"),
        pytest.param({"drift": 0.8, "drift_s": 0.1}, id="large drift"),
        pytest.param({"stall_rate": 0.02}, id="frequent stalls"),
        pytest.param({"ignores_flush": 1}, id="ignored flushes"),
        pytest.param({"cache_mib": 256, "read_ahead_kib": 1024, "access": "scratch"}, id="cache"),
        pytest.param({"cache_mib": 256, "size_mib": 64}, id="target smaller than the cache"),
    ],
)
def test_noise_gives_no_wrong_verdict(noise_parameters):
    assert set(count_grades(25, **noise_parameters)) <= {"correct", "inconclusive"}


@pytest.mark.parametrize("urgent_reads", [0, 1])
@each_write_access
def test_bridge_that_drops_flushes_is_detected(access, urgent_reads):
    bridge = {"ignores_flush": 1, "queue_ops": 8192, "urgent_reads": urgent_reads}
    assert simulate_run("hd204ui", access=access, **bridge).verdict["reason"] == "ignored_flush"


@each_write_access
def test_dropped_flushes_are_detected_despite_whole_track_caching(access):
    bridge = {"ignores_flush": 1, "cache_entries": 4000, "caches_track": 1, "track_kib": 2048}
    runs = [simulate_run("mechanical-512n", access=access, seed=s, **bridge) for s in range(5)]
    assert {run.verdict.get("reason") for run in runs} == {"ignored_flush"}


def test_dropped_flushes_are_detected_while_the_write_cache_is_full():
    bridge = {"ignores_flush": 1, "urgent_reads": 1, "unwritten": 1}
    assert simulate_run("ssd-8k", physical=512, **bridge).verdict["reason"] == "ignored_flush"


@pytest.mark.parametrize("host_us", [300, 500, 1000, 3000])
def test_slow_host_never_gives_no_penalty(host_us):
    outcomes = {simulate_run("hd204ui", host_us=host_us, seed=seed).outcome for seed in range(5)}
    assert "no_penalty" not in outcomes


def test_slow_host_is_reported_as_the_reason():
    assert simulate_run("hd204ui", host_us=2000).verdict["reason"] == "slow_host"


def test_exact_run_finds_a_penalty_despite_an_ignored_flush():
    assert simulate_run("wd10ears", method="exact", ignores_flush=1).layout == (4096, 0)


def test_external_io_is_reported_as_the_reason():
    run = simulate_run("hitachi", other_rate=0.05, other_us=10_000)
    assert run.verdict["reason"] == "other_io"


@pytest.mark.parametrize("access", ["scratch", "rewrite"])
@pytest.mark.parametrize("cache_mib", [256, 512, 1024])
@pytest.mark.parametrize("profile", ["wd10ears", "mechanical-merging"])
def test_large_cache_is_evicted(profile, cache_mib, access):
    assert simulate_run(profile, access=access, cache_mib=cache_mib).layout == (4096, 0)


def test_rewrite_reports_a_cache_too_large_to_evict():
    run = simulate_run("wd10ears", access="rewrite", cache_mib=4096)
    assert run.verdict["reason"] == "cached_ground"


def test_rewrite_reports_a_target_too_small_to_evict_the_cache():
    run = simulate_run("wd10ears", access="rewrite", cache_mib=256, size_mib=200)
    assert run.verdict["reason"] == "cached_ground"


def test_rewriting_zeros_on_a_compressing_drive_is_inconclusive():
    run = simulate_run("ssd-8k", access="rewrite", is_zero_filled=True)
    assert run.verdict["reason"] == "compressible_data"


def test_rewriting_zeros_on_a_hard_drive_finds_the_penalty():
    assert simulate_run("wd20ears", access="rewrite", is_zero_filled=True).layout == (4096, 0)


def test_read_only_probe_is_inconclusive():
    run = simulate_run("wd20ears", access="read")
    assert (run.verdict["reason"], run.written_bytes) == ("no_writes", 0)
