"""Writes a new plugin from the template."""

import importlib.resources
import importlib.util
import re
import string
from pathlib import Path

from incentive_arena.errors import InputError
from incentive_arena.files import write_atomically
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_FILES = {
    "pyproject.toml": "pyproject.txt",
    "README.md": "readme.txt",
    "$module.py": "plugin.txt",
    "test_$module.py": "test.txt",
}


def new_plugin(folder: Path) -> None:
    """Make `folder` an installable plugin with one mechanism, which takes the folder's name."""
    name = folder.name
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} is no name for a plugin; use words and hyphens, as in my-rule")
    words = re.split("[-_]", name.lower())
    module = "_".join(["arena", *words])
    taken = any(entry.name == name for entry in Registry.load().entries(MECHANISM))
    if folder.exists():
        raise InputError(f"{folder} exists already; choose another name")
    if taken or importlib.util.find_spec(module):
        raise InputError(f"{name!r} is taken by an installed plugin; choose another name")
    values = {"name": name, "module": module, "policy": "".join(map(str.title, words)) + "Policy"}
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from None
    templates = importlib.resources.files(__package__) / "template"
    for target, source in _FILES.items():
        text = string.Template((templates / source).read_text(encoding="utf-8"))
        write_atomically(
            folder / string.Template(target).substitute(values), text.substitute(values)
        )
