"""Single lookups, batch lookups and comparisons."""

from urllib.parse import quote

import pytest

from app.services import moderation
from tests.factories import ingest_report, make_identity_report, make_no_penalty_report, make_report

pytestmark = pytest.mark.django_db

SSD = {"rotation_rpm": 0, "capacity_bytes": 120 * 10**9}


@pytest.fixture
def catalogue():
    for document in [
        make_report("WDC WD30TEST-00ABCD0", "1.0"),
        make_identity_report(
            "WDC WD30TEST-00ABCD0", "2.0", physical_sector_bytes=4096, unit_id="2" * 32
        ),
        make_no_penalty_report("WDC WD30TEST-11WXYZ0", "3.0", tps=900, unit_id="3" * 32),
        make_identity_report("Hitachi HDS729090ALA330"),
        make_identity_report("INTEL SSDSC2ZZ480G4", **SSD),
        make_identity_report("INTEL SSDSC2ZZ480G6", **SSD),
        make_identity_report("Acme X1/256G #2?", **SSD),
        make_identity_report("SATA SSD", **SSD),
        make_identity_report("SATA SSD", **SSD | {"capacity_bytes": 240 * 10**9}),
    ]:
        ingest_report(document)


def look_up_drive(client, name, **query):
    return client.get(f"/api/v1/drives/{quote(name)}", query)


@pytest.mark.parametrize(
    ("name", "query", "expected"),
    [
        pytest.param(
            "wd30test",
            {},
            {"model": "WD30TEST", "match": "exact", "advanced_format": None},
            id="null for a model whose variants differ",
        ),
        pytest.param(
            "wdc  wd30test-00abcd0",
            {},
            {"variant": "WDC WD30TEST-00ABCD0", "advanced_format": True, "misreports": True},
            id="full name selects its variant",
        ),
        pytest.param(
            "WDC WD30TEST-00ABCD0",
            {"firmware": "2.0"},
            {"firmware": "2.0", "match": "exact", "misreports": False},
            id="firmware selects its version",
        ),
        pytest.param(
            "WDC WD30TEST-00ABCD0",
            {"firmware": "3.0"},
            {"firmware": None, "match": "broader", "advanced_format": True},
            id="firmware of another variant falls back",
        ),
        pytest.param(
            "WDC WD30TEST-22NEWS0",
            {},
            {"variant": None, "match": "broader", "advanced_format": None},
            id="unknown variant falls back to the model",
        ),
        pytest.param(
            "WDC WD30TEST-11W",
            {},
            {"variant": "WDC WD30TEST-11WXYZ0", "match": "cut", "advanced_format": False},
            id="truncated variant",
        ),
        pytest.param(
            "Hitachi HDS72909",
            {},
            {"model": "HDS729090ALA330", "match": "cut"},
            id="truncated model",
        ),
        pytest.param("acme x1/256g #2?", {}, {"model": "Acme X1/256G #2?"}, id="a slash"),
        pytest.param(
            "SATA SSD",
            {"capacity_bytes": 240 * 10**9},
            {"model": "SATA SSD (240 GB)"},
            id="capacity disambiguates a generic name",
        ),
    ],
)
def test_lookup_selects_model_variant_and_firmware(client, catalogue, name, query, expected):
    answer = look_up_drive(client, name, **query).json()
    assert {field: answer.get(field) for field in expected} == expected
    url_name = answer["url"].partition("/drives/")[2]
    assert client.get(f"/api/v1/drives/{url_name}").json()["model"] == answer["model"]


@pytest.mark.parametrize(
    ("name", "code", "suggestions"),
    [
        pytest.param("WD30TETS", "unknown_drive", ["WD30TEST"], id="a typo"),
        pytest.param("WD30TES", "unknown_drive", ["WD30TEST"], id="a shorter model number"),
        pytest.param(
            "Hitachi HDS72908",
            "unknown_drive",
            ["HDS729090ALA330"],
            id="truncated name of a similar model",
        ),
        pytest.param(
            "INTEL SSDSC2ZZ48",
            "ambiguous_name",
            ["SSDSC2ZZ480G4", "SSDSC2ZZ480G6"],
            id="truncated name that matches two models",
        ),
        pytest.param(
            "sata ssd",
            "ambiguous_name",
            ["SATA SSD (120 GB)", "SATA SSD (240 GB)"],
            id="a generic name",
        ),
        pytest.param("QEMU HARDDISK", "not_a_drive", [], id="a virtual disk"),
        pytest.param(" ", "unknown_drive", [], id="a blank"),
        pytest.param("W" * 5000, "unknown_drive", [], id="overlong name"),
    ],
)
def test_unknown_name_returns_404_with_suggestions(client, catalogue, name, code, suggestions):
    response = look_up_drive(client, name)
    assert response.status_code == 404
    assert (response.json()["code"], response.json()["suggestions"]) == (code, suggestions)


