"""A page that holds its own style and charts, and needs no script: for a file or a notebook."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

import attrs
lazy import jinja2
lazy from matplotlib.ticker import MaxNLocator

from arena_worlds.market import words
from incentive_arena import InputError
from incentive_arena.support import write_atomically


@attrs.frozen
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: Sequence[str]


@attrs.frozen
class Axis:
    """Round numbers that span some values and zero."""

    ticks: list[float]

    @classmethod
    def around(cls, values: Sequence[float]) -> Axis:
        low, high = min(0, *values), max(0, *values)
        locator = MaxNLocator(4, steps=[1, 2, 5, 10])
        return cls([float(tick) for tick in locator.tick_values(low, high if high > low else 1)])

    def at(self, value: float) -> float:
        """As a percentage of its length."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@attrs.frozen
class Intervals:
    title: str
    rows: Sequence[tuple[str, float, float, float]]
    """A label, a mean, and its interval."""


@attrs.frozen
class Curve:
    title: str
    points: Sequence[tuple[float, ...]]
    """A number of visits, a mean, and its interval."""
    now: int
    """Later visits are a forecast."""


@attrs.frozen
class Bars:
    title: str
    rows: Sequence[tuple[str, float, float]]
    """A label, the money spent, and the money held."""


@attrs.frozen
class Page:
    subject: str
    headline: str
    """Its first sentence is the heading."""
    facts: Sequence[tuple[str, str]]
    charts: Sequence[Intervals | Curve | Bars]
    tables: Sequence[Table]
    notes: Sequence[str]


class HasPage:
    __slots__ = ()

    def page(self) -> Page:
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """As one HTML file, which needs no other."""
        if Path(path).suffix.lower() != ".html":
            raise InputError(f"cannot write {path}: a page needs a name ending in .html")
        write_atomically(Path(path), _template().render(page=self.page(), is_file=True))

    def _repr_html_(self) -> str:
        return _template().render(page=self.page(), is_file=False)


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arena_worlds.market", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: words.visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"Axis": Axis, "number": words.number, "money": words.money}
    return environment.get_template("page.html")
