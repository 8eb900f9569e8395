"""What paying gains over paying nothing in the same worlds, in a market's own units."""

from typing import Self

import attrs
import numpy as np
from scipy.special import stdtrit

from incentive_arena import Floats, InputError, Results, RunError, estimate, resampled_means
from incentive_arena.support import MIN_SEEDS, Entry

UNPAID = "no-compensation"


@attrs.frozen
class Estimate:
    """A mean over seeds, and its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Spans the t interval and the boards' bootstrap, as each alone is too narrow.

        A few campaigns that find a hit skew the gain, so that t ends too low. With few seeds the
        bootstrap starts too high, which would say "pay" too often.
        """
        mean, count = float(values.mean()), len(values)
        margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
        _, low, high = estimate(resampled_means(values)).tolist()
        return cls(mean, min(low, mean - margin), max(high, mean + margin))


@attrs.frozen
class Gain:
    """Each number is for one whole campaign."""

    ratings: Estimate
    """The stars or clicks gained."""
    paid: Estimate
    net: Estimate
    """Money: what those are worth, less what was paid."""
    losing_share: float
    """The share of single campaigns whose net gain was below zero."""

    @classmethod
    def of(cls, paying: Entry, unpaid: Entry, worth: float) -> Self:
        # Both meet the same visitors and shelves, so less regret is just that many more stars.
        ratings, paid = np.subtract(unpaid.regret, paying.regret), np.array(paying.compensation)
        net = worth * ratings - paid
        return cls(
            Estimate.of(ratings), Estimate.of(paid), Estimate.of(net), float(np.mean(net < 0))
        )

    @property
    def break_even(self) -> float | None:
        """The worth of a star or click above which it pays; None if none is surely gained."""
        return self.paid.mean / self.ratings.mean if self.ratings.low > 0 else None


def gains(results: Results) -> dict[tuple[str, str], Gain]:
    """By mechanism and scenario, from results of markets that include `no-compensation`."""
    if len(results.setup.seeds) < MIN_SEEDS:
        raise InputError(f"an interval needs at least {MIN_SEEDS} seeds")
    for failure in results.failures:
        raise RunError(f"{failure.mechanism} failed in {failure.scenario}, {failure.error}")
    baseline = next((info.name for info in results.mechanisms if info.spec == UNPAID), None)
    entries = {(e.mechanism, e.scenario): e for e in results.entries if e.status == "ok"}
    worths = {info.name: info.parameters.get("worth") for info in results.scenarios}
    if baseline is None or None in worths.values():
        raise InputError(f"gains need results of {UNPAID}, and of markets only")
    return {
        (mechanism, place): Gain.of(entry, entries[baseline, place], float(worths[place] or 0))
        for (mechanism, place), entry in entries.items()
        if mechanism != baseline
    }
