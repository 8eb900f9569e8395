"""The built-in mechanisms. They register as anyone else's would."""

from arena_mechanisms.advice.full_disclosure import FullDisclosure
from arena_mechanisms.advice.hidden_exploration import HiddenExploration
from arena_mechanisms.advice.thompson import Thompson
from arena_mechanisms.advice.warm_thompson import WarmThompson
from arena_mechanisms.paper.ilinucb_infogap import ILinUCBInfoGap
from arena_mechanisms.paper.ilinucb_nogap import ILinUCBNoGap
from arena_mechanisms.paper.no_compensation import NoCompensation
from arena_mechanisms.rivals.adaptive_menu import AdaptiveMenu
from arena_mechanisms.rivals.bonus_menu import BonusMenu
from arena_mechanisms.rivals.chen_frazier_kempe import ChenFrazierKempe
from arena_mechanisms.rivals.explore_then_commit import ExploreThenCommit
from arena_mechanisms.rivals.forgetting_ucb import DiscountedUCB, SlidingWindowUCB
from arena_mechanisms.rivals.ipa import IPA
from arena_mechanisms.rivals.launch_bonus import LaunchBonus
from arena_mechanisms.rivals.lints import LinTSInfoGap, LinTSNoGap
from arena_mechanisms.rivals.pilot import Pilot
from arena_mechanisms.rivals.wang_huang import (
    WangHuangEpsilonGreedy,
    WangHuangThompson,
    WangHuangUCB,
)
from arena_mechanisms.trials.trial_auction import TrialAuction
from arena_mechanisms.trials.trial_nogap import TrialNoGap
from incentive_arena import CompensationPolicy, Tuning, hookimpl, with_tuning


@hookimpl
def arena_compensation_policies() -> dict[str, CompensationPolicy]:
    return {
        "no-compensation": NoCompensation(),
        "ilinucb-infogap": ILinUCBInfoGap(),
        "ilinucb-infogap-tuned": with_tuning(
            ILinUCBInfoGap(
                regularization=0.00526,
                width=0.0072,
                description="Algorithm 1, with its penalty and width tuned.",
            ),
            Tuning(120, "standard, seeds 32"),
        ),
        "bonus-menu": BonusMenu(),
        "bonus-menu-tuned": AdaptiveMenu(),
        "lints-infogap": LinTSInfoGap(),
        "explore-then-commit": ExploreThenCommit(),
        "ilinucb-nogap": ILinUCBNoGap(),
        "ilinucb-nogap-tuned": with_tuning(
            ILinUCBNoGap(
                regularization=0.00676,
                width=0.231,
                description="Algorithm 2, with its penalty and width tuned.",
            ),
            Tuning(120, "standard, seeds 32"),
        ),
        "lints-nogap": LinTSNoGap(),
        "wang-huang-ucb": WangHuangUCB(),
        "wang-huang-epsilon-greedy": WangHuangEpsilonGreedy(),
        "wang-huang-thompson": WangHuangThompson(),
        "chen-frazier-kempe": ChenFrazierKempe(),
        "discounted-ucb": DiscountedUCB(),
        "sliding-window-ucb": SlidingWindowUCB(),
        "ipa": IPA(),
        "trial-auction": TrialAuction(),
        "trial-nogap": TrialNoGap(),
        "launch-bonus": LaunchBonus(),
        "pilot": Pilot(),
        "full-disclosure": FullDisclosure(),
        "hidden-exploration": HiddenExploration(),
        "warm-thompson": WarmThompson(),
        "thompson": Thompson(),
    }
