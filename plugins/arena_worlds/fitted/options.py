"""The parameters that say how arms are fitted to a table."""

import attrs

from arena_worlds.tables.options import USUAL_NAME, RatedOptions, TableOptions
from incentive_arena import InputError, parameter

MAX_RATED_ARMS = 5_000


@attrs.frozen(kw_only=True, slots=False)
class RatingsOptions(RatedOptions):
    arms: int | None = parameter(
        None,
        "How many of the most-rated items are arms; by default up to 100.",
        at_least=2,
        at_most=MAX_RATED_ARMS,
    )
    features: str = parameter(
        "factors", "What the system sees: factors or indices.", choices=("factors", "indices")
    )
    system_dim: int | None = parameter(
        None, "Factors the system sees; by default up to 30, and at least user_dim.", at_least=1
    )
    user_dim: int = parameter(5, "Factors the user sees.", at_least=1)
    min_ratings: int = parameter(5, "Arms that a person must have rated to count.", at_least=2)

    def __attrs_post_init__(self) -> None:
        if self.system_dim is not None and self.user_dim > self.system_dim:
            raise InputError(
                f"user_dim must be at most system_dim ({self.system_dim}), got {self.user_dim}"
            )
        if self.system_dim is not None and self.features == "indices":
            raise InputError("system_dim has no meaning with features=indices")
        if self.arms is not None and self.arms <= self.user_dim:
            raise InputError(f"arms must be above user_dim ({self.user_dim}), got {self.arms}")


@attrs.frozen(kw_only=True, slots=False)
class ArmsOptions(TableOptions):
    layout: str = parameter(
        "table",
        "table (a row for each arm) or log (a row for each showing, averaged by arm).",
        choices=("table", "log"),
    )
    features: str = parameter(
        "columns", "What the system sees: columns or indices.", choices=("columns", "indices")
    )
    rescale: bool = parameter(False, "Scale each side's features to a largest norm of 1.")
    id_column: str = parameter("", f"The column of the arms' ids; {USUAL_NAME}")
    mean_column: str = parameter("", f"The column of mean rewards; {USUAL_NAME}")
    system_columns: str = parameter("", "The system's features, as NAME+NAME; by default, v1 ...")
    user_columns: str = parameter("", "The user's features, as NAME+NAME; by default, x1 ...")

    def __attrs_post_init__(self) -> None:
        if self.system_columns and self.features == "indices":
            raise InputError("system_columns has no meaning with features=indices")
