"""Gives a scenario or a mechanism one name in all the results that spell it differently."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from incentive_arena import MechanismInfo, Results, ScenarioInfo, canonical_spec


def spelt_alike(sources: Mapping[str, Results]) -> dict[str, Results]:
    mechanisms = _respelt([results.mechanisms for results in sources.values()])
    scenarios = _respelt([results.scenarios for results in sources.values()])
    return {
        source: attrs.evolve(
            results,
            mechanisms=tuple(rows.values()),
            scenarios=tuple(columns.values()),
            entries=tuple(
                attrs.evolve(e, mechanism=rows[e.mechanism].name, scenario=columns[e.scenario].name)
                for e in results.entries
            ),
        )
        for (source, results), rows, columns in zip(
            sources.items(), mechanisms, scenarios, strict=True
        )
    }


def _respelt[Info: (MechanismInfo, ScenarioInfo)](
    documents: Sequence[Sequence[Info]],
) -> list[dict[str, Info]]:
    """Each document's records by their old names, spelt in the way that sorts first."""
    everything = sorted((info for infos in documents for info in infos), key=lambda i: i.name)
    first = {canonical_spec(info.name): info for info in reversed(everything)}
    # One document may hold two spellings as two rows, and neither may be lost.
    for infos in documents:
        for form, count in Counter(canonical_spec(info.name) for info in infos).items():
            if count > 1:
                first.pop(form, None)

    def respelt(info: Info) -> Info:
        model = first.get(canonical_spec(info.name), info)
        same = canonical_spec(info.spec or "") == canonical_spec(model.spec or "")
        return attrs.evolve(info, name=model.name, spec=model.spec) if same else info

    return [{info.name: respelt(info) for info in infos} for infos in documents]
