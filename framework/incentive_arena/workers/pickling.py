"""Pickles a script's or a notebook's classes as they stand, where cloudpickle alone cannot."""

import annotationlib
import copy
import io
import marshal
import pickle
import sys
import types
import typing
from pathlib import Path
from typing import Any

import cloudpickle

_TEXT = annotationlib.Format.STRING


def dumps(value: object, data: dict[str, Path], by_value: set[str]) -> bytes:
    """`data` has the paths of data files by digest. `by_value` names modules to send whole."""
    buffer = io.BytesIO()
    pickler = _Pickler(buffer, data, by_value)
    names = (by_value & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names]
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        pickler.dump(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps((sorted(pickler.submodules), buffer.getvalue()))


def loads(pickled: bytes, data: dict[str, Path]) -> Any:
    """`data` has this machine's paths of the data files."""
    submodules, content = pickle.loads(pickled)
    for name in submodules:
        _import_lazily(name)
    unpickler = _Unpickler(io.BytesIO(content))
    unpickler.data = data
    return unpickler.load()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, data: dict[str, Path], by_value: set[str]) -> None:
        super().__init__(file)
        self._digests = {path: digest for digest, path in data.items()}
        self._by_value = by_value
        self.submodules: set[str] = set()
        """After `lazy import a.b`, the module `a` has yet to import `b` when asked for it."""

    def persistent_id(self, value: object) -> Any:
        """A path is text, with its digest if the other side may have its own copy."""
        return (value.as_posix(), self._digests.get(value)) if isinstance(value, Path) else None

    def reducer_override(self, value: Any) -> Any:
        match value:
            case types.LazyImportType():
                return self._lazy_import(value)
            case types.ModuleType():
                self._note_submodules(value, sys.lazy_modules)
            case types.CodeType():  # cloudpickle drops the file's name, which errors must give
                return marshal.loads, (marshal.dumps(value),)
            case types.FunctionType():
                return self._function(value)
            case annotationlib.ForwardRef():
                return annotationlib.ForwardRef, (value.__forward_arg__,)
            case sentinel() if not self._is_importable(value):
                return _sentinel, (value.__name__, repr(value))
            case typing.TypeAliasType() if not self._is_importable(value):
                # As text, since its value may hold the alias itself, or a name that is undefined.
                text = annotationlib.call_evaluate_function(value.evaluate_value, _TEXT)
                return _alias, (value.__name__, text, value.__type_params__)
            case typing.TypeVar() | typing.ParamSpec() | typing.TypeVarTuple():
                if not self._is_importable(value):
                    return type(value), (value.__name__,)
        return super().reducer_override(value)

    def _function(self, function: types.FunctionType) -> Any:
        try:
            return super().reducer_override(function)
        except Exception:  # an annotation names what only a type checker imports
            twin = types.FunctionType(
                function.__code__,
                function.__globals__,
                function.__name__,
                function.__defaults__,
                function.__closure__,
                function.__kwdefaults__,
            )
            for name in ("__module__", "__qualname__", "__doc__", "__dict__"):
                setattr(twin, name, copy.copy(getattr(function, name)))
            twin.__annotations__ = annotationlib.get_annotations(function, format=_TEXT)
            return super().reducer_override(twin)

    def _lazy_import(self, pending: Any) -> Any:
        try:
            value = pending.resolve()
        except ImportError as error:  # the policy may never use it, and fails only if it does
            return _import_lazily, (error.name or "",)
        if isinstance(value, types.ModuleType):
            self._note_submodules(value, sys.modules)
        return _same, (value,)

    def _note_submodules(self, module: types.ModuleType, names: Any) -> None:
        prefix = f"{module.__name__}."
        self.submodules.update(name for name in list(names) if name.startswith(prefix))

    def _is_importable(self, value: Any) -> bool:
        if value.__module__ in {"__main__", *self._by_value}:
            return False
        return getattr(sys.modules.get(value.__module__), value.__name__, None) is value


class _Unpickler(pickle.Unpickler):
    data: dict[str, Path]

    def persistent_load(self, reference: Any) -> Path:
        text, digest = reference
        return self.data[digest] if digest else Path(text)


def _same(value: object) -> object:
    return value


def _import_lazily(name: str) -> object:
    return eval("__lazy_import__(name)", {"name": name})  # a function may not call it itself


def _sentinel(name: str, text: str) -> object:
    return sentinel(name, repr=text)


def _alias(name: str, value: str, parameters: tuple[Any, ...]) -> object:
    return typing.TypeAliasType(name, value, type_params=parameters)
