"""The boards that are published side by side, as each of them refers to the others."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import attrs

from incentive_arena import InputError


@attrs.frozen
class Link:
    name: str
    about: str
    folder: str
    """Its address from the board that links to it, which ends in a slash; empty for that board."""


def links_from(here: Path, folders: Mapping[str, str | os.PathLike[str]]) -> list[Link]:
    """`folders` maps a label, NAME or "NAME: what it is for", to where that board is published."""
    links = []
    for label, folder in folders.items():
        name, _, about = (part.strip() for part in label.partition(": "))
        if not (name and os.fspath(folder)):
            raise InputError(f"a link needs a name and a folder, got {label!r} and {folder!r}")
        if "://" in os.fspath(folder):
            raise InputError(f"the link {name!r} needs the folder of a board, not {folder}")
        path = Path(os.path.relpath(folder, here)).as_posix()
        links.append(Link(name, about, "" if path == "." else f"{quote(path)}/"))
    return links