def test_advice_names_selected_variant_and_firmware(client, catalogue):
    advice = look_up_drive(client, "WDC WD30TEST-00ABCD0", firmware="2.0").json()["advice"]
    assert advice["sentence"].startswith("WDC WD30TEST-00ABCD0 with firmware 2.0 is Advanced")


def test_full_name_without_suffix_selects_its_own_variant(client):
    ingest_report(make_identity_report("LITEON CV9-8B128", **SSD))
    ingest_report(
        make_identity_report(
            "LITEON CV9-8B128-HP", physical_sector_bytes=4096, unit_id="2" * 32, **SSD
        )
    )
    names = ("cv9-8b128", "Lite-On CV9-8B128", "liteon cv9-8b128")
    answers = [look_up_drive(client, name).json()["advanced_format"] for name in names]
    assert answers == [None, None, False]


def test_lookup_follows_chained_merges(client, catalogue):
    moderation.add_alias("moderator", "Old Name 7", "WD30TEST")
    moderation.add_alias("moderator", "WD30TEST", "HDS729090ALA330")
    assert look_up_drive(client, "old name 7").json()["model"] == "HDS729090ALA330"


def test_alias_resolves_in_lookup_and_search(client, catalogue):
    moderation.add_alias("moderator", "Old Name 7", "WD30TEST")
    assert look_up_drive(client, "old name 7").json()["model"] == "WD30TEST"
    assert client.get("/api/v1/drives?q=old+name").json()["results"][0]["model"] == "WD30TEST"


def test_batch_equals_single_lookups_in_order(client, catalogue):
    drives = ["WD30TETS", {"model": "WDC WD30TEST-00ABCD0", "firmware": "2.0"}]
    response = client.post("/api/v1/lookups", {"drives": drives}, content_type="application/json")
    assert response.json()["results"] == [
        look_up_drive(client, "WD30TETS").json(),
        look_up_drive(client, "WDC WD30TEST-00ABCD0", firmware="2.0").json(),
    ]


def test_batch_with_alias_takes_one_query(client, catalogue, django_assert_num_queries):
    moderation.add_alias("moderator", "Old Name 7", "WD30TEST")
    batch = {"drives": ["WD30TEST", "HDS729090ALA330"] * 30 + ["Old Name 7"]}
    with django_assert_num_queries(1):
        response = client.post("/api/v1/lookups", batch, content_type="application/json")
    models = [result["model"] for result in response.json()["results"]]
    assert models == [*batch["drives"][:-1], "WD30TEST"]


def test_batch_accepts_byte_order_mark(client, catalogue):
    body = '{"drives": ["WD30TEST"]}\r\n'.encode("utf-8-sig")
    response = client.generic("POST", "/api/v1/lookups", body)
    assert response.json()["results"][0]["model"] == "WD30TEST"


@pytest.mark.parametrize(
    ("drives", "cause"),
    [(["A", {"model": None}], "drives.1.model: "), (["A"] * 257, "at most 256")],
    ids=["no name", "too many"],
)
def test_invalid_batch_error_states_cause(client, drives, cause):
    response = client.post("/api/v1/lookups", {"drives": drives}, content_type="application/json")
    assert response.status_code == 400
    assert cause in response.json()["message"]


def compare_drives(client, *names):
    return client.get("/api/v1/compare", {"drive": names}).json()


def test_comparison_marks_differences_and_missing_values(client, catalogue):
    comparison = compare_drives(client, "WD30TEST@1.0", "WDC WD30TEST-11WXYZ0", "HDS729090ALA330")
    properties = {row["name"]: row for row in comparison["properties"]}
    assert properties["advanced_format"]["values"] == [True, False, False]
    assert properties["advanced_format"]["differs"]
    assert not properties["rotation_rpm"]["differs"]
    matrix = {(t["size"], t["offset"]): t for t in comparison["timings"] if t["test"] == "matrix"}
    assert len(matrix) == 18
    assert matrix[4096, 512]["medians"] == [75, 900, None]
    assert matrix[4096, 512]["differs"]


def test_comparison_prefers_shared_method(client):
    ingest_report(make_report("WD10TEST", method="exact"))
    ingest_report(make_report("WD20TEST", method="adaptive"))
    assert not compare_drives(client, "WD10TEST", "WD20TEST")["same_method"]
    ingest_report(make_report("WD10TEST", method="adaptive"))
    assert compare_drives(client, "WD10TEST", "WD20TEST")["same_method"]


def test_comparison_rejects_unknown_firmware(client, catalogue):
    error = compare_drives(client, "WD30TEST@1.0", "WD30TEST@9.9")
    assert error["code"] == "unknown_firmware"
    assert "WD30TEST@2.0" in error["suggestions"]
