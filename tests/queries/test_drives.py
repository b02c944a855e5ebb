"""Search, filters, sorts and cursors, over rows inserted directly into the drive table."""

import random

import pytest
from django.db import transaction
from django.http import QueryDict
from django.utils import timezone

from app.assessment.aggregate import DriveAggregate
from app.assessment.documents import DRIVE_JSON
from app.assessment.rows import COLUMNS, DRIVE_ROW_JSON
from app.errors import InputError
from app.models import Drive, DriveChange
from app.naming import parse_name
from app.queries import drives
from app.queries.parameters import SORT_VALUES, DriveQuery, RankingQuery
from app.reports.identity import DriveIdentity
from app.services.drive_builder import DriveBuilder

pytestmark = pytest.mark.django_db

DEFAULTS = {column.name: 0 if column.type is int else None for column in COLUMNS} | {
    "media_type": "hdd",
    "confidence": "unconfirmed",
    "disputed": False,
    "host_managed": False,
    "part_numbers": (),
    "warnings": (),
    "metrics": (),
}
SQL_COLUMNS = ("model", "brand", "media_type", "misreports", "disputed", "drive_count", "run_count")


def build_drive(raw_name, **values):
    name = parse_name(raw_name)
    values = DEFAULTS | {"model": name.model, "brand": name.brand} | values
    row_json = DRIVE_ROW_JSON.dump_json(DRIVE_ROW_JSON.validate_python(values)).decode()
    columns = {column: values[column] for column in SQL_COLUMNS}
    return Drive(key=name.key, names=raw_name, row=row_json, variants_differ=False, **columns)


def parse_rows(drive_records):
    return [DRIVE_ROW_JSON.validate_json(drive.row) for drive in drive_records]


def log_change(key=None):
    DriveChange.objects.create(drive_key=key, changed_at=timezone.now())


def save_drive(drive):
    drive.save()
    log_change(drive.key)


def list_models(query_string=""):
    query = DriveQuery.from_query(QueryDict(query_string))
    return [row.model for row in drives.list_drives(query).results]


@pytest.fixture
def catalogue():
    Drive.objects.bulk_create(
        [
            build_drive(
                "WDC WD20EARS-00MVWB0", drive_count=50, family="Caviar Green", capacity_bytes=2e12
            ),
            build_drive("WDC WD20EARX-00PASB0", drive_count=90, capacity_bytes=2e12),
            build_drive(
                "WDC WD10EARS-00Y5B1", drive_count=40, family="Caviar Green", capacity_bytes=1e12
            ),
            build_drive("ST2000DL003-9VT166", drive_count=30),
            build_drive("ST3500418AS", drive_count=10),
            build_drive("ST3500418ASQ", drive_count=20),
            build_drive("Hitachi HDS722020ALA330", drive_count=5),
            build_drive("Samsung SSD 860 EVO 500GB", drive_count=70),
            build_drive(
                "Samsung SSD 860 PRO 512GB", drive_count=60, capacity_bytes=512e9, interface="sas"
            ),
            build_drive("ST12000NM0008", family="Exos X14", capacity_bytes=12e12, shingled=True),
        ]
    )
    # A search for a variant reads the model's document.
    for drive in Drive.objects.all():
        builder = DriveBuilder(drive.key, DriveAggregate())
        builder.aggregate.add_reports(DriveIdentity(drive.names), "published", 1)
        drive.document = DRIVE_JSON.dump_json(builder.build_document()).decode()
        drive.save()
    log_change()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("wd20ears", ["WD20EARS"], id="any case"),
        pytest.param(" WD 20 EARS ", ["WD20EARS"], id="spaces"),
        pytest.param("Western Digital WD20EARS", ["WD20EARS"], id="full brand name"),
        pytest.param("seagate dl003", ["ST2000DL003"], id="brand that is not in the reported name"),
        pytest.param("WDC WD20EARS-99XYZ", ["WD20EARS"], id="unknown variant"),
        pytest.param("Hitachi HDS72202", ["HDS722020ALA330"], id="truncated name"),
        pytest.param("00MVWB0", ["WD20EARS"], id="a variant's suffix"),
        pytest.param("wd20ear", ["WD20EARX", "WD20EARS"], id="the most common first"),
        pytest.param("ST3500418AS", ["ST3500418AS", "ST3500418ASQ"], id="a whole name first"),
        pytest.param("evo 860", ["Samsung SSD 860 EVO 500GB"], id="words in any order"),
        pytest.param("caviar green 1tb", ["WD10EARS"], id="family and capacity"),
        pytest.param("ST2000DL030", ["ST2000DL003"], id="two characters swapped"),
        pytest.param("ST200DL003", ["ST2000DL003"], id="a character missing"),
        pytest.param("ST2000DLL003", ["ST2000DL003"], id="an extra character"),
        pytest.param("XT2000DL003", ["ST2000DL003"], id="a wrong first character"),
        pytest.param("HDS7220Z0", ["HDS722020ALA330"], id="a typo in half a name"),
        pytest.param("Seagate ST2OO0DL003", [], id="two typos are too many_drives"),
        pytest.param("Used ST2000DL003 5900rpm", ["ST2000DL003"], id="retailer's product title"),
        pytest.param("2 TB", ["WD20EARX", "WD20EARS"], id="capacity is not a substring"),
        pytest.param("wd 1000gb", ["WD10EARS"], id="a capacity in another unit"),
        pytest.param("pro 500gb", ["Samsung SSD 860 PRO 512GB"], id="a rounded capacity"),
        pytest.param("samsung sas", ["Samsung SSD 860 PRO 512GB"], id="an interface"),
        pytest.param("smr hdd", ["ST12000NM0008"], id="types alone"),
        pytest.param("samsng 860 evo", ["Samsung SSD 860 EVO 500GB"], id="misspelt brand"),
        pytest.param("cavair 1tb", ["WD10EARS"], id="a misspelt product line"),
        pytest.param("New WD Green Plus 2TB for NAS", ["WD20EARS"], id="most of the words"),
        pytest.param("Seagate Mozaic", [], id="no fuzzy match on a brand alone"),
        pytest.param("Seagate WD2OEARS", [], id="fuzzy match is limited to the brand"),
        pytest.param(
            "ST2000DL004-1AB2", ["ST2000DL003"], id="similar model for an unknown variant"
        ),
        pytest.param("ata-ST2000DL003-9VT166_5YD1", ["ST2000DL003"], id="a name under by-id"),
        pytest.param("WDC WD????RS*", ["WD20EARS", "WD10EARS"], id="a kernel's pattern"),
        pytest.param("%", [], id="punctuation matches nothing"),
        pytest.param("ssd\n860 pro", ["Samsung SSD 860 PRO 512GB"], id="a line break is a space"),
    ],
)
def test_search_returns_matches_in_order(catalogue, text, expected):
    assert [row.model for row in drives.search_drives(text)] == expected


