"""An audit over time: what following each piece of advice gains."""

import numpy as np

from arena_leaderboard.figures.layout import Layout, Look
from arena_leaderboard.figures.scales import set_scale
from arena_leaderboard.figures.sheet import INK, Sheet, wrapped
from arena_leaderboard.style import COLOURS, LogScale
from incentive_arena import Audit

MOST_PANELS = 6


def audit_figure(audit: Audit, look: Look) -> Sheet:
    """A panel for each recommended option, or for the weakest six, against its closest rival."""
    gains = audit.gains
    high = np.nan_to_num(gains.high, nan=np.inf)
    lowest, rival = high.min(axis=(0, 2)), high.argmin(axis=2)[..., None]
    shown = sorted(o for o in lowest.argsort(kind="stable")[:MOST_PANELS] if lowest[o] < np.inf)
    titles = [
        "Advised to walk away" if option == audit.walking_away else f"Advised arm {option}"
        for option in shown
    ]
    layout = Layout(look, titles or ["Nobody had a choice"])
    people, (xlog, _) = np.arange(1, audit.horizon + 1), look.logs(audit.horizon > 100, False)
    colour, warning = (INK, INK) if look.grey else (COLOURS[0], COLOURS[3])
    for axes, option in zip(layout.panels, shown, strict=False):
        gain, low, top = (
            np.take_along_axis(each[:, option], rival[:, option], axis=1)[:, 0]
            for each in (gains.gain, gains.low, gains.high)
        )
        axes.axhline(0, color=INK, linewidth=0.6)
        axes.fill_between(people, low, top, color=colour, alpha=0.2, linewidth=0)
        axes.plot(people, gain, ".-", color=colour, linewidth=1.1, markersize=1.5)
        axes.plot(people[top < 0], gain[top < 0], "x", color=warning)
        # Rare advice has a band as wide as the rewards, which would flatten the rest.
        reach = 1.3 * np.nanmax(np.abs(gains.gain)) or 1.0
        axes.set(xlabel="person (round + 1)", ylabel="gain from following", ylim=(-reach, reach))
        set_scale(axes, "x", LogScale.of_rounds(audit.horizon) if xlog else None, audit.horizon)
    title = f"{audit.mechanism}, {audit.runs:,} runs: {audit.verdict}"
    layout.figure.suptitle(wrapped(title, layout.width - 0.3), fontsize="medium")
    return layout.finished(
        {
            "gain over the closest other option, and its 95% band": {"color": colour},
            "surely a loss": {"color": warning, "marker": "x", "linestyle": ""},
        }
    )
