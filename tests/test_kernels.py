"""When the kernels are compiled, and where they are kept."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT, SMALL, arena

COMPARE = "compare", "ilinucb-infogap", "--scenario", SMALL, "--seeds", "8"


def test_a_read_only_install_compiles_once_for_all_its_workers(tmp_path):
    package = tmp_path / "site" / "incentive_arena"
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "framework" / "incentive_arena", package, ignore=unwanted)
    (package / "kernels" / "__pycache__").touch()  # which stops even root from making that folder
    home = {name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME")}
    env = os.environ | home | {"PYTHONPATH": str(package.parent)}
    env.pop("NUMBA_CACHE_DIR", None)
    first, second = (arena(*COMPARE, "--jobs", 3, "--no-cache", env=env) for _ in range(2))
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
    assert first.stdout == second.stdout


@pytest.mark.parametrize("arguments", [("list",), COMPARE])
def test_what_plays_nothing_loads_no_compiler(arguments):
    def imports():
        command = [sys.executable, "-m", "incentive_arena", *arguments]
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}  # workers report theirs too
        return subprocess.run(command, capture_output=True, text=True, check=True, env=env).stderr

    assert ("numba" in imports()) == (arguments == COMPARE)
    assert "numba" not in imports()
