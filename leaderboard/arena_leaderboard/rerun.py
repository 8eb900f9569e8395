"""The shell command that plays one row of a board again."""

import shlex

from arena_leaderboard.wording import seed_range
from incentive_arena import MechanismInfo, Results, spelt_today, suite_spec

BUILT_IN_SUITES = ("standard", "quick", "wild", "field")
"""Any other suite may be a file that the reader lacks, so its scenarios are spelt out."""


def command(results: Results, mechanism: MechanismInfo) -> str | None:
    """None if only a script can make the mechanism, a scenario, the seeds or the scoring."""
    setup, scenarios = results.setup, spelt_today(results.scenarios)
    (mechanism,) = spelt_today([mechanism])
    specs = [scenario.spec for scenario in scenarios if scenario.spec is not None]
    seeds = seed_range(setup.seeds)
    if mechanism.spec is None or len(specs) < len(scenarios) or seeds is None:
        return None

    as_registered = specs == [scenario.name for scenario in scenarios]
    options: list[tuple[str, object]]
    if str(setup.suite).partition(":")[0] in BUILT_IN_SUITES and as_registered:
        options = [("suite", suite_spec(setup))]
    elif setup.floor:
        return None
    else:
        options = [("scenario", spec) for spec in specs]
    options += [
        ("seeds", len(seeds)),
        ("first-seed", seeds.start or None),
        ("horizon", setup.horizon),
        ("budget", setup.budget),
        ("price", None if setup.price == 1 else setup.price),
    ]
    origins = [mechanism.origin, *(scenario.origin for scenario in scenarios)]
    names = {name for origin in origins for name in (origin.distribution, *origin.sources)}
    options += [("plugin", name) for name in sorted(filter(None, names)) if name.endswith(".py")]

    words = [word for key, value in options if value is not None for word in (f"--{key}", value)]
    labelled = mechanism.name != mechanism.spec and ":" not in mechanism.name
    row = f"{mechanism.name}={mechanism.spec}" if labelled else mechanism.spec
    # Quoting stops the shell from reading a name, and `--` stops the command from doing so.
    dashed = row.startswith("-")
    words = [*words, "--", row] if dashed else [row, *words]
    return shlex.join(["arena", "compare", *map(str, words)])
