"""What was promised and what was paid. This reads the log alone, and never asks a mechanism."""

import numbers
import reprlib
from typing import Any

import attrs
import numpy as np

from incentive_arena.campaign.arms import Arms, unpacked
from incentive_arena.campaign.inputs import LARGEST_ID
from incentive_arena.campaign.log import Event, Log
from incentive_arena.errors import InputError
from incentive_arena.toolkit.arrays import Floats


@attrs.frozen
class Ticket:
    """An offer to one person."""

    id: int
    payments: dict[str, float]
    """By arm id, for the arms that would be paid."""
    time: float
    """When it was made, as `time.time()` gives it."""

    @classmethod
    def of(cls, offer: Event, arms: Arms, amounts: Floats) -> Ticket:
        paid = amounts.nonzero()[0]
        ids = map(arms.ids.__getitem__, paid.tolist())
        return cls(offer.ticket, dict(zip(ids, amounts[paid].tolist(), strict=True)), offer.time)


def record_offer(log: Log, arms: Arms, amounts: Floats, **fields: Any) -> Event:
    most, paid = float(amounts.max()), amounts.nonzero()[0]
    only = arms.ids[paid[0]] if len(paid) == 1 else None
    offer = log.append("offer", log.balance().offered(most), arm=only, amount=most, **fields)
    if len(paid) > 1:
        log.append_menu(offer.ticket, amounts[: len(arms.ids)])
    return offer


def record_report(
    log: Log, arms: Arms, ticket: int, arm: str, reward: float, details: str | None
) -> float:
    (offer, answer), place = _find(log, ticket), arms.place(arm)
    if answer:
        if (answer.arm, answer.reward, answer.details) != (arm, reward, details):
            raise _answered(answer)
        return float(answer.amount)
    if not unpacked(offer.available, place + 1)[place]:
        raise InputError(f"the arm {arm!r} was not available on ticket {ticket}")
    payment = float(promised(log, arms, offer)[place])
    _answer(log, "report", offer, payment, arm=arm, reward=reward, details=details)
    return payment


def record_cancel(log: Log, ticket: int) -> None:
    offer, answer = _find(log, ticket)
    if not answer:
        _answer(log, "cancel", offer, 0.0)
    elif answer.kind != "cancel":
        raise _answered(answer)


def promised(log: Log, arms: Arms, offer: Event) -> Floats:
    """What each arm would be paid."""
    amounts = np.zeros(len(arms.ids))
    if offer.arm is not None:
        amounts[arms.places[offer.arm]] = offer.amount
    elif offer.amount:
        menu = log.menu(offer.ticket)
        amounts[: len(menu)] = menu
    return amounts


def _find(log: Log, ticket: int) -> tuple[Event, Event | None]:
    is_id = isinstance(ticket, numbers.Integral) and not isinstance(ticket, bool)
    if not is_id:
        raise InputError(f"unknown ticket {reprlib.repr(ticket)}; give `ticket.id`, a whole number")
    if not (0 <= ticket <= LARGEST_ID and (events := log.of_ticket(int(ticket)))):
        raise InputError(f"unknown ticket {ticket}")
    return events[0], events[1] if len(events) > 1 else None


def _answer(log: Log, kind: str, offer: Event, payment: float, **fields: Any) -> None:
    balance = log.balance().answered(offer.amount, payment)
    log.append(kind, balance, ticket=offer.ticket, amount=payment, **fields)


def _answered(answer: Event) -> InputError:
    how = f"reported with the arm {answer.arm!r} and the reward {answer.reward}"
    how = "cancelled" if answer.kind == "cancel" else how
    return InputError(f"ticket {answer.ticket} was already {how}")
