"""Gives a scenario or a mechanism one name in all the results that spell it differently."""

from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from incentive_arena import Results
from incentive_arena.support import MechanismInfo, ScenarioInfo, canonical_spec, spelt_today


def spelt_alike(sources: Mapping[str, Results]) -> dict[str, Results]:
    """Rows that different versions of a mechanism made get different names."""
    mechanisms = _versions_apart(_respelt([r.mechanisms for r in sources.values()]))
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


def _versions_apart(documents: list[dict[str, MechanismInfo]]) -> list[dict[str, MechanismInfo]]:
    everything = sorted((m for rows in documents for m in rows.values()), key=lambda m: m.version)
    latest = {m.name: m.version for m in everything}

    def apart(m: MechanismInfo) -> MechanismInfo:
        is_latest = m.version == latest[m.name]
        return m if is_latest else attrs.evolve(m, name=f"{m.name} (version {m.version})")

    return [{name: apart(m) for name, m in rows.items()} for rows in documents]


def _respelt[Info: (MechanismInfo, ScenarioInfo)](
    documents: Sequence[Sequence[Info]],
) -> list[dict[str, Info]]:
    """Each document's records by their old names, spelt in the way that sorts first."""
    everything = sorted((info for infos in documents for info in infos), key=lambda i: i.name)
    first = {canonical_spec(info.name): info for info in reversed(everything)}
    specs = {canonical_spec(info.spec or "") for info in everything}
    # One document may hold two spellings as two rows, and neither may be lost.
    for infos in documents:
        for form, count in Counter(canonical_spec(info.name) for info in infos).items():
            if count > 1:
                first.pop(form, None)

    def respelt(info: Info, today: Info) -> Info:
        # Saved before a parameter existed, it takes the spelling of results that name it.
        if canonical_spec(today.name) in first and canonical_spec(today.spec or "") in specs:
            info = today
        model = first.get(canonical_spec(info.name), info)
        same = canonical_spec(info.spec or "") == canonical_spec(model.spec or "")
        return attrs.evolve(info, name=model.name, spec=model.spec) if same else info

    return [
        {old.name: respelt(old, new) for old, new in zip(infos, spelt_today(infos), strict=True)}
        for infos in documents
    ]
