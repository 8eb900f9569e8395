"""The test bench for incentivized exploration. Everything public is named here."""

from incentive_arena.errors import ArenaWarning, InputError, RunError
from incentive_arena.files import spreadsheet_text, write_atomically
from incentive_arena.hookspecs import hookimpl
from incentive_arena.protocol.assumptions import Assumptions, LinearFit, largest_norm
from incentive_arena.protocol.changes import CHANGES, Conditions, Dynamics, Pulls
from incentive_arena.protocol.limits import MAX_ARMS, MAX_DIM, MAX_HORIZON, require_memory
from incentive_arena.protocol.parameters import Search, Tuning, parameter
from incentive_arena.protocol.players import CompensationPolicy, UserModel, mechanism_version
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting, Visit
from incentive_arena.protocol.suites import DEFAULT_FLOOR, Suite
from incentive_arena.protocol.worlds import FeatureMap, Scenario, World
from incentive_arena.registry.specs import canonical_spec
from incentive_arena.registry.tunings import with_tuning
from incentive_arena.toolkit.arrays import (
    Floats,
    Ints,
    Mask,
    PerRun,
    are_index_features,
    index_features,
    pick,
    place,
)
from incentive_arena.toolkit.ridge import Ridge
from incentive_arena.toolkit.streams import Rng
lazy from incentive_arena.api.check import CheckFailed, Finding, check
lazy from incentive_arena.api.compare import compare
lazy from incentive_arena.api.game import Game
lazy from incentive_arena.api.rows import Row, load_rows, save_rows
lazy from incentive_arena.api.sweep import sweep
lazy from incentive_arena.api.trace import Trace, trace, worlds
lazy from incentive_arena.api.tune import Tuned, tune
lazy from incentive_arena.api.verify import Verification, verify
lazy from incentive_arena.campaign.campaign import Campaign
lazy from incentive_arena.campaign.tickets import Ticket
lazy from incentive_arena.cli import options
lazy from incentive_arena.results.comparing import Difference, differences, suite_differences
lazy from incentive_arena.results.document import DETAILS, Format, Results
lazy from incentive_arena.results.records import (
    TRACKS,
    Curve,
    Entry,
    MechanismInfo,
    Origin,
    Ratio,
    ScenarioInfo,
    Setup,
    Standing,
    WorstScenario,
)
lazy from incentive_arena.results.replaying import installed_terms, spelt_today, suite_spec
lazy from incentive_arena.results.resampling import estimate, resampled_means
lazy from incentive_arena.results.statistics import MIN_SEEDS
lazy from incentive_arena.results.sweeps import Sweep
lazy from incentive_arena.results.unranked import Unranked

__all__ = [
    "CHANGES",
    "DEFAULT_FLOOR",
    "DETAILS",
    "MAX_ARMS",
    "MAX_DIM",
    "MAX_HORIZON",
    "MIN_SEEDS",
    "TRACKS",
    "ArenaWarning",
    "Assumptions",
    "Campaign",
    "CheckFailed",
    "CompensationPolicy",
    "Conditions",
    "Curve",
    "Difference",
    "Dynamics",
    "Entry",
    "FeatureMap",
    "Finding",
    "Floats",
    "Format",
    "Game",
    "InputError",
    "Ints",
    "LinearFit",
    "Mask",
    "MechanismInfo",
    "Offer",
    "Origin",
    "Outcome",
    "PerRun",
    "Pulls",
    "Ratio",
    "Results",
    "Ridge",
    "Rng",
    "Round",
    "Row",
    "RunError",
    "Scenario",
    "ScenarioInfo",
    "Search",
    "Setting",
    "Setup",
    "Standing",
    "Suite",
    "Sweep",
    "Ticket",
    "Trace",
    "Tuned",
    "Tuning",
    "Unranked",
    "UserModel",
    "Verification",
    "Visit",
    "World",
    "WorstScenario",
    "are_index_features",
    "canonical_spec",
    "check",
    "compare",
    "differences",
    "estimate",
    "hookimpl",
    "index_features",
    "installed_terms",
    "largest_norm",
    "load_rows",
    "mechanism_version",
    "options",
    "parameter",
    "pick",
    "place",
    "require_memory",
    "resampled_means",
    "save_rows",
    "spelt_today",
    "spreadsheet_text",
    "suite_differences",
    "suite_spec",
    "sweep",
    "trace",
    "tune",
    "verify",
    "with_tuning",
    "worlds",
    "write_atomically",
]
