"""The two trial rules, for one run at a time, as in the box of docs/flagship.md.

numba compiles this file. `run` holds one run's numbers, and `arms` those of each of its arms.
"""

import math
import sys
import types
from typing import Annotated, Any

import numba
import numpy as np

from incentive_arena.support import compiler

MEMORY = 10  # choices that loyalty averages, and ratings that the stated noise counts as
ALARM = 4  # standard deviations beyond which a surprise is not noise
TINY = 1e-6  # keeps above zero what is divided by, or must grow by steps
_BID_STEPS = 1e9  # so that rounding errors neither make a bid nor tell equal ones apart


def _record(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float64) for name in names.split()])


ARM = _record("""
    pulls average mean variance seen_at held
    idle open sales ratings ask lost liked outbid gain cost
""")
RUN = _record("""
    optimism patience lead lessons opening trust wander plunge tick yielding
    horizon price outside stated is_public
    level held noise spread trials squares repeats due
    last_rated since_jump changed tested step more
    loyalty last_unpaid leaves usual typical premium miss spent sales ratings
""")
type Arms = Annotated[Any, numba.from_dtype(ARM)[:, ::1]]
type Runs = Annotated[Any, numba.from_dtype(RUN)[::1]]
kernel = compiler.kernel


@kernel
def _fall(run: Any, arm: Any) -> float:
    """The square of the level's fall since the arm was last rated."""
    return min(max(arm.seen_at - run.level, 0.0), ALARM * math.sqrt(run.spread)) ** 2


@kernel
def _staleness(run: Any, arm: Any) -> float:
    """The variance which that fall adds, as far as falls have proved not to be shared."""
    share: float = max(run.changed, 0.0) / run.tested
    return share * _fall(run, arm)


@kernel
def _learn(run: Any, arms: Any, a: int, reward: float) -> None:
    arm, again = arms[a], a == run.last_rated
    has_record = arm.pulls > arm.ratings  # public ratings from before the run
    if not run.due:  # nothing is known yet
        run.level = reward
    if not run.repeats:  # until some arm is rated twice, the level is only a guess
        for each in arms:
            each.seen_at = run.level
    last, held, was_held = int(run.last_rated), run.held, arm.held
    run.last_rated, run.held, arm.held, run.step = a, math.inf, False, 0.0
    run.ratings, arm.ratings = run.ratings + 1, arm.ratings + 1
    surprise, expected = reward - run.level - arm.mean, max(run.noise, run.stated) + arm.variance
    fall, stale = _fall(run, arm), _staleness(run, arm)
    limit = ALARM * math.sqrt(expected + stale)
    agrees = abs(reward - arm.mean - held) <= limit

    if abs(surprise) <= limit:
        # An arm differs from its last rating, or from its record, only by noise and by the level.
        if again or has_record:
            run.since_jump += 1
            run.level += surprise / run.since_jump
    elif agrees and run.ratings == 3 and not run.is_public and TINY * surprise**2 > limit**2:
        # No quiet world puts the second and third this far from the first, so start without it.
        run.level, surprise, arms[last].held = reward - arm.mean, 0.0, False
        for each in arms:
            each.pulls, each.seen_at = 0, run.level
    elif agrees and (arm.pulls or not again):
        # Two wild rewards in a row agree, so the level has jumped.
        run.level, run.since_jump = (reward - arm.mean + held) / 2, 2
        arms[last].held, arms[last].seen_at, arm.seen_at = False, run.level, run.level
        return
    elif not was_held:  # one wild reward proves nothing, but many show more noise
        if arm.pulls and run.ratings > 2:  # of the first two, either may be the wild one
            run.squares, run.repeats = run.squares + limit**2, run.repeats + 1
        run.held, arm.held = reward - arm.mean, True
        return
    else:  # this arm's last two were wild, so it is not what it was thought to be
        surprise = min(max(surprise, -ALARM * limit), ALARM * limit)
        stale += surprise**2

    # An arm that was last seen before a fall shows whether all arms shared it.
    run.changed += min(surprise**2 - expected, fall) * fall / (fall + expected) ** 2
    run.tested += (fall / (fall + expected)) ** 2
    arm.pulls /= 1 + arm.pulls * stale / run.noise
    arm.variance, arm.seen_at, value = arm.variance + stale, run.level, arm.mean + surprise
    if not (arm.pulls or run.is_public):  # the user put it at their usual choice less the payment
        run.miss += ((value - run.usual + run.premium) ** 2 - run.noise - run.miss) / MEMORY
    run.step, run.more = 1 / (arm.pulls + 1), value - arm.average
    run.squares += run.step * arm.pulls * run.more**2
    run.repeats += arm.pulls > 0
    arm.average, arm.pulls = arm.average + run.step * run.more, arm.pulls + 1
    news = arm.variance / (arm.variance + run.noise)
    arm.mean, arm.variance = arm.mean + news * (value - arm.mean), (1 - news) * arm.variance
    run.trials += news


