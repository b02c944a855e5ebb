"""Standard metrics, from an upload to the drive document, the lists and the comparison."""

import pytest

from app import services
from app.assessment.metrics import MAX_SAMPLES, DriveSample, add_sample, merge_samples
from app.assessment.rankings import RANKINGS
from app.measurements.registry import STANDARD_METRICS
from app.models import Run
from tests import factories
from tests.bench_factories import MIB, MODEL, make_bench_report, make_workload
from tests.browser.markup import Page
from tests.simdrive.virtual import simulate_run

pytestmark = pytest.mark.usefixtures("verify_aggregates")
SEQUENTIAL_READ = "sequential_read_bytes_per_second"


def upload_drives(speeds, model=MODEL, signer=None):
    """Upload one drive for each of `speeds`, from separate networks unless `signer` is given."""
    for number, speed in enumerate(speeds, 1):
        factories.upload_report(make_bench_report(speed, number, model), signer or f"{number}")


def index_by_name(entries):
    return {entry["name"]: entry for entry in entries}


def get_metrics(client, model=MODEL):
    return index_by_name(client.get(f"/api/v1/drives/{model}").json()["metrics"])


def post_report(client, report, signer="owner"):
    response = client.post("/api/v1/runs", factories.sign_document(report, signer), "text/plain")
    assert response.status_code == 201, response.content
    return response.json()


def test_slow_drive_is_compared_in_upload_response_and_run(client):
    upload_drives([90, *[178] * 19])
    response = post_report(client, make_bench_report(92))
    entry = index_by_name(response["comparison"])[SEQUENTIAL_READ]
    assert entry["message"] == (
        "Sequential read 92 MB/s: slower than 19 of 20 drives of this model (median 178 MB/s)."
    )
    assert (entry["value"], entry["median"]) == (92e6, 178e6)
    assert (entry["drive_count"], entry["percentile"], entry["basis"]) == (20, 5, "measured")
    assert (
        client.get(f"/api/v1/runs/{response['id']}").json()["comparison"] == response["comparison"]
    )


def test_envelope_in_an_imported_file_gets_the_comparison(client):
    upload_drives([178])
    envelope = factories.sign_document(make_bench_report(92))
    [result] = client.post("/api/v1/readings", envelope, "text/plain").json()["results"]
    assert "slower than the one other drive" in result["comparison"][0]["message"]


def test_drive_counts_once_with_its_latest_value_and_is_not_compared_with_itself(client):
    for speed in (100, 110, 120):
        response = post_report(client, make_bench_report(speed))
    metric = get_metrics(client)[SEQUENTIAL_READ]
    assert (metric["value"], metric["run_count"], metric["basis"]) == (120e6, 1, "measured")
    assert {entry["drive_count"] for entry in response["comparison"]} == {0}


def test_one_network_cannot_set_the_median(client):
    upload_drives([170, 180])
    upload_drives([10] * 5, signer="flood")
    assert get_metrics(client)[SEQUENTIAL_READ]["value"] == 170e6


def test_one_network_cannot_evict_the_others():
    samples = [DriveSample("other", "first", "", {})]
    for number in range(2 * MAX_SAMPLES):
        add_sample(samples, DriveSample(str(number), "flood", "", {}))
    assert (len(samples), samples[0].physical_drive_id) == (MAX_SAMPLES, "other")


def test_reruns_leave_another_network_half_of_the_samples():
    samples = [DriveSample(str(number), 1, "", {}) for number in range(60)]
    for _ in range(2 * MAX_SAMPLES):
        add_sample(samples, DriveSample("rerun", 2, "", {}))
    assert sum(sample.network == 1 for sample in samples) == MAX_SAMPLES // 2


def test_equal_drive_id_does_not_replace_the_sample_of_another_network():
    samples = [DriveSample("id", network, "", {SEQUENTIAL_READ: network}) for network in (1, 2)]
    assert merge_samples(samples) == samples


@pytest.mark.parametrize(
    "caveat", ["unwritten_data", "other_io", "link_limited", "cached_data", "burst", "<newer>"]
)
def test_caveat_excludes_only_the_affected_metric(client, caveat):
    response = post_report(client, make_bench_report(read_caveats=[caveat]))
    assert get_metrics(client).keys() == {"random_read_iops_qd1", "random_read_iops_qd32"}
    entry = index_by_name(response["comparison"])[SEQUENTIAL_READ]
    assert entry["caveats"] == [caveat]
    assert "Not counted for the model" in entry["message"]
    assert caveat not in entry["message"]


def test_caveat_of_no_entry_excludes_every_metric(client):
    post_report(client, make_bench_report(caveats=["other_io"]))
    assert get_metrics(client) == {}


