"""What paying gains over paying nothing in the same worlds, in a market's own units."""

from typing import Any, Self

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
    """Money: what those are worth, plus the margin on added sales, less what was paid."""
    losing_share: float
    """The share of single campaigns whose net gain was below zero."""
    sales: Estimate
    """The purchases gained, where visitors can walk away."""
    cost: float
    """The mean of what was paid, less the margin on those."""

    @classmethod
    def of(cls, paying: Entry, unpaid: Entry, worth: float, margin: float = 0.0) -> Self:
        # Both meet the same visitors and shelves, so less regret is just that many more stars.
        ratings, paid = np.subtract(unpaid.regret, paying.regret), np.array(paying.compensation)
        sold = [np.array(e.own_totals.get("purchases", 0 * paid)) for e in (paying, unpaid)]
        sales = sold[0] - sold[1]
        cost = paid - margin * sales
        net = worth * ratings - cost
        return cls(
            ratings=Estimate.of(ratings),
            paid=Estimate.of(paid),
            net=Estimate.of(net),
            losing_share=float(np.mean(net < 0)),
            sales=Estimate.of(sales),
            cost=float(cost.mean()),
        )

    @property
    def break_even(self) -> float | None:
        """The worth of a star or click above which it pays; None if none is surely gained."""
        return max(self.cost, 0.0) / self.ratings.mean if self.ratings.low > 0 else None


def require_no_failure(results: Results) -> None:
    for failure in results.failures:
        raise RunError(f"{failure.mechanism} failed in {failure.scenario}, {failure.error}")


def gains(results: Results) -> dict[tuple[str, str], Gain]:
    """By mechanism and scenario, from results of markets that include `no-compensation`."""
    if len(results.setup.seeds) < MIN_SEEDS:
        raise InputError(f"an interval needs at least {MIN_SEEDS} seeds")
    require_no_failure(results)
    baseline = next((info.name for info in results.mechanisms if info.spec == UNPAID), None)
    entries = {(e.mechanism, e.scenario): e for e in results.entries if e.status == "ok"}
    terms: dict[str, Any] = {
        info.name: (info.parameters.get("worth"), info.parameters.get("margin", 0.0))
        for info in results.scenarios
    }
    if baseline is None or any(worth is None for worth, _ in terms.values()):
        raise InputError(f"gains need results of {UNPAID}, and of markets only")
    return {
        (mechanism, place): Gain.of(entry, entries[baseline, place], *terms[place])
        for (mechanism, place), entry in entries.items()
        if mechanism != baseline
    }
