"""`Results`: what `compare` returns, and what a results file holds."""

import functools
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.errors import InputError, unknown
from incentive_arena.files import read_text, write_atomically
from incentive_arena.registry.kinds import FORMAT
from incentive_arena.registry.registry import Registry, StrPath
from incentive_arena.results.ranking import standings
from incentive_arena.results.reading import FORMAT_VERSION, structured
from incentive_arena.results.records import (
    PER_SEED,
    Entry,
    MechanismInfo,
    ScenarioInfo,
    Setup,
    Standing,
)

DETAILS = ("scenarios", "worst-tenth", "refusals", "overpayment", "growth")
"""What a table shows only on request."""


@attrs.frozen(repr=False)
class Results:
    """Every mechanism's totals in every scenario, and how they were made."""

    setup: Setup
    mechanisms: tuple[MechanismInfo, ...]
    scenarios: tuple[ScenarioInfo, ...]
    entries: tuple[Entry, ...]

    @functools.cached_property
    def ranking(self) -> tuple[Standing, ...]:
        """Always computed from the entries, never taken from a file."""
        return standings(self.entries, self.scenarios, self.setup.price)

    @property
    def failures(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.status != "ok")

    def at_price(self, price: float) -> "Results":
        """The same runs, scored with another price of compensation."""
        return attrs.evolve(self, setup=attrs.evolve(self.setup, price=checked_price(price)))

    def to_records(self) -> list[dict[str, Any]]:
        """One dict for each finished run, ready for `pandas.DataFrame`."""
        return [
            {"mechanism": entry.mechanism, "scenario": entry.scenario, "track": entry.track}
            | {"seed": seed}
            | {name: getattr(entry, name)[i] for name in PER_SEED}
            | {"cost": entry.regret[i] + self.setup.price * entry.compensation[i]}
            for entry in self.entries
            if entry.status == "ok"
            for i, seed in enumerate(entry.seeds)
        ]

    def to_json(self) -> str:
        """The results file, with one line for each row so that it stays small and diffs well."""
        lists = {
            "ranking": self.ranking,
            "mechanisms": self.mechanisms,
            "scenarios": self.scenarios,
            "results": self.entries,
        }
        parts = [f'"format_version": {FORMAT_VERSION}', f'"setup": {_line(self.setup)}']
        for key, rows in lists.items():
            parts.append(f'"{key}": [\n' + ",\n".join(map(_line, rows)) + "\n]")
        return "{\n" + ",\n".join(parts) + "\n}\n"

    def save(self, path: StrPath) -> None:
        write_atomically(Path(path), self.to_json())

    @classmethod
    def load(cls, path: StrPath) -> "Results":
        """Read a results file. It is data only: nothing in it is imported or run."""
        return load_with_claims(Path(path))[0]

    def render(self, format: str = "table", show: Collection[str] = ()) -> str | bytes:
        """The board in a registered format, with any of `DETAILS`."""
        show = checked_details(show)
        own = Registry.load(third_party=False)
        is_own = any(entry.name == format for entry in own.entries(FORMAT))
        return (own if is_own else Registry.load()).resolve(FORMAT, format).instance(self, show)

    def __repr__(self) -> str:
        return str(self.render("table"))

    def _repr_html_(self) -> str:
        return str(self.render("html"))


def load_with_claims(path: Path) -> tuple[Results, tuple[Standing, ...]]:
    """A file's results, and the ranking that it claims for them."""
    text = read_text(path)
    try:
        file = structured(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Results(file.setup, file.mechanisms, file.scenarios, file.results), file.ranking


def checked_details(asked: Collection[str]) -> tuple[str, ...]:
    if wrong := sorted(set(asked) - {*DETAILS, "all"}):
        raise unknown("detail", wrong[0], [*DETAILS, "all"])
    return tuple(detail for detail in DETAILS if detail in asked or "all" in asked)


def checked_price(price: float) -> float:
    if not 0 <= price <= 1e12:
        raise InputError(f"price must be from 0 to 1e12, got {price}")
    return float(price)


def _line(row: Any) -> str:
    return json.dumps(attrs.asdict(row), separators=(",", ":"), allow_nan=False)
