"""Property tests that combine samples, and that store what was parsed."""

import json

from hypothesis import given
from hypothesis import strategies as st

from app.assessment.runs import parse_imported_run, parse_run
from app.errors import InputError
from app.importers import parse_file
from tests.importers.samples import SAMPLES, clear_unit_id, parse_single_item
from tests.importers.test_pastes import TRANSFORMS

JSON_SAMPLES = [name for name in SAMPLES if name.endswith(".json")]
# One sample for each model: output without a model, or with the same model, may be merged.
NAMED_SAMPLES = list(
    {model: name for name in SAMPLES if (model := parse_single_item(SAMPLES[name]).model)}.values()
)
COMPOSABLE_TRANSFORMS = [
    *("a prompt above and below", "prose around it", "mail quoting", "indented", "code fences"),
    *("trailing spaces", "double spacing", "no-break spaces", "terminal colours", "CRLF"),
]
EDGE_CASES = st.sampled_from([0, -1, 511, 2**31, 2**63, 10**400, "", "0", "4k", "write:0", "SSD"])
SCALARS = EDGE_CASES | st.none() | st.booleans() | st.floats() | st.text(max_size=8)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.text(), SCALARS, max_size=2)


def iterate_members(value):
    """Yield (container, key) for every member of a JSON value, recursively."""
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iterate_members(value[key])


@given(
    st.lists(st.sampled_from(NAMED_SAMPLES), min_size=1, max_size=4, unique=True),
    st.lists(st.sampled_from(COMPOSABLE_TRANSFORMS), max_size=4, unique=True),
)
def test_concatenated_and_transformed_samples_equal_originals(names, transforms):
    text = "".join(SAMPLES[name] for name in names)
    for transform in transforms:
        text = TRANSFORMS[transform](text)
    expected = [clear_unit_id(parse_single_item(SAMPLES[name])) for name in names]
    assert list(map(clear_unit_id, parse_file(text.encode()))) == expected


@given(st.sampled_from(JSON_SAMPLES), st.data())
def test_mutated_json_is_rejected_or_round_trips(name, data):
    document = json.loads(SAMPLES[name])
    container, key = data.draw(st.sampled_from(list(iterate_members(document))))
    container[key] = data.draw(VALUES)
    try:
        report = parse_single_item(json.dumps(document))
    except InputError:
        return
    stored = report.serialize()
    assert parse_run(report.source, stored) == parse_imported_run(report)
