"""The solver's keyword arguments. Their defaults and limits are those of the C++ library."""

from collections.abc import Callable, Sequence
from typing import Any, get_type_hints

from fastsbd import _core
from fastsbd._arrays import Floats
from fastsbd._basis import Wavefunction, to_native
from fastsbd._library_options import LibraryOptions
from fastsbd._types import checked


class Options(LibraryOptions, total=False):
    """Keyword arguments that every solving function takes."""

    amplitudes: bool
    """False leaves the amplitudes out of the result, for states that would not fit in one process."""
    start: Sequence[Wavefunction]
    """Hints, matched to the basis string by string. They do not change which states are found."""
    on_iteration: Callable[[int, Floats, float], object] | None
    """Gets the products so far, the energies and the largest residual. If it raises, the solve stops."""


_ANNOTATIONS = get_type_hints(Options)


def checked_options(options: Options) -> dict[str, Any]:
    """Raises TypeError for an option that is unknown, or not of its annotated type."""
    for name in options:
        if name not in _ANNOTATIONS:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(_ANNOTATIONS)}")
    return {name: checked(name, value, _ANNOTATIONS[name]) for name, value in options.items()}


def to_native_options(options: Options, orbitals: int) -> _core.Options:
    native = _core.Options()
    for name, value in checked_options(options).items():
        if name == "start":
            native.start = [to_native(hint, orbitals) for hint in value]
        elif name in LibraryOptions.__annotations__:
            native.set(name, value)
    return native
