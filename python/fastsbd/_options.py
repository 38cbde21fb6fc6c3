"""The solver's keyword arguments. Their defaults are those of the C++ library."""

import enum
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict, TypeVar, get_type_hints

from fastsbd import _core
from fastsbd._arrays import Floats
from fastsbd._basis import Wavefunction, to_native
from fastsbd._types import checked

_Choice = TypeVar("_Choice", bound=enum.Enum)


class Options(TypedDict, total=False):
    """Keyword arguments that every solving function takes."""

    tolerance: float
    """On the norm of each residual; 1e-6 by default, and less for an H far smaller than a molecule's."""
    roots: int
    """How many of the lowest states to find; 1 by default."""
    spin_square: float | None
    """Seek states with this S(S+1)."""
    rdms: bool
    """Compute the one- and two-particle density matrices."""
    amplitudes: bool
    """False leaves the amplitudes out of the result, for states that would not fit in one process."""
    start: Sequence[Wavefunction]
    """Hints, matched to the basis string by string. They do not change which states are found."""
    sector: Literal["lowest", "start"]
    """With "start", keep to the symmetry sector of the first hint."""
    max_products: int
    """A budget of products with H."""
    max_seconds: float
    """A budget of time."""
    backend: Literal["auto", "cpu", "gpu"]
    engine: Literal["auto", "factored", "direct"]
    precision: Literal["mixed", "double"]
    symmetry: bool
    """False turns off the use of point-group and spin-flip symmetry."""
    search_space: int
    """The most Davidson vectors."""
    seed: int
    """Of the random part of the search's start vectors; 0 by default."""
    max_memory: float
    """Bytes per rank, of the GPU and the host together."""
    on_iteration: Callable[[int, Floats, float], object] | None
    """Gets the products so far, the energies and the largest residual. If it raises, the solve stops."""


_ANNOTATIONS = get_type_hints(Options)


def choose(kind: type[_Choice], name: str, value: object) -> _Choice:
    if checked(name, value, str) not in kind.__members__:
        raise ValueError(f"{name} is {value!r}; the choices are {', '.join(kind.__members__)}")
    return kind[str(value)]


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
        elif name not in ("amplitudes", "on_iteration"):
            _set(native, name, value)
    return native


def _set(native: _core.Options, name: str, value: Any) -> None:
    default = getattr(native, name)
    setting = choose(type(default), name, value) if isinstance(default, enum.Enum) else value
    try:
        if isinstance(default, int) and _ANNOTATIONS[name] is float:  # Away from 0, which stands for no limit.
            setting = math.floor(value) if value < 0 else math.ceil(min(value, 2**62))
        setattr(native, name, setting)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} is {value!r}, which is out of range") from None
