"""Turns annotated functions into machine code with numba, which keeps it on disk.

Kernels check no types or bounds and allocate nothing: callers pass row-major arrays of the right
types and shapes, including those to be filled.
"""

import contextlib
import hashlib
import inspect
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import numba
import numpy as np
from numba import boolean, float64, int64
from numba.core import config, event
from numba.core.registry import cpu_target
from numpy.typing import NDArray

from incentive_arena.errors import InputError
from incentive_arena.kernels.cache import Cache


def _array(kind: Any, axes: int) -> Any:
    return numba.types.Array(kind, axes, "C", readonly=True)


type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Mask = NDArray[np.bool_]
# The arrays that a kernel reads, by their number of axes.
type Floats1 = Annotated[Floats, _array(float64, 1)]
type Floats2 = Annotated[Floats, _array(float64, 2)]
type Floats3 = Annotated[Floats, _array(float64, 3)]
type Floats4 = Annotated[Floats, _array(float64, 4)]
type Ints1 = Annotated[Ints, _array(int64, 1)]
type Ints2 = Annotated[Ints, _array(int64, 2)]
type Ints3 = Annotated[Ints, _array(int64, 3)]
type Mask1 = Annotated[Mask, _array(boolean, 1)]
type Mask2 = Annotated[Mask, _array(boolean, 2)]
type Float = Annotated[float, float64]
type Int = Annotated[int, int64]
type Flag = Annotated[bool, boolean]
# The arrays that a kernel writes to.
type OutFloats1 = Annotated[Floats, float64[::1]]
type OutFloats2 = Annotated[Floats, float64[:, ::1]]
type OutFloats3 = Annotated[Floats, float64[:, :, ::1]]
type OutFloats4 = Annotated[Floats, float64[:, :, :, ::1]]
type OutInts1 = Annotated[Ints, int64[::1]]
type OutInts2 = Annotated[Ints, int64[:, ::1]]
type OutMask3 = Annotated[Mask, boolean[:, :, ::1]]


def _decorator[Function: Callable[..., Any]](*liberties: str) -> Callable[[Function], Function]:
    # Without the runtime's reference counts, a call costs less than half as much.
    options = {"error_model": "numpy", "_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
    return lambda function: numba.njit(function, fastmath=set(liberties), **options)  # type: ignore


kernel = _decorator("contract")
summing_kernel = _decorator("contract", "reassoc")
"""Lets a sum be split into lanes, in a way that its length alone decides."""
exact_kernel = _decorator()
"""Rounds after every operation, as NumPy does."""


def compiled(modules: Sequence[ModuleType], names: Container[str]) -> dict[str, Any]:
    """The named kernels of these modules, each for the one signature that its annotations give."""
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise InputError("the engine runs only when compiled; unset NUMBA_DISABLE_JIT")
    kernels = {n: k for module in modules for n, k in vars(module).items() if n in names}
    sources = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
    tag = hashlib.sha256(sources).hexdigest()[:12]
    for each in kernels.values():
        # Numba notices edits only to a kernel's own file, but names its cache after the function.
        each.py_func.__qualname__ = f"{each.py_func.__name__}_{tag}"
        with contextlib.suppress(RuntimeError):  # no folder can be written, so nothing is kept
            each.enable_caching()
    cache = Cache(next(iter(kernels.values())).stats.cache_path, tag)
    with _without_registries():
        cached = not cache.damaged() and _build(kernels, _refuse)
    if not cached:
        with cache.repairing():
            if not _build(kernels, _refuse):
                print("Compiling the engine, once for this install...", file=sys.stderr, flush=True)
                _build(kernels, lambda: None)
    # Numba's own dispatch on the arguments' types would take two thirds of a small call.
    return {name: each.get_overload(each.signatures[0]) for name, each in kernels.items()}


@contextlib.contextmanager
def _without_registries() -> Iterator[None]:
    """Before it reads its cache, numba would load all that only compiling needs: 0.3 seconds."""
    context = cpu_target.target_context
    context.refresh = lambda: None
    try:
        yield
    finally:
        del context.refresh


class _NotCached(BaseException):
    pass


def _refuse() -> None:
    raise _NotCached


def _build(kernels: dict[str, Any], on_compile: Callable[[], None]) -> bool:
    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            on_compile()

        def on_end(self, _: object) -> None:
            pass

    with contextlib.suppress(_NotCached), event.install_listener("numba:compile", Listener()):
        for each in kernels.values():
            if not each.signatures:
                parameters = inspect.signature(each.py_func).parameters.values()
                with contextlib.suppress(OSError):  # compiled, but a full disk cannot keep it
                    each.compile(tuple(p.annotation.__value__.__metadata__[0] for p in parameters))
                each.disable_compile()
        return True
    return False
