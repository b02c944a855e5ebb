"""Measurements of one running site. Each of PARTS can run without the others."""

import json
import re
import time
from dataclasses import replace
from statistics import mean, median
from urllib.parse import quote, urljoin

import requests

from tests import factories
from tests.benchmarks.site import cases, peers, routes
from tests.benchmarks.site.cases import ROUNDS, UPLOADS, WITHDRAWALS, Case
from tests.benchmarks.site.load import generate_load, run_load, time_request
from tests.benchmarks.site.results import Rate
from tests.benchmarks.site.synthetic import compute_run_id
from tests.benchmarks.site.usage import get_cpu_seconds, get_memory_mb, sample_memory
from tests.processes import wait_until
from tests.proxy import Deployment

PARTS = ["reads", "peers", "uploads", "exports", "weight", "proxy"]
MIN_UPLOADS_PER_SECOND = 100
# Above any measured rate, so that no upload is a repeat.
SIGNED_UPLOADS_PER_SECOND = 1000
# A path that has a goal is loaded for this many times as long as the others.
GOAL_DURATION_FACTOR = 3
EMPTY = Case("Empty view", ["/"])


class ServerBenchmark:
    def __init__(self, site, synthetic, results, options):
        self.site, self.synthetic, self.results = site, synthetic, results
        self.seconds = options.seconds
        self.is_postgres = bool(site.environment["DATABASE_URL"])
        read_cases = cases.build_read_cases(synthetic, self.is_postgres)
        exports = [path for _, path in cases.EXPORTS.values()]
        timed = [*(case.first_path for case in read_cases), *exports, UPLOADS, WITHDRAWALS]
        plain, untimed = routes.find_untimed_routes(timed)
        results.untimed += untimed
        self.cases = [
            case
            for case in read_cases + cases.build_plain_cases(plain)
            if re.search(options.only, case.name)
            and (not options.goals or case.goal or case.name == cases.BATCH_LOOKUP)
        ]

    def measure(self, parts, print_progress):
        with self.site, peers.serve_empty_view(self.site) as self.empty:
            self.warm_up()
            for part in parts:
                print_progress(part)
                try:
                    getattr(self, f"measure_{part}")()
                except AssertionError as error:
                    # The log is deleted with the temporary directory.
                    error.add_note(re.sub(r".* INFO .*\n", "", self.site.log.read_text()))
                    raise
            self.results.quantities["Memory of the site, MB"] = (
                get_memory_mb(self.site.process.pid),
                300,
            )

    def warm_up(self):
        """Time each path's first request, then let each worker compile its templates."""
        for case in self.cases:
            body = case.post_to and case.lines[0]
            seconds = time_request(self.site.url + case.first_path, body, case.status)
            self.results.rates[case.name].first_ms = seconds * 1e3
        get_cases = [case for case in self.cases if not case.post_to and case.status == 200]
        paths = [line for case in get_cases for line in case.lines[-8:]]
        run_load(
            self.site.url,
            Case("Warming up", paths or ["/"]),
            2 * GOAL_DURATION_FACTOR * self.seconds,
        )
        run_load(self.empty.url, EMPTY, self.seconds)

    def time_empty_view(self):
        self.results.empty_view_rates.append(
            run_load(self.empty.url, EMPTY, self.seconds / 2).per_second
        )

    def measure_rate(self, url, rounds, seconds, pid=None, **options):
        """Return the medians over `rounds`, each a Case, and the most requests that one sent.

        A shared machine's speed drifts, so each round is compared with the adjacent empty view.
        """
        loads, shares, cpus_us = [], [], []
        self.time_empty_view()
        for case in rounds:
            before = pid and get_cpu_seconds(pid)
            loads.append(result := run_load(url, case, seconds, **options))
            if pid:
                cpus_us.append((get_cpu_seconds(pid) - before) * 1e6 / max(result.requests, 1))
            self.time_empty_view()
            shares.append(100 * result.per_second / mean(self.results.empty_view_rates[-2:]))
        rate = Rate(median(load.per_second for load in loads), median(shares))
        rate.cpu_us = median(cpus_us) if pid else None
        return rate, max(load.requests for load in loads)

    def measure_reads(self):
        url, rates = self.site.url, self.results.rates
        for case in self.cases:
            has_goal = case.goal or case.name == cases.BATCH_LOOKUP
            seconds = self.seconds * (GOAL_DURATION_FACTOR if has_goal else 1)
            rate, _ = self.measure_rate(url, case.split_rounds(), seconds, self.site.process.pid)
            rates[case.name] = replace(rate, goal=case.goal, first_ms=rates[case.name].first_ms)

    def measure_peers(self):
        servers = [("REST framework", peers.serve_rest_framework, cases.build_rest_framework_cases)]
        if not self.is_postgres:
            servers.append(("Datasette", peers.serve_datasette, cases.build_datasette_cases))
        for name, serve, build_cases in servers:
            with serve(self.site) as peer:
                for case in build_cases(self.synthetic):
                    run_load(peer.url, case, 2 * GOAL_DURATION_FACTOR * self.seconds)
                    rate, _ = self.measure_rate(
                        peer.url, case.split_rounds(), GOAL_DURATION_FACTOR * self.seconds
                    )
                    self.results.peers[name, case.name] = rate

    def build_upload_case(self, name, seconds, model=None):
        count = int(SIGNED_UPLOADS_PER_SECOND * (seconds + 0.2))
        return Case(name, self.synthetic.build_uploads(count, model), post_to=UPLOADS)

    def measure_uploads(self):
        url, busiest = self.site.url, self.synthetic.busiest
        seconds = GOAL_DURATION_FACTOR * self.seconds
        for name, model in [("Upload", None), ("Upload, busiest model", busiest)]:
            rounds = [self.build_upload_case(name, seconds, model) for _ in range(ROUNDS)]
            rate, request_count = self.measure_rate(url, rounds, seconds, self.site.process.pid)
            assert request_count < len(rounds[0].lines)
            rate.min_per_second = MIN_UPLOADS_PER_SECOND if self.is_postgres else None
            self.results.rates[name] = rate
        for case in filter(lambda case: case.goal, self.cases):
            # One connection, which shares the site with eight, sends far fewer.
            with generate_load(url, self.build_upload_case("Uploads", seconds / 4), connections=1):
                p99_ms = run_load(url, case, seconds).p99_ms
            self.results.rates[case.name].p99_under_uploads_ms = p99_ms
        for name, model in [("", self.synthetic.models[-1]), (", busiest model", busiest)]:
            self.results.times[f"Withdrawal{name}, ms"] = self.time_withdrawal_ms(model)
        self.results.quantities["Upload shown on its page after, s"] = (
            self.time_until_visible(url),
            5,
        )

    def time_withdrawal_ms(self, model):
        times = []
        for _ in range(3):
            envelope = self.synthetic.build_envelope(model, signer="withdrawing")
            time_request(self.site.url + UPLOADS, envelope, 201)
            request = factories.make_withdrawal(compute_run_id(json.loads(envelope)), "withdrawing")
            times.append(time_request(self.site.url + WITHDRAWALS, request))
        return median(times) * 1e3

    def time_until_visible(self, url, verify=True):
        """Seconds from an upload until its firmware is on a page that was just requested."""
        model, firmware = self.synthetic.busiest, self.synthetic.random.randbytes(4).hex().upper()

        def is_visible():
            return firmware in requests.get(f"{url}/drives/{quote(model.name)}", verify=verify).text

        envelope = self.synthetic.build_envelope(model, firmware)
        assert not is_visible()
        requests.post(url + UPLOADS, envelope, verify=verify).raise_for_status()
        started = time.monotonic()
        wait_until(is_visible, "the upload")
        return time.monotonic() - started

    def measure_exports(self):
        counts = {"model": len(self.synthetic.models), "run": self.synthetic.run_count}
        for name, (row_type, path) in cases.EXPORTS.items():
            with sample_memory(self.site.process.pid) as samples_mb:
                seconds = time_request(self.site.url + path)
            self.results.times[f"{name}, µs a {row_type}"] = seconds * 1e6 / counts[row_type]
            if row_type == "run":
                # Buffers and the database's page cache fill up; a whole export would be far more.
                self.results.quantities[f"{name}, MB gained"] = max(samples_mb) - samples_mb[0], 30

    def measure_weight(self):
        """The page as sent, with every script, stylesheet and font that it names."""
        busiest = quote(self.synthetic.busiest.name)
        for name, path in [("Home page", "/"), ("Busiest drive's page", f"/drives/{busiest}")]:
            html = requests.get(self.site.url + path).text
            paths = {path, *re.findall(r'(?:src|href)="(/static/[^"]+)"', html)}
            for sheet in [url for url in paths if url.endswith(".css")]:
                relative_urls = re.findall(
                    r'url\("?([^"):]+)"?\)', requests.get(self.site.url + sheet).text
                )
                paths |= {urljoin(sheet, url) for url in relative_urls}
            sent_kb = sum(map(self.get_transfer_bytes, paths)) / 1e3
            self.results.quantities[f"{name}, first load, kB compressed"] = sent_kb, 150

    def get_transfer_bytes(self, path):
        headers = {"Accept-Encoding": "gzip"}
        with requests.get(self.site.url + path, headers=headers, stream=True) as response:
            response.raise_for_status()
            return len(response.raw.read())

    def measure_proxy(self):
        database_url = self.site.environment["DATABASE_URL"]
        data_dir = {"TRUESECTOR_DATA_DIR": str(self.site.data_dir)}
        pages = [f"/drives/{quote(model.name)}" for model in self.synthetic.models[:20]]
        case = Case("Popular drive pages through the proxy", pages)
        with Deployment(self.site.data_dir, database_url, replicas=1, **data_dir) as proxy:
            run_load(proxy.url, case, GOAL_DURATION_FACTOR * self.seconds, gzip=True)
            # Long enough for the cached pages to expire.
            rate, _ = self.measure_rate(proxy.url, [case] * ROUNDS, 3, gzip=True)
            self.results.rates[case.name] = replace(rate, goal=200)
            delay = self.time_until_visible(proxy.url, proxy.certificate)
            self.results.quantities["Upload shown through the proxy after, s"] = delay, 5
