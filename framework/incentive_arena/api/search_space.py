"""The settings among which a tuning chooses. Each is named by its spec."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Self

import attrs

from incentive_arena.api.experiment import one_mechanism
from incentive_arena.api.rows import Row
from incentive_arena.errors import InputError
from incentive_arena.protocol.parameters import Search, parameter_fields
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry
from incentive_arena.registry.specs import changed, format_spec, parse_spec, plain, value_type
from incentive_arena.toolkit.arrays import Floats

_EDGE = 0.05


@attrs.frozen
class SearchSpace:
    policy: CompensationPolicy
    held: bool
    """Whether the caller gave an instance, which no registered name need be able to make."""
    name: str
    label: str | None
    fixed: dict[str, str]
    ranges: dict[str, Search]
    whole_numbers: set[str]

    @classmethod
    def of(cls, registry: Registry, row: Row) -> Self:
        found = one_mechanism(registry, row.mechanism)
        policy, fields = found.instance, parameter_fields(found.instance)
        if isinstance(row.mechanism, str):
            name, fixed = parse_spec(row.mechanism)
        else:
            name, fixed = type(policy).__name__, {}
            fields = {
                k: f for k, f in fields.items() if plain(getattr(policy, k)) == plain(f.default)
            }
        searches = {k: f.metadata.get("search") for k, f in fields.items() if k not in fixed}
        if not (ranges := {key: search for key, search in searches.items() if search}):
            raise InputError(
                f"{found.name} has no parameter left to tune; "
                "declare one with parameter(..., search=Search(low, high))"
            )
        whole_numbers = {k for k in ranges if value_type(policy, fields[k])[0] is int}
        return cls(policy, found.held, name, row.label, fixed, ranges, whole_numbers)

    def mechanism(self, spec: str) -> str | CompensationPolicy:
        if not self.held:
            return spec
        values = {
            key: None if text == "None" else (int if key in self.whole_numbers else float)(text)
            for key, text in parse_spec(spec)[1].items()
        }
        return changed(self.policy, **values)

    def spec(self, point: Floats) -> str:
        """The setting at a point of the unit cube."""
        values = {}
        for (key, search), share in zip(self.ranges.items(), point.tolist(), strict=True):
            low, high = search.low, search.high
            # Short enough to type, with extra digits only where the range is narrow.
            digits = 3 + max(0, math.floor(math.log10(max(abs(low), abs(high)) / (high - low))))
            value = min(max(float(f"{_between(search, share):.{digits}g}"), low), high)
            values[key] = round(value) if key in self.whole_numbers else value
        return self._spec(values)

    def at_edge(self, spec: str) -> Iterator[str]:
        """The parameters that lie near an end of their range, or beyond it."""
        texts = parse_spec(spec)[1]
        for key, search in self.ranges.items():
            low, high = (_between(search, share) for share in (_EDGE, 1 - _EDGE))
            if texts[key] != "None" and not low < float(texts[key]) < high:
                yield key

    def presets(self, registry: Registry) -> dict[str, str]:
        """Its own setting and that of each registered mechanism of its class, with their names."""
        kin = [e for e in registry.entries(MECHANISM) if type(e.instance) is type(self.policy)]
        found: dict[str, str] = {}
        for name, policy in [(self.name, self.policy), *((e.name, e.instance) for e in kin)]:
            spec = self._spec({key: getattr(policy, key) for key in self.ranges})
            # A preset's values may not go with those that the caller fixed.
            with contextlib.suppress(InputError, ValueError):
                one_mechanism(registry, self.mechanism(spec))
                found.setdefault(spec, name)
        return found

    def _spec(self, values: Mapping[str, object]) -> str:
        return format_spec(self.name, {**self.fixed, **values})


def _between(search: Search, share: float) -> float:
    low, high = search.low, search.high
    return low * math.pow(high / low, share) if search.log else low + (high - low) * share
