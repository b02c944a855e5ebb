"""Published benchmark results: name resolution, the committed table, and their use as metrics."""

from types import SimpleNamespace

import pytest
import requests

from app import seed, services
from app.measurements.registry import STANDARD_METRICS
from app.seed.results_builder import NameResolver, Target, build_published_results
from tests import factories
from tests.bench_factories import make_bench_report, make_workload
from tests.paths import CORPUS
from tests.servers import Site, create_temporary_database

GB = 10**9
DRIVES = [
    SimpleNamespace(model=model, brand=brand, product_line=line, capacity_bytes=capacity_bytes)
    for model, brand, line, capacity_bytes in (
        ("Samsung SSD 970 EVO 500GB", "Samsung", "970 EVO", 500_107_862_016),
        ("Samsung SSD 970 EVO Plus 1TB", "Samsung", "970 EVO Plus", 1_000_204_886_016),
        ("SSDSC2BA200G3", "Intel", "DC S3700", 200_049_647_616),
        ("WDS100T2B0A", "Western Digital", "WD Blue", 1_000_204_886_016),
    )
]
COLUMNS = {
    "drive": "Intel DC S3700 200GB",
    "capacity_bytes": 200 * GB,
    "workload": "sync_write",
    "block_bytes": 4096,
    "queue_depth": 1,
    "iops": "",
    "bytes_per_second": 40_960_000,
    "tool": "fio (O_DSYNC, sequential)",
    "host_limit": "",
    "author": "An author",
    "year": 2014,
    "source": "owner/repository@abc:a b.md",
}


@pytest.mark.parametrize(
    ("name", "capacity_gb", "expected"),
    [
        ("SAMSUNG 970EVO 500GB NVMe", 500, Target(None, "Samsung", "970 EVO", 500 * GB)),
        ("Intel S3700", None, Target(None, "Intel", "DC S3700")),
        ("WD Blue 3D 1TB WDS100T2B0A", 1000, Target("WDS100T2B0A")),
        pytest.param("Samsung 970 EVO 1TB", 1000, None, id="capacity of another line"),
        pytest.param("Samsung 970 EVO", 512, None, id="512 GB is not 500 GB"),
        pytest.param("Samsung 970", 500, None, id="part of a line's name"),
        pytest.param("Crucial 970 EVO", 500, None, id="another brand"),
        pytest.param("WDS100T2B0A", 500, None, id="model number with another capacity"),
    ],
)
def test_name_resolves_exactly_or_not_at_all(name, capacity_gb, expected):
    assert NameResolver(DRIVES).resolve_name(name, capacity_gb and capacity_gb * GB) == expected


def build_results(tmp_path, *overrides):
    rows = [COLUMNS, *((COLUMNS | row).values() for row in overrides)]
    path = tmp_path / "results.tsv"
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return build_published_results(path, DRIVES)


def test_repeated_runs_become_one_median(tmp_path):
    [result] = build_results(tmp_path, {}, {"iops": 9000}, {"iops": 20_000})
    assert (result.metric, result.value, result.run_count) == ("sync_write_iops", 10_000, 3)
    assert result.source == "An author, 2014: fio (O_DSYNC, sequential)"
    assert result.url == "https://github.com/owner/repository/blob/abc/a%20b.md"


@pytest.mark.parametrize(
    "difference",
    [{"queue_depth": 5}, {"queue_depth": ""}, {"block_bytes": 16384}, {"tool": "fio (random)"}],
)
def test_other_workload_is_kept_without_a_metric(tmp_path, difference):
    [result] = build_results(tmp_path, difference)
    assert result.metric is None


def test_host_limited_result_is_left_out(tmp_path):
    assert build_results(tmp_path, {"host_limit": "SATA 3 Gbit/s"}) == []


def test_seeded_site_has_published_metrics_for_60_models(site):
    models = set()
    for name in STANDARD_METRICS:
        page = requests.get(f"{site.url}/api/v1/rankings", {"by": name, "limit": 500}, timeout=60)
        for row in page.json()["results"]:
            if any(metric["basis"] == "published" for metric in row["metrics"]):
                models.add(row["model"])
    assert len(models) >= 60


def test_surface_rate_is_the_last_fallback(site):
    drive = requests.get(f"{site.url}/api/v1/drives/WD40EFRX", timeout=60).json()
    rate = drive["facts"]["surface_read_bytes_per_second"]
    query = {"drive": "WD40EFRX", "sequential_read_bytes_per_second": rate / 2}
    [entry] = requests.get(f"{site.url}/api/v1/comparison", query, timeout=60).json()["comparison"]
    assert (entry["basis"], entry["median"]) == ("surface", rate)
    assert "50% of this model's full-surface rate" in entry["message"]


@pytest.mark.corpus
def test_committed_table_equals_generated_table(tmp_path):
    with create_temporary_database() as url, Site(tmp_path, url) as site:
        output_path = tmp_path / "results.tsv"
        site.manage(
            "make_published_results", CORPUS.parent / "timings/results.tsv", "--output", output_path
        )
    assert output_path.read_bytes() == seed.PUBLISHED_RESULTS_PATH.read_bytes()


@pytest.mark.usefixtures("db", "small_seed")
def test_published_metric_is_the_fallback_until_another_drive_is_measured(client):
    services.update_stored_data()

    def upload_drive(number, iops):
        tests = {"workloads": [make_workload("sync_write", "sequential", 4096, 1, iops)]}
        report = make_bench_report(
            drive_number=number, model="WDC WDS100T2B0A-00SM50", tests=tests, rotation_rpm=0
        )
        [comparison] = factories.ingest_report(report).comparison
        return comparison

    first = upload_drive(1, 600)
    assert first.basis == "published"
    assert f"of the published {first.median:,.0f} IOPS (Jonas Jelten" in first.message
    second = upload_drive(2, 300)
    assert (second.basis, second.median) == ("measured", 600)
    metrics = client.get("/api/v1/drives/WDS100T2B0A").json()["metrics"]
    basis_by_name = {metric["name"]: metric["basis"] for metric in metrics}
    assert basis_by_name["sync_write_iops"] == "measured"
    assert basis_by_name["random_read_iops_qd1"] == "published"
