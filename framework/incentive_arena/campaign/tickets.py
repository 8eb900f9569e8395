"""What was promised and what was paid. This reads the log alone, and never asks a mechanism."""

import math
import numbers
import reprlib
import time
from itertools import takewhile
from typing import Any

import attrs
import numpy as np

from incentive_arena.campaign.arms import Arms, unpacked
from incentive_arena.campaign.balance import Coins
from incentive_arena.campaign.inputs import LARGEST_ID
from incentive_arena.campaign.log import Event, Log
from incentive_arena.campaign.terms import Terms
from incentive_arena.errors import InputError
from incentive_arena.toolkit.arrays import Floats

REASONS = {
    "spent": "the budget is spent",
    "held": "open offers hold the rest of the budget",
    "person": "this person has reached the cap",
    "small": "nothing is left of the payments after max_payment and rounding to whole coins",
    "mechanism": "the mechanism pays for none of these arms now",
}
"""Why an offer pays nothing, by the word that the log has for it."""


@attrs.frozen
class Ticket:
    """An offer to one person."""

    id: int
    payments: dict[str, float]
    """By arm id, for the arms that would be paid."""
    time: float
    """When it was made, as `time.time()` gives it."""
    deadline: float | None = None
    """When it expires, on the same clock; None if it never does."""
    reason: str | None = None
    """Why it has no payments, if it has none."""


