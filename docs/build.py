"""Build the manual as a site in build/site. A broken link fails the build.

python docs/build.py

The pages are written to be read in the repository too, so they link to files outside docs/.
The site is therefore built from a copy of the repository's layout that holds those files.
"""

import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click
from click.testing import CliRunner

from incentive_arena import cli

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "build" / "manual"
LINK = re.compile(r"\]\((?!https?:)([^)#\s]+)")


def gather(file: Path) -> None:
    """Copy a file, and every file that it leads to."""
    copy = SOURCES / file.relative_to(ROOT)
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, copy)
    if file.suffix == ".md":
        for target in LINK.findall(file.read_text(encoding="utf-8")):
            linked = (file.parent / target).resolve()
            if not linked.is_file():
                sys.exit(f"{file.relative_to(ROOT)} links to {target}, which is not a file")
            gather(linked)


def help_sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    """A section of Markdown for each command, with its own help."""
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name, terminal_width=80)
        yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
        if isinstance(command, click.Group):
            yield from help_sections(command, context)


def name_sections() -> Iterator[str]:
    """A section for each kind of thing that `arena list` shows, with its parameters."""
    listing = CliRunner().invoke(cli.main, ["list"], catch_exceptions=False).stdout
    for title, _, names in (part.partition("\n") for part in listing.strip().split("\n\n")):
        if title != "Commands":
            yield f"\n## {title}\n\n```text\n{textwrap.dedent(names)}\n```\n"


def main() -> int:
    shutil.rmtree(SOURCES, ignore_errors=True)
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]:
        gather(page)
    with (SOURCES / "docs" / "commands.md").open("a", encoding="utf-8") as commands:
        commands.writelines(help_sections(cli.main, click.Context(cli.main, info_name="arena")))
        commands.writelines(name_sections())
    build = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    return subprocess.run(build, cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
