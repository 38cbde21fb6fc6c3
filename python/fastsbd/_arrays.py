"""Real arrays, and the integrals that are made of them."""

from collections.abc import Sequence
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsbd import _core
from fastsbd._types import checked

Floats: TypeAlias = NDArray[np.float64]
TwoElectron: TypeAlias = ArrayLike | Sequence[ArrayLike]


def to_real(values: ArrayLike, name: str) -> Floats:
    """The values as doubles, without a copy where they already are."""
    array = np.asarray(values)
    if np.iscomplexobj(array) and np.any(array.imag):
        raise ValueError(f"{name} is complex, but fastsbd works with real numbers")
    return np.require(array.real, np.float64, "A")


def to_integrals(h1: ArrayLike, eri: TwoElectron, constant: float) -> _core.Integrals:
    constant = checked("constant", constant, float)
    one = to_real(h1, "h1")
    if one.ndim == 2:
        return _core.Integrals([one], [to_real(cast(ArrayLike, eri), "eri")], constant)
    if one.ndim != 3 or len(one) != 2:
        raise ValueError(f"h1 has shape {one.shape}; it must be (L, L), or (2, L, L) for unrestricted orbitals")
    blocks = [to_real(block, "eri") for block in cast(Sequence[ArrayLike], eri)]
    return _core.Integrals(list(one), blocks, constant)


def unpack_integrals(integrals: _core.Integrals) -> tuple[Floats, Floats]:
    """h1, and eri in 4-fold packing. For unrestricted orbitals, a first axis runs over the spins."""
    rows, columns = np.tril_indices(integrals.orbitals)
    h1 = np.empty((2, integrals.orbitals, integrals.orbitals))
    h1[:, rows, columns] = h1[:, columns, rows] = [integrals.one_electron(beta) for beta in (False, True)]
    if integrals.restricted:
        return h1[0], integrals.two_electron(0).reshape(len(rows), len(rows))
    return h1, np.reshape([integrals.two_electron(block) for block in range(3)], (3, len(rows), len(rows)))
