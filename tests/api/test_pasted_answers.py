"""The answer to each file in tests/data/pastes, from a site with the whole seed data."""

import json
from functools import reduce
from operator import getitem
from urllib.request import urlopen

import pytest

from tests.importers.samples import SAMPLES
from tests.paths import ROOT

PASTES = {path.name: path.read_text() for path in (ROOT / "tests/data/pastes").glob("*.txt")}
SIZES_512E = {"answer.logical_sector_bytes": 512, "answer.physical_sector_bytes": 4096}
# The expected values of each result, by dotted path. `codes` are those of its warnings.
EXPECTED_RESULTS = {
    "own-format.txt": [{"answer.sector_format": "4Kn", "codes": []}],
    "smr-silent.txt": [{"codes.0": "shingled"}],
    "smr-unknown.txt": [{"answer.facts.shingled": True}],
    "sector-520.txt": [
        {"codes": ["unsupported_sector_size"], "tools": ["sg_format"], "answer.sector_format": None}
    ],
    "switchable.txt": [{"answer.facts.offers_4k": True, "answer.sector_format": "512e"}],
    "bridge.txt": [{"codes": ["bridge_sector_size"], "answer": None}],
    "dmesg.txt": [{"answer.model": "WD40EZRZ", "codes": ["bridge_sector_size"], **SIZES_512E}],
    "fdisk.txt": [
        {"answer.model": "ST18000NT001", "codes": ["misaligned_partition"], **SIZES_512E}
    ],
    "listing.txt": [{"answer.model": "WD20EFRX", "codes": [], **SIZES_512E}] * 2,
    "nvme-cli.txt": [
        {
            "answer.model": "CT1000P1SSD8",
            "answer.logical_sector_bytes": 512,
            "answer.facts.offers_4k": False,
        }
    ],
    "seachest.txt": [{"answer.model": "ST2000NM017B", "reading.source": "seachest", **SIZES_512E}],
    "windows.txt": [{"answer.model": "WD5000LPVX", **SIZES_512E}],
    "zpool.txt": [{"answer.model": "ST5000LM000", "codes": ["shingled"]}] * 2,
    "nameless.txt": [{"reading.model": None, "reading.logical_sector_bytes": 512, "answer": None}],
    "speed.txt": [{"reading.model": None, "reading.workloads.0.pattern": "sequential"}],
}
EXPECTED_PHRASES = {
    "bridge.txt": "external product",
    "fdisk.txt": "sector 34",
    "nameless.txt": "no other format",
    "speed.txt": "(31 MiB/s), typical of USB 2",
}


def post_text(site, text):
    with urlopen(f"{site.url}/api/v1/readings?contribute=false", text.encode(), 60) as response:
        results = json.load(response)["results"]
    for result in results:
        result["codes"] = [warning["code"] for warning in result["warnings"]]
        commands = result["answer"]["advice"]["commands"] if result["answer"] else []
        result["tools"] = [command["tool"] for command in commands]
    return results


def get_value(result, path):
    return reduce(getitem, (int(key) if key.isdigit() else key for key in path.split(".")), result)


@pytest.mark.parametrize("name", sorted(PASTES))
def test_paste_gives_expected_result(site, name):
    results, expected = post_text(site, PASTES[name]), EXPECTED_RESULTS[name]
    assert [
        {path: get_value(result, path) for path in expected[0]} for result in results
    ] == expected
    assert EXPECTED_PHRASES.get(name, "") in json.dumps(results)
    assert "WCJ1001" not in json.dumps(results)


def test_known_models_are_found_in_any_text(site):
    text = (
        "252:0  9 Onln 0 3.637 TB SATA HDD N N 512B WDC WD40EFRX-68N32N0 U SECRET\n"
        "Or a Samsung SSD 860 EVO 1TB, or st8000dm004? Not WD40 spray, nor WD40EFRX-SECRET1.\n"
    )
    results = post_text(site, text)
    models = [result["answer"]["model"] for result in results]
    assert models == ["WD40EFRX", "Samsung SSD 860 EVO 1TB", "ST8000DM004"]
    assert "SECRET" not in json.dumps(results)


@pytest.mark.parametrize(
    ("text", "expected_codes"),
    [
        pytest.param(SAMPLES["zpool.txt"], ["ashift_too_small"], id="zpool status"),
        pytest.param(SAMPLES["zdb.txt"], ["ashift_too_small"], id="ashift=9 on an SSD"),
        pytest.param(SAMPLES["zdb.txt"].replace(": 9", ": 12"), [], id="ashift=12"),
        pytest.param(SAMPLES["gpart.txt"], ["misaligned_partition"], id="an unknown drive"),
        pytest.param(
            SAMPLES["fdisk.txt"]
            .replace("WDC WD10EZEX-08W", "WDC WD1001FALS-0")
            .replace("/ 4096", "/ 512"),
            [],
            id="sector 63 on a 512n drive",
        ),
        pytest.param(
            SAMPLES["fdisk.txt"]
            .replace("WDC WD10EZEX-08W", "WDC WD10EARS-00Y")
            .replace("/ 4096", "/ 512"),
            ["misaligned_partition"],
            id="sector 63 on a drive that misreports",
        ),
    ],
)
def test_layout_warnings(site, text, expected_codes):
    [result] = post_text(site, text)
    assert result["codes"] == expected_codes


def test_nvme_drive_at_4096_is_not_offered_a_format(site):
    namespace = SAMPLES["nvme-id-ns.txt"]
    formatted = namespace.replace(" (in use)", "").replace("rp:0x1", "rp:0x1 (in use)")
    formatted = formatted.replace("0x74706db0", "0xe8e0db6")
    [before], [after] = (
        post_text(site, SAMPLES["nvme-id-ctrl.txt"] + text) for text in (namespace, formatted)
    )
    assert "nvme" in before["tools"]
    assert "nvme" not in after["tools"]
    assert after["answer"]["sector_format"] == "4Kn"


def test_timings_are_compared_with_the_model(site):
    [result] = post_text(
        site, "NAME MODEL\nsdh  WDC WD40EFRX-68N32N0\n" + SAMPLES["hdparm-timing.txt"]
    )
    [comparison] = result["comparison"]
    assert comparison["name"] == "sequential_read_bytes_per_second"
    assert comparison["value"] == pytest.approx(149.9 * 2**20)
    assert comparison["median"] == result["answer"]["facts"]["surface_read_bytes_per_second"]


def test_bridge_and_drive_behind_it_give_one_answer(site):
    drive = PASTES["smr-silent.txt"].replace("/dev/sdc", "-d sat /dev/sdb")
    [result] = post_text(site, PASTES["bridge.txt"] + drive)
    assert result["answer"]["sector_format"] == "512e"
    assert "bridge_sector_size" in result["codes"]


def test_capacity_selects_the_model_of_a_truncated_name(site):
    [result] = post_text(
        site, "NAME MODEL                    SIZE\nsda  KINGSTON SH103S3 240057409536"
    )
    assert result["answer"]["model"] == "SH103S3240G"
