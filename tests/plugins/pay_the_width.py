import attrs

from incentive_arena import CompensationPolicy, Offer, Ridge, hookimpl, pick


@attrs.define
class PayTheWidth(CompensationPolicy):
    """Pay for the most optimistic arm in proportion to its uncertainty."""

    scale: float = 0.5

    def start(self, setting):
        self.ridge = Ridge(setting.features, regularization=0.1)

    def offer(self, round):
        bonus = self.scale * self.ridge.widths
        arm = round.best(self.ridge.means + bonus)
        return Offer.single(arm, 2 * pick(bonus, arm))

    def observe(self, outcome):
        self.ridge.update(outcome.arm, outcome.reward)


@hookimpl
def arena_compensation_policies():
    return {"pay-the-width": PayTheWidth()}
