"""After Sellke and Slivkins (2023): Thompson sampling is worth following once enough is known."""

import attrs
import numpy as np

from arena_mechanisms.advice.hidden_exploration import HiddenExploration
from arena_mechanisms.advice.planning import MOST_STEPS
from incentive_arena import Offer, Round, Search, parameter


@attrs.define
class WarmThompson(HiddenExploration):
    """Hidden exploration until Thompson sampling is worth following, and that from then on."""

    warm_start = True

    rounds: int = parameter(
        10,
        "The least rounds of hidden exploration.",
        at_least=0,
        below=MOST_STEPS,
        search=Search(1, MOST_STEPS - 1, log=True),
    )

    def offer(self, round: Round) -> Offer:
        sampled, warm = self.best_by_sample(round), self.step >= self.end
        if warm.all():
            return Offer.recommend(sampled)
        return Offer.recommend(np.where(warm, sampled, self.hidden(round)))
