"""What the built-in worlds, mechanisms and leaderboard need of the host, beyond its public names.

These may change in any release.
"""

from incentive_arena.files import spreadsheet_text, write_atomically
from incentive_arena.protocol.assumptions import Assumptions, LinearFit, largest_norm
from incentive_arena.protocol.changes import CHANGES
from incentive_arena.protocol.limits import (
    AUDIT_RUNS,
    MAX_ARMS,
    MAX_AUDIT_RUNS,
    MAX_DIM,
    MAX_HORIZON,
    require_memory,
)
from incentive_arena.protocol.players import mechanism_version
from incentive_arena.protocol.suites import DEFAULT_FLOOR
from incentive_arena.registry.specs import canonical_spec
from incentive_arena.toolkit.arrays import are_index_features
lazy from incentive_arena.campaign.history import CampaignHistory, read_campaign
lazy from incentive_arena.kernels import compiler
lazy from incentive_arena.results.comparing import Difference, differences, suite_differences
lazy from incentive_arena.results.document import DETAILS
lazy from incentive_arena.results.records import (
    TRACKS,
    AuditRecord,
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
lazy from incentive_arena.results.rivals import are_twins
lazy from incentive_arena.results.statistics import MIN_SEEDS, combined, mean_intervals
lazy from incentive_arena.results.unranked import Unranked, in_a_list

__all__ = [
    "AUDIT_RUNS",
    "CHANGES",
    "DEFAULT_FLOOR",
    "DETAILS",
    "MAX_ARMS",
    "MAX_AUDIT_RUNS",
    "MAX_DIM",
    "MAX_HORIZON",
    "MIN_SEEDS",
    "TRACKS",
    "Assumptions",
    "AuditRecord",
    "CampaignHistory",
    "Curve",
    "Difference",
    "Entry",
    "LinearFit",
    "MechanismInfo",
    "Origin",
    "Ratio",
    "ScenarioInfo",
    "Setup",
    "Standing",
    "Unranked",
    "WorstScenario",
    "are_index_features",
    "are_twins",
    "canonical_spec",
    "combined",
    "compiler",
    "differences",
    "in_a_list",
    "installed_terms",
    "largest_norm",
    "mean_intervals",
    "mechanism_version",
    "read_campaign",
    "require_memory",
    "spelt_today",
    "spreadsheet_text",
    "suite_differences",
    "suite_spec",
    "write_atomically",
]
