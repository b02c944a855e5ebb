"""The requests of the benchmark. Keys and queries are drawn at random."""

import json
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from app.measurements.registry import STANDARD_METRICS
from tests.benchmarks.site.synthetic import FIRMWARES, SAMPLES, TERABYTES

ROUNDS = 3
# More than the rounds send together.
REQUEST_COUNT = ROUNDS * 6000
BATCH_SIZE = 256
# The row type that each export grows with, and its path.
EXPORTS = {
    "Drives as CSV": ("model", "/api/v1/drives.csv"),
    "Misreporting as CSV": ("model", "/api/v1/misreporting.csv"),
    "Most wanted as CSV": ("model", "/api/v1/wanted.csv"),
    "Rankings as CSV": ("model", "/api/v1/rankings.csv"),
    "Proposed entries": ("model", "/api/v1/proposals"),
    "Proposed entries as C": ("model", "/api/v1/proposals/freebsd-ata.c"),
    "Proposed entries page": ("model", "/data/proposals"),
    "Runs as CSV": ("run", "/api/v1/runs.csv"),
    "Dump": ("run", "/api/v1/dump.ndjson"),
}
UPLOADS = "/api/v1/runs"
WITHDRAWALS = "/api/v1/withdrawals"
LOOKUP = "Lookup"
BATCH_LOOKUP = f"Batch of {BATCH_SIZE} lookups"
PASTE_SAMPLES = [
    "smartctl-ata.json",
    "smartctl-ata.txt",
    "crystaldiskinfo.txt",
    "fio.json",
    "kernel-linux.txt",
    "lsblk.txt",
]
# The synthetic `bench` runs only read.
METRICS = [name for name in STANDARD_METRICS if "read" in name]
RANKINGS = ["speed", "penalty", *METRICS]
PRODUCT_LINES = ["wd red", "wd blue", "barracuda", "ironwolf", "exos", "samsung 860 evo"]
FILTERS = {
    "brand": ["Seagate", "Western Digital", "Toshiba", "Samsung"],
    "kind": ["hdd", "ssd"],
    "interface": ["sata", "sas"],
    "capacity": ["1-2tb", "4-8tb"],
    "sector_format": ["512n", "512e"],
    "misreports": ["true", "false"],
    "sort": ["model", "-speed", "-runs"],
}


@dataclass(frozen=True)
class Case:
    name: str
    # Paths, or bodies to post to `post_to`.
    lines: list[str]
    # As a percentage of the empty view. These cases are timed again while uploads go on.
    goal: int | None = None
    post_to: str | None = None
    status: int = 200

    @property
    def first_path(self):
        return self.post_to or self.lines[0]

    def split_rounds(self):
        """Return a case for each round, with its own lines if there are enough."""
        return [replace(self, lines=self.lines[i::ROUNDS] or self.lines) for i in range(ROUNDS)]


class RequestGenerator:
    def __init__(self, site):
        self.site, self.random = site, site.random

    def draw_model(self):
        return self.random.choice(self.site.models)

    def draw_name(self):
        return quote(self.draw_model().name)

    def draw_variant(self):
        return f"{quote(self.draw_model().raw_name)}?firmware={self.random.choice(FIRMWARES)}"

    def draw_firmware(self):
        return f"{self.draw_name()}&firmware={self.random.choice(FIRMWARES)}"

    def draw_fragment(self):
        """Return a prefix or substring of a model name."""
        name = self.draw_model().name.lower()
        start = self.random.choice([0, 0, 0, 2])
        return quote(name[start : self.random.randint(start + 4, len(name))])

    def draw_typo(self):
        """Return a model name with one character replaced by `q`, which no synthetic name has."""
        name = self.draw_model().name
        index = self.random.choice(
            [index for index, character in enumerate(name) if character.isalnum()]
        )
        return quote(f"{name[:index]}q{name[index + 1 :]}")

    def draw_filters(self):
        names = self.random.sample(sorted(FILTERS), 2)
        return urlencode({name: self.random.choice(FILTERS[name]) for name in names})

    def draw_retail_name(self):
        return quote(f"{self.random.choice(PRODUCT_LINES)} {self.random.choice(TERABYTES[2:])}tb")

    def draw_capacity_range(self):
        low, high = sorted(int(size * 1e12) for size in self.random.sample(TERABYTES, 2))
        return f"min_capacity_bytes={low}&max_capacity_bytes={high}"

    def draw_ranking(self):
        return (
            f"by={self.random.choice(RANKINGS)}&brand={quote(self.random.choice(FILTERS['brand']))}"
        )

    def draw_metric_values(self):
        metric = self.random.choice(METRICS)
        return f"drive={self.draw_name()}&{metric}={self.random.randint(100, 200)}"

    def draw_pair(self):
        return f"drive={self.draw_name()}&drive={self.draw_name()}"

    def draw_six_drives(self):
        return "&".join(self.draw_pair() for _ in range(3))

    def draw_run_id(self):
        return self.random.choice(self.site.run_ids)

    def draw_batch(self):
        """Return a batch of the names that `draw_name` returns, so that their times compare."""
        return json.dumps({"drives": [self.draw_model().name for _ in range(BATCH_SIZE)]})

    def draw_variant_batch(self):
        drives = [
            {"model": self.draw_model().raw_name, "firmware": self.random.choice(FIRMWARES)}
            for _ in range(BATCH_SIZE)
        ]
        return json.dumps({"drives": drives})


