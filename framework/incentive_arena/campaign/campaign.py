"""A live campaign. Each call checks its arguments and appends to the log; the policy follows."""

import contextlib
import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import attrs
from numpy.typing import ArrayLike

from incentive_arena import kernels
from incentive_arena.api.experiment import whole
from incentive_arena.campaign import history, inputs
from incentive_arena.campaign.arms import Arms, packed
from incentive_arena.campaign.balance import Balance, Coins, total
from incentive_arena.campaign.driver import Driver
from incentive_arena.campaign.log import Log, decoded, encoded
from incentive_arena.campaign.mechanisms import Mechanisms
from incentive_arena.campaign.replay import Replay
from incentive_arena.campaign.terms import Terms
from incentive_arena.campaign.tickets import Ticket, Tickets
from incentive_arena.errors import ArenaWarning, InputError
from incentive_arena.protocol.limits import MAX_ARMS, MAX_HORIZON, SCORING_SEEDS
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.registry.registry import Plugins, StrPath


class Campaign:
    """A mechanism that makes real offers under a budget. Get one from `create` or `open`.

    A call that returns is on disk, and one that raises has changed nothing. Threads may share a
    campaign, and processes may share its file.
    """

    __slots__ = ("__weakref__", "_driver", "_lock", "_log", "_names", "_terms", "_tickets")

    def __init__(self, log: Log, mechanisms: Mechanisms) -> None:
        self._log, self._lock = log, log.lock
        self._terms = terms = Terms(**decoded(log.first().details))
        self._names: list[str] | None = decoded(log.first_arm().details).get("names")
        self._driver, self._tickets = Driver(log, terms, mechanisms), Tickets(log, terms)

    @classmethod
    def create(
        cls,
        path: StrPath,
        mechanism: str | CompensationPolicy,
        *,
        arms: Mapping[str, inputs.Features] | Iterable[str],
        noise: float = 0.1,
        horizon: int = 10_000,
        budget: float | None = None,
        expires: float | None = None,
        per_person: float | None = None,
        unit: float | None = None,
        max_payment: float | Mapping[str, float] | None = None,
        rewards: tuple[float, float] | None = None,
        outside: float | None = None,
        price: float = 1.0,
        seed: int = 0,
        changes: Collection[str] = (),
        public: Mapping[str, ArrayLike | Mapping[str, ArrayLike]] | None = None,
        plugins: Plugins = (),
    ) -> Self:
        """Start a campaign in a new file. A limit that is left out does not apply.

        Args:
            arms: Two or more text ids, in a list or each mapped to its features.
            noise: The standard deviation of a reward. Use 0.5 for clicks.
            horizon: The visits that the mechanism plans for. The campaign goes on past it.
            budget: The most that is ever paid, until you top it up.
            expires: The seconds for which an offer stands.
            per_person: The most that one person is ever paid. Every offer then needs a `person`.
            unit: The smallest coin. Every promise is rounded down to whole coins.
            max_payment: The largest coupon, for all arms or in a dict for some of them.
            rewards: The lowest and the highest reward. Others are refused, as is any past 1e100.
            outside: What walking away is worth, in reward.
            price: The weight of money against reward.
            seed: Fixes ties and the mechanism's random numbers.
            changes: The kinds of change to expect, such as ["delay", "arrivals"]. A mechanism
                that cannot handle them is refused now, and not when they first happen.
            public: The arrays that the mechanism `needs`, by name. One with a value for each arm
                may be a dict or a Series by arm id. If `needs` names its axes, any other shape is
                refused, and arms added later get zeros.
            plugins: Plugin files. Give them to `open` too: a log names no file, so opening one
                runs no code but yours.
        """
        (given, names), pool = inputs.first_arms(arms), Arms()
        for arm, features in given:
            if pool.ids:
                pool.require_addable(arm, features)
            pool.add(arm, features)
        usual, own = inputs.max_payments(max_payment, pool.places)
        terms = Terms(
            len(given),
            inputs.real("noise", noise, 0),
            whole("horizon", horizon, 1, MAX_HORIZON),
            inputs.real("price", price, 0),
            whole("seed", seed, 0, SCORING_SEEDS - 1),
            {name: inputs.public_array(name, v, pool.ids) for name, v in (public or {}).items()},
            inputs.optional_real("budget", budget, 0),
            inputs.optional_positive("expires", expires),
            inputs.optional_real("per_person", per_person, 0),
            inputs.optional_positive("unit", unit),
            inputs.reward_range(rewards),
            usual,
            inputs.optional_real("outside", outside),
        )
        mechanisms = Mechanisms(plugins)
        chosen = mechanisms.choose(mechanism)
        kinds = inputs.kinds_of_change(changes, bool(pool.features))
        if per_person is not None:
            kinds.add("people")
        if expires is not None or outside is not None:
            kinds |= chosen.handled("walk-aways")
        start = chosen.start(terms, terms.arms, kinds)
        chosen.require_startable(terms, start, pool.features)
        kernels.load()  # now, so that no customer waits for it
        with Log.creating(Path(path)) as log:
            money = math.inf if terms.budget is None else Coins(terms.unit).usable(terms.budget)
            log.append("create", Balance(0, 0, money, 0), details=encoded(**attrs.asdict(terms)))
            log.append("start", details=encoded(**attrs.asdict(start)))
            for place, (arm, features) in enumerate(given):
                labels = None if place else names
                details = encoded(features=features, names=labels, max_payment=own.get(arm))
                log.append("add", arm=arm, details=details)
            return cls(log, mechanisms)

    @classmethod
    def open(
        cls,
        path: StrPath,
        *,
        mechanism: str | CompensationPolicy | None = None,
        plugins: Plugins = (),
    ) -> Self:
        """Go on with a campaign. A `mechanism` takes over, and learns from the whole log."""
        log = Log.open(Path(path))
        try:
            kernels.load()
            campaign = cls(log, mechanisms := Mechanisms(plugins))
            if mechanism is not None:
                campaign._driver.hand_to(mechanisms.choose(mechanism))
            if complaint := campaign._driver.follow().complaint:
                warnings.warn(complaint, ArenaWarning, stacklevel=2)
        except BaseException:
            log.close()
            raise
        return campaign

    def close(self) -> None:
        with self._lock:
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def budget(self) -> float | None:
        """The most that is ever paid, with all top-ups; or None without a limit."""
        with self._lock:
            first = self._terms.budget
            return None if first is None else total(first, *self._log.top_ups())

    @budget.setter
    def budget(self, _: object) -> None:
        raise AttributeError("a campaign's budget cannot be set; `top_up` adds to it")

    @property
    def spent(self) -> float:
        """The payments of all reports."""
        return self._balance().spent

    @property
    def held(self) -> float:
        """The most that the open offers can cost."""
        return self._balance().held

    @property
    def left(self) -> float:
        """What is neither spent nor held; infinity without a budget."""
        return self._balance().left(self._tickets.coins)

    @property
    def arms(self) -> list[str]:
        """The ids of the arms that are not withdrawn."""
        with self._lock:
            arms = self._driver.follow().arms
            return [arm for place, arm in enumerate(arms.ids) if place not in arms.withdrawn]

    def summary(self) -> dict[str, Any]:
        """The money, and how many offers have ended in each way. It names no person."""
        self._balance()
        return history.summary(self._log.path)

    def open_tickets(self) -> list[Ticket]:
        """The offers that have no answer and have not expired, oldest first."""
        with self._lock:
            self._expire()
            offers = list(self._log.open_offers())
            arms = self._driver.follow().arms
            return [self._tickets.ticket(arms, offer) for offer in offers]

    def offer(
        self,
        available: Iterable[str] | Mapping[str, bool] | None = None,
        *,
        person: str | int | None = None,
        person_features: ArrayLike | None = None,
        signal: ArrayLike | None = None,
    ) -> Ticket:
        """Ask what to offer for these arms, or for all, and hold the most that it can cost.

        `available` lists ids, or maps each id to True or False. `person` says who has come, and
        `person_features` and `signal` are numbers for the policy.
        """
        if person is None and self._terms.per_person is not None:
            raise InputError(
                "a campaign with per_person needs person= on each offer; "
                "for a guest, give the id of their session"
            )
        person = None if person is None else inputs.person_id(person)
        traits = inputs.optional_reals("person_features", person_features)
        signal = inputs.optional_reals("the signal", signal)
        with self._changing() as replay:
            if replay.complaint:
                raise InputError(replay.complaint)
            log, bits = self._log, packed(replay.arms.on_offer(available))
            ticket, number = log.next_ticket(), None if person is None else log.person(person)
            changes = set() if person is None and traits is None else {"people"}
            if replay.in_turn and (log.balance().open or self._may_skip(replay, ticket - 1)):
                changes.add("delay")
            replay = self._driver.adapted(replay, replay.start.pool, changes)
            asked: dict[str, Any] = {
                "available": bits,
                "budget": self._tickets.allowance(number),
                "details": encoded(person=number, signal=signal, person_features=traits),
            }
            if not replay.can_offer(**asked):
                replay = self._driver.follow(afresh=True)
            amounts, checksum = replay.offer(**asked)
            offer = self._tickets.offer(
                replay.arms, amounts, number, ticket=ticket, checksum=checksum, **asked
            )
            replay.seq = offer.seq
            return self._tickets.ticket(replay.arms, offer)

    def report(
        self, id: int, arm: str, reward: float | None = None, *, feedback: ArrayLike | None = None
    ) -> float:
        """Record a purchase, and return its payment: 0 if the offer has expired.

        A repeat counts once. Without a `reward`, the purchase can be rated later.
        """
        arm, details = inputs.arm_id(arm), _feedback(feedback)
        reward = None if reward is None else inputs.reward(reward, self._terms.rewards)
        if reward is None and details:
            raise InputError("feedback goes with a reward; give both here, or both to `rate`")
        with self._changing() as replay:
            if reward is None and not replay.mechanism.handled("unrated", "delay"):
                raise _cannot_wait(replay)
            return self._tickets.report(replay.arms, id, arm, reward, details)

    def rate(self, id: int, reward: float, *, feedback: ArrayLike | None = None) -> None:
        """Record the reward of a purchase. Another value corrects it, and a repeat does nothing.

        `feedback` goes to the policy with a first rating, here or in `report`.
        """
        reward, details = inputs.reward(reward, self._terms.rewards), _feedback(feedback)
        with self._changing() as replay:
            if not replay.mechanism.handled("delay") and self._tickets.is_unrated(id):
                raise _cannot_wait(replay)
            self._tickets.rate(id, reward, details)

    def cancel(self, id: int) -> None:
        """Close an offer whose person bought nothing, and free its money. A repeat does nothing."""
        with self._changing():
            self._tickets.cancel(id)

    def top_up(self, amount: float) -> None:
        """Add to the budget."""
        amount = inputs.real("a top-up", amount, 0)
        if self._terms.budget is None:
            raise InputError("this campaign has no budget to top up: its spending has no limit")
        with self._changing():
            self._tickets.top_up(amount)

    def add_arm(
        self, id: str, features: inputs.Features | None = None, *, max_payment: float | None = None
    ) -> None:
        """Put a new arm on offer, or a withdrawn one again."""
        arm, most = inputs.arm_id(id), inputs.optional_real("max_payment", max_payment, 0)
        row = inputs.arm_features(arm, features, self._names)
        with self._changing() as replay:
            arms, pool = replay.arms, replay.start.pool
            arms.require_addable(arm, row)
            if arm not in arms.places:
                if len(arms.ids) == MAX_ARMS:
                    raise InputError(f"a campaign has at most {MAX_ARMS:,} arms")
                # Each new size costs a replay, so it doubles. Only then are all arms tried again.
                grows = len(arms.ids) == pool
                pool = min(2 * pool, MAX_ARMS) if grows else pool
                if row is not None:
                    rows = [*(arms.features if grows else arms.features[:1]), row]
                    start = attrs.evolve(replay.start, pool=pool if grows else 2)
                    replay.mechanism.require_startable(self._terms, start, rows)
                self._driver.adapted(replay, pool, () if row is None else ["arrivals"])
            self._log.append("add", arm=arm, details=encoded(features=row, max_payment=most))

    def withdraw_arm(self, id: str) -> None:
        """Offer an arm no more. Open tickets keep their promises. A repeat does nothing."""
        with self._changing() as replay:
            if replay.arms.place(id) not in replay.arms.withdrawn:
                self._log.append("withdraw", arm=inputs.arm_id(id))

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Replay]:
        with self._lock:
            self._expire()
            with self._driver.changing() as replay:
                yield replay

    def _expire(self) -> None:
        """In a transaction of its own, since time passes even if the call then fails."""
        if self._log.writable and self._tickets.overdue():
            with self._driver.changing():
                self._tickets.expire()

    def _may_skip(self, replay: Replay, ticket: int) -> bool:
        """Whether nothing was bought on this ticket, and the policy is to go on without a word."""
        only_late = replay.mechanism.handled("delay", "walk-aways") == {"delay"}
        return only_late and bool(self._log.unbought_among(ticket, ticket))

    def _balance(self) -> Balance:
        with self._lock:
            self._expire()
            return self._log.balance()


def _feedback(feedback: ArrayLike | None) -> str | None:
    return encoded(feedback=inputs.optional_reals("the feedback", feedback))


def _cannot_wait(replay: Replay) -> InputError:
    return InputError(
        f"{replay.start.mechanism} does not handle late outcomes (delay), "
        "so each reward must come with its `report`"
    )
