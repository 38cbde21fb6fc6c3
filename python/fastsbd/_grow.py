"""Selected CI."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from fastsbd import _core
from fastsbd._arrays import Floats, TwoElectron, to_integrals, unpack_integrals
from fastsbd._basis import Strings, StringsLike, labels, list_basis, product_basis
from fastsbd._options import Options, to_native_options
from fastsbd._result import Pt2, Result, to_pt2, to_result, warn_if_unfinished
from fastsbd._solver import several_ranks
from fastsbd._types import check_integers, checked

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Round:
    """A round that improved the basis."""

    determinants: int
    energies: Floats
    pt2: tuple[Pt2, ...]
    """Per state with ``pt2=True``, to about 1%."""
    seconds: float


@dataclass(frozen=True)
class Extrapolation:
    """The energy at which PT2 would vanish, which estimates that of the full CI."""

    energy: float
    uncertainty: float


@dataclass(frozen=True, eq=False)
class RotatedOrbitals:
    """The new orbitals are ``mo_coeff @ rotation``. If they are unrestricted, each array has a first axis for spin."""

    rotation: Floats
    h1: Floats
    eri: Floats
    """In PySCF's 4-fold packing."""


@dataclass(frozen=True, eq=False)
class Grown(Result):
    """The result of the best basis. Its products and seconds are those of all rounds."""

    rounds: tuple[Round, ...] = ()
    extrapolations: tuple[Extrapolation, ...] = ()
    """Per state, with ``pt2=True``."""
    orbitals: RotatedOrbitals | None = None
    """With ``natural_orbitals=True``: those that the states are in."""


def grow(
    h1: ArrayLike,
    eri: TwoElectron,
    electrons: tuple[int, int] | None = None,
    *,
    strings: tuple[StringsLike, StringsLike] | None = None,
    determinants: tuple[StringsLike, StringsLike] | None = None,
    basis: Literal["list", "product"] = "list",
    cutoff: float | None = None,
    truncation: float = 0.0,
    max_determinants: int | None = None,
    max_strings: int | None = None,
    spin_complete: bool = False,
    natural_orbitals: bool = False,
    on_round: Callable[[int, int, float], object] | None = None,
    constant: float = 0.0,
    comm: Intracomm | None = None,
    **options: Unpack[Options],
) -> Grown:
    """Select a basis for the lowest states of any irrep and spin, and solve in it.

    Give one of ``electrons``, ``strings`` and ``determinants``. The other arguments of ``solve`` hold here too.

    Args:
        electrons: Those of alpha and of beta, to start from no basis.
        strings: The alpha and the beta strings of a product to start from.
        determinants: The alpha and the beta halves of a list to start from.
        basis: What grows: a list by heat-bath expansion, or the strings of a product by their parts of PT2.
        cutoff: A determinant D joins if some |H_DJ c_J| is above it; by default 1e-4.
        truncation: Only determinants with |c|^2 above it are excited.
        max_determinants: Seek the best list of at most this size.
        max_strings: Seek the best product of at most so many strings per spin.
        spin_complete: Keep the list closed under spin.
        natural_orbitals: Rotate to them on the way. The states are then in the result's ``orbitals``.
        on_round: Gets each round's number, determinants and lowest energy. If it raises, growth stops.
    """
    integrals = to_integrals(h1, eri, constant)
    if checked("basis", basis, str) not in ("list", "product"):
        raise ValueError(f"basis is {basis!r}; the choices are list, product")
    if max_strings is not None and basis == "list":
        raise ValueError('max_strings is for basis="product"; a list is limited by max_determinants')
    growth = _core.Growth(checked("cutoff", cutoff, float | None), checked("truncation", truncation, float))
    growth.product = basis == "product"
    growth.spin_complete = checked("spin_complete", spin_complete, bool)
    growth.natural_orbitals = checked("natural_orbitals", natural_orbitals, bool)
    for name, limit in (("max_determinants", max_determinants), ("max_strings", max_strings)):
        if limit is not None:
            setattr(growth, name, checked(name, limit, int))

    ranks = several_ranks(comm)
    native = _core.grow(
        integrals,
        _start(integrals.orbitals, electrons, strings, determinants),
        growth,
        to_native_options(options, integrals.orbitals),
        None if ranks is None else ranks.py2f(),
        options.get("on_iteration"),
        checked("on_round", on_round, Callable[..., object] | None),
    )
    result = Grown(
        **vars(to_result(native, options.get("amplitudes", True))),
        rounds=tuple(
            Round(each.determinants, np.array(each.energies), tuple(map(to_pt2, each.pt2)), each.seconds)
            for each in native.rounds
        ),
        extrapolations=tuple(Extrapolation(each.energy, each.uncertainty) for each in native.extrapolations),
        orbitals=None if native.orbitals is None else _to_orbitals(native.orbitals),
    )
    warn_if_unfinished(result)
    return result


def spin_complete(alpha_strings: StringsLike, beta_strings: StringsLike, orbitals: int) -> tuple[Strings, Strings]:
    """The halves of a list of determinants, with all that arrange the same unpaired electrons' spins in other ways."""
    check_integers(orbitals=orbitals)
    return labels(_core.spin_completed(list_basis(alpha_strings, beta_strings, orbitals)))


def _start(
    orbitals: int,
    electrons: tuple[int, int] | None,
    strings: tuple[StringsLike, StringsLike] | None,
    determinants: tuple[StringsLike, StringsLike] | None,
) -> _core.Basis:
    match electrons, strings, determinants:
        case (alpha, beta), None, None:
            if not all(0 <= checked("each of electrons", count, int) <= orbitals for count in (alpha, beta)):
                raise ValueError(f"{orbitals} orbitals cannot hold {alpha} alpha and {beta} beta electrons")
            return list_basis([(1 << int(alpha)) - 1], [(1 << int(beta)) - 1], orbitals)
        case None, (alpha_strings, beta_strings), None:
            return product_basis(alpha_strings, beta_strings, orbitals)
        case None, None, (alpha_strings, beta_strings):
            return list_basis(alpha_strings, beta_strings, orbitals)
    raise TypeError("give one of electrons, strings and determinants, as a pair for alpha and beta")


def _to_orbitals(native: _core.RotatedOrbitals) -> RotatedOrbitals:
    orbitals = native.integrals.orbitals
    rotation = np.reshape(native.rotation, (2, orbitals, orbitals))
    return RotatedOrbitals(
        rotation[0] if native.integrals.restricted else rotation, *unpack_integrals(native.integrals)
    )
