"""The shell commands that play the rows of a board again."""

import shlex

from arena_leaderboard.wording import seed_range
from incentive_arena import Results
from incentive_arena.support import (
    DEFAULT_FLOOR,
    MechanismInfo,
    installed_terms,
    spelt_today,
    suite_spec,
)

BUILT_IN_SUITES = ("standard", "quick", "wild", "field")
"""Any other suite may be a file that the reader lacks, so its scenarios are spelt out."""


def commands(results: Results) -> dict[str, str]:
    """By row. One that only a script can make has none, and nor has one that is `outdated`."""
    terms, installed = _terms(results), installed_terms(results.mechanisms)
    found = {}
    for row, today in zip(results.mechanisms, spelt_today(results.mechanisms), strict=True):
        version, declared = installed.get(row.name, (row.version, None))
        if terms is None or row.spec is None or version != row.version:
            continue
        words = [*terms, *_plugins(results, row)]
        if row.tuning and row.tuning != declared:
            words += ["--tuning", str(row.tuning.trials), row.tuning.on]
        labelled = today.name != today.spec and ":" not in today.name
        name = f"{today.name}={today.spec}" if labelled else str(today.spec)
        # Quoting stops the shell from reading a name, and `--` stops the command from doing so.
        words = [*words, "--", name] if name.startswith("-") else [name, *words]
        found[row.name] = shlex.join(["arena", "compare", *words])
    return found


def outdated(results: Results) -> list[str]:
    """The rows made by another version of their mechanism than the one that is installed."""
    here = installed_terms(results.mechanisms)
    return [m.name for m in results.mechanisms if m.name in here and here[m.name][0] != m.version]


def _terms(results: Results) -> list[str] | None:
    """The options that all rows share; None if only a script can make a scenario or the seeds."""
    setup, scenarios = results.setup, spelt_today(results.scenarios)
    specs, seeds = [scenario.spec for scenario in scenarios], seed_range(setup.seeds)
    if None in specs or seeds is None:
        return None

    as_registered = specs == [scenario.name for scenario in scenarios]
    options: list[tuple[str, object]]
    if str(setup.suite).partition(":")[0] in BUILT_IN_SUITES and as_registered:
        options = [("suite", suite_spec(setup))]
    else:
        options = [("scenario", spec) for spec in specs]
        options.append(("floor", None if setup.floor == DEFAULT_FLOOR else setup.floor))
    options += [
        ("seeds", len(seeds)),
        ("first-seed", seeds.start or None),
        ("horizon", setup.horizon),
        ("budget", setup.budget),
        ("price", None if setup.price == 1 else setup.price),
    ]
    return [word for key, v in options if v is not None for word in (f"--{key}", str(v))]


def _plugins(results: Results, row: MechanismInfo) -> list[str]:
    origins = [row.origin, *(scenario.origin for scenario in results.scenarios)]
    names = {name for origin in origins for name in (origin.distribution, *origin.sources)}
    files = sorted(name for name in names if name and name.endswith(".py"))
    return [word for file in files for word in ("--plugin", file)]
