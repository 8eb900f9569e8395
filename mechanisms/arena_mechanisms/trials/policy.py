"""What both trial rules share: their state, and how outcomes reach `rule.py`."""

from typing import Any

import attrs
import numpy as np

from incentive_arena import (
    CompensationPolicy,
    Floats,
    Outcome,
    PerRun,
    Round,
    Search,
    Setting,
    parameter,
    place,
)
lazy from arena_mechanisms.trials import rule
lazy from arena_mechanisms.trials.belief import Belief

_NO_BIDS = np.empty((0, 0, 0))
_USUAL_NOISE = 0.1  # the paper's; it stands in for a noise of 0, which gives rewards no unit


def tunable(default: float, help: str) -> float:
    """A positive parameter that is searched from a quarter of its default to four times."""
    return parameter(default, help, above=0, search=Search(default / 4, default * 4, log=True))


@attrs.define
class TrialPolicy(CompensationPolicy):
    """Weighs what a pull may teach, over the rounds that can profit, against its payment."""

    batched = True
    sees_price = True
    handles = ("all", "walk-aways", "unrated")
    version = 2

    def start(self, setting: Setting) -> None:
        self.shape = setting.features.shape[:-1]
        self.arms = arms = np.zeros(self.shape, rule.ARM).reshape(-1, self.shape[-1])
        self.runs = runs = np.zeros(len(arms), rule.RUN)
        for name in attrs.fields_dict(type(self)).keys() & set(rule.RUN.names or ()):
            runs[name] = getattr(self, name)
        runs["horizon"], runs["price"] = setting.horizon, setting.price
        runs["outside"], stated = setting.outside, setting.noise**2 or _USUAL_NOISE**2
        runs["stated"] = runs["noise"] = runs["spread"] = arms["variance"] = stated
        runs["trials"] = runs["odds"] = runs["loyalty"] = 1
        runs["last_rated"] = runs["last_unpaid"] = -1
        runs["since_jump"] = runs["held"] = runs["former"] = np.inf
        arms["ask"] = runs["opening"][:, None] * stated**0.5
        self.belief = Belief(setting, runs, arms)
        self.liked = -arms["variance"]
        """When each arm was last taken unpaid. Until one is, the plainest arm leads."""
        self.bids: dict[int, Floats] = {}
        """Those of each open offer, by its round, and whether each counts as open."""

    def new_bids(self, round: Round) -> Floats:
        bids = self.bids[round.t] = np.zeros((2, *self.arms.shape))
        return bids

    def arguments(self, round: Round, favourite: PerRun) -> tuple[Any, ...]:
        """This round as the compiled rule takes it, which checks no types or shapes."""
        self.belief.show(round.features)
        runs = len(self.runs)
        available = np.ascontiguousarray(round.available, np.bool_).reshape(self.arms.shape)
        budget = np.ascontiguousarray(round.budget, np.float64).reshape(runs)
        return self.runs, self.arms, available, float(round.t), budget, favourite.reshape(runs)

    def observe(self, outcome: Outcome) -> None:
        told = np.empty((4, len(self.runs)))
        told[0], told[1] = outcome.arm, outcome.reward
        told[2], told[3] = outcome.payment, outcome.rated
        bids = _NO_BIDS if outcome.follow_up else self.bids.pop(outcome.t)
        if self.belief.is_fresh:
            at = place(told[0].astype(np.int64), told[3])
            rows = self.belief.recall(at, at.of(np.atleast_2d(outcome.features)))
        due = rule.batch.observe(self.runs, self.arms, bids, self.liked, float(outcome.t), told)
        if self.belief.is_fresh:
            self.belief.add(at, rows)
        if due:
            self.belief.fit_where_due()
