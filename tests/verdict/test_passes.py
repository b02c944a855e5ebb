"""The classification of tables of passes, through the library that the site loads."""

import random
from itertools import combinations

import pytest

from app import verdict
from app.measurements.matrix import Pass
from tests import factories
from tests.paths import ROOT

# (unit_bytes, aligned_offset_bytes, approximate slowdown), or the acceptable outcomes.
PUBLISHED = {
    "WD20EARS": (4096, 0, 64),
    "WD20EARS-early": (4096, 0, 62),
    "WD10EARS": (4096, 0, 3.3),
    "WD10EARS-early": (4096, 0, 3.4),
    "ST2000DL003": (4096, 0, 9),
    "HD204UI": (4096, 0, 1.8),
    "jumpered": (4096, 3584, 2.8),
    "HDS722020ALA330": {"no_penalty"},
    "HDS722020ALA330-early": {"no_penalty"},
    "WD4000AAKS-early": {"no_penalty"},
    "WD20EADS": {"no_penalty", "inconclusive"},
    "WD20EADS-early": {"no_penalty", "inconclusive"},
}
TABLES = ROOT / "app/data/published"
WITH_PENALTY = [name for name, expected in PUBLISHED.items() if isinstance(expected, tuple)]
WITHOUT_PENALTY = [name for name in PUBLISHED if name not in WITH_PENALTY]


def make_pass(size, offset, msec, count=32768, step=None, operation="write"):
    fields = {"count": count, "size": size, "offset": offset, "step": step or 4 * size}
    return Pass(operation=operation, elapsed_ns=round(msec * 10**6), **fields)


def load_table(name):
    rows = [line.split() for line in (TABLES / f"{name}.txt").read_text().splitlines()[1:] if line]
    return [make_pass(int(r[1]), int(r[2]), int(r[4]), int(r[0])) for r in rows]


def make_table(*arguments, **options):
    return [Pass(**row) for row in factories.make_passes(*arguments, **options)]


def get_layout(result):
    return result.unit_bytes, result.aligned_offset_bytes


def iterate_subsets(passes):
    for count in range(len(passes) + 1):
        yield from combinations(passes, count)


def test_every_published_table_is_listed():
    assert {path.stem for path in TABLES.iterdir()} == set(PUBLISHED)


@pytest.mark.parametrize("name", WITH_PENALTY)
def test_published_penalty_is_found(name):
    result = verdict.classify_timings(load_table(name))
    assert get_layout(result) == PUBLISHED[name][:2]
    assert result.slowdown == pytest.approx(PUBLISHED[name][2], rel=0.05)
    assert result.slowdown_low <= result.slowdown <= result.slowdown_high


@pytest.mark.parametrize("name", WITHOUT_PENALTY)
def test_published_512n_drive_has_no_penalty(name):
    assert verdict.classify_timings(load_table(name)).outcome in PUBLISHED[name]


@pytest.mark.parametrize("name", WITHOUT_PENALTY)
def test_no_subset_of_a_512n_table_shows_a_penalty(name):
    assert all(
        verdict.classify_timings(s).outcome != "penalty" for s in iterate_subsets(load_table(name))
    )


@pytest.mark.parametrize("name", [name for name in WITH_PENALTY if name != "jumpered"])
def test_no_subset_of_a_512e_table_gives_a_wrong_verdict(name):
    for subset in iterate_subsets(load_table(name)):
        result = verdict.classify_timings(subset)
        assert result.outcome == "inconclusive" or get_layout(result) == (4096, 0), subset


def test_no_subset_of_the_jumpered_table_gives_another_layout():
    result = {
        get_layout(verdict.classify_timings(s)) for s in iterate_subsets(load_table("jumpered"))
    }
    assert result == {(None, None), (4096, 3584)}


@pytest.mark.parametrize("name", ["WD20EARS", "WD10EARS", "ST2000DL003", "HD204UI"])
def test_any_pass_may_be_missing_except_the_aligned_unit(name):
    table = load_table(name)
    for missing in table:
        if (missing.size, missing.offset) != (4096, 0):
            assert verdict.classify_timings([p for p in table if p != missing]).unit_bytes == 4096


@pytest.mark.parametrize("name", PUBLISHED)
def test_order_duplicates_and_unusable_passes_change_nothing(name):
    table = load_table(name)
    extra = [
        make_pass(4096, 0, 1, operation="read"),
        make_pass(4096, 512, 1, step=4096),
        make_pass(1536, 0, 1),
        make_pass(4096, 0, 9000, count=3),
    ]
    mixed = random.Random(1).sample(2 * table + extra, 2 * len(table) + len(extra))
    assert verdict.classify_timings(mixed) == verdict.classify_timings(table)