def test_brand_filter_accepts_aliases(catalogue):
    assert list_models("brand=wdc&brand=HITACHI&sort=model&limit=2") == [
        "HDS722020ALA330",
        "WD10EARS",
    ]


def test_fuzzy_match_is_marked_approximate(catalogue):
    assert drives.list_drives(DriveQuery(q="WD20ERAS")).approximate
    assert not drives.list_drives(DriveQuery(q="WD20EARS")).approximate


@pytest.fixture
def many_drives():
    """Enough drives for the index to scan a presorted list, with many_drives ties and nulls."""
    choose = random.Random(1).choice
    rows = [
        build_drive(
            f"ST{number}DM001",
            brand=choose(["Seagate", "Sea", "addlink", None]),
            media_type=choose(["hdd", "ssd"]),
            misreports=choose([True, False, None]),
            capacity_bytes=choose([None, 10**11, 2 * 10**12, 2 * 10**13]),
            slowdown=choose([None, 1.5, 64.0]),
            drive_count=choose([1, 2, 300]),
        )
        for number in range(1000, 1450)
    ]
    Drive.objects.bulk_create(rows)
    log_change()
    return rows


def collect_pages(query):
    rows = []
    while True:
        page = drives.list_drives(query)
        rows += page.results
        if page.next_cursor is None:
            assert len(rows) == page.total
            return rows
        query = query.model_copy(update={"cursor": page.next_cursor})


@pytest.mark.parametrize("filters", [{}, {"kind": ["ssd"], "misreports": True}, {"q": "st1"}])
def test_pages_list_each_drive_once_in_every_order(many_drives, filters):
    for sort in (None, *SORT_VALUES):
        query = DriveQuery(sort=sort, limit=37, **filters)
        assert collect_pages(query) == drives.list_all_drives(query)


@pytest.mark.parametrize(
    ("sort", "column", "expected"),
    [
        pytest.param("brand", "brand", ["addlink", "Sea", "Seagate", None], id="ignoring case"),
        pytest.param("-brand", "brand", ["Seagate", "Sea", "addlink", None], id="text reversed"),
        pytest.param("penalty", "slowdown", [1.5, 64.0, None], id="numbers"),
        pytest.param("-penalty", "slowdown", [64.0, 1.5, None], id="numbers reversed"),
    ],
)
def test_unknown_values_sort_last(many_drives, sort, column, expected):
    values = [getattr(row, column) for row in drives.list_all_drives(DriveQuery(sort=sort))]
    assert values == sorted(values, key=expected.index)


