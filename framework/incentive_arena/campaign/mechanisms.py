"""From the name in a log to a policy, and whether that policy can run this campaign."""

import contextlib
import copy
from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np

from incentive_arena.campaign.terms import Start, Terms
from incentive_arena.errors import InputError, explain
from incentive_arena.protocol.changes import objection
from incentive_arena.protocol.players import CompensationPolicy, mechanism_version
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
    version: int
    built_in: bool

    def succeeds(self, start: Start) -> bool:
        """Whether the log was written by another version of it."""
        if start.version is None:  # a plugin's `version` may then have meant something else
            return self.built_in and self.version > 1
        return self.version != start.version

    def handled(self, *kinds: str) -> set[str]:
        """Those of these kinds of change that it handles."""
        return {kind for kind in kinds if not objection(self.policy, [kind], self.policy.needs)}

    def changes_for(self, events: Collection[str]) -> set[str]:
        """What it must be told at the start, in order to meet these kinds of event."""
        changes: set[str] = set()
        if "cancel" in events or "expire" in events:
            changes |= self.handled("walk-aways")
        if "unrated" in events:
            changes |= self.handled("unrated", "delay") or {"delay"}
        return changes | ({"delay"} if "rate" in events else set())

    def start(self, terms: Terms, pool: int, changes: Collection[str]) -> Start:
        if self.policy.sees_user:
            raise InputError(
                f"{self.name} is on the no-gap track: it needs the user's own estimates, "
                "which a campaign does not have; choose a gap mechanism"
            )
        if reason := objection(self.policy, (), terms.public):
            how = '{"raters": {item_id: count}}' if "raters" in reason else "{name: values}"
            raise InputError(f"{self.name} cannot run this campaign: {reason}; pass public={how}")
        for kind in sorted(changes):
            if reason := objection(self.policy, [kind], terms.public):
                so = _CONSEQUENCES.get(kind, "so it cannot run this campaign")
                raise InputError(f"{self.name}: {reason}, {so}")
        return Start(self.name, self.parameters, pool, sorted(changes), self.version)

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
            named = registry.resolve(MECHANISM, choice)
            name, policy = choice, named.instance
        else:
            named = registry.adopt(MECHANISM, choice)
            name, policy = named.name, copy.deepcopy(choice)
        built_in = named.provider is not None and named.provider.name == "incentive-arena"
        parameters, version = registry.parameters(policy), mechanism_version(policy)
        self._chosen[name] = Mechanism(name, policy, parameters, version, built_in)
        return self._chosen[name]

    def of(self, start: Start) -> Mechanism:
        """The mechanism that a log names, or else today's version of it."""
        try:
            return self._chosen.get(start.mechanism) or self.choose(start.mechanism)
        except InputError as error:
            with contextlib.suppress(InputError):  # another version may have had other parameters
                plain = self.choose(start.mechanism.partition(":")[0])
                if plain.succeeds(start):
                    return plain
            raise InputError(
                f"the campaign's mechanism cannot be made ({error}); "
                "give Campaign.open its `plugins=`, or a `mechanism=`"
            ) from None
