"""The last resort for text in no known format: find the catalogue's model names in it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from app.importers.base import Format
from app.naming import has_brand, has_model_number, parse_name, split_by_id_name

FORMAT = Format("text", "any text with known model names", anchor="(?!)", category="Any system")

# Maps each of the names that the catalogue knows to its own spelling of it.
type ModelResolver = Callable[[Sequence[str]], Mapping[str, str]]

MAX_SEARCHED_CHARACTERS = 100_000
_MAX_CANDIDATES = 5000
_MAX_NAME_WORDS = 7
_WORD = re.compile(r"[^\W_][\w.+/-]{0,120}+")


def find_models(lines: Sequence[str], resolve_models: ModelResolver) -> list[str]:
    """Return the distinct known models in `lines`, in order. No text of the input is returned."""
    groups = list(islice(_list_candidate_groups(lines), _MAX_CANDIDATES // _MAX_NAME_WORDS))
    model_by_name = resolve_models(list({name: None for group in groups for name in group}))
    models = (next(filter(None, map(model_by_name.get, group)), None) for group in groups)
    names = list(dict.fromkeys(filter(None, models)))
    # A model that is also named with its variant is listed once.
    variant_keys = {parse_name(name).key for name in names if parse_name(name).variant}
    return [
        name
        for name in names
        if parse_name(name).variant or parse_name(name).key not in variant_keys
    ]


def _list_candidate_groups(lines: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield, for each word that may start a name, its distinct readings from long to short."""
    seen_groups = set()
    remaining_count = MAX_SEARCHED_CHARACTERS
    for line in lines:
        words = [
            match[0].rstrip("./-") for match in _WORD.finditer(line, 0, max(remaining_count, 0))
        ]
        remaining_count -= len(line)
        for index, word in enumerate(words):
            group: tuple[str, ...] = ()
            if by_id := split_by_id_name(word.rpartition("/")[2]):
                group = (by_id.model,)
            elif has_model_number(word):
                group = (word,)
            elif has_brand(word):
                name_words = words[index : index + _MAX_NAME_WORDS]
                # A name with a model number is found at that word.
                if not any(map(has_model_number, name_words[1:2])):
                    names = (
                        " ".join(name_words[:count]) for count in range(len(name_words), 0, -1)
                    )
                    group = tuple(name for name in names if _is_plain_name(name))
            if group and group not in seen_groups:
                seen_groups.add(group)
                yield group


def _is_plain_name(name: str) -> bool:
    return any(map(str.isdigit, name)) and not has_model_number(name)