def test_facet_counts_apply_only_other_filters(many_drives):
    page = drives.list_drives(DriveQuery(kind=["ssd"], brand=["Sea", "addlink", "Nobody"]))
    counts = {f.name: {c.value: c.count for c in f.choices} for f in page.facets}
    branded = Drive.objects.filter(brand__in=["Sea", "addlink"])
    assert page.total == branded.filter(media_type="ssd").count()
    assert counts["kind"]["hdd"] == branded.filter(media_type="hdd").count()
    assert (
        counts["brand"]["Seagate"]
        == Drive.objects.filter(media_type="ssd", brand="Seagate").count()
    )
    assert counts["brand"]["Nobody"] == 0
    assert counts["misreports"]["true"] == branded.filter(media_type="ssd", misreports=True).count()
    assert counts["capacity"]["2-4tb"] == sum(
        row.capacity_bytes == 2e12 for row in parse_rows(branded.filter(media_type="ssd"))
    )


def test_ranking_has_only_drives_with_its_metric(many_drives):
    slowdowns = [row.slowdown for row in collect_pages(RankingQuery(by="penalty"))]
    assert slowdowns == sorted(
        (row.slowdown for row in parse_rows(many_drives) if row.slowdown), reverse=True
    )


def test_matches_beyond_scan_length_are_found():
    Drive.objects.bulk_create(
        build_drive(
            f"ST{n}DM001", drive_count=n, media_type="ssd" if n <= 850 or n == 3000 else "hdd"
        )
        for n in range(1, 3001)
    )
    log_change()
    rows = collect_pages(DriveQuery(kind=["ssd"]))
    assert [row.drive_count for row in rows] == [3000, *range(850, 0, -1)]


def test_cursor_is_valid_after_its_drive_is_deleted(many_drives):
    first = drives.list_drives(DriveQuery(sort="model", limit=2))
    many_drives[1].delete()
    log_change("ST1001DM001")
    assert list_models(f"sort=model&limit=1&cursor={first.next_cursor}") == ["ST1002DM001"]


def test_change_is_applied_without_full_reload(many_drives, django_assert_num_queries):
    assert list_models("limit=1") != ["WD20EARS"]
    save_drive(build_drive("WDC WD20EARS-00MVWB0", drive_count=999))
    with django_assert_num_queries(2) as queries:
        assert list_models("limit=1") == ["WD20EARS"]
    assert "WD20EARS" in queries[1]["sql"]
    save_drive(build_drive("WDC WD20EARS-00S8B1", drive_count=0))
    assert list_models("limit=1") != ["WD20EARS"]
    assert (list_models("q=00S8B1"), list_models("q=00MVWB0")) == (["WD20EARS"], [])
    assert drives.get_totals().units == sum(row.drive_count for row in many_drives)


def test_change_after_skipped_id_is_applied(catalogue):
    last_id = DriveChange.objects.get().id
    list_models()
    build_drive("HD204UI").save()
    DriveChange.objects.create(id=last_id + 2, drive_key="HD204UI", changed_at=timezone.now())
    assert list_models("q=HD204UI") == ["HD204UI"]


def test_spelling_correction_counts_only_current_rows():
    for number, family in enumerate(["Falcon", "Falcon", "Falcor"]):
        save_drive(build_drive(f"ST{number}000DM001", family=family))
    # Updates of one drive must not make its word the most common.
    for drive_count in range(5):
        save_drive(build_drive("ST2000DM001", family="Falcor", drive_count=drive_count))
        assert list_models("q=falcox") == ["ST0000DM001", "ST1000DM001"]
    # A word that no drive has any more is no longer a correction, and is itself corrected.
    for number in range(2):
        save_drive(build_drive(f"ST{number}000DM001"))
    assert list_models("q=falcox") == list_models("q=falcon") == ["ST2000DM001"]


def test_earlier_full_change_causes_no_second_reload(catalogue, django_assert_num_queries):
    now = timezone.now()
    DriveChange.objects.bulk_create(
        DriveChange(drive_key="WD20EARS", changed_at=now) for _ in range(250)
    )
    list_models()
    with django_assert_num_queries(1):
        list_models()


def test_restored_database_causes_reload(catalogue):
    with transaction.atomic():
        save_drive(build_drive("HD204UI"))
        assert list_models("q=HD204UI") == ["HD204UI"]
        transaction.set_rollback(True)
    save_drive(build_drive("HD103SJ"))
    assert list_models("q=HD") == ["HDS722020ALA330", "HD103SJ"]


def test_query_ignores_empty_and_unknown_parameters():
    query = DriveQuery.from_query(QueryDict("q=&kind=&misreports=&kind=ssd&go=Search"))
    assert query.build_query_string(measured=True) == "kind=ssd&measured=true"


def test_invalid_value_error_names_its_parameter():
    with pytest.raises(InputError, match=r"^kind: Input should be 'hdd', 'ssd' or 'unknown'"):
        DriveQuery.from_query(QueryDict("kind=tape"))
