"""What stepping costs, in CPU time on one core.

    python benchmarks/stepping.py vector
    python benchmarks/stepping.py rounds OTHER_PYTHON

`vector` sets the vector environment beside Gymnasium's `SyncVectorEnv` over a plain NumPy version
of the same game. `rounds` sets the loop that a worker of `compare` runs beside that of another
install, such as release 0.2.0, which had no `Game`.
"""

import importlib.util
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

ENVS, HORIZON, TURN = 256, 500, 50
GAMES = ["paper:arms=10,system_dim=10", "paper:arms=30,system_dim=30", "paper"]
LOOPS = [
    ("ilinucb-infogap", 1, 2000),
    ("ilinucb-infogap", 64, 1000),
    ("pay-the-width", 1, 2000),
    ("pay-the-width", 64, 100),
]
PAIRS = 15


def vector_row(scenario):
    """One whole episode, reset included. The two take turns, and must agree at every step."""
    import gymnasium
    from plain_env import PlainEnv

    from incentive_arena import Game

    scenario_itself = Game(scenario, horizon=HORIZON).scenario
    ours = gymnasium.make_vec("incentive_arena.gym:Arena-v0", ENVS, scenario=scenario_itself)
    plain = gymnasium.vector.SyncVectorEnv([lambda: PlainEnv(scenario_itself)] * ENVS)
    ours.action_space.seed(0)
    spent = {ours: [], plain: []}

    def timed(env, calls):
        started = time.process_time()
        results = list(calls)
        spent[env].append(time.process_time() - started)
        return results

    def stepped(env, actions):
        for action in actions:
            seen, reward, _, _, info = env.step(action)
            yield seen[::32].copy(), reward, info["arm"], info["regret"]

    ours.reset(seed=ENVS)
    ours.step(ours.action_space.sample())  # loads the kernels
    for env in spent:
        timed(env, (env.reset(seed=seed) for seed in [0]))
    for _ in range(HORIZON // TURN):
        actions = [ours.action_space.sample() for _ in range(TURN)]
        for steps in zip(*[timed(env, stepped(env, actions)) for env in spent], strict=True):
            for one, other in zip(*steps, strict=True):
                np.testing.assert_allclose(one, other, atol=1e-5)
    fast, slow = (1e6 * sum(each[1:]) / (ENVS * HORIZON) for each in spent.values())
    whole = sum(spent[plain]) / sum(spent[ours])
    return scenario, f"{slow:.1f}", f"{fast:.2f}", f"{slow / fast:.1f}x", f"{whole:.1f}x"


def serve():
    """For each line of input, play that one of `LOOPS`, and print its cost and its regret."""
    from incentive_arena.engine.ledger import tally
    from incentive_arena.registry.kinds import MECHANISM, SCENARIO
    from incentive_arena.registry.registry import Registry

    loop = "incentive_arena.engine.playing"
    loop = loop if importlib.util.find_spec(loop) else "incentive_arena.engine.loop"
    play = importlib.import_module(loop).play
    registry = Registry.load([Path(__file__).parent.parent / "tests/plugins/pay_the_width.py"])
    for line in sys.stdin:
        name, seeds, horizon = LOOPS[int(line)]
        policy = registry.resolve(MECHANISM, name).instance
        scenario = registry.resolve(SCENARIO, f"paper:horizon={horizon}").instance
        with threadpool_limits(1):
            started = time.process_time()
            runs = tally(play(policy, scenario, range(seeds), None, [-1, -1]), seeds, horizon)
            cost = 1e6 * (time.process_time() - started) / (seeds * horizon)
        print(cost, sum(run.totals[0] for run in runs), flush=True)


def loop_rows(other_python):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([other_python, __file__, "serve"], **pipes) as other,
        subprocess.Popen([sys.executable, __file__, "serve"], **pipes) as this,
    ):

        def ask(process, case):
            print(case, file=process.stdin, flush=True)
            return list(map(float, process.stdout.readline().split()))

        for case, (name, seeds, _) in enumerate(LOOPS):
            pairs = np.array([[ask(other, case), ask(this, case)] for _ in range(1 + PAIRS)])
            costs, regrets = pairs[1:].T  # the first pair warms up
            np.testing.assert_allclose(*regrets, rtol=1e-9)
            low, ratio, high = statistics.quantiles(costs[1] / costs[0])
            medians = (f"{cost:.2f}" for cost in np.median(costs, axis=1))
            yield name, seeds, *medians, f"{ratio:.2f} ({low:.2f} to {high:.2f})"


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve"]:
            sys.exit(serve())
        case ["vector"]:
            with threadpool_limits(1):
                rows = list(map(vector_row, GAMES))
            print(f"Microseconds for a step of one of {ENVS} runs, over {HORIZON} random menus")
            headers = ["scenario", "SyncVectorEnv", "arena", "speed-up", "with the reset"]
        case ["rounds", other_python]:
            rows = list(loop_rows(other_python))
            print(f"Microseconds for a round of one run in paper, median of {PAIRS} pairs")
            headers = ["mechanism", "seeds", "other", "this", "this / other (quartiles)"]
        case _:
            sys.exit(__doc__)
    print(tabulate(rows, headers, "github", disable_numparse=True))