def build_read_cases(site, is_postgres):
    lookup_goal, search_goal, drive_page_goal, list_goal = (
        (30, 15, 10, 5) if is_postgres else (45, 20, 15, 6)
    )
    generator, busiest = RequestGenerator(site), quote(site.busiest.name)
    report = (SAMPLES / "smartctl-ata.json").read_text().replace("\n", "")

    def build_case(name, path, get_argument=str, goal=None, status=200):
        return Case(
            name, [path.format(get_argument()) for _ in range(REQUEST_COUNT)], goal, status=status
        )

    def build_batch_case(name, draw_body):
        return Case(name, [draw_body() for _ in range(200)], post_to="/api/v1/lookups")

    def build_paste_case(sample):
        body = urlencode({"text": (SAMPLES / sample).read_text()})
        return Case(f"Paste page, `{sample}`", [body], post_to="/check")

    return [
        build_case(LOOKUP, "/api/v1/drives/{}", generator.draw_name, lookup_goal),
        build_case("Lookup, busiest model", f"/api/v1/drives/{busiest}"),
        build_case("Lookup, variant and firmware", "/api/v1/drives/{}", generator.draw_variant),
        build_case("Lookup, unknown drive", "/api/v1/drives/{}", generator.draw_typo, status=404),
        build_case("Search", "/api/v1/drives?q={}", generator.draw_fragment, search_goal),
        build_case("Search, with a typo", "/api/v1/drives?q={}", generator.draw_typo),
        build_case("Search, by retail name", "/api/v1/drives?q={}", generator.draw_retail_name),
        build_case("Capacity range", "/api/v1/drives?{}", generator.draw_capacity_range),
        build_case(
            "Comparison with a model", "/api/v1/comparison?{}", generator.draw_metric_values
        ),
        build_case(
            "Filtered list with counts", "/api/v1/drives?{}", generator.draw_filters, list_goal
        ),
        build_case("Compare", "/api/v1/compare?{}", generator.draw_pair, list_goal),
        build_case("Compare as CSV", "/api/v1/compare.csv?{}", generator.draw_pair),
        build_case("Versions as CSV", "/api/v1/versions.csv?drive={}", generator.draw_name),
        build_case("Misreporting", "/api/v1/misreporting"),
        build_case("Most wanted", "/api/v1/wanted"),
        build_case("Rankings", "/api/v1/rankings?{}", generator.draw_filters),
        build_case("Rankings by metric", "/api/v1/rankings?{}", generator.draw_ranking),
        build_case("Matrix", "/api/v1/matrix?drive={}", generator.draw_name),
        build_case("Matrix as CSV", "/api/v1/matrix.csv?drive={}", generator.draw_name),
        build_case("Latest runs", "/api/v1/runs"),
        build_case("Runs of a model", "/api/v1/runs?drive={}", generator.draw_name),
        build_case("Runs of the busiest model", f"/api/v1/runs?drive={busiest}"),
        build_case("Runs of a firmware", "/api/v1/runs?drive={}", generator.draw_firmware),
        build_case("Run", "/api/v1/runs/{}", generator.draw_run_id),
        build_case("Passes as CSV", "/api/v1/runs/{}/passes.csv", generator.draw_run_id),
        build_case("Envelope", "/api/v1/runs/{}/envelope", generator.draw_run_id),
        build_case("Summary", "/api/v1/summary"),
        build_case("Feed", "/api/v1/findings.atom"),
        build_case("OpenAPI document", "/api/v1/openapi.json"),
        build_batch_case(BATCH_LOOKUP, generator.draw_batch),
        build_batch_case(f"{BATCH_LOOKUP}, with firmware", generator.draw_variant_batch),
        Case("Read a smartctl report", [report], post_to="/api/v1/readings?contribute=false"),
        build_case("Home page", "/"),
        build_case("Search page", "/?q={}", generator.draw_fragment),
        build_case("Drive page", "/drives/{}", generator.draw_name, drive_page_goal),
        build_case("Drive page, busiest model", f"/drives/{busiest}", goal=drive_page_goal),
        build_case("Filtered list page", "/drives?{}", generator.draw_filters, list_goal),
        build_case("Compare page", "/compare?{}", generator.draw_pair, list_goal),
        build_case("Compare page, six drives", "/compare?{}", generator.draw_six_drives),
        build_case("Run page", "/runs/{}", generator.draw_run_id),
        build_case("Runs page", "/runs?drive={}", generator.draw_name),
        build_case("Rankings page", "/rankings?{}", generator.draw_ranking),
        build_case("Misreporting page", "/misreporting"),
        build_case("Most wanted page", "/wanted"),
        *map(build_paste_case, PASTE_SAMPLES),
    ]


def build_plain_cases(paths):
    return [Case(f"`{path}`", [path]) for path in paths]


def build_datasette_cases(site):
    """The same queries, without the stored documents, facets or counts that would slow it."""
    generator, table = RequestGenerator(site), "/truesector/app_drive"
    minimal_options = "_nocol=document&_nocol=aggregate&_size=50&_nofacet=1&_nocount=1&_nosuggest=1"

    def build_case(name, path):
        return Case(name, [path() for _ in range(REQUEST_COUNT)])

    def build_filtered_path():
        brand = quote(site.random.choice(FILTERS["brand"]))
        return f"{table}?brand={brand}&media_type=hdd&_sort_desc=drive_count&{minimal_options}"

    return [
        build_case(
            "Lookup", lambda: f"{table}.json?key={generator.draw_model().key}&{minimal_options}"
        ),
        build_case(
            "Search",
            lambda: f"{table}.json?model__contains={generator.draw_fragment()}&{minimal_options}",
        ),
        build_case("Filtered list page", build_filtered_path),
    ]


def build_rest_framework_cases(site):
    generator = RequestGenerator(site)
    return [Case("Lookup", [f"/drives/{generator.draw_model().key}" for _ in range(REQUEST_COUNT)])]
