"""Seeded fuzzing of every importer, and growth of the time with the input's size."""

import contextlib
import random
import time

import pytest

from app.assessment.pasted_drive import build_warnings_without_model
from app.assessment.pasted_summary import summarize_report
from app.errors import InputError
from app.importers import ImportedReport, parse_file
from tests.importers.samples import SAMPLES, TEXT_SAMPLES

TOKENS = [
    "",
    "0",
    "-1",
    "1",
    "520",
    "9" * 12,
    "9" * 400,
    "0x",
    ".",
    ":",
    "\n",
    "\t",
    "\0",
    "²",
    "K",
]
LINES = [line for name in TEXT_SAMPLES for line in SAMPLES[name].splitlines()]


def mutate_samples(rng):
    text = "".join(SAMPLES[name] for name in rng.sample(sorted(SAMPLES), rng.randint(1, 3)))
    lines = text.splitlines()
    for _ in range(rng.randint(1, 6)):
        index = rng.randrange(len(lines))
        line = lines[index]
        start = rng.randint(0, len(line))
        words = line.split(" ")
        words[rng.randrange(len(words))] = rng.choice(TOKENS)
        lines[index] = rng.choice(
            [
                *("", rng.choice(LINES), f"{line}\n{line}", line[:start], " ".join(words)),
                line[:start] + rng.choice(TOKENS) + line[start + rng.randint(0, 4) :],
            ]
        )
    return "\n".join(lines)


@pytest.mark.parametrize("input_count", [300, pytest.param(30_000, marks=pytest.mark.release)])
def test_mutated_input_is_rejected_or_answered(input_count):
    rng = random.Random(input_count)
    report_count = 0
    for _ in range(input_count):
        try:
            items = parse_file(mutate_samples(rng).encode(), resolve_models=lambda names: {})
        except InputError as error:
            items = [error]
        for item in items:
            if isinstance(item, InputError):
                assert "SECRET" not in item.message
                continue
            report_count += 1
            assert ImportedReport.deserialize(item.serialize()).to_report() == item.to_report()
            summarize_report(item, None, build_warnings_without_model(item))
    assert report_count > input_count


def measure_seconds(text):
    start = time.process_time()
    with contextlib.suppress(InputError):
        parse_file(text.encode(), resolve_models=lambda names: {})
    return time.process_time() - start


@pytest.mark.release
@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_time_grows_linearly(name):
    sample = SAMPLES[name]
    for unit in (sample, sample.replace("\n", " "), sample.splitlines()[-1] + "\n", " ", "1", "a_"):
        small, large = (
            measure_seconds(sample.rstrip() + unit * (size // len(unit)))
            for size in (10_000, 80_000)
        )
        # Eight times the input would take 64 times as long if the time were quadratic.
        assert large < 24 * small + 0.2, unit
