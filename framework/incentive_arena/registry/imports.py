"""Imports a plugin file, and reads what a file imports."""

import ast
import atexit
import contextlib
import functools
import importlib.machinery
import importlib.util
import re
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from incentive_arena.errors import InputError

_BEFORE_A_DEFINITION = re.compile(rb"\n(?=@|def |class )")


def import_file(name: str, path: Path) -> ModuleType:
    """Import a file under `name`, with the modules beside it importable."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    _offer_to_new_processes(name, path)
    _require_own_helpers(path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    sys.modules[name] = module
    # Compiled here, since cached bytecode misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def imported_names(file: Path) -> frozenset[str]:
    """The top-level names that a file imports, inside functions too."""
    return _imported_by(file.read_bytes())


@functools.lru_cache(maxsize=1000)
def _imported_by(source: bytes) -> frozenset[str]:
    # Parsing is slow, and most files say "import" for the last time near their start.
    last = max((word.end() for word in re.finditer(rb"import\b", source)), default=0)
    gap = _BEFORE_A_DEFINITION.search(source, last)
    statements: list[ast.AST] = []
    for end in (gap.end(), None) if gap else (None,):
        with contextlib.suppress(SyntaxError, ValueError):  # cut in a statement, or not importable
            statements = [ast.parse(source[:end])]
            break
    modules = []
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
        statements += (n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr))
    return frozenset(module.split(".")[0] for module in modules)


def _offer_to_new_processes(name: str, path: Path) -> None:
    """Let `import name` work in a plugin's own `multiprocessing.Pool`, which would else hang."""
    # A worker finds its caller's folder. The caller writes anew, as the file may have moved.
    has_folder = _forwarding_folder.cache_info().currsize
    if has_folder or not importlib.machinery.PathFinder.find_spec(name):
        with contextlib.suppress(OSError):  # few plugins need it, so a full disk stops none
            folder = _forwarding_folder().name
            Path(folder, f"{name}.py").write_text(
                f"from {__name__} import Path, import_file\n"
                f"import_file(__name__, Path({str(path)!a}))\n"
            )
            if folder not in sys.path:
                sys.path.append(folder)


@functools.cache
def _forwarding_folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def _require_own_helpers(plugin: Path) -> None:
    """Python has one module for each name, so two plugins' `utils.py` would silently be one."""
    seen, waiting = {plugin}, [plugin]
    while waiting:
        for name in imported_names(waiting.pop()) - sys.stdlib_module_names:
            places = plugin.with_name(name) / "__init__.py", plugin.with_name(f"{name}.py")
            helper = next((place for place in places if place.is_file()), plugin)
            if helper in seen:
                continue
            found = importlib.util.find_spec(name)
            if not (found and found.origin and helper.samefile(found.origin)):
                raise InputError(f"its helper {name} has the name of another module; rename it")
            seen.add(helper)
            waiting.append(helper)
