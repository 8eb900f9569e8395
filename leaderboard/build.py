"""Rebuild the official boards from the built-ins and the settings in tuned.json.

python leaderboard/build.py [--pages] [SUITE...]

With --pages nothing is played: the pages are made again from each board's leaderboard.json.
"""

import sys
from pathlib import Path

from arena_leaderboard import publish
from arena_mechanisms import arena_compensation_policies
from incentive_arena import Results, Row, compare, load_rows

HERE = Path(__file__).parent
FOLDERS = {
    "wild": HERE / "published" / "wild",
    "standard": HERE / "published",
    "field": HERE / "published" / "field",
    "persuasion": HERE / "published" / "persuasion",
}
LINKS = {
    "wild: generated worlds that nobody tuned on": FOLDERS["wild"],
    "standard: the paper's setting and nine variations": FOLDERS["standard"],
    "field: worlds that change": FOLDERS["field"],
    "persuasion: advice without money": FOLDERS["persuasion"],
}
SEEDS = {"wild": 32, "standard": 256, "field": 32, "persuasion": 512}
TUNED_ON = {"field": ["field", "wild"]}  # else on the suite itself
PUBLIC = {"field": {"tastes"}, "persuasion": {"prior"}}  # what a suite's worlds tell everyone


def rows(suite: str) -> list[Row]:
    """Each built-in that can play, as registered and as tuned."""
    tuned = {row.label: row for row in load_rows(HERE / "tuned.json")}
    found = []
    for name, policy in arena_compensation_policies().items():
        is_meant = policy.advises == (suite == "persuasion")
        if is_meant and set(policy.needs) <= PUBLIC.get(suite, set()):
            found.append(Row(name))
            labels = (f"{name}@{where}" for where in TUNED_ON.get(suite, [suite]))
            found += [tuned[label] for label in labels if label in tuned][:1]
    return found


def main(*arguments: str) -> None:
    for suite in [each for each in arguments if each != "--pages"] or FOLDERS:
        if "--pages" in arguments:
            results = Results.load(FOLDERS[suite] / "leaderboard.json")
        else:
            results = compare(rows(suite), suite=suite, seeds=SEEDS[suite], progress=True)
        publish(results, FOLDERS[suite], links=LINKS)


if __name__ == "__main__":
    main(*sys.argv[1:])
