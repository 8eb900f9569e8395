"""Named sets of scenarios."""

from collections.abc import Sequence

import attrs

from incentive_arena.protocol.limits import MAX_SEEDS
from incentive_arena.protocol.parameters import parameter


@attrs.frozen
class Suite:
    """A versioned set of scenarios, each given as `name` or `name:key=value,...`."""

    scenarios: Sequence[str]
    version: int = parameter(1, "Raised whenever any of its worlds changes.", at_least=1)
    seeds: int = parameter(32, "Seeds played by default.", at_least=1, at_most=MAX_SEEDS)
    description: str = ""
    draw: int | None = parameter(
        None, "For a generated suite, the number that replaces {draw} in its scenarios.", at_least=0
    )
    floor: float = parameter(
        0.0,
        "Added to each scenario's ratio before the geometric mean, and taken off after it, so "
        "that a ratio near zero cannot swing the score. 0.01 suits most suites.",
        at_least=0,
        at_most=1,
    )

    @property
    def members(self) -> list[str]:
        """The scenarios of this draw."""
        return [spec.replace("{draw}", str(self.draw)) for spec in self.scenarios]
