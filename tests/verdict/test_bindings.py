"""Any valid report is safe to pass to C, and gets the same verdict as in the client."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app import verdict
from app.measurements import registry
from app.measurements.boundary import Boundary
from app.measurements.matrix import MAX_PASSES, Pass, Sample
from app.measurements.schema import Batch
from tests.simdrive import population
from tests.simdrive.virtual import simulate_run


def edge_integers(maximum, minimum=1, *typical):
    return st.sampled_from((minimum, maximum, *typical)) | st.integers(minimum, maximum)


def sector_multiples(minimum):
    return edge_integers(2**21, minimum, 1, 2, 4, 7, 8, 16, 32, 64, 128).map(
        lambda count: 512 * count
    )


COUNTS = edge_integers(2**31 - 1, 1, 16, 32768)
TIMES = edge_integers(30 * 24 * 3600 * 10**9, 1, 10**6, 10**9, 10**10)
BATCH = {"size": sector_multiples(1), "count": COUNTS, "elapsed_ns": TIMES}
POSITIONED_BATCH = BATCH | {"offset": sector_multiples(0), "step": sector_multiples(1)}
PASSES = (
    st.fixed_dictionaries(
        POSITIONED_BATCH | {"operation": st.sampled_from(["write", "write", "read"])}
    )
    .map(lambda row: row | {"step": max(row["step"], min(4 * row["size"], 2**30))})
    .map(Pass.model_validate)
)
SAMPLES = st.builds(Sample, **POSITIONED_BATCH, round=edge_integers(2**16 - 1, 0))
BOUNDARIES = st.builds(
    Boundary,
    boundary_bytes=sector_multiples(1),
    count=COUNTS,
    before_ns=TIMES,
    across_ns=TIMES,
    after_ns=TIMES,
)


def parse_samples(run):
    return [Sample(**row) for row in run.report["samples"]]


def assert_valid_verdict(result):
    assert result.rule_version == verdict.get_rule_version()
    if result.outcome == "penalty":
        assert 0 <= result.aligned_offset_bytes < result.unit_bytes <= 262144
        assert 1 <= result.slowdown_low <= result.slowdown <= result.slowdown_high
    elif result.outcome == "no_penalty":
        assert result.sizes_tried
        assert len(result.offsets_tried) > 1
    else:
        assert result.reason
    assert verdict.format_verdict(result, 512, 2**30).endswith(".")


@given(
    st.lists(PASSES, max_size=24),
    st.lists(SAMPLES, max_size=12),
    edge_integers(2**16, 512, 520, 4096),
    st.lists(st.text(max_size=3), max_size=1),
)
def test_any_timings_get_a_valid_verdict_in_any_order(passes, samples, logical, caveats):
    result = verdict.classify_timings(
        passes, samples, logical_sector_bytes=logical, caveats=caveats
    )
    assert_valid_verdict(result)
    assert result == verdict.classify_timings(
        passes[::-1], samples, logical_sector_bytes=logical, caveats=caveats
    )


@pytest.fixture(scope="module")
def probes():
    return [parse_samples(simulate_run(profile)) for profile in ("ssd-8k", "hitachi")]


@given(data=st.data())
def test_corrupted_samples_get_a_valid_verdict(probes, data):
    samples = list(data.draw(st.sampled_from(range(len(probes))).map(probes.__getitem__)))
    for _ in range(data.draw(st.integers(1, 8))):
        index, name = (
            data.draw(st.integers(0, 99)),
            data.draw(st.sampled_from(list(POSITIONED_BATCH))),
        )
        samples[index] = samples[index].model_copy(update={name: data.draw(POSITIONED_BATCH[name])})
    assert_valid_verdict(verdict.classify_timings([], samples))


@given(st.lists(BOUNDARIES, max_size=64), st.lists(st.builds(Batch, **BATCH), max_size=24))
def test_findings_come_from_the_rows(boundaries, intervals):
    result = verdict.compute_findings(registry.Tests(boundaries=boundaries, sustained=intervals))
    assert result.boundary_bytes in {None, *(row.boundary_bytes for row in boundaries)}
    assert (result.collapse_after_bytes or 0) <= sum(row.size * row.count for row in intervals)


def test_rows_past_the_limits_are_ignored(probes):
    row = Pass(operation="write", count=99, size=4096, offset=0, step=16384, elapsed_ns=99)
    result = verdict.classify_timings([row] * 2 * MAX_PASSES, probes[0] * 100)
    assert result.unit_bytes == 8192


@pytest.mark.parametrize("seed", range(12))
def test_site_verdict_equals_client_verdict(seed):
    drive = population.generate_drive(seed)
    run = simulate_run("instant", **drive.parameters)
    logical = drive.parameters["logical"]
    result = verdict.classify_timings(
        [], parse_samples(run), logical_sector_bytes=logical, caveats=run.report["caveats"]
    )
    assert result.model_dump(mode="json", exclude_none=True) == run.verdict
