"""The column that says when each row happened."""

from collections.abc import Container

import numpy as np

from arena_worlds.tables.columns import Columns
from arena_worlds.tables.missing import BLANKS
from arena_worlds.tables.sheet import Role, Sheet
from incentive_arena import Floats

LEAST_TIME = 1e7  # below both 20240101 and any Unix time
_DAY = 86_400
_EVENT = "order|invoice|purchase|transaction|event|review|rating|unix_?review"
_NAMES = [
    rf"time_?stamp|ts|(unix|date)_?time|({_EVENT})_?(time(stamp)?|date(time)?|day)",
    r"date|time|(created|ordered|purchased|rated)(_?(at|on))?|day|week|t_dat",
]
_PLAIN_DATES = ("%Y%m%d", "%d/%b/%y", "%d/%b/%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def time_column(sheet: Sheet, chosen: str, taken: Container[int]) -> int | None:
    """The chosen one, or one with a usual name, or with no header a fourth of large numbers."""
    if chosen == "none":
        return None
    role = Role.named("time", _NAMES, chosen)
    if chosen:
        return role.column(sheet)
    found = role.among(sheet.names)
    if not sheet.has_header:
        late = [(c, cell) for c, cell in enumerate(sheet.rows[0]) if cell.isdecimal()]
        found = [c for c, cell in late if c in (2, 3) and int(cell) > LEAST_TIME]
    return next((column for column in found if column not in taken), None)


def read_times(table: Columns, column: int) -> tuple[Floats, float]:
    """Each row's time, NaN if blank, and the length of a day in it, or 0 if that is not known."""
    sheet, text = table.sheet, f"trim(c{column})"

    def values(sql: str) -> Floats:
        found = sheet.database.execute(f"SELECT ({sql})::DOUBLE AS x FROM cells").fetchnumpy()
        filled: Floats = np.ma.filled(found["x"], np.nan)
        return filled

    def dates(*forms: str) -> str:
        each = [form + clock for form in forms for clock in _CLOCKS]
        return f"epoch(try_strptime(regexp_replace({text}, '[.-]', '/', 'g'), {each}))"

    blank = values(f"lower({text}) IN {BLANKS}") > 0
    if (np.isfinite(numbers := values(f"try_cast({text} AS DOUBLE)")) | blank).all():
        known = numbers[~blank]
        if not len(known) or not 19_000_101 <= known.min() <= known.max() <= 21_001_231:
            # Unix times are in seconds, or in thousandths, millionths or billionths of one.
            size = np.median(known) if len(known) else 0.0
            return numbers, _DAY * 1000.0 ** (np.log10(size / 1e8) // 3) if size > 1e8 else 0.0
    iso = f"CASE WHEN regexp_matches({text}, '^\\d{{4}}') THEN try_cast({text} AS TIMESTAMP) END"
    day_first, month_first = dates("%d/%m/%y", "%d/%m/%Y"), dates("%m/%d/%y", "%m/%d/%Y")
    for rivals in [f"epoch({iso})"], [dates(*_PLAIN_DATES)], [day_first, month_first]:
        if fits := [each for each in map(values, rivals) if (np.isfinite(each) | blank).all()]:
            if np.array_equal(fits[0], fits[-1], equal_nan=True):
                return fits[0], _DAY
            problem = "the day may come before or after the month; write dates as 2024-01-31"
            raise sheet.fault(problem, column=column)
    problem = "its cells are not all numbers or dates of one form, such as 2024-01-31"
    raise sheet.fault(f"{problem}; choose another with time_column=NAME, or none", column=column)
