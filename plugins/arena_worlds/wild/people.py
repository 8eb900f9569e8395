"""From a recipe to its user model."""

import attrs
import numpy as np

from arena_worlds import users
from arena_worlds.wild.recipes import Recipe, log_scale, rounded
from incentive_arena import Floats, Offer, Outcome, PerRun, Round, Setting, UserModel, Visit


def make_user(recipe: Recipe) -> UserModel:
    user = _with_quirk(recipe)
    if recipe.people:
        user = InCrowd(user)
    if recipe.errors != "none":
        size = recipe.error_size * max(recipe.spread, recipe.noise)
        user = Misreporting(user, recipe.error_count, size, believed=recipe.errors == "freaks")
    return user


def _with_quirk(recipe: Recipe) -> UserModel:
    def between(mild: float, strong: float, unit: float = 1.0) -> float:
        return rounded(unit * log_scale(mild, strong, recipe.strength))

    if recipe.user == "informed":
        return users.Informed()
    if recipe.user == "sample-mean":
        return users.SampleMean(recipe.user_prior)
    penalty, spread = recipe.regularization, recipe.spread
    learner = {
        "myopic": users.Myopic(penalty),
        "logit": users.Logit(penalty, temperature=between(0.01, 0.3, spread)),
        "forgetful": users.Forgetful(penalty, period=round(between(500, 25))),
        "biased": users.Biased(penalty, taste=between(0.05, 0.8, spread)),
        "money-scaled": users.MoneyScaled(penalty, value=between(4, 0.1)),
        "inflating": users.Inflating(penalty, inflation=between(0.2, 2)),
        "habit-forming": users.HabitForming(penalty, habit=between(0.2, 2, spread)),
        "whimsical": users.Whimsical(penalty, whims=between(0.01, 0.1)),
        "small-sum-blind": users.SmallSumBlind(penalty, threshold=between(0.2, 3, spread)),
        "deal-loving": users.DealLoving(penalty, thrill=between(0.2, 3, spread)),
    }[recipe.user]
    return attrs.evolve(learner, prior=recipe.user_prior)


@attrs.define
class _Wrapper(UserModel):
    """Behaves as another batched user model does, but for what a subclass changes."""

    batched = True

    user: UserModel

    def start(self, setting: Setting) -> None:
        self.user.start(setting)

    def arrive(self, visit: Visit) -> None:
        self.user.arrive(visit)

    def estimates(self) -> Floats:
        return self.user.estimates()

    def choose(self, round: Round, offer: Offer) -> PerRun:
        return self.user.choose(round, offer)


@attrs.define
class InCrowd(_Wrapper):
    """Each person knows their own tastes, and all learn the rest from one public record."""

    def arrive(self, visit: Visit) -> None:
        super().arrive(visit)
        self.tastes: Floats = visit.traits

    def estimates(self) -> Floats:
        return super().estimates() + self.tastes

    def observe(self, outcome: Outcome) -> None:
        taste = self.tastes[np.arange(len(self.tastes)), outcome.arm]
        self.user.observe(attrs.evolve(outcome, reward=outcome.reward - taste))


@attrs.define
class Misreporting(_Wrapper):
    """In a few random rounds, reports a reward that is far too high or too low."""

    count: int
    size: float
    believed: bool = False
    """Whether the user learns from the wild reward too."""

    def start(self, setting: Setting) -> None:
        super().start(setting)
        self.rounds = setting.rng.integers(setting.horizon, size=self.count)
        self.errors = np.copysign(self.size, setting.rng.normal(size=self.count))
        self.due = set(self.rounds.ravel().tolist())

    def observe(self, outcome: Outcome) -> PerRun | None:
        if outcome.t not in self.due:
            return self.user.observe(outcome)
        error = (self.errors * (self.rounds == outcome.t)).sum(axis=-1)
        if self.believed:
            outcome, error = attrs.evolve(outcome, reward=outcome.reward + error), 0.0
        reported = self.user.observe(outcome)
        return (outcome.reward if reported is None else reported) + error
