"""The parameters that say how a table is read. Scenarios inherit them, and readers are handed them.

These classes have no slots, since a scenario has another base that does.
"""

import attrs

from incentive_arena import parameter

USUAL_NAME = "by default, one with a usual name."


@attrs.frozen(kw_only=True, slots=False)
class TableOptions:
    decimal: str = parameter(
        "auto", "The decimal mark: auto, point or comma.", choices=("auto", "point", "comma")
    )
    check_columns: bool = parameter(
        True, "Stop and ask where the data contradict a guessed column.", formerly=False
    )


@attrs.frozen(kw_only=True, slots=False)
class RatedOptions(TableOptions):
    """For any table of people's ratings of items."""

    layout: str = parameter(
        "long",
        "long (a row for each rating) or wide (a row for each person, a column for each item).",
        choices=("long", "wide"),
    )
    header: str = parameter(
        "auto",
        "Whether a row names the columns: auto, yes or no.",
        choices=("auto", "yes", "no"),
        formerly="yes",
    )
    user_column: str = parameter("", f"The column of people; {USUAL_NAME}")
    item_column: str = parameter("", f"The column of items; {USUAL_NAME}")
    rating_column: str = parameter("", f"The column of ratings; {USUAL_NAME}")
    time_column: str = parameter("", f"The column of times, or none; {USUAL_NAME}")
    rating: str = parameter(
        "column",
        "column, or repeat to read orders and count buying again as liking.",
        choices=("column", "repeat"),
    )
    missing: str = parameter(
        "ask",
        "The code for 'not rated', such as 0 or 99, or none; ask stops if a value looks like one.",
        formerly="none",
    )
    normalize_ids: bool = parameter(
        True, "Take 7.0 as 7, and ids that differ only in Unicode form as one.", formerly=False
    )
    transform: str = parameter(
        "none", "none, or log to read counts as log(1 + count).", choices=("none", "log")
    )
