"""A synthetic site of any size, written as a dump. None of it is a real drive's."""

import hashlib
import json
import random
import re
from base64 import b64decode
from dataclasses import dataclass
from itertools import product
from string import ascii_uppercase, digits

from app import seed
from app.naming import parse_name
from app.reports.identity import DriveIdentity
from tests import bench_factories, factories
from tests.paths import ROOT

SAMPLES = ROOT / "tests/data/samples"
RUNS_PER_MODEL = 15
FIRMWARES = ("1.01", "2.02", "3.03")
# One model has a thirtieth of all runs.
BUSIEST_SHARE = 30
# The share of runs that come from `bench`. The others are alignment tests.
BENCH_SHARE = 0.25
# `#` stands for a digit and `@` for an upper-case letter.
HARD_DRIVES = (
    "WDC WD##@@@@-##@@@@0",
    "ST####@@###-#@@###",
    "TOSHIBA MG0#ACA###@",
    "HGST HUS72####AL@6##",
)
SOLID_STATE = ("Samsung SSD ### @@@ 500GB", "INTEL SSDSC2@@###G#", "Kingston @@### 240GB")
TERABYTES = (0.2, 0.5, 1, 2, 4, 8, 18)


@dataclass(frozen=True)
class Model:
    raw_name: str
    name: str
    key: str
    unit_bytes: int | None
    tps: int
    read_mb_per_s: int
    facts: dict


class SyntheticSite:
    def __init__(self, model_count):
        self.random = random.Random(model_count)
        models = {}
        while len(models) < model_count:
            model = self.create_model()
            models[model.key] = model
        self.models = list(models.values())
        # The last tenth have only reported their sizes.
        self.measured = self.models[: model_count * 9 // 10]
        self.busiest = self.models[0]
        self.run_count = model_count * RUNS_PER_MODEL
        self.run_ids = []

    def create_model(self):
        choose = self.random.choice
        name_pattern = choose(HARD_DRIVES * 2 + SOLID_STATE)
        alphabets = {"#": digits, "@": ascii_uppercase.replace("Q", "")}
        name = parse_name("".join(choose(alphabets.get(symbol, symbol)) for symbol in name_pattern))
        unit_bytes = choose([4096, None])
        facts = {
            "rotation_rpm": choose([5400, 7200]) if name_pattern in HARD_DRIVES else 0,
            "capacity_bytes": int(choose(TERABYTES) * 1e12),
            "transport": choose(["sata", "sata", "sas"]),
            "physical_sector_bytes": choose([512, 4096, 4096, 4096]) if unit_bytes else 512,
        }
        tps, read_mb_per_s = self.random.randrange(500, 9000), self.random.randrange(100, 220)
        return Model(name.raw, name.model, name.key, unit_bytes, tps, read_mb_per_s, facts)

    def build_envelope(self, model, firmware=None, signer=None):
        """A new run, by one of a tenth as many submitters as there are runs."""
        speed_factor = self.random.uniform(0.8, 1.2)
        fields = model.facts | {
            "model": model.raw_name,
            "firmware": firmware or self.random.choice(FIRMWARES),
            "unit_id": self.random.randbytes(16).hex(),
        }
        if self.random.random() < BENCH_SHARE:
            report = bench_factories.make_bench_report(model.read_mb_per_s * speed_factor, **fields)
            for zone in report["tests"]["zones"]:
                zone["offset_bytes"] *= model.facts["capacity_bytes"]
                zone["offset_bytes"] //= bench_factories.CAPACITY_BYTES
        else:
            tps = model.tps * speed_factor
            report = factories.make_report(unit_bytes=model.unit_bytes, tps=tps, **fields)
        return factories.sign_document(report, signer or self.draw_signer())

    def draw_signer(self):
        return f"submitter {self.random.randrange(self.run_count // 10)}"

    def build_uploads(self, count, model=None):
        models = [model] * count if model else self.random.choices(self.models, k=count)
        return [self.build_envelope(drawn_model).decode() for drawn_model in models]

    def write_reports(self, directory):
        """A smartctl report of each model."""
        sample = (SAMPLES / "smartctl-ata.txt").read_text()
        directory.mkdir(parents=True)
        for index, model in enumerate(self.models):
            text = re.sub(r"(?m)^(Device Model: +).*", rf"\g<1>{model.raw_name}", sample)
            text = re.sub(r"(?m)^(Serial Number: +).*", rf"\g<1>SYNTHETIC{index}", text)
            (directory / f"{index}.txt").write_text(text)

    def write_dump(self, path):
        with path.open("w") as file:
            for count, line in enumerate(self.generate_dump_lines(), 1):  # noqa: B007
                print(json.dumps(line), file=file)
            print(json.dumps({"type": "end", "lines": count + 1}), file=file)

    def generate_dump_lines(self):
        # With these, the dump's reports replace the seed reports.
        yield {"type": "truesector-dump", "format": 1, "starter_version": seed.compute_version()}
        for model, firmware in product(self.models, FIRMWARES):
            drive = DriveIdentity(model.raw_name, firmware, logical_sector_bytes=512, **model.facts)
            yield {"type": "reported", "drive": drive._asdict(), "units": 1}
        for model, firmware in self.draw_runs():
            signer = self.draw_signer()
            envelope = json.loads(self.build_envelope(model, firmware, signer))
            self.run_ids.append(compute_run_id(envelope))
            yield {
                "type": "run",
                "id": self.run_ids[-1],
                "source": "signed",
                "received_at": "2026-01-01T00:00:00Z",
                "network": factories.make_unit_id(signer),
                "state": "accepted",
                "reviewed": False,
                "upheld": False,
                "envelope": envelope,
            }

    def draw_runs(self):
        runs = list(product(self.measured, FIRMWARES))
        runs += [(self.busiest, None)] * (self.run_count // BUSIEST_SHARE - len(FIRMWARES))
        others = self.measured[1:]
        weights = [rank**-0.5 for rank in range(1, len(others) + 1)]
        popular = self.random.choices(others, weights, k=self.run_count - len(runs))
        runs += [(model, None) for model in popular]
        self.random.shuffle(runs)
        return runs


def compute_run_id(envelope):
    key = bytes.fromhex(envelope["signatures"][0]["keyid"])
    return hashlib.sha256(key + b64decode(envelope["payload"])).hexdigest()[:32]
