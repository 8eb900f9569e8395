"""The kinds of thing that a plugin can register."""

from collections.abc import Callable
from typing import Any

import attrs
import click

from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.suites import Suite
from incentive_arena.protocol.worlds import FeatureMap, Scenario


@attrs.frozen
class Kind[Thing]:
    noun: str
    hook: str
    base: Any


MECHANISM = Kind[CompensationPolicy]("mechanism", "arena_compensation_policies", CompensationPolicy)
USER_MODEL = Kind[UserModel]("user model", "arena_user_models", UserModel)
FEATURE_MAP = Kind[FeatureMap]("feature map", "arena_feature_maps", FeatureMap)
SCENARIO = Kind[Scenario]("scenario", "arena_scenarios", Scenario)
SUITE = Kind[Suite]("suite", "arena_suites", Suite)
FORMAT = Kind[Callable[..., str | bytes]]("format", "arena_formats", Callable)
COMMAND = Kind[click.Command]("command", "arena_commands", click.Command)

KINDS: tuple[Kind[Any], ...] = (
    MECHANISM,
    USER_MODEL,
    FEATURE_MAP,
    SCENARIO,
    SUITE,
    FORMAT,
    COMMAND,
)


def part_kind(value: object) -> Kind[Any] | None:
    """The kind of a parameter's value, if it is itself chosen by name."""
    return next(
        (k for k in (USER_MODEL, FEATURE_MAP, MECHANISM) if isinstance(value, k.base)), None
    )
