"""When the kernels are compiled, where they are kept, and what they are called with."""

import os
import shutil
import subprocess
import sys
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena_worlds import arena_suites
from arena_worlds.users import Myopic
from helpers import ROOT, SMALL, arena, play
from incentive_arena import Scenario, World, kernels

COMPARE = "compare", "ilinucb-infogap", "--scenario", SMALL, "--seeds", "8"


def test_a_read_only_install_compiles_once_and_again_only_after_damage(tmp_path):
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

    (index,), (code,) = (
        tmp_path.glob(f"home/**/choice.{n}") for n in ("highest_*.nbi", "screen_*.nbc")
    )
    index.write_bytes(index.read_bytes()[:100])
    # Machine code that still unpickles, and would crash the process that loads it.
    start = (content := code.read_bytes()).index(b"\x7fELF" if sys.platform == "linux" else b"text")
    code.write_bytes(damaged := content[:start] + bytes(500) + content[start + 500 :])
    third = arena(*COMPARE, "--no-cache", env=env)
    assert (third.stderr.count("Compiling"), third.stdout) == (1, first.stdout)
    assert code.read_bytes() != damaged


@pytest.mark.parametrize("arguments", [("list",), COMPARE])
def test_what_plays_nothing_loads_no_compiler(arguments):
    def imports():
        command = [sys.executable, "-m", "incentive_arena", *arguments]
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}  # workers report theirs too
        return subprocess.run(command, capture_output=True, text=True, check=True, env=env).stderr

    assert ("numba" in imports()) == (arguments == COMPARE)
    assert "numba" not in imports()


def python(code, **variables):
    command, env = [sys.executable, "-c", code], os.environ | variables
    return subprocess.run(command, capture_output=True, text=True, check=False, env=env)


def test_threads_may_all_be_the_first_to_need_a_kernel():
    kernels.load()
    done = python(
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "from incentive_arena import Ridge\n"
        "print(*Pool(4).map(lambda f: Ridge([[f]], 1).widths[0], range(4)))"
    )
    assert (done.stdout, done.stderr) == ("0.0 1.0 2.0 3.0\n", "")


def test_a_disabled_compiler_is_named():
    done = python("import incentive_arena as a; a.Ridge([[1]]).widths", NUMBA_DISABLE_JIT="1")
    assert done.stderr.endswith("unset NUMBA_DISABLE_JIT\n")


@pytest.fixture
def type_checks(monkeypatch):
    kernels.load()
    for name in set(kernels.__all__) - {"load"}:
        homes = (
            m for m in vars(kernels).values() if isinstance(m, type(kernels)) and hasattr(m, name)
        )
        monkeypatch.setattr(kernels, name, getattr(next(homes), name))


@attrs.frozen(kw_only=True)
class OddArrays(Scenario):
    def world(self, rng):
        features = np.asfortranarray(rng.random((5, 3)), np.float32)
        return World(features, features[::-1], np.arange(10)[::-2])


@pytest.mark.usefixtures("type_checks")
@pytest.mark.parametrize("kind", [int, np.uint8, np.float32, np.longdouble, Fraction])
def test_any_kind_of_number_plays_as_a_float(kind):
    plain, other = (
        play("bonus-menu", OddArrays(user=Myopic(), horizon=20, noise=two), [0, 1], budget=two)
        for two in (2.0, kind(2))
    )
    np.testing.assert_allclose([other.reward, other.payment], [plain.reward, plain.payment], 1e-5)


@pytest.mark.usefixtures("type_checks")
@pytest.mark.parametrize(
    "mechanism", ["bonus-menu", "ilinucb-infogap", "lints-infogap", "lints-nogap"]
)
def test_every_call_has_the_types_that_its_kernel_was_compiled_for(mechanism):
    with pytest.raises(TypeError, match="No matching definition"):
        kernels.square_roots(np.ones((2, 3)).T, 1.0, np.ones((3, 2)))
    for suite in ("standard", "field"):
        for scenario in arena_suites()[suite].scenarios:
            for seeds in ([0], [0, 1, 2]):
                play(mechanism, f"{scenario}:horizon=110", seeds, budget=5.0)


@given(st.lists(st.tuples(st.floats(), st.booleans()), min_size=1, max_size=70))
def test_the_highest_score_is_numpys_for_any_floats(arms):
    scores, available = (np.array([column]) for column in zip(*arms, strict=True))
    top = np.empty(1)
    kernels.highest(scores, available, top)
    np.testing.assert_array_equal(top, scores.max(1, where=available, initial=-np.inf))
