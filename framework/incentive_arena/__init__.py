"""The test bench for incentivized exploration."""

from incentive_arena.errors import ArenaWarning, InputError, RunError
from incentive_arena.hookspecs import hookimpl
from incentive_arena.protocol.changes import Conditions, Dynamics, Pulls
from incentive_arena.protocol.parameters import Search, Tuning, parameter
from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting, Visit
from incentive_arena.protocol.suites import Suite
from incentive_arena.protocol.worlds import FeatureMap, Scenario, World
from incentive_arena.registry.tunings import with_tuning
from incentive_arena.toolkit.arrays import Floats, Ints, Mask, PerRun, index_features, pick, place
from incentive_arena.toolkit.ridge import Ridge
from incentive_arena.toolkit.streams import Rng
lazy from incentive_arena.api.audit import Audit, audit
lazy from incentive_arena.api.check import CheckFailed, Finding, check
lazy from incentive_arena.api.compare import compare
lazy from incentive_arena.api.game import Game
lazy from incentive_arena.api.observer import Observer
lazy from incentive_arena.api.rows import Row, load_rows, save_rows
lazy from incentive_arena.api.sweep import sweep
lazy from incentive_arena.api.trace import Trace, trace, worlds
lazy from incentive_arena.api.tune import Tuned, tune
lazy from incentive_arena.api.verify import Verification, verify
lazy from incentive_arena.campaign.campaign import Campaign
lazy from incentive_arena.campaign.tickets import Ticket
lazy from incentive_arena.cli import options
lazy from incentive_arena.results.document import Format, Results
lazy from incentive_arena.results.resampling import estimate, resampled_means
lazy from incentive_arena.results.sweeps import Sweep

__all__ = [
    "ArenaWarning",
    "Audit",
    "Campaign",
    "CheckFailed",
    "CompensationPolicy",
    "Conditions",
    "Dynamics",
    "FeatureMap",
    "Finding",
    "Floats",
    "Format",
    "Game",
    "InputError",
    "Ints",
    "Mask",
    "Observer",
    "Offer",
    "Outcome",
    "PerRun",
    "Pulls",
    "Results",
    "Ridge",
    "Rng",
    "Round",
    "Row",
    "RunError",
    "Scenario",
    "Search",
    "Setting",
    "Suite",
    "Sweep",
    "Ticket",
    "Trace",
    "Tuned",
    "Tuning",
    "UserModel",
    "Verification",
    "Visit",
    "World",
    "audit",
    "check",
    "compare",
    "estimate",
    "hookimpl",
    "index_features",
    "load_rows",
    "options",
    "parameter",
    "pick",
    "place",
    "resampled_means",
    "save_rows",
    "sweep",
    "trace",
    "tune",
    "verify",
    "with_tuning",
    "worlds",
]
