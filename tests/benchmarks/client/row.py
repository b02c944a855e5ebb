from typing import NamedTuple


class Row(NamedTuple):
    case: str
    goal: str
    result: str
    is_met: bool | None  # None where there is no goal
    fio: str = ""
