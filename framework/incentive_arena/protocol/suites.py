"""Named sets of scenarios."""

from collections.abc import Sequence

import attrs

from incentive_arena.errors import InputError
from incentive_arena.protocol.limits import MAX_SEEDS
from incentive_arena.protocol.parameters import parameter

DEFAULT_FLOOR = 0.01
"""The floor of scenarios that are named one by one."""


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
    _earlier: Sequence[Suite] = attrs.field(default=(), kw_only=True, alias="earlier")
    """Its earlier versions, as they were released. The underscore keeps it from the parameters."""

    def __attrs_post_init__(self) -> None:
        versions = [each.version for each in self._earlier]
        if len(set(versions)) < len(versions) or max(versions, default=0) >= self.version:
            raise InputError(f"each earlier suite needs a version of its own, below {self.version}")

    def at_version(self, version: int) -> Suite:
        """This suite as it was at that version."""
        versions = {each.version: each for each in (*self._earlier, self)}
        if version not in versions:
            known = " and ".join(map(str, sorted(versions)))
            raise InputError(f"it has no version {version}, only {known}")
        return versions[version]

    def renamed(self, old: str, new: str) -> Suite:
        """This suite, in all its versions, with another name for one scenario."""
        specs = (spec.partition(":") for spec in self.scenarios)
        scenarios = [(new if name == old else name) + colon + rest for name, colon, rest in specs]
        earlier = [each.renamed(old, new) for each in self._earlier]
        return attrs.evolve(self, scenarios=tuple(scenarios), earlier=earlier)

    @property
    def members(self) -> list[str]:
        """The scenarios of this draw."""
        return [spec.replace("{draw}", str(self.draw)) for spec in self.scenarios]
