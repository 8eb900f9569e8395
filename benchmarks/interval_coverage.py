"""The error rates of intervals, ties and `verify --fresh`, on the costs in a results file.

    python benchmarks/interval_coverage.py [RESULTS.json] [--seeds 32] [--only ties]

The file's seeds are the population, and its scores the truth. Each trial draws some of those seeds,
with replacement. Nothing is played. The methods were designed on other draws than these.
"""

import itertools
import time
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

from incentive_arena import Results
from incentive_arena.results import replication, statistics

BOARD = Path(__file__).parent.parent / "leaderboard" / "published" / "standard.json.gz"
RIVALS = ["bonus-menu-tuned", "ilinucb-nogap-tuned", "ilinucb-infogap", "no-compensation"]


class Population:
    def __init__(self, path, seeds, trials):
        results = Results.load(path)
        self.costs = {
            name: np.array(
                [e.costs(results.setup.price) for e in results.entries if e.mechanism == name]
            )
            for name in (standing.mechanism for standing in results.ranking)
        }
        self.baseline = np.array([scenario.random_regret for scenario in results.scenarios])
        self.floor, self.seeds, self.trials = results.setup.floor, seeds, trials

    def samples(self, *shape, share=1):
        size = (int(share * self.trials), *shape, self.seeds)
        return np.random.default_rng(2027).integers(self.baseline.shape[1], size=size)

    def score(self, name):
        return statistics.score(self.costs[name], self.baseline, self.floor)

    def differ(self, costs, seeds):
        return statistics.distinguishable(
            np.array(costs), self.baseline[:, seeds], self.floor
        ).any()


def intervals(p):
    yield "mechanism", "score held", "median reach", "ratios held", "in the worst scenario"
    for name, cost in p.costs.items():
        samples = [(cost[:, s], p.baseline[:, s]) for s in p.samples()]
        low, high = np.array([statistics.interval(*each, p.floor) for each in samples]).T
        held = np.mean((low <= p.score(name)) & (p.score(name) <= high))
        spans = np.array([statistics.ratio_intervals(*each) for each in samples[: p.trials // 4]])
        truths = statistics.ratios(cost, p.baseline)
        each = ((spans[..., 0] <= truths) & (truths <= spans[..., 1])).mean(axis=0)
        scores = np.array([statistics.score(*each, p.floor) for each in samples])
        reach = f"{np.median(low / scores) - 1:+.0%} to {np.median(high / scores) - 1:+.0%}"
        yield name, f"{held:.1%}", reach, f"{each.mean():.1%}", f"{each.min():.0%}"


def ties(p):
    yield "rows", "any called different"
    rivals = [name for name in RIVALS if name in p.costs] or list(p.costs)[:2]
    for name in rivals[:2]:
        for label, scales in [("2 copies", [1] * 2), ("6 copies", [1] * 6), ("twofold", [1, 2])]:
            found = [
                p.differ(
                    [k * p.costs[name][:, s] for k, s in zip(scales, own, strict=True)], own[0]
                )
                for own in p.samples(len(scales))
            ]
            yield f"{name}, {label}", f"{np.mean(found):.1%}"
    for pair in itertools.combinations(rivals, 2):
        equal = np.array([p.costs[name] * p.score(pair[0]) / p.score(name) for name in pair])
        found = [p.differ(equal[..., s], s) for s in p.samples(share=0.5)]
        yield f"{' and '.join(pair)}, scaled to equal scores", f"{np.mean(found):.1%}"


def fresh(p):
    yield "verify --fresh", "alarms", "files"
    runs = np.array([[cost, p.baseline] for cost in p.costs.values()])
    for label, scenarios, factor, share in [
        ("every row honest", slice(0), 1, 0.5),
        ("the best row 10 times too good in one scenario", slice(1), 10, 0.05),
        ("the best row 2 times too good in all", slice(None), 2, 0.05),
    ]:
        alarms = []
        for seeds in p.samples(2, share=share):
            sample = runs[: None if factor == 1 else 1][..., seeds.ravel()]
            sample[0, 0, scenarios, : p.seeds] /= factor
            alarms.append(np.any(replication.too_good_for_seeds(list(sample), p.seeds, p.floor)))
        yield label, sum(alarms), len(alarms)
    if len(p.baseline) >= 20:
        # Two draws of a generator, as two samples of this one's scenarios.
        ratios = np.array([statistics.ratios(cost, p.baseline) for cost in p.costs.values()])
        draws = np.random.default_rng(2027).integers(
            len(p.baseline), size=(p.trials // 2, 2, len(p.baseline))
        )
        for factor, picks in [(1, draws), (4, draws[:50])]:
            test = replication.too_good_for_scenarios
            alarms = [test(ratios[:, a] / factor, ratios[:, b], p.floor).any() for a, b in picks]
            yield f"a fresh draw costs {factor} times the board's", sum(alarms), len(alarms)


def speed(p):
    yield "25 mechanisms in 40 scenarios", "CPU seconds"
    costs = np.random.default_rng(0).lognormal(size=(25, 40, p.seeds))
    baseline, started = np.full(costs.shape[1:], 50.0), time.process_time()
    statistics.distinguishable(costs, baseline, 0.01)
    for cost in costs:
        statistics.interval(cost, baseline, 0.01)
        statistics.ratio_intervals(cost, baseline)
    yield "all ties and intervals", f"{time.process_time() - started:.2f}"


MEASURES = {measure.__name__: measure for measure in (intervals, ties, fresh, speed)}


@click.command(help=__doc__)
@click.argument("path", default=str(BOARD))
@click.option("--seeds", default=32, show_default=True)
@click.option("--trials", default=2000, show_default=True)
@click.option("--only", type=click.Choice(MEASURES), multiple=True)
def main(path, seeds, trials, only):
    population = Population(path, seeds, trials)
    for name in only or MEASURES:
        click.echo(
            tabulate(MEASURES[name](population), "firstrow", "github", disable_numparse=True) + "\n"
        )


if __name__ == "__main__":
    main()