class Tickets:
    """The rules for money. Whatever appends must be called inside a transaction."""

    def __init__(self, log: Log, terms: Terms) -> None:
        self._log, self._terms, self.coins = log, terms, Coins(terms.unit)

    def allowance(self, person: int | None) -> float:
        """The most that the next offer may promise this person."""
        left, cap = self._log.balance().left(self.coins), self._terms.per_person
        if cap is None or person is None:
            return left
        if not (claimed := self._log.claimed(person)):
            return min(left, float(self.coins.down(cap)))
        own = self.coins.nearest(self.coins.usable(cap) - claimed)
        return min(left, own if own > 1e-9 * cap else 0.0)

    def offer(self, arms: Arms, wanted: Floats, person: int | None, **fields: Any) -> Event:
        """Promise what the mechanism wants to, as far as the terms allow."""
        amounts = self._allowed(wanted[: len(arms.ids)], arms)
        most, paid, balance = float(amounts.max()), amounts.nonzero()[0], self._log.balance()
        if most:
            reason = None
        elif fields["budget"]:
            reason = "small" if wanted.any() else "mechanism"
        else:
            reason = "person" if balance.left(self.coins) else "held" if balance.held else "spent"
        offer = self._log.append(
            "offer",
            balance.offered(most).rounded(self.coins),
            arm=arms.ids[paid[0]] if len(paid) == 1 else None,
            amount=most,
            person=person,
            claimed=self._claimed(person, most),
            reason=reason,
            **fields,
        )
        if len(paid) > 1:
            self._log.append_menu(offer.ticket, amounts)
        return offer

    def ticket(self, arms: Arms, offer: Event) -> Ticket:
        deadline = self._terms.expires and offer.time + self._terms.expires
        payments = self._promised(arms, offer)
        return Ticket(offer.ticket, payments, offer.time, deadline, REASONS.get(offer.reason))

    def report(
        self, arms: Arms, ticket: int, arm: str, reward: float | None, details: str | None
    ) -> float:
        (offer, *answers), place = self._find(ticket), arms.place(arm)
        if bought := _purchase(answers):
            same = reward is None or (bought.reward, bought.details) == (reward, details)
            if bought.arm != arm or not same:
                raise _answered(bought)
            return float(bought.amount)
        if answers and answers[0].kind == "cancel":
            raise _answered(answers[0])
        if not unpacked(offer.available, place + 1)[place]:
            raise InputError(f"the arm {arm!r} was not available on ticket {ticket}")
        told: dict[str, Any] = {"arm": arm, "reward": reward, "details": details}
        if answers:  # it has expired, and its money may be promised to someone else by now
            self._log.append("late", ticket=offer.ticket, amount=0.0, **told)
            return 0.0
        payment = self._promised(arms, offer).get(arm, 0.0)
        self._close("report", offer, payment, **told)
        return payment

    def rate(self, ticket: int, reward: float, details: str | None) -> None:
        offer, *answers = self._find(ticket)
        if not (bought := _purchase(answers)):
            raise InputError(f"ticket {ticket} has no purchase to rate; report that first")
        if (before := answers[-1].reward) != reward:
            kind = "rate" if before is None else "correct"
            if details and kind == "correct":
                raise InputError("a correction changes only the reward, so it takes no feedback")
            self._log.append(
                kind, ticket=offer.ticket, arm=bought.arm, reward=reward, details=details
            )

    def is_unrated(self, ticket: int) -> bool:
        return self._find(ticket)[-1].reward is None

    def cancel(self, ticket: int) -> None:
        offer, *answers = self._find(ticket)
        if bought := _purchase(answers):
            raise _answered(bought)
        if not answers:
            self._close("cancel", offer, 0.0)

    def overdue(self) -> list[Event]:
        """The open offers whose time is up."""
        if self._terms.expires is None:
            return []
        cutoff = time.time() - self._terms.expires
        return list(takewhile(lambda offer: offer.time <= cutoff, self._log.open_offers()))

    def expire(self) -> None:
        for offer in self.overdue():
            self._close("expire", offer, 0.0)

    def top_up(self, amount: float) -> None:
        balance = self._log.balance()
        more = balance._replace(unspent=balance.unspent + self.coins.usable(amount))
        self._log.append("top_up", more.rounded(self.coins), amount=amount)

    def _allowed(self, amounts: Floats, arms: Arms) -> Floats:
        if self._terms.max_payment is not None or arms.max_payments:
            usual = self._terms.max_payment
            most = np.full(len(amounts), math.inf if usual is None else usual)
            most[list(arms.max_payments)] = list(arms.max_payments.values())
            amounts = np.minimum(amounts, most)
        return np.asarray(self.coins.down(amounts))

    def _promised(self, arms: Arms, offer: Event) -> dict[str, float]:
        if offer.arm is not None:
            return {offer.arm: offer.amount}
        if not offer.amount:
            return {}
        places, amounts = self._log.menu(offer.ticket)
        ids = map(arms.ids.__getitem__, places.tolist())
        return dict(zip(ids, amounts.tolist(), strict=True))

    def _claimed(self, person: int | None, more: float) -> float | None:
        """A person's new claim, where there is a cap and the claim changes."""
        if self._terms.per_person is None or person is None or not more:
            return None
        return max(self.coins.nearest(self._log.claimed(person) + more), 0.0)

    def _close(self, kind: str, offer: Event, payment: float, **fields: Any) -> None:
        balance = self._log.balance().answered(offer.amount, payment).rounded(self.coins)
        fields |= {"person": offer.person, "ticket": offer.ticket, "amount": payment}
        claimed = self._claimed(offer.person, payment - offer.amount)
        self._log.append(kind, balance, claimed=claimed, **fields)

    def _find(self, ticket: int) -> list[Event]:
        if not isinstance(ticket, numbers.Integral) or isinstance(ticket, bool):
            got = reprlib.repr(ticket)
            raise InputError(f"unknown ticket {got}; give `ticket.id`, a whole number")
        if not (0 <= ticket <= LARGEST_ID and (events := self._log.of_ticket(int(ticket)))):
            raise InputError(f"unknown ticket {ticket}")
        return events


def _purchase(answers: list[Event]) -> Event | None:
    return next((event for event in answers if event.kind in ("report", "late")), None)


def _answered(answer: Event) -> InputError:
    reward = "no reward" if answer.reward is None else f"the reward {answer.reward}"
    how = f"reported with the arm {answer.arm!r} and {reward}; `rate` adds or corrects a reward"
    how = "cancelled" if answer.kind == "cancel" else how
    return InputError(f"ticket {answer.ticket} was already {how}")