def test_large_sizes_with_a_negligible_penalty_are_tolerated():
    large = [make_pass(2**20, 0, 2000, 128), make_pass(2**20, 512, 2150, 128)]
    assert get_layout(verdict.classify_timings(load_table("WD10EARS") + large)) == (4096, 0)


@pytest.mark.parametrize("unit", [1024, 2048, 4096, 8192])
def test_each_unit_within_the_matrix_is_found(unit):
    assert get_layout(verdict.classify_timings(make_table(unit, slowdown=5))) == (unit, 0)


def test_alignment_that_two_units_explain_is_inconclusive():
    table = [
        make_pass(size, offset, 1 if offset == 512 else 9) for size, offset in factories.MATRIX[2:]
    ]
    assert verdict.classify_timings(table).reason == "unit_unclear"


@pytest.mark.parametrize("spread", [0.1, 0.35, 0.7])
def test_random_drift_rarely_gives_a_penalty(spread):
    rng, penalty_count = random.Random(spread), 0
    for _ in range(2000):
        drift, table = 1, []
        for size, offset in factories.MATRIX:
            drift = rng.lognormvariate(0, spread) if rng.random() < 0.5 else drift
            table.append(make_pass(size, offset, 20_000 * drift * rng.lognormvariate(0, 0.02)))
        penalty_count += verdict.classify_timings(table).outcome == "penalty"
    assert penalty_count <= 4


@pytest.mark.parametrize(
    "seconds",
    [
        pytest.param([20] * 10 + [60] * 4, id="slow from the 11th pass on"),
        pytest.param([20] * 6 + [35] * 8, id="slow from the first misaligned 4 KiB pass on"),
        pytest.param([20] * 6 + [11] + [20] * 7, id="one fast pass at an uncommon offset"),
        pytest.param([20] * 5 + [12] + [20] * 8, id="one fast pass that the next size contradicts"),
    ],
)
def test_step_change_in_speed_is_inconclusive(seconds):
    table = [
        make_pass(*size_and_offset, 1000 * s)
        for size_and_offset, s in zip(factories.MATRIX, seconds, strict=True)
    ]
    assert verdict.classify_timings(table).outcome == "inconclusive"


def test_no_penalty_lists_the_tested_sizes_and_its_limits():
    result = verdict.classify_timings(load_table("HDS722020ALA330"))
    assert result.sizes_tried == (1024, 2048, 4096, 8192)
    assert result.offsets_tried == (0, 512, 1024, 2048, 4096)
    assert "A jumper or a larger unit" in verdict.format_verdict(result)
    assert "reports 4096-byte sectors" in verdict.format_verdict(result, 512, 4096)


@pytest.mark.parametrize(
    ("table", "conditions", "reason"),
    [
        ([], {}, "no_writes"),
        (make_table(operation="read"), {}, "no_writes"),
        (make_table(None)[:5], {}, "too_few_timings"),
        (make_table(slowdown=1.15), {}, "slight_penalty"),
        (make_table(None), {"synchronous": True}, "synchronous"),
        (make_table(), {"caveats": ["other_io"]}, "other_io"),
        (make_table(None), {"caveats": ["compressible_data"]}, "compressible_data"),
        (make_table(None), {"caveats": ["cached_ground"]}, "cached_ground"),
        (make_table(None), {"caveats": ["ignored_flush"]}, "ignored_flush"),
        (make_table(None), {"caveats": ["slow_host"]}, "slow_host"),
        (make_table(None), {"caveats": ["from_the_future"]}, "unknown_caveat"),
    ],
)
def test_inconclusive_gives_its_reason(table, conditions, reason):
    result = verdict.classify_timings(table, **conditions)
    assert (result.outcome, result.reason) == ("inconclusive", reason)
    assert verdict.format_verdict(result) == f"Inconclusive. {result.message}"


def test_caveat_that_only_hides_a_penalty_does_not_cancel_one():
    assert verdict.classify_timings(make_table(), caveats=["cached_ground"]).outcome == "penalty"


def test_message_names_the_misreported_size_and_the_jumper():
    message = verdict.format_verdict(verdict.classify_timings(load_table("jumpered")), 512, 512)
    assert "units of 4096 bytes, though it reports 512-byte sectors" in message
    assert "aligned at offset 3584, not 0, as when a jumper" in message
