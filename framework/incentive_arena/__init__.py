"""The test bench for incentivized exploration. Everything public is named here."""

import importlib
from typing import TYPE_CHECKING, Any

from incentive_arena.errors import ArenaWarning, InputError, RunError
from incentive_arena.files import spreadsheet_text, write_atomically
from incentive_arena.hookspecs import hookimpl
from incentive_arena.protocol.assumptions import Assumptions, LinearFit, largest_norm
from incentive_arena.protocol.changes import CHANGES, Conditions, Dynamics, Pulls
from incentive_arena.protocol.limits import MAX_ARMS, MAX_DIM, MAX_HORIZON, require_memory
from incentive_arena.protocol.parameters import Search, Tuning, parameter
from incentive_arena.protocol.players import CompensationPolicy, UserModel
from incentive_arena.protocol.rounds import Offer, Outcome, Round, Setting, Visit
from incentive_arena.protocol.suites import Suite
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
)
from incentive_arena.toolkit.ridge import Ridge
from incentive_arena.toolkit.streams import Rng

if TYPE_CHECKING:
    from incentive_arena.api.check import CheckFailed, Finding, check
    from incentive_arena.api.compare import compare
    from incentive_arena.api.rows import Row, load_rows, save_rows
    from incentive_arena.api.sweep import sweep
    from incentive_arena.api.trace import Trace, trace, worlds
    from incentive_arena.api.tune import Tuned, tune
    from incentive_arena.api.verify import Verification, verify
    from incentive_arena.campaign.campaign import Campaign
    from incentive_arena.campaign.tickets import Ticket
    from incentive_arena.cli import options
    from incentive_arena.results.comparing import Difference, differences, suite_differences
    from incentive_arena.results.document import DETAILS, Format, Results
    from incentive_arena.results.records import (
        TRACKS,
        Curve,
        Entry,
        MechanismInfo,
        Origin,
        Ratio,
        ScenarioInfo,
        Setup,
        Standing,
    )
    from incentive_arena.results.resampling import estimate, resampled_means
    from incentive_arena.results.statistics import MIN_SEEDS
    from incentive_arena.results.sweeps import Sweep

# Imported on first use, since neither a plugin nor `arena --help` needs them.
_LAZY = {
    "api.check": ["CheckFailed", "Finding", "check"],
    "api.compare": ["compare"],
    "api.rows": ["Row", "load_rows", "save_rows"],
    "api.sweep": ["sweep"],
    "api.trace": ["Trace", "trace", "worlds"],
    "api.tune": ["Tuned", "tune"],
    "api.verify": ["Verification", "verify"],
    "campaign.campaign": ["Campaign"],
    "campaign.tickets": ["Ticket"],
    "cli": ["options"],
    "results.statistics": ["MIN_SEEDS"],
    "results.sweeps": ["Sweep"],
    "results.comparing": ["Difference", "differences", "suite_differences"],
    "results.resampling": ["estimate", "resampled_means"],
    "results.document": ["DETAILS", "Format", "Results"],
    "results.records": [
        "TRACKS",
        "Curve",
        "Entry",
        "MechanismInfo",
        "Origin",
        "Ratio",
        "ScenarioInfo",
        "Setup",
        "Standing",
    ],
}

__all__ = [
    "CHANGES",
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
    "UserModel",
    "Verification",
    "Visit",
    "World",
    "are_index_features",
    "canonical_spec",
    "check",
    "compare",
    "differences",
    "estimate",
    "hookimpl",
    "index_features",
    "largest_norm",
    "load_rows",
    "options",
    "parameter",
    "pick",
    "require_memory",
    "resampled_means",
    "save_rows",
    "spreadsheet_text",
    "suite_differences",
    "sweep",
    "trace",
    "tune",
    "verify",
    "with_tuning",
    "worlds",
    "write_atomically",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
