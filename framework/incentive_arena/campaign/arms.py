"""A campaign's arms, from the caller's ids to the places that a policy sees."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from incentive_arena.campaign.inputs import arm_id, chosen
from incentive_arena.errors import InputError
from incentive_arena.toolkit.arrays import Floats, Mask


class Arms:
    """Each arm keeps the place at which it was first added."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.places: dict[str, int] = {}
        self.features: list[Floats] = []
        """Empty if the arms have none."""
        self.withdrawn: set[int] = set()
        self.max_payments: dict[int, float] = {}
        """By place, for the arms that have one of their own."""

    def add(self, arm: str, features: ArrayLike | None, max_payment: float | None = None) -> None:
        if arm not in self.places:
            self.places[arm] = len(self.ids)
            self.ids.append(arm)
            if features is not None:
                self.features.append(np.array(features))
        self.withdrawn.discard(self.places[arm])
        if max_payment is not None:
            self.max_payments[self.places[arm]] = max_payment

    def place(self, arm: str) -> int:
        if (place := self.places.get(arm_id(arm))) is None:
            raise InputError(f"unknown arm {arm!r}; `campaign.arms` has the ids")
        return place

    def on_offer(self, available: Iterable[str] | None) -> Mask:
        """The arms named, or else all that are not withdrawn."""
        mask = np.full(len(self.ids), available is None)
        if available is None:
            mask[list(self.withdrawn)] = False
        else:
            places = [self.place(arm) for arm in chosen("available", available)]
            if gone := self.withdrawn.intersection(places):
                raise InputError(f"the arm {self.ids[min(gone)]!r} is withdrawn")
            mask[places] = True
        if not mask.any():
            raise InputError("an offer needs at least one available arm")
        return mask

    def require_addable(self, arm: str, features: Floats | None) -> None:
        if arm in self.places and self.places[arm] not in self.withdrawn:
            raise InputError(f"the campaign has the arm {arm!r} already")
        wanted = len(self.features[0]) if self.features else 0
        if (got := 0 if features is None else len(features)) != wanted:
            raise InputError(f"the arm {arm!r} needs {wanted or 'no'} features, got {got}")
        if arm in self.places and wanted and (self.features[self.places[arm]] != features).any():
            raise InputError(f"the arm {arm!r} had other features; give the new ones a new id")


def packed(mask: Mask) -> bytes:
    return np.packbits(mask).tobytes()


def unpacked(bits: bytes, arms: int) -> Mask:
    """Arms that were added since were not on offer."""
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=arms).view(bool)
