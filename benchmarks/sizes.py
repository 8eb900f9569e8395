"""CPU time for a round of one run: every built-in, and sizes from tiny to large."""

from measure import round_cost
from tabulate import tabulate

from incentive_arena import compare

# Arms, system dimensions, seeds, rounds.
SIZES = [
    (10, 2, 1, 1_000_000),
    (10, 2, 1000, 5000),
    (10, 1000, 64, 10_000),
    (37, 11, 7, 30_000),
    (300, 60, 64, 3000),
    (300, 300, 64, 2000),
    (1000, 1000, 8, 6000),
    (3000, 700, 4, 1000),
    (10_000, 2, 32, 1000),
    (10_000, 100, 8, 1000),
    (10_000, 1000, 2, 1000),
]


def show(headers, rows):
    print(
        tabulate(rows, [*headers, "microseconds"], "github", floatfmt=".1f"), end="\n\n", flush=True
    )


if __name__ == "__main__":
    everything = compare(seeds=1, horizon=1, cache=False)
    mechanisms = [mechanism.name for mechanism in everything.mechanisms]
    scenarios = [scenario.name for scenario in everything.scenarios]
    show(["in `paper`"], [[name, round_cost(name, "paper", 32, 10_000)[0]] for name in mechanisms])
    show(
        ["Algorithm 1 in"],
        [[s, round_cost("ilinucb-infogap", s, 32, 10_000)[0]] for s in scenarios],
    )
    field = compare(suite="field", seeds=1, horizon=1, cache=False)
    costs = {mechanism.name: {"in `field`": mechanism.name} for mechanism in field.mechanisms}
    for entry in field.entries:
        if entry.status == "ok":
            cost = round_cost(entry.mechanism, entry.scenario, 32, 2000)[0]
            costs[entry.mechanism][entry.scenario] = cost
    print(tabulate(costs.values(), "keys", "github", floatfmt=".1f"), end="\n\n", flush=True)
    rows = []
    for arms, dim, seeds, horizon in SIZES:
        scenario = f"paper:arms={arms},system_dim={dim},user_dim={min(dim, 5)}"
        rows.append(
            [arms, dim, seeds, horizon, round_cost("ilinucb-infogap", scenario, seeds, horizon)[0]]
        )
    show(["arms", "dimensions", "seeds", "rounds"], rows)
