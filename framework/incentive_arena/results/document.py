"""`Results`: what `compare` returns, and what a results file holds."""

import functools
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import attrs

from incentive_arena.errors import InputError, unknown
from incentive_arena.files import read_text, write_atomically
from incentive_arena.registry.kinds import FORMAT
from incentive_arena.registry.registry import Registry, StrPath
from incentive_arena.results.ranking import scenario_ratios, standings
from incentive_arena.results.reading import FORMAT_VERSION, ResultsFile, read_results
from incentive_arena.results.records import (
    PER_SEED,
    Entry,
    MechanismInfo,
    Ratio,
    ScenarioInfo,
    Setup,
    Standing,
    json_line,
)
from incentive_arena.results.rivals import worst_scenario
from incentive_arena.results.statistics import METHOD
from incentive_arena.results.unranked import Unranked, unranked_rows

DETAILS = (
    "scenarios",
    "intervals",
    "axes",
    "totals",
    "worst-tenth",
    "refusals",
    "overpayment",
    "growth",
)
"""What a table shows only on request."""

type Format = Callable[["Results", Collection[str]], str | bytes]
"""Renders results, with the details asked for by `--show`, as text or as a figure's bytes."""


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
        ranked = [entry for entry in self.entries if entry.mechanism not in self.unranked]
        infos, ratios = {info.name: info for info in self.mechanisms}, self.comparable_ratios

        def with_worst(standing: Standing) -> Standing:
            row, floor = infos[standing.mechanism], self.setup.floor
            worst = worst_scenario(row, self.mechanisms, ratios, self.paying_nothing, floor)
            return attrs.evolve(standing, worst_scenario=worst)

        return tuple(map(with_worst, standings(ranked, self.scenarios, self.setup, ratios)))

    @functools.cached_property
    def unranked(self) -> dict[str, Unranked]:
        """Each mechanism that has no rank, and why."""
        return unranked_rows(self.mechanisms, self.entries, self.setup)

    @functools.cached_property
    def ratios(self) -> dict[str, dict[str, Ratio]]:
        """By mechanism and scenario, for every entry that ran, ranked or not."""
        return scenario_ratios(self.entries, self.scenarios, self.setup.price)

    @functools.cached_property
    def comparable_ratios(self) -> dict[str, dict[str, Ratio]]:
        """The ratios that a board sets side by side: none of a row that saw another price."""
        barred = {name for name, why in self.unranked.items() if not why.comparable}
        return {name: row for name, row in self.ratios.items() if name not in barred}

    @functools.cached_property
    def paying_nothing(self) -> frozenset[str]:
        """The rows of `comparable_ratios` that paid no money in any run."""
        payers = {entry.mechanism for entry in self.entries if any(entry.money_paid)}
        return frozenset(self.comparable_ratios.keys() - payers)

    @property
    def failures(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.status == "failed")

    @property
    def not_applicable(self) -> tuple[Entry, ...]:
        """The entries whose mechanism cannot play their scenario, which is no failure."""
        return tuple(entry for entry in self.entries if entry.status == "not-applicable")

    def at_price(self, price: float) -> Results:
        """The same runs, scored with another price of compensation.

        A mechanism that saw the price would have played otherwise, so it gets no rank.
        """
        return attrs.evolve(self, setup=attrs.evolve(self.setup, price=checked_price(price)))

    def to_records(self) -> list[dict[str, Any]]:
        """One dict for each finished run, ready for `pandas.DataFrame`.

        Parameters are under `mechanism.NAME` and `scenario.NAME`, and axes under `axis.NAME`.
        """
        mechanisms = {m.name: _prefixed("mechanism", m.parameters) for m in self.mechanisms}
        scenarios = {
            s.name: _prefixed("scenario", s.parameters) | _prefixed("axis", s.axes)
            for s in self.scenarios
        }
        records = []
        for entry in (entry for entry in self.entries if entry.status == "ok"):
            names = {"mechanism": entry.mechanism, "scenario": entry.scenario, "track": entry.track}
            columns = {"seed": entry.seeds} | {name: getattr(entry, name) for name in PER_SEED}
            columns["cost"] = entry.costs(self.setup.price).tolist()
            for name, values in entry.own_totals.items():
                columns[f"total.{name}" if name in names | columns else name] = values
            about = mechanisms[entry.mechanism] | scenarios[entry.scenario]
            for run in zip(*columns.values(), strict=True):
                records.append(names | dict(zip(columns, run, strict=True)) | about)
        return records

    def to_json(self) -> str:
        """The results file, with one line for each row so that it stays small and diffs well."""
        lists = {
            "ranking": map(json_line, self.ranking),
            "mechanisms": map(json_line, self.mechanisms),
            "scenarios": map(json_line, self.scenarios),
            "results": (entry.line for entry in self.entries),
        }
        parts = [f'"format_version": {FORMAT_VERSION}', f'"setup": {json_line(self.setup)}']
        parts.append(f'"ranking_method": {METHOD}')
        for key, lines in lists.items():
            parts.append(f'"{key}": [\n' + ",\n".join(lines) + "\n]")
        return "{\n" + ",\n".join(parts) + "\n}\n"

    def save(self, path: StrPath) -> None:
        write_atomically(Path(path), self.to_json())

    @classmethod
    def load(cls, path: StrPath) -> Results:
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


def load_with_claims(path: Path) -> tuple[Results, ResultsFile]:
    """A file's results, and the file itself, with the ranking that it claims for them."""
    text = read_text(path)
    try:
        file = read_results(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Results(file.setup, file.mechanisms, file.scenarios, file.results), file


def checked_details(asked: Collection[str]) -> tuple[str, ...]:
    if wrong := sorted(set(asked) - {*DETAILS, "all"}):
        raise unknown("detail", wrong[0], [*DETAILS, "all"])
    return tuple(detail for detail in DETAILS if detail in asked or "all" in asked)


def checked_price(price: float) -> float:
    if not 0 <= price <= 1e12:
        raise InputError(f"price must be from 0 to 1e12, got {price}")
    return float(price)


def _prefixed(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{name}": value for name, value in values.items()}
