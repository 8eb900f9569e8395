"""`Game`: the run that `compare` scores, with the caller in the policy's place."""

import itertools
from collections.abc import Iterable

import attrs
import numpy as np

from incentive_arena.api.experiment import checked_budget, named, whole
from incentive_arena.engine.game import BatchGame
from incentive_arena.engine.ledger import Ledger
from incentive_arena.engine.players import Policies
from incentive_arena.engine.runs import Runs, is_news
from incentive_arena.engine.sizes import run_sizes
from incentive_arena.errors import RunError
from incentive_arena.plan import prepared
from incentive_arena.protocol.limits import MAX_HORIZON, MAX_SEEDS, require_memory
from incentive_arena.protocol.rounds import Offer, Outcome, Round
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.kinds import SCENARIO
from incentive_arena.registry.registry import Plugins, Registry
from incentive_arena.registry.specs import changed
from incentive_arena.results.document import checked_price
from incentive_arena.toolkit.arrays import PerRun


@attrs.frozen(eq=False)
class Step:
    """What the round just played really came to, whether or not the policy is told yet."""

    arm: PerRun
    payment: PerRun
    regret: PerRun
    compensation: PerRun


class Game:
    """A scenario's runs, played one round at a time.

    With one whole number as `seeds` it is one run, and nothing has a run axis. `setting`, `round`
    and the outcomes hold only what a policy may see: on the no-gap track if `sees_user` is true.
    """

    def __init__(
        self,
        scenario: str | Scenario = "paper",
        seeds: int | Iterable[int] = 0,
        *,
        horizon: int | None = None,
        budget: float | None = None,
        price: float = 1.0,
        sees_user: bool = False,
        plugins: Plugins = (),
    ) -> None:
        one = not isinstance(seeds, Iterable)
        given = itertools.islice(seeds, MAX_SEEDS + 1) if isinstance(seeds, Iterable) else [seeds]
        each = [whole("a seed", seed, 0, 2**63 - 1) for seed in given]
        whole("the number of seeds", len(each), 1, MAX_SEEDS)
        name = "the scenario"
        if not isinstance(scenario, Scenario):
            (found,) = named(Registry.load(plugins), SCENARIO, [scenario])
            name, scenario = found.name, found.instance
        if horizon is not None:
            scenario = changed(scenario, horizon=whole("horizon", horizon, 1, MAX_HORIZON))
        self.scenario, nature = prepared(name, scenario, each[0])
        """Prepared, so that another game of it need not read its files again."""
        require_memory(len(each) * run_sizes(nature)[0], f"a game of {len(each):,} runs")
        budget, price = checked_budget(budget), checked_price(price)
        self._game = game = BatchGame(
            self.scenario, each, [-1, -1], sees_user=sees_user, budget=budget, price=price
        )
        self._ledger = Ledger(len(each), self.scenario.horizon)
        self._runs = Runs(game.setting) if one else None
        self._round: Round | None = None
        self._accounts = game.accounts
        self.setting = game.setting
        if self._runs:
            (self.setting,) = self._runs.settings(Policies.purpose, each)

    @property
    def over(self) -> bool:
        return self._game.over

    @property
    def round(self) -> Round:
        """The round about to be played."""
        if self._round is None:
            if self.over:
                raise RunError("the game is over")
            shown = self._game.round()
            self._round = self._runs.rounds(shown)[0] if self._runs else shown
        return self._round

    def step(self, offer: Offer | list[Offer]) -> list[Outcome]:
        """Play the round, and return the outcomes that are now due.

        A batch takes one offer for all its runs, or a list with one for each. An invalid offer
        raises `RunError`, and the round can be played again.
        """
        _, game, accounts = self.round, self._game, self._game.accounts
        due = game.step([offer] if self._runs else offer)  # type: ignore[list-item]
        self._round, self._accounts = None, accounts
        if game.ended:
            self._ledger.add(game.ended)
        if self._runs:
            return [own for each in due for own in self._runs.outcomes(each) if is_news(own)]
        return due

    @property
    def last(self) -> Step:
        """The round just played."""
        if not self._game.t:
            raise RunError("no round has been played yet")
        accounts = self._accounts
        i = self._game.t - 1 - accounts.moves.rounds.start
        regret, compensation = accounts.costs(slice(i, i + 1))
        parts = accounts.arm[i], accounts.record[i, 1], regret[0], compensation[0]
        return Step(*map(self._handed_out, parts))

    @property
    def regret(self) -> PerRun:
        """Each run's, so far."""
        return self._total(0)

    @property
    def compensation(self) -> PerRun:
        return self._total(1)

    @property
    def random_regret(self) -> PerRun:
        """What a score is measured against, which is known once the game is over."""
        if not self.over:
            raise RunError("random_regret is known once the game is over")
        return self._handed_out(self._ledger.totals[2])

    @property
    def totals(self) -> dict[str, PerRun]:
        """The scenario's own, which are known once the game is over."""
        runs = self._game.ended.own_totals if self._game.ended else ()
        names = sorted({name for run in runs for name in run})
        return {n: self._handed_out(np.array([run.get(n, 0.0) for run in runs])) for n in names}

    def _total(self, which: int) -> PerRun:
        accounts = self._game.accounts
        open_rounds = 0 if self._game.ended else self._game.t - accounts.moves.rounds.start
        recent = accounts.costs(slice(open_rounds))[which].sum(axis=0)
        return self._handed_out(self._ledger.totals[which] + recent)

    def _handed_out(self, values: PerRun) -> PerRun:
        return values.item() if self._runs else values.copy()
