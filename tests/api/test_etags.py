"""Every GET route has an ETag, and a streamed download's ETag changes with its content."""

import pytest

from app import services
from app.api.downloads import MAX_LIMITED_STREAMS, LimitedStream
from app.api.urls import api
from app.models import Run, Tombstone
from app.replication.dump import generate_dump
from app.replication.mirror import load_dump
from app.services import moderation, upgrade
from tests.factories import get_key_id, ingest_report, make_report, make_withdrawal, upload_report

pytestmark = pytest.mark.django_db

DUMP_URL = "/api/v1/dump.ndjson"
GET_PATHS = [
    path for path, methods in api.get_openapi_schema()["paths"].items() if "get" in methods
]


def download(client, url, etag=""):
    response = client.get(url, headers={"If-None-Match": etag})
    return response.status_code, response.get("ETag"), response.getvalue()


def upload_run_without_model():
    return upload_report(make_report(None, None, transport="virtual"), "virtual").id


@pytest.mark.parametrize("path", GET_PATHS)
def test_current_etag_gives_304(client, path):
    url = path.format(model="WD30TEST", run_id=ingest_report().id, list_name="openzfs")
    url += "?drive=WD30TEST"
    status, etag, _ = download(client, url)
    assert status == 200
    assert download(client, url, etag) == (304, etag, b"")


@pytest.mark.parametrize("url", ["/api/v1/summary", DUMP_URL])
def test_304_keeps_cors_and_cache_headers(client, url):
    full = client.get(url)
    full.getvalue()
    revalidated = client.get(url, headers={"If-None-Match": full["ETag"]})
    assert revalidated.status_code == 304
    for name in ("Access-Control-Allow-Origin", "Cache-Control"):
        assert revalidated[name] == full[name]


def load_dump_with_other_network(run_id):
    """Load a later dump that differs only in a field of an existing run."""
    header, *lines = generate_dump()
    network = Run.objects.get(id=run_id).network.encode()
    later_header = header.replace(b'"changed_at":"2', b'"changed_at":"3')
    load_dump([later_header, *(line.replace(network, b"0" * 32) for line in lines)])


WRITES = {
    "upload": lambda run_id: upload_report(signer="second"),
    "upload without a model": lambda run_id: upload_run_without_model(),
    "withdrawal": lambda run_id: services.withdraw_run(make_withdrawal(run_id, "virtual")),
    "hidden run": lambda run_id: moderation.moderate_runs("admin", "hide", [run_id]),
    "trusted key": lambda run_id: moderation.moderate_keys(
        "admin", "trust", [get_key_id("virtual")]
    ),
    "tombstone from the removal log": lambda run_id: Tombstone.objects.create(digest="0" * 64),
    "new seed data": lambda run_id: upgrade.save_versions({upgrade.LOADED_SEED: "new"}),
    "mirror update": load_dump_with_other_network,
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_dump_etag_changes_with_content(client, write):
    run_id = upload_run_without_model()
    ingest_report()
    _, etag, old_content = download(client, DUMP_URL)
    write(run_id)
    status, _, new_content = download(client, DUMP_URL, etag)
    assert status == 200
    assert new_content != old_content


def test_unchanged_dump_needs_no_download_slot(client, django_assert_max_num_queries):
    _, etag, _ = download(client, DUMP_URL)
    streams = [LimitedStream([]) for _ in range(MAX_LIMITED_STREAMS)]
    assert download(client, DUMP_URL)[0] == 503
    with django_assert_max_num_queries(5):
        assert download(client, DUMP_URL, etag)[0] == 304
    for stream in streams:
        stream.close()
