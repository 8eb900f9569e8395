"""The hooks. Each returns a mapping by name, and none is called inside the round loop."""

from collections.abc import Callable, Mapping

import pluggy
lazy import click

from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.suites import Suite
from incentive_arena.protocol.worlds import FeatureMap, Scenario

PROJECT = "incentive_arena"
"""The name of the pluggy project, and of the entry-point group."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a function as one of a plugin's hooks."""


@hookspec
def arena_compensation_policies() -> Mapping[str, CompensationPolicy]:
    """Mechanisms, for `arena compare NAME`."""


@hookspec
def arena_user_models() -> Mapping[str, UserModel]:
    """User models, for a scenario's `user=NAME`."""


@hookspec
def arena_feature_maps() -> Mapping[str, FeatureMap]:
    """Feature maps, for a scenario's `features=NAME`."""


@hookspec
def arena_scenarios() -> Mapping[str, Scenario]:
    """Scenarios, for `--scenario NAME`."""


@hookspec
def arena_suites() -> Mapping[str, Suite]:
    """Suites, for `--suite NAME`."""


@hookspec
def arena_formats() -> Mapping[str, Callable[..., str | bytes]]:
    """Each a `Format`, for `--format NAME` and `--plot FILE.NAME`."""


@hookspec
def arena_commands() -> Mapping[str, click.Command]:
    """Commands, for `arena NAME`."""
