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
_GRAIN = 1e-9  # of a bid, so that rounding errors neither make one nor tell equal ones apart


def _record(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float64) for name in names.split()])


ARM = _record("""
    pulls mean variance seen_at idle gain cost ask
    average held open sales ratings lost outbid
""")
RUN = _record("""
    optimism patience lead lessons opening trust wander plunge tick yielding
    horizon price outside stated is_public
    level since_jump former former_since held odds
    noise spread trials squares repeats due last_rated step more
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
    """The variance which that fall adds, times the chance that falls are not shared."""
    chance: float = run.odds / (1 + run.odds)
    return chance * _fall(run, arm)


@kernel
def _move_level(run: Any, arm: Any, level: float, since_jump: float) -> None:
    run.former, run.former_since = run.level, run.since_jump
    run.level, run.since_jump, arm.seen_at = level, since_jump, level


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
    implied, expected = reward - arm.mean, max(run.noise, run.stated) + arm.variance
    limit = ALARM * math.sqrt(expected + _staleness(run, arm))
    if not was_held and abs(implied - run.former) <= limit < abs(implied - run.level):
        _move_level(run, arm, run.former, run.former_since)  # as when a weekend begins or ends
    surprise, apart = implied - run.level, abs(implied - held)
    fall, stale = _fall(run, arm), _staleness(run, arm)

    if abs(surprise) <= limit:
        # An arm differs from its last rating, or from its record, only by noise and by the level.
        if again or has_record:
            run.since_jump += 1
            run.level += surprise / run.since_jump
    elif run.ratings == 3 and not run.is_public and TINY * surprise**2 > max(limit, apart) ** 2:
        # No quiet world puts the second and third this far from the first, so start without it.
        run.level, surprise, arms[last].held = implied, 0.0, False
        for each in arms:
            each.pulls, each.seen_at = 0, run.level
    elif apart <= limit and (arm.pulls or arms[last].pulls):
        # Two wild rewards in a row agree, and not only of new arms, so the level has jumped.
        _move_level(run, arm, (implied + held) / 2, 2.0)
        arms[last].held, arms[last].seen_at = False, run.level
        return
    elif not was_held:  # one wild reward proves nothing, but many show more noise
        if arm.pulls and run.ratings > 2:  # of the first two, either may be the wild one
            run.squares, run.repeats = run.squares + limit**2, run.repeats + 1
        run.held, arm.held = implied, True
        return
    else:  # this arm's last two were wild, so it is not what it was thought to be
        surprise = min(max(surprise, -ALARM * limit), ALARM * limit)
        stale += surprise**2

    if fall:  # an arm that was last seen before a fall shows whether all arms shared it
        evidence = surprise**2 / expected * fall / (fall + expected) - math.log(1 + fall / expected)
        run.odds = math.exp(min(max(math.log(run.odds) + evidence / 2, -ALARM), ALARM))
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
    left = max(abs(run.horizon - t), 1) * rated * buying ** (1 - run.loyalty)
    price = run.price + TINY + run.spent / max(budget, TINY)
    error = (run.lessons / run.trials) ** 2 * (run.noise + run.spread)
    patience = run.patience / math.sqrt(max(sum(available), 1))  # the arms share the rounds
    steady, heaviness = run.loyalty**2, ALARM / run.trials
    knows_more = run.trust > 0 and not run.is_public
    run.usual = run.outside - run.level if run.leaves else arms[usual].mean
    longest = math.log(1 + left)  # no arm has a greater `rarity`
    reach = math.inf if run.leaves else run.optimism**2 * longest * (1 + heaviness * longest)

    for a in range(len(arms)):
        arm = arms[a]
        arm.gain = -math.inf
        if not available[a]:
            continue
        arm.idle += 1
        variance, pulls, miss = arm.variance, arm.pulls, 0.0 if arm.pulls else max(run.miss, 0.0)
        if arm.seen_at > run.level:
            stale = _staleness(run, arm)
            variance, pulls = variance + stale, pulls / (1 + pulls * stale / run.noise)
        # The user's opinion of an arm counts as far as their error is below the system's.
        heed = knows_more * arm.variance / (variance + error + miss)
        ahead, behind = steady * (arm.mean - run.usual), 0.0
        if a != usual or run.leaves:  # a crowd gains only from an arm that may match its choices
            behind = (1 - steady) * max(run.typical - arm.mean, 0.0)
        if ahead < 0 and (1 - heed) * (behind - ahead) ** 2 > reach * variance:
            continue  # only for speed: no bonus could make up for it

        # A lesson serves the rounds left, but only until it would have come for free.
        coming = rated * arm.open + max(rated * arm.sales - arm.ratings, 0.0)
        wait = run.lead * arm.idle
        stake = (1 - heed) * run.loyalty * left * wait / ((left + wait) * (1 + pulls + coming))
        now, rarity = 1 / (1 + patience * stake), math.log(1 + stake)
        doubt = (1 - heed) * variance * run.noise / (run.noise + coming * variance)
        bonus = run.optimism * math.sqrt(doubt * rarity * (1 + heaviness * rarity))
        arm.gain = (1 - now) * (bonus - (1 - heed) * behind) + (1 - heed) * ahead
        taste = (1 - heed) * (1 - steady) * run.wander * variance / (variance + miss)
        arm.cost = now * (price + taste) + heed * run.trust


@kernel
def _note_unpaid(run: Any, arms: Any, a: int) -> None:
    run.leaves = a == len(arms)
    if not run.leaves:
        is_first = run.last_unpaid < 0
        # Repeats are rare in a crowd, so it takes more choices to count them.
        rate = math.sqrt(run.loyalty) / MEMORY
        run.loyalty += rate * ((is_first or a == run.last_unpaid) - run.loyalty)
        run.typical += (arms[a].mean - run.typical) / (1 if is_first else MEMORY)
        run.last_unpaid, arms[a].idle = a, 0


@kernel
def _bid(run: Any, arms: Any, usual: int, bids: Any, is_open: Any) -> None:
    """All bids leave the same surplus: the least that keeps each within its ask."""
    surplus, grain = 0.0 if run.leaves else arms[usual].gain, _GRAIN * math.sqrt(run.stated)
    for arm in arms:
        if arm.gain > surplus:
            surplus = max(surplus, arm.gain - arm.cost * arm.ask)
    for a in range(len(arms)):
        arm = arms[a]
        if arm.gain > surplus:
            bids[a] = grain * np.rint((arm.gain - surplus) / arm.cost / grain)
            is_open[a] = bids[a] > arm.lost
            arm.open += is_open[a]


@kernel
def _reprice(run: Any, arms: Any, bids: Any, liked: Any, t: float, a: int) -> None:
    """A sale lowers every ask, and its own arm's most. A higher bid that lost raises its own."""
    bought, tick = a < len(arms), run.tick * math.sqrt(run.spread)
    paid, least = bids[a] if bought else 0.0, TINY * math.sqrt(run.stated)
    if paid:
        fall = math.sqrt(1 + 1 / math.sqrt(1 + arms[a].pulls))
        for arm in arms:
            arm.ask = max(arm.ask / fall, least)
    if bought:
        arms[a].ask, arms[a].lost = max(paid / (1 + run.plunge / (1 + arms[a].pulls)), least), 0.0
    for b in range(len(arms)):
        if bids[b] > paid:
            arm = arms[b]
            arm.lost = max(arm.lost, bids[b])
            arm.ask = max(arm.ask, bids[b] + (bids[b] + tick) / math.sqrt(1 + arm.pulls))
    if paid <= tick and (bought or run.outside > -math.inf):
        _note_unpaid(run, arms, a)
        if bought:
            liked[a] = t + 1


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
) -> None:
    for r in range(len(runs)):
        _appraise(runs[r], arms[r], available[r], t, budget[r], favourite[r])
        _bid(runs[r], arms[r], favourite[r], bids[0, r], bids[1, r])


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
    liked: compiler.OutFloats2,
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
                if bids[1, r, b]:
                    arms[r, b].open -= 1
            if run.trust:
                _reprice(run, arms[r], bids[0, r], liked[r], t, a)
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
