import functools

from incentive_arena.api.design import design_experiment
from incentive_arena.api.experiment import Choice, Experiment, named, runner
from incentive_arena.protocol.players import CompensationPolicy
from incentive_arena.protocol.worlds import Scenario
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Plugins, Registry, StrPath
from incentive_arena.results.document import Results


def compare(
    mechanisms: Choice[CompensationPolicy] = (),
    *,
    suite: StrPath | None = None,
    scenarios: Choice[Scenario] = (),
    seeds: int | None = None,
    first_seed: int = 0,
    design: int | None = None,
    horizon: int | None = None,
    price: float = 1.0,
    budget: float | None = None,
    floor: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    plugins: Plugins = (),
    cache: bool = True,
    progress: bool = False,
) -> Results:
    """Run mechanisms in the same worlds and rank them.

    `mechanisms` and `scenarios` take names such as "ilinucb-infogap:width=0.1", instances, or a
    mapping from labels to either. "LABEL=name" labels one, and a `Row` also records its tuning.
    By default, every mechanism that is applicable plays the standard suite. The other arguments are
    the options of `arena compare`.

    `design=N` plays the Nth set of design seeds, and of a generated suite the Nth design draw.
    No board is scored on those, so an optimiser may use them freely.

    Bad input raises `InputError` before anything runs. A run that fails does not raise: see
    `Results.failures`.
    """
    registry = Registry.load(plugins)
    chosen = named(registry, MECHANISM, mechanisms)
    plan = Experiment.of if design is None else functools.partial(design_experiment, design)
    with runner(jobs, scheduler, timeout, cache, progress) as workers:
        experiment = plan(
            registry,
            suite=suite,
            scenarios=scenarios,
            seeds=seeds,
            first_seed=first_seed,
            horizon=horizon,
            price=price,
            budget=budget,
            floor=floor,
        )
        if not chosen:
            names = [entry.name for entry in registry.entries(MECHANISM)]
            chosen = experiment.applicable(named(registry, MECHANISM, names))
        return experiment.run(chosen, workers)
