"""Uploads from many connections while the server, and its database, are killed."""

import contextlib
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests import factories
from tests.postgres import Postgres
from tests.processes import wait_until
from tests.servers import Site

UPLOAD_COUNT, CONNECTION_COUNT, KILL_COUNT = 2000, 16, 10


def build_envelopes():
    """Two thirds are distinct runs; the rest repeat one, often while it is still in flight."""
    rng = random.Random(7)
    bodies = []
    for index in range(UPLOAD_COUNT):
        if index % 3 == 2:
            bodies.append(rng.choice(bodies[-20:]))
            continue
        report = factories.make_report(
            f"WDC WD{rng.randrange(12)}0CRSH-00A{rng.randrange(2)}0",
            f"1.{rng.randrange(3)}",
            unit_bytes=rng.choice([4096, 4096, None]),
            tps=rng.uniform(1000, 2000),
            unit_id=factories.make_unit_id(rng.randrange(5)),
        )
        bodies.append(factories.sign_document(report, signer=rng.randrange(40)))
    return bodies


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
@pytest.mark.release
def test_acknowledged_runs_are_stored_exactly_once(tmp_path, engine):
    bodies, responses, interruptions = build_envelopes(), [], []
    # Uploads are submitted in batches, so that they cannot all finish before a kill.
    batch_size = UPLOAD_COUNT // (KILL_COUNT + 2)
    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if engine == "postgresql" else None
        variables = {"TRUESECTOR_TRUSTED_PROXIES": "127.0.0.1"}
        site = stack.enter_context(Site(tmp_path, postgres and postgres.url, **variables))

        def send_upload(index):
            def try_upload():
                with contextlib.suppress(requests.RequestException):
                    headers = {"X-Forwarded-For": f"192.0.{index % 9}.1"}
                    response = requests.post(
                        f"{site.url}/api/v1/runs", bodies[index], headers=headers
                    )
                    assert response.status_code in (200, 201, 503), response.text
                    if response.ok:
                        responses.append((response.json()["id"], response.status_code))
                        return True
                interruptions.append(index)
                time.sleep(0.3)
                return False

            wait_until(try_upload, "an acknowledgement", timeout_s=300)

        def wait_for_uploads(count):
            def is_count_reached():
                for future in futures:
                    if future.done():
                        future.result()
                return len(responses) >= count

            wait_until(is_count_reached, "uploads", timeout_s=600)

        pool, futures = ThreadPoolExecutor(CONNECTION_COUNT), []
        stack.callback(pool.shutdown, cancel_futures=True)
        for kill_index in range(1, KILL_COUNT + 1):
            futures += [
                pool.submit(send_upload, n)
                for n in range(len(futures), (kill_index + 1) * batch_size)
            ]
            if postgres and kill_index % 5 == 1:
                wait_for_uploads(kill_index * batch_size - batch_size // 2)
                postgres.crash_and_restart()
            wait_for_uploads(kill_index * batch_size)
            site.kill()
            site.start()
        futures += [pool.submit(send_upload, n) for n in range(len(futures), UPLOAD_COUNT)]
        wait_for_uploads(UPLOAD_COUNT)

        lines = map(json.loads, requests.get(f"{site.url}/api/v1/dump.ndjson").iter_lines())
        stored = Counter(line["envelope"]["payload"] for line in lines if "envelope" in line)
        assert stored == Counter({json.loads(body)["payload"] for body in bodies})
        assert len({run_id for run_id, _ in responses}) == len(stored)
        assert max(Counter(run_id for run_id, status in responses if status == 201).values()) == 1
        assert interruptions, "no kill interrupted an upload"
        site.manage("rebuild", "--check")
