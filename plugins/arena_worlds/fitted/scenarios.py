"""The `ratings` and `arms` scenarios, and what all scenarios made from a table share."""

import hashlib
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import attrs
import numpy as np

from arena_worlds.fitted.options import ArmsOptions, RatingsOptions
from arena_worlds.fitted.pool import Pool
from arena_worlds.synthetic.scenario import with_click_rates
from arena_worlds.users import Myopic
from incentive_arena import InputError, Scenario, UserModel, World, parameter
lazy from arena_worlds.fitted.arms import read_arms
lazy from arena_worlds.fitted.ratings import read_ratings


class _HasNotes(Protocol):
    @property
    def notes(self) -> tuple[str, ...]: ...


@attrs.frozen(kw_only=True)
class FromTable[Read: _HasNotes](Scenario):
    """A scenario that reads its table once and carries what it found."""

    _READ_WITH: ClassVar[tuple[str, ...]]
    """The parameters that decide what is read."""

    user: UserModel = parameter(Myopic(), "The user model.")
    file: Path | None = parameter(None, "The table: delimited text, Parquet or a workbook.")
    _pool: Read | None = attrs.field(default=None, repr=False)
    _made_from: str = attrs.field(default="", repr=False)

    @classmethod
    def from_frame(cls, frame: object, **parameters: Any) -> Self:
        """The scenario of a pandas, Polars or Arrow table, which is read at once."""
        of_user = {k[5:]: parameters.pop(k) for k in list(parameters) if k.startswith("user.")}
        scenario = cls(**parameters)
        user: Any = scenario.user
        for name in of_user.keys() - attrs.fields_dict(type(user)).keys() if of_user else ():
            raise InputError(f"the user model has no parameter {name!r}")
        if of_user:
            scenario = attrs.evolve(scenario, user=attrs.evolve(user, **of_user))
        return scenario._holding(frame, "")

    @abstractmethod
    def _read(self, source: object) -> Read: ...

    def prepare(self) -> Self:
        if self.file is None:
            if self._pool is None:
                raise InputError("it needs a table; add :file=PATH to its name")
            if self._made_from != self._stamp(""):
                raise InputError("the table is read already; give such parameters to from_frame")
            return self
        path = Path(self.file)
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"cannot read {path}: it is a folder or a pipe, not a file")
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            if self._made_from == self._stamp(content):
                return self
            return attrs.evolve(self, file=path)._holding(path, content)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from None

    def notes(self) -> tuple[str, ...]:
        return self.pool.notes

    @property
    def pool(self) -> Read:
        if self._pool is None:
            raise InputError("the file is not read yet; use what prepare() returns")
        return self._pool

    def _holding(self, source: object, content: str) -> Self:
        return attrs.evolve(self, pool=self._read(source), made_from=self._stamp(content))

    def _stamp(self, content: str) -> str:
        """Of all that the pool depends on, so that a changed copy never keeps a stale one."""
        settings = [getattr(self, name) for name in self._READ_WITH]
        return hashlib.sha256(repr([content, *settings]).encode()).hexdigest()


@attrs.frozen(kw_only=True)
class Ratings(RatingsOptions, FromTable[Pool]):
    """From a table of user, item and rating (file=PATH): each seed plays one person's tastes."""

    _READ_WITH = tuple(attrs.fields_dict(RatingsOptions))

    def _read(self, source: object) -> Pool:
        return read_ratings(source, self)

    def world(self, rng: np.random.Generator) -> World:
        assert self.pool.user_features is not None
        tastes = self.pool.truth[rng.integers(len(self.pool.truth))]
        world = self.pool.world(self.pool.user_features @ tastes, rng)
        return with_click_rates(world) if self.rewards == "clicks" else world


@attrs.frozen(kw_only=True)
class Arms(ArmsOptions, FromTable[Pool]):
    """From a table of arms (file=PATH): system features, user features and mean rewards."""

    _READ_WITH = ("rewards", *attrs.fields_dict(ArmsOptions))

    def _read(self, source: object) -> Pool:
        return read_arms(source, self, clicks=self.rewards == "clicks")

    def world(self, rng: np.random.Generator) -> World:
        return self.pool.world(self.pool.truth, rng)