@kernel
def _appraise(run: Any, arms: Any, available: Any, t: float, budget: float, usual: int) -> None:
    """Buying an arm for p, in place of the `usual` unpaid choice, is worth gain - cost * p."""
    rated, buying = (1 + run.ratings) / (1 + run.sales), (1 + run.sales) / (1 + t)
    left = max(abs(run.horizon - t), 1) * run.loyalty * rated * buying ** (1 - run.loyalty)
    price = run.price + TINY + run.spent / max(budget, TINY)
    error = (run.lessons / run.trials) ** 3 * (run.noise + run.spread)
    variety, heaviness = 1 - run.loyalty**2, ALARM / run.trials
    fewness = 1 + 1 / max(available.sum() - 1, 1)  # among few arms, a wrong one costs more
    knows_more = run.trust > 0 and not run.is_public
    run.usual = run.outside - run.level if run.leaves else arms[usual].mean

    for a in range(len(arms)):
        arm = arms[a]
        if not available[a]:
            continue
        arm.idle += 1
        variance, pulls, miss = arm.variance, arm.pulls, 0.0 if arm.pulls else max(run.miss, 0.0)
        if arm.seen_at > run.level:
            stale = _staleness(run, arm)
            variance, pulls = variance + stale, pulls / (1 + pulls * stale / run.noise)
        # The user's opinion of an arm counts as far as their error is below the system's.
        heed = knows_more * arm.variance / (variance + error + miss)
        crowd = (1 - heed) * variety
        taste = crowd * variance / (variance + miss)
        coming = rated * arm.open + max(rated * arm.sales - arm.ratings, 0.0)
        doubt = (1 - heed) * variance * run.noise / (run.noise + coming * variance)

        # A lesson serves the rounds left, but only until it would have come for free.
        wait = run.lead * arm.idle
        stake = (1 - heed) * left * wait / ((left + wait) * (1 + pulls + coming))
        now, rarity = 1 / (1 + run.patience * stake), math.log(1 + stake)
        tail = rarity * (1 + heaviness * rarity) * fewness
        bonus = run.optimism * math.sqrt(doubt * tail)
        if a != usual or run.leaves:  # a crowd gains only from an arm that may match its choices
            bonus -= crowd * max(run.typical - arm.mean, 0.0)
        arm.gain = (1 - now) * bonus + (1 - heed) * (1 - variety) * (arm.mean - run.usual)
        arm.cost = now * (price + taste * run.wander) + heed * run.trust

    usual_gain = 0.0 if run.leaves else arms[usual].gain
    for a in range(len(arms)):
        arms[a].gain = arms[a].gain - usual_gain if available[a] else 0.0


@kernel
def _note_unpaid(run: Any, arms: Any, a: int) -> None:
    run.leaves = a == len(arms)
    if not run.leaves:
        is_first = run.last_unpaid < 0
        run.loyalty += ((is_first or a == run.last_unpaid) - run.loyalty) / MEMORY
        run.typical += (arms[a].mean - run.typical) / (1 if is_first else MEMORY)
        run.last_unpaid, arms[a].idle = a, 0


@kernel
def _bid(run: Any, arms: Any, bids: Any) -> float:
    """All bids leave the same surplus: the least that keeps each within its ask.

    `bids` gets a row for them, and one for whether each is new enough to count as open.
    """
    unit, surplus = math.sqrt(run.spread), 0.0
    for arm in arms:
        surplus = max(surplus, arm.gain - arm.cost * arm.ask * unit)
    for a in range(len(arms)):
        arm = arms[a]
        bid = (arm.gain - surplus) / (arm.cost * unit) if arm.gain > surplus else 0.0
        bids[0, a] = np.rint(bid * _BID_STEPS) / _BID_STEPS
        bids[1, a] = bids[0, a] > arm.lost
        arm.open += bids[1, a]
    return unit


