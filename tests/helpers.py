"""What several test files share."""

import contextlib
import gc
import json
import os
import subprocess
import sys
import time
import types
from pathlib import Path

import attrs
import numpy as np
from click.testing import CliRunner

from incentive_arena.api.trace import play_here
from incentive_arena.cli import main
from incentive_arena.engine.accounts import Stretch
from incentive_arena.protocol.rounds import Round, tie_order
from incentive_arena.registry.kinds import MECHANISM, SCENARIO
from incentive_arena.registry.registry import Registry

ROOT = Path(__file__).parent.parent
PLUGINS = ROOT / "tests" / "plugins"
SMALL = "paper:arms=12,system_dim=7,user_dim=3,horizon=60"


def arena(*arguments, expect=0, process=False, python=None, cwd=".", **options):
    """Run the command, and check its exit code.

    It runs in this process, unless `process`, `python` or an option of `subprocess.run` such as
    `env` asks for a new one, which costs about a second more.
    """
    words = list(map(str, arguments))
    if process or python or options:
        command = [python or sys.executable, "-m", "incentive_arena", *words]
        options |= {"cwd": cwd, "capture_output": True, "encoding": "utf-8", "timeout": 300}
        done = subprocess.run(command, **options)
    else:
        with contextlib.chdir(cwd), own_imports():
            result = CliRunner(catch_exceptions=False, capture="fd").invoke(
                main, words, prog_name="arena"
            )
        done = subprocess.CompletedProcess(words, result.exit_code, result.stdout, result.stderr)
    assert done.returncode == expect, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextlib.contextmanager
def own_imports():
    """Forget the plugin files and their helpers that the block imports, as an exit would."""
    path, before = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        added = tuple(set(sys.path) - set(path))
        sys.path[:] = path
        for name in sys.modules.keys() - before:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(added):
                del sys.modules[name]


def compare_json(*arguments, **options):
    return json.loads(arena("compare", *arguments, "--format", "json", **options).stdout)


def totals(document):
    """Each entry's per-seed numbers, by mechanism and scenario."""
    return {
        (entry["mechanism"], entry["scenario"]): (entry["regret"], entry["compensation"])
        for entry in document["results"]
    }


def play(policy, scenario, seeds, budget=None):
    """One batch in this process: each per-round array, with shape (rounds, runs)."""
    registry = Registry.load(third_party=False)
    if isinstance(policy, str):
        policy = registry.resolve(MECHANISM, policy).instance
    if isinstance(scenario, str):
        scenario = registry.resolve(SCENARIO, scenario).instance
    stretches = play_here(policy, scenario.prepare(), list(seeds), budget)
    names = attrs.fields_dict(Stretch).keys() - {"own_totals"}
    return types.SimpleNamespace(
        **{n: np.concatenate([getattr(s, n) for s in stretches]) for n in names}
    )


def round_at(t, estimates, runs=1, absent=(), features=None):
    available = np.ones((runs, len(estimates)), dtype=bool)
    available[:, list(absent)] = False
    first_wins = np.tile(np.arange(len(estimates), 0, -1), (runs, 1))
    estimates = np.tile(np.array(estimates, dtype=float), (runs, 1))
    return Round(t, available, np.full(runs, np.inf), features, tie_order(first_wins), estimates)


def ridge_solution(features, arms, rewards, regularization, weights=1.0):
    """Means and widths straight from the normal equations."""
    pulled = features[np.asarray(arms, dtype=int)]
    gram = regularization * np.eye(features.shape[1]) + (pulled.T * weights) @ pulled
    means = features @ np.linalg.solve(gram, (pulled.T * weights) @ rewards)
    return means, np.sqrt(np.einsum("ad,da->a", features, np.linalg.solve(gram, features.T)))


def reachable(root):
    """Every object that can be reached from `root` without going through a class or a module."""
    seen, waiting = {}, [root]
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | types.ModuleType | types.FunctionType):
            continue
        seen[id(item)] = item
        waiting += gc.get_referents(item)
        hidden = ("base", "__self__", "bit_generator", "seed_seq", "entropy")
        waiting += [getattr(item, name) for name in hidden if hasattr(item, name)]
    return list(seen.values())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def fake_distribution(folder, name, source, version="1.0"):
    """Lay out a plugin as an installer would, and return an environment that finds it."""
    module = name.replace("-", "_")
    about = folder / f"{module}-{version}.dist-info"
    about.mkdir(parents=True, exist_ok=True)
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (about / "entry_points.txt").write_text(f"[incentive_arena]\nplugin = {module}\n")
    (folder / f"{module}.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(folder)}


def flat_pay_plugin(name="flat", pay="0.1", preamble=""):
    """The source of a plugin that pays the same for every arm."""
    return f"""
import attrs
from incentive_arena import CompensationPolicy, Offer, hookimpl
{preamble}

@attrs.define
class Flat(CompensationPolicy):
    def offer(self, round):
        return Offer.menu({pay} * round.available)

@hookimpl
def arena_compensation_policies():
    return {{"{name}": Flat()}}
"""
