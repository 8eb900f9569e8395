"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

import incentive_arena
from helpers import ROOT
from incentive_arena import support

HOST = ROOT / "framework" / "incentive_arena"
LAYERS = [
    "errors",
    "files",
    "kernels",
    "toolkit",
    "protocol",
    "engine",
    "hookspecs",
    "registry",
    "store",
    "plan",
    "workers",
    "results",
    "api",
    "campaign",
    "gym",
    "cli",
    "support",
]
WORLDS = ROOT / "plugins" / "arena_worlds"
ROOMS = ["tables", "users", "synthetic", "fitted", "market"]
PUBLIC = {"incentive_arena": incentive_arena.__all__, "incentive_arena.support": support.__all__}
OUTER = ["mechanisms/arena_mechanisms", "plugins", "leaderboard/arena_leaderboard"]


def imports(path):
    """(module, name) for each import under a file or a folder, even one only for types."""
    for file in sorted(path.rglob("*.py")) if path.is_dir() else [path.with_suffix(".py")]:
        waiting = [ast.parse(file.read_text())]
        while waiting:
            node = waiting.pop()
            if isinstance(node, ast.Import):
                yield from ((alias.name, None) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((node.module, alias.name) for alias in node.names)
            else:
                waiting += ast.iter_child_nodes(node)


def test_every_part_of_the_host_is_a_layer():
    assert {path.stem for path in HOST.iterdir() if path.name[0] != "_"} == {*LAYERS, "py"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_beneath_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for module, name in imports(HOST / layer):
        assert not module.startswith("arena_")
        if module.startswith("incentive_arena") and layer != "cli":
            assert (module.split(".")[1:] or [name])[0] in allowed


@pytest.mark.parametrize("room", ROOMS)
def test_a_room_of_the_worlds_imports_only_those_before_it(room):
    allowed = ROOMS[: ROOMS.index(room) + 1]
    for module, name in imports(WORLDS / room):
        if module.startswith("arena_worlds"):
            assert (module.split(".")[1:] or [name])[0] in allowed


@pytest.mark.parametrize("folder", OUTER)
def test_the_other_packages_use_only_public_names(folder):
    used = [
        (module, name)
        for module, name in imports(ROOT / folder)
        if module.startswith("incentive_arena")
    ]
    assert used
    for module, name in used:
        assert name is None or name in PUBLIC[module]


def test_a_strangers_plugin_needs_nothing_from_support():
    for folder in (ROOT / "plugins").glob("arena-*"):
        assert "incentive_arena.support" not in dict(imports(folder))


def test_every_public_name_exists():
    assert all(hasattr(incentive_arena, name) for name in incentive_arena.__all__)


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "incentive_arena", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {
        "numba",
        "scipy",
        "matplotlib",
        "duckdb",
        "jinja2",
        "loky",
        "distributed",
        "tabulate",
    }
