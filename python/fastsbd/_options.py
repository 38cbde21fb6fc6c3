"""The solver's keyword arguments. Their defaults are those of the C++ library."""

import enum
from collections.abc import Callable, Sequence
from typing import Literal, TypedDict, TypeVar

from fastsbd import _core
from fastsbd._arrays import Floats
from fastsbd._basis import Wavefunction, to_native

_Choice = TypeVar("_Choice", bound=enum.Enum)


class Options(TypedDict, total=False):
    """Keyword arguments that every solving function takes."""

    tolerance: float
    """On the norm of each residual; 1e-6 by default."""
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
    max_memory: int
    """Bytes per rank."""
    on_iteration: Callable[[int, Floats, float], object] | None
    """Gets the products so far, the energies and the largest residual. If it raises, the solve stops."""


def choose(kind: type[_Choice], name: str, value: object) -> _Choice:
    if value not in kind.__members__:
        raise ValueError(f"{name} is {value!r}; the choices are {', '.join(kind.__members__)}")
    return kind[str(value)]


def to_native_options(options: Options, orbitals: int) -> _core.Options:
    native = _core.Options()
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(Options.__annotations__)}")
        if name in ("amplitudes", "on_iteration", "start"):
            continue
        default = getattr(native, name)
        setting = choose(type(default), name, value) if isinstance(default, enum.Enum) else value
        try:
            setattr(native, name, bool(setting) if isinstance(default, bool) else setting)
        except TypeError:
            raise TypeError(f"the option {name} cannot be {value!r}") from None
    native.start = [to_native(hint, orbitals) for hint in options.get("start", ())]
    return native