@kernel
def _reprice(run: Any, arms: Any, bids: Any, t: float, a: int) -> None:
    """A sale lowers every ask, and its own arm's most. A higher bid that lost raises its own."""
    paid = bids[a] if a < len(arms) else 0.0
    fall = math.sqrt(1 + 1 / math.sqrt(1 + arms[a].pulls)) if paid else 1.0
    for b in range(len(arms)):
        arm = arms[b]
        arm.ask = paid / (1 + run.plunge / (1 + arm.pulls)) if b == a else arm.ask / fall
        arm.lost = 0.0 if b == a else arm.lost
        if bids[b] > paid:
            arm.lost = max(arm.lost, bids[b])
            arm.ask = max(arm.ask, bids[b] + (bids[b] + run.tick) / math.sqrt(1 + arm.pulls))
        arm.ask = max(arm.ask, TINY)
    if paid <= run.tick and (a < len(arms) or run.outside > -math.inf):
        _note_unpaid(run, arms, a)
        if a < len(arms):
            arms[a].liked = t + 1


# What follows takes a batch, and is all that Python calls.


@kernel
def auction(
    runs: Runs,
    arms: Arms,
    available: compiler.Mask2,
    t: compiler.Float,
    budget: compiler.Floats1,
    favourite: compiler.Ints1,
    bids: compiler.OutFloats3,
    menu: compiler.OutFloats2,
) -> None:
    for r in range(len(runs)):
        _appraise(runs[r], arms[r], available[r], t, budget[r], favourite[r])
        unit = _bid(runs[r], arms[r], bids[r])
        for a in range(menu.shape[1]):
            menu[r, a] = unit * bids[r, 0, a]


@kernel
def net_gains(
    runs: Runs,
    arms: Arms,
    available: compiler.Mask2,
    t: compiler.Float,
    budget: compiler.Floats1,
    favourite: compiler.Ints1,
    leaves: compiler.Mask1,
    asks: compiler.Floats2,
    net: compiler.OutFloats2,
) -> None:
    """With the user's asks known: what each arm is worth after paying for it."""
    for r in range(len(runs)):
        run, usual = runs[r], arms[r, favourite[r]]
        _note_unpaid(run, arms[r], arms.shape[1] if leaves[r] else favourite[r])
        _appraise(run, arms[r], available[r], t, budget[r], favourite[r])
        # Rent or buy: one pull of an overrated favourite may end the need to outbid it.
        usual.gain += run.yielding * usual.outbid / math.sqrt(1 + usual.pulls)
        for a in range(arms.shape[1]):
            arm = arms[r, a]
            net[r, a] = arm.gain - arm.cost * asks[r, a] if asks[r, a] <= budget[r] else -math.inf


@kernel
def observe(
    runs: Runs,
    arms: Arms,
    bids: compiler.Floats3,
    t: compiler.Float,
    told: compiler.Floats2,
) -> bool:
    """`told` has rows for the arm, reward, payment and whether it was rated.

    `bids` is empty for a late rating. Returns whether some run is due for a fit.
    """
    due = False
    for r in range(len(runs)):
        run, a = runs[r], int(told[0, r])
        if not 0 <= a <= arms.shape[1] - told[3, r]:
            raise IndexError("the outcome's arm is outside the pool")
        if len(bids):
            for b in range(arms.shape[1]):
                arms[r, b].open -= bids[r, 1, b]
            if run.trust:
                _reprice(run, arms[r], bids[r, 0], t, a)
            if a < arms.shape[1]:
                arms[r, a].sales += 1
                run.premium = told[2, r]
                run.sales, run.spent = run.sales + 1, run.spent + told[2, r]
        if told[3, r]:
            _learn(run, arms[r], a, told[1, r])
            due |= run.ratings > run.due
    return due


batch = types.SimpleNamespace(
    **compiler.compiled([sys.modules[__name__]], ("auction", "net_gains", "observe"))
)