@pytest.mark.parametrize(
    "workload",
    [
        pytest.param(make_workload("read", "sequential", MIB // 8, 8, 1000), id="other size"),
        pytest.param(make_workload("read", "random", 4096, 16, 150), id="other queue depth"),
        pytest.param(make_workload("write", "random", 4096, 1, 900, 0.02), id="short batch"),
    ],
)
def test_other_workload_has_no_metric(client, workload):
    post_report(client, make_bench_report(tests={"workloads": [workload]}))
    assert get_metrics(client) == {}


def test_quarantined_run_is_in_no_median(client):
    upload_drives([178])
    assert post_report(client, make_bench_report(5000))["status"] == "held"
    assert get_metrics(client)[SEQUENTIAL_READ]["run_count"] == 1


def test_only_runs_that_count_are_in_a_median(client):
    factories.ingest_report(make_bench_report(178, 1))
    agreeing = post_report(client, make_bench_report(170, 2, firmware="2.0"), "newer firmware")
    disputed = post_report(client, make_bench_report(10, 3, physical_sector_bytes=16384), "16 KiB")
    assert (agreeing["status"], disputed["status"]) == ("accepted", "disputed")
    metric = get_metrics(client)[SEQUENTIAL_READ]
    assert (metric["value"], metric["run_count"]) == (174e6, 2)

    services.withdraw_run(factories.make_withdrawal(agreeing["id"], "newer firmware"))
    assert get_metrics(client)[SEQUENTIAL_READ]["value"] == 178e6


def test_rankings_page_has_a_chart_for_each_ranking(client):
    factories.ingest_report(make_bench_report(178))
    assert client.get("/rankings").text.count("<section") == len(RANKINGS)
    for name in RANKINGS:
        assert client.get("/api/v1/rankings", {"by": name}).status_code == 200
        text = Page(client.get("/rankings", {"by": name})).text
        assert ("178 MB/s 1 drive" in text) == (name == SEQUENTIAL_READ)


def test_comparison_route_stores_nothing(client):
    upload_drives([170, 178, 180])
    query = {"drive": MODEL.lower(), SEQUENTIAL_READ: 175e6, "sync_write_iops": 40}
    read, sync_write = client.get("/api/v1/comparison", query).json()["comparison"]
    assert read["message"].endswith("typical of 3 other drives of this model (median 178 MB/s).")
    assert (sync_write["basis"], sync_write["median"]) == (None, None)
    assert Run.objects.count() == 3


@pytest.mark.parametrize(
    ("query", "expected_code"),
    [
        ({}, "bad_parameter"),
        ({"drive": "no such drive"}, "unknown_drive"),
        *(({"drive": MODEL, SEQUENTIAL_READ: text}, "bad_parameter") for text in ("0", "nan", "x")),
    ],
)
def test_comparison_route_rejects_bad_query(client, query, expected_code):
    assert client.get("/api/v1/comparison", query).json()["code"] == expected_code


def test_every_metric_is_a_sort_order_and_a_column(client):
    upload_drives([100, 110, 120], "WD80SLOW")
    upload_drives([200, 210, 220], "WD80FAST")
    for name in STANDARD_METRICS:
        rows = client.get("/api/v1/drives", {"sort": f"-{name}"}).json()["results"]
        assert [row[name] for row in rows] == [
            index_by_name(row["metrics"]).get(name, {}).get("value") for row in rows
        ]
    rows = client.get("/api/v1/drives", {"sort": SEQUENTIAL_READ}).json()["results"]
    assert [(row["model"], row[SEQUENTIAL_READ]) for row in rows] == [
        ("WD80SLOW", 110e6),
        ("WD80FAST", 210e6),
    ]


def test_probe_has_no_throughput_and_never_displaces_a_matrix(client):
    def make_simulated_report(method):
        report = simulate_run("wd20ears", method=method).report
        return report | {"drive": factories.make_report()["drive"]}

    def get_performance():
        return client.get("/api/v1/drives/WD30TEST").json()["headline"]

    probe_report = make_simulated_report("probe")
    run = client.get(f"/api/v1/runs/{factories.upload_report(probe_report, 'first').id}").json()
    assert run["verdict"]["outcome"] == "penalty"
    assert run["aligned_bytes_per_second"] is None
    assert "matrix" not in {figure["test"] for figure in run["series"]["figures"]}
    assert (get_performance()["method"], get_performance()["aligned_bytes_per_second"]) == (
        "probe",
        None,
    )

    factories.upload_report(probe_report, "second")
    factories.upload_report(make_simulated_report("adaptive"), "third")
    assert get_performance()["method"] == "adaptive"
    assert get_performance()["aligned_bytes_per_second"] == pytest.approx(7.0e6, rel=0.15)
    [column] = client.get("/api/v1/compare", {"drive": "WD30TEST"}).json()["columns"]
    assert column["series"]["method"] == "adaptive"


def test_short_pass_has_no_ranked_speed(client):
    passes = [
        entry | {"count": 64, "elapsed_ns": entry["elapsed_ns"] * 64 // entry["count"]}
        for entry in factories.make_passes()
    ]
    run_id = factories.upload_report(factories.make_report(passes=passes)).id
    assert client.get(f"/api/v1/runs/{run_id}").json()["aligned_bytes_per_second"] is None


def test_boundary_timings_are_dropped_without_a_boundary(client):
    timings = {"count": 32, "before_ns": 400_000, "across_ns": 390_000, "after_ns": 400_000}
    boundaries = [timings | {"boundary_bytes": 2**shift} for shift in range(15, 25)]
    run_id = factories.upload_report(factories.make_report(tests={"boundaries": boundaries})).id
    figures = client.get(f"/api/v1/runs/{run_id}").json()["series"]["figures"]
    assert {figure["test"] for figure in figures} == {"matrix"}


def test_shortened_run_id_finds_the_run(client):
    run_id = factories.upload_report(make_bench_report()).id
    assert client.get(f"/api/v1/runs/{run_id[:8]}").json()["id"] == run_id
    assert client.get(f"/api/v1/runs/{run_id[:8]}/envelope").status_code == 200
    assert client.get(f"/runs/{run_id[:8]}").url == f"/runs/{run_id}"
    assert client.get(f"/api/v1/runs/{run_id[:7]}").status_code == 404
