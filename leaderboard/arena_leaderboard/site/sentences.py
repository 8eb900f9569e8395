"""What the site says in whole sentences: who wins, and why a row has no rank."""

import re
from collections.abc import Iterator, Sequence

import attrs
from markupsafe import Markup

from arena_leaderboard.wording import number, visible
from incentive_arena import Results
from incentive_arena.support import TRACKS, Standing, are_twins

_AMONG = {
    "gap": "the rules that see only the system's features",
    "no-gap": "the rules that are shown the user's side",
    "advice": "the rules whose advice is worth following",
}
_MOST_FAILURES = 3


def price_text(price: float) -> str:
    """With every digit, since it also names a view in the page's address."""
    return repr(float(price)).removesuffix(".0")


def verdicts(results: Results, published: Results) -> list[Markup]:
    """Who wins on each track. `published` is the same board at the price that it was played for."""
    found = []
    for track in (t for t in TRACKS if any(m.track == t for m in results.mechanisms)):
        standings = [standing for standing in results.ranking if standing.track == track]
        start = "Among" if track == "advice" else f"At price {price_text(results.setup.price)}, of"
        outcome = _outcome(results, standings) if standings else "none has a rank"
        sentence = Markup("{} {}, {}.").format(start, _AMONG[track], outcome)
        found.append(sentence + _left_out(results, published, track))
    return found


def _outcome(results: Results, standings: Sequence[Standing]) -> Markup:
    infos, best = {info.name: info for info in results.mechanisms}, standings[0]
    winner = Markup("<b>{}</b>").format(visible(best.mechanism))
    others = (s for s in standings if not are_twins(infos[s.mechanism], infos[best.mechanism]))
    if (second := next(others, None)) is None:
        return winner + " leads, but no other rule has a rank"
    if best.low is None:
        verb = "leads, on too few seeds to be sure"
    elif second.mechanism in best.tied_with:
        verb = "ties for first place"
    else:
        verb = "wins"
    if best.score > 1e-5:
        margin = f"costs {number(second.score / best.score)} times as much"
    else:
        margin = f"scores {number(second.score)} against its {number(best.score)}"
    text = f" {verb}: the best other rule, {visible(second.mechanism)}, {margin}"
    if (worst := best.worst_scenario) and len(results.scenarios) > 1:
        text += (
            f", and in its own worst scenario the leader costs {number(worst.times)} times as "
            f"much as {visible(worst.rival)}"
        )
    return winner + text


def _left_out(results: Results, published: Results, track: str) -> str:
    """The rules that would be ranked, had they been played for this price."""
    before = [standing.mechanism for standing in published.ranking if standing.track == track]
    missing = [name for name in before if name in results.unranked]
    if not missing:
        return ""
    led = f" (first at price {price_text(published.setup.price)})"
    names = _listed([visible(name) + led * (name == before[0]) for name in missing])
    return (
        f" This leaves out {names}, which might do better. A rule that sees the price is ranked "
        "only at the price that it played for."
    )


def reasons(results: Results, name: str) -> Iterator[str]:
    """Every reason why a row has no rank."""
    entries = [entry for entry in results.entries if entry.mechanism == name]
    excuses: dict[str, list[str]] = {}
    for entry in (entry for entry in entries if entry.status == "not-applicable"):
        # The word in brackets is what a rule's author would have to declare.
        excuses.setdefault(re.sub(r" \([a-z-]+\)", "", str(entry.error)), []).append(entry.scenario)
    for excuse, scenarios in excuses.items():
        yield f"It cannot play {_listed(scenarios)}: {excuse}."
    failures = [entry for entry in entries if entry.status == "failed"]
    for entry in failures[:_MOST_FAILURES]:
        yield f"It failed in {entry.scenario}, with the error “{entry.error}”."
    if rest := [entry.scenario for entry in failures[_MOST_FAILURES:]]:
        yield f"It also failed in {_listed(rest)}."
    finished = attrs.evolve(
        results,
        mechanisms=tuple(info for info in results.mechanisms if info.name == name),
        entries=tuple(entry for entry in entries if entry.status == "ok"),
    )
    for why in finished.unranked.values():
        yield f"{why.reason[0].upper()}{why.reason[1:]}."


def _listed(names: Sequence[str]) -> str:
    if len(names) > 6:
        names = [*names[:4], f"{len(names) - 4:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
