"""Play the official boards, or make their pages.

Each board is kept in published/ as its results file, with a short table to read beside it.
"""

import tomllib
from importlib.metadata import version
from pathlib import Path

import click

from arena_leaderboard import merge, publish
from arena_leaderboard.publishing import publish_front_page
from arena_mechanisms import arena_compensation_policies
from incentive_arena import Results, Row, compare, load_rows

HERE = Path(__file__).parent
QUESTIONS = {
    "wild": "Which rule should I trust in a world that nobody tuned on?",
    "standard": "Which rule is best in the paper's own setting, and in nine variations of it?",
    "field": "Which rule copes with the field's other games, such as worlds that change?",
    "persuasion": "Which rule steers people best by advice alone, with no money?",
}
FILES = {suite: HERE / "published" / f"{suite}.json.gz" for suite in QUESTIONS}
MANUAL = "../index.html"  # the pages are served from boards/, in the manual's site
SEEDS = {"wild": 32, "standard": 256, "field": 32, "persuasion": 512}
TUNED_ON = {"field": ["field", "wild"]}  # else on the suite itself
PUBLIC = {"field": {"tastes", "raters"}, "persuasion": {"prior"}}  # what its worlds tell everyone


def rows(suite: str) -> list[Row]:
    """Each built-in that can play, as registered and as tuned. A pilot only measures."""
    tuned = {row.label: row for row in load_rows(HERE / "tuned.json")}
    found = []
    for name, policy in arena_compensation_policies().items():
        is_meant = policy.advises == (suite == "persuasion")
        if is_meant and name != "pilot" and set(policy.needs) <= PUBLIC.get(suite, set()):
            found.append(Row(name))
            labels = (f"{name}@{where}" for where in TUNED_ON.get(suite, [suite]))
            found += [tuned[label] for label in labels if label in tuned][:1]
    return found


def require_this_release() -> None:
    """A row names the installed release as the one that can replay it, and that can be stale."""
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    if (installed := version(project["name"])) != project["version"]:
        raise click.ClickException(
            f"this is release {project['version']}, but its rows would name {installed}; "
            "run `pip install -e .` again"
        )


def save_table(suite: str, results: Results) -> None:
    table = f"# The {suite} board\n\n{QUESTIONS[suite]}\n\n{results.render('markdown')!s}"
    FILES[suite].with_name(f"{suite}.md").write_text(table, encoding="utf-8")


def make_pages(boards: dict[str, Results], to: Path) -> None:
    links = {f"{suite}: {question}": to / suite for suite, question in QUESTIONS.items()}
    for suite, results in boards.items():
        publish(results, to / suite, links=links, manual=f"../{MANUAL}", front="../index.html")
    publish_front_page(boards, to, links, MANUAL)


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(list(FILES)))
@click.option("--pages", is_flag=True, help="Play nothing, and make pages from the saved results.")
@click.option("--to", type=Path, default=HERE / "site", help="The folder for the pages.")
@click.option("--add", type=Path, help="Play nothing, and merge this results file into the board.")
def main(suites: tuple[str, ...], pages: bool, to: Path, add: Path | None) -> None:
    boards = {}
    for suite in suites or FILES:
        if add:
            results = merge({str(file): Results.load(file) for file in (FILES[suite], add)})
        elif pages:
            results = Results.load(FILES[suite])
        else:
            require_this_release()
            results = compare(rows(suite), suite=suite, seeds=SEEDS[suite], progress=True)
        if add or not pages:
            results.save(FILES[suite])
        save_table(suite, results)
        boards[suite] = results
    if pages:
        make_pages(boards, to)


if __name__ == "__main__":
    main()
