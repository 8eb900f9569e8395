"""The `ratings` and `arms` scenarios."""

import hashlib
from abc import abstractmethod
from pathlib import Path
from typing import Self

import attrs
import numpy as np

from arena_worlds.data.pool import Pool
from arena_worlds.synthetic import with_click_rates
from incentive_arena import Floats, InputError, Scenario, World, index_features, parameter

MAX_RATED_ARMS = 5_000
_USUAL_NAME = "by default, one with a usual name."


@attrs.frozen(kw_only=True)
class FromFile(Scenario):
    """A scenario that reads its file once and carries what it found."""

    file: Path | None = parameter(None, "The table, as CSV in UTF-8.")
    decimal: str = parameter(
        "auto", "The decimal mark: auto, point or comma.", choices=("auto", "point", "comma")
    )
    _pool: Pool | None = attrs.field(default=None, repr=False)
    _made_from: str = attrs.field(default="", repr=False)

    @abstractmethod
    def _read(self, path: Path) -> Pool: ...

    def prepare(self) -> Self:
        if self.file is None:
            raise InputError("it needs a table; add :file=PATH to its name")
        path = Path(self.file)
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"cannot read {path}: it is a folder or a pipe, not a file")
            if (made_from := self._digest(path)) == self._made_from:
                return self
            return attrs.evolve(self, file=path, pool=self._read(path), made_from=made_from)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from None

    def notes(self) -> tuple[str, ...]:
        return self.pool.notes

    @property
    def pool(self) -> Pool:
        if self._pool is None:
            raise InputError("the file is not read yet; use what prepare() returns")
        return self._pool

    def _digest(self, path: Path) -> str:
        """Of all that the pool depends on, so that a changed copy never keeps a stale one."""
        unread = {"file", "user", "horizon", "noise", "offered", "description"}
        settings = attrs.asdict(
            self, filter=lambda field, _: field.name not in unread and field.name[0] != "_"
        )
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(repr(settings).encode())
        return digest.hexdigest()

    def _shuffled(self, means: Floats, rng: np.random.Generator) -> World:
        """The pool in a new order, so that an arm's index says nothing about it."""
        order = rng.permutation(len(means))
        system = self.pool.system_features
        return World(
            index_features(len(means)) if system is None else system[order],
            self.pool.user_features[order],
            means[order],
        )


@attrs.frozen(kw_only=True)
class Ratings(FromFile):
    """From a table of user, item and rating (file=PATH): each seed plays one person's tastes."""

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
    user_column: str = parameter("", f"The column of people; {_USUAL_NAME}")
    item_column: str = parameter("", f"The column of items; {_USUAL_NAME}")
    rating_column: str = parameter("", f"The column of ratings; {_USUAL_NAME}")

    def __attrs_post_init__(self) -> None:
        if self.system_dim is not None and self.user_dim > self.system_dim:
            raise InputError(
                f"user_dim must be at most system_dim ({self.system_dim}), got {self.user_dim}"
            )
        if self.system_dim is not None and self.features == "indices":
            raise InputError("system_dim has no meaning with features=indices")
        if self.arms is not None and self.arms <= self.user_dim:
            raise InputError(f"arms must be above user_dim ({self.user_dim}), got {self.arms}")

    def _read(self, path: Path) -> Pool:
        from arena_worlds.data.ratings import read_ratings

        return read_ratings(path, self)

    def world(self, rng: np.random.Generator) -> World:
        tastes = self.pool.truth[rng.integers(len(self.pool.truth))]
        world = self._shuffled(self.pool.user_features @ tastes, rng)
        return with_click_rates(world) if self.rewards == "clicks" else world


@attrs.frozen(kw_only=True)
class Arms(FromFile):
    """From a table of arms (file=PATH): system features, user features and mean rewards."""

    features: str = parameter(
        "columns", "What the system sees: columns or indices.", choices=("columns", "indices")
    )
    rescale: bool = parameter(False, "Scale each side's features to a largest norm of 1.")
    mean_column: str = parameter("", f"The column of mean rewards; {_USUAL_NAME}")

    def _read(self, path: Path) -> Pool:
        from arena_worlds.data.arms import read_arms

        return read_arms(path, self)

    def world(self, rng: np.random.Generator) -> World:
        return self._shuffled(self.pool.truth, rng)
