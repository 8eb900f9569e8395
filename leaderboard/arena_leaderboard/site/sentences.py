"""What the site says of who wins."""

from collections.abc import Sequence

from markupsafe import Markup

from arena_leaderboard.wording import number, visible
from incentive_arena import Results
from incentive_arena.support import TRACKS, Standing, are_twins, in_a_list

_AMONG = {
    "gap": "the rules that see only the system's features",
    "no-gap": "the rules that are shown the user's side",
    "advice": "the rules whose advice is worth following",
}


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
    names = in_a_list([visible(name) + led * (name == before[0]) for name in missing])
    return (
        f" This leaves out {names}, which might do better. A rule that sees the price is ranked "
        "only at the price that it played for."
    )
