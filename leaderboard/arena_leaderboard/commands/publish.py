"""`arena publish`."""

from pathlib import Path

import click

lazy from arena_leaderboard.publishing import publish
lazy from arena_leaderboard.wording import count, visible


@click.command("publish", short_help="Merge results files into a leaderboard and a static site.")
@click.argument(
    "files", nargs=-1, required=True, metavar="RESULTS.json...", type=click.Path(path_type=Path)
)
@click.option(
    "--to",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. Files that publishing did not write are never replaced.",
)
@click.option("--price", type=float, help="Score at this price.  [default: the files' own]")
@click.option(
    "--link",
    multiple=True,
    metavar="LABEL=FOLDER",
    help="Link to the board in FOLDER, which may be this one. LABEL is a name, or 'NAME: what it "
    "is for'. Repeatable; readers are led to the first. To join several boards, give each the "
    "same links.",
)
def publish_command(
    files: tuple[Path, ...], to: Path, price: float | None, link: tuple[str, ...]
) -> None:
    """Merge results files, and write the board as Markdown, CSV, JSON, LaTeX and a static site.

    The files must share their suite, scenarios, seeds, horizon and budget.
    """

    links = {label: folder for label, _, folder in (each.partition("=") for each in link)}
    if len(links) < len(link):
        raise click.BadParameter("two links have the same label", param_hint="--link")
    board = publish(files, to, price=price, links=links)
    for name, why in board.unranked.items():
        click.echo(visible(f"warning: {name} is not ranked. {why.reason}"), err=True)
    click.echo(f"Published {count(len(board.mechanisms), 'mechanism')}: {to / 'index.html'}")
