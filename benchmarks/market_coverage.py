"""How often the interval of a market's net gain holds the truth.

    python benchmarks/market_coverage.py market:file=ratings.csv MECHANISM [--seeds N]

The mean of many campaigns stands for the truth, and samples of them for one decision each.
"""

import attrs
import click
import numpy as np

from arena_worlds import gains
from incentive_arena import compare

SAMPLES = 4000


@click.command(help=__doc__)
@click.argument("market")
@click.argument("mechanism")
@click.option("--seeds", default=512, show_default=True)
def main(market: str, mechanism: str, seeds: int) -> None:
    results = compare(["no-compensation", mechanism], scenarios=market, seeds=seeds, jobs=1)
    (truth,) = gains(results).values()
    worth, rng = results.scenarios[0].parameters["worth"], np.random.default_rng(0)
    for size in (8, 16, 32):
        held = too_high = 0
        for picked in rng.integers(seeds, size=(SAMPLES, size)):
            unpaid, paying = (
                attrs.evolve(
                    entry,
                    regret=np.take(entry.regret, picked),
                    compensation=np.take(entry.compensation, picked),
                )
                for entry in results.entries
            )
            net = truth.of(paying, unpaid, worth).net
            held += net.low <= truth.net.mean <= net.high
            too_high += net.low > truth.net.mean
        click.echo(f"{size:2} seeds: holds {held / SAMPLES:.1%}, above it {too_high / SAMPLES:.1%}")


if __name__ == "__main__":
    main()
