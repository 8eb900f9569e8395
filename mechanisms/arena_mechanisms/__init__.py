"""The built-in mechanisms. They register as anyone else's would."""

from arena_mechanisms.ilinucb_infogap import ILinUCBInfoGap
from arena_mechanisms.ilinucb_nogap import ILinUCBNoGap
from arena_mechanisms.no_compensation import NoCompensation
from incentive_arena import CompensationPolicy, hookimpl


@hookimpl
def arena_compensation_policies() -> dict[str, CompensationPolicy]:
    return {
        "no-compensation": NoCompensation(),
        "ilinucb-infogap": ILinUCBInfoGap(),
        "ilinucb-nogap": ILinUCBNoGap(),
    }
