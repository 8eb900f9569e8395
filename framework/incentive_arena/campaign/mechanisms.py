"""From the name in a log to a policy, and whether that policy can run this campaign."""

import copy
from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np

from incentive_arena.campaign.replay import Start, Terms
from incentive_arena.errors import InputError, explain
from incentive_arena.protocol.changes import objection
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Plugins, Registry
from incentive_arena.toolkit.arrays import Floats

_CONSEQUENCES = {
    "delay": "so each of `open_tickets()` must be reported or cancelled before the next offer",
    "arrivals": "so it cannot take a new arm",
    "people": "so it cannot be told the person",
}


@attrs.frozen
class Mechanism:
    name: str
    policy: CompensationPolicy
    parameters: dict[str, Any]

    @property
    def handles_delay(self) -> bool:
        return objection(self.policy, ["delay"], self.policy.needs) is None

    def start(self, terms: Terms, pool: int, changes: Collection[str]) -> Start:
        if self.policy.sees_user:
            raise InputError(
                f"{self.name} is on the no-gap track: it needs the user's own estimates, "
                "which a campaign does not have; choose a gap mechanism"
            )
        if reason := objection(self.policy, (), terms.public):
            raise InputError(f"{self.name} cannot run this campaign: {reason}, as `public=` does")
        for kind in sorted(changes):
            if reason := objection(self.policy, [kind], terms.public):
                so = _CONSEQUENCES.get(kind, "so it cannot run this campaign")
                raise InputError(f"{self.name}: {reason}, {so}")
        return Start(self.name, self.parameters, pool, sorted(changes))

    def require_startable(self, terms: Terms, start: Start, rows: Sequence[Floats]) -> None:
        """Find features that the policy refuses before the log has them for ever."""
        try:
            side = terms.side(rows, start)
            if side.changing:
                side.turn(np.ones((1, start.pool), bool), side.pool)
            terms.started(self.policy, side)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.name} cannot start on these arms: {explain(error)}") from error


class Mechanisms:
    """Only the caller's plugins are loaded. A log names no file, so opening one runs no code."""

    def __init__(self, plugins: Plugins) -> None:
        self._registry = Registry.load(plugins)
        self._chosen: dict[str, Mechanism] = {}

    def choose(self, choice: str | CompensationPolicy) -> Mechanism:
        registry = self._registry
        if isinstance(choice, str):
            name, policy = choice, registry.resolve(MECHANISM, choice).instance
        else:
            name, policy = registry.adopt(MECHANISM, choice).name, copy.deepcopy(choice)
        self._chosen[name] = Mechanism(name, policy, registry.parameters(policy))
        return self._chosen[name]

    def of(self, start: Start) -> Mechanism:
        try:
            return self._chosen.get(start.mechanism) or self.choose(start.mechanism)
        except InputError as error:
            raise InputError(
                f"the campaign's mechanism cannot be made ({error}); "
                "give Campaign.open its `plugins=`, or a `mechanism=`"
            ) from None
