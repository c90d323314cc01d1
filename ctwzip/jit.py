"""The compile policy: every numba function of the package goes through a decorator here.

No decorator allows fastmath, so a kernel computes the same bits on every machine as long as it
keeps to integers and IEEE + - * /. Kernels release the GIL, and cannot be interrupted: callers run
long jobs in slices.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^(?:from|import) (ctwzip[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def step(function: Function) -> Function:
    """A named part of a kernel: inlined, free of reference counting, and not callable from Python.

    It cannot allocate or return an array. Reference counting would make it up to 30 times slower.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: Function) -> Function:
    """A cached entry point that works in the arrays that it is given: it cannot allocate or return one."""
    dispatcher = numba.njit(**_OPTIONS, _nrt=False)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(Function, dispatcher)


class _SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache misses an edit to a step in another file. This one is named after all its sources."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{self._impl.filename_base}.{_fingerprint(function.__code__.co_filename)}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, source_stamp=name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Not `context.refresh()`: it imports numba's library of implementations, which is most of start-up.
        rtsys.initialize(context)
        with suppress(OSError):
            try:
                return self._load_overload(signature, context)
            except (EOFError, UnpicklingError):  # A crash left a file cut short.
                self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run a compile, and this run nothing.
            super().save_overload(signature, compiled)


@cache
def _fingerprint(filename: str) -> str:
    """A digest of a module, of what it imports from the package at any remove, and of the checks made."""
    digest = hashlib.sha256(repr((numba.__version__, numba.config.BOUNDSCHECK)).encode())
    paths = [Path(filename)]
    for path in paths:
        source, imported = _read(path)
        digest.update(source)
        paths.extend(other for other in imported if other not in paths)
    return digest.hexdigest()[:16]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the files of the package that it imports at its top level."""
    source = path.read_bytes()
    files = []
    for module, names in _IMPORT.findall(source.decode()):
        stem = _ROOT.joinpath(*module.split("."))
        files += [stem.with_suffix(".py"), stem / "__init__.py"]
        files += [stem / f"{name}.py" for name in re.findall(r"\w+", names)]
    return source, [file for file in files if file.is_file()]
