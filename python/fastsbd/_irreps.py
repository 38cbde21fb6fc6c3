"""The irreps of orbitals and states, in PySCF's numbering.

The last digit is the irrep in D2h or its subgroup, where a product of irreps is their XOR. With it, the tens give the
angular momentum m about the axis. In an atom, the hundreds are l.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pyscf import symm

from fastsbd._arrays import Floats
from fastsbd._basis import Strings, occupations

Labels: TypeAlias = NDArray[np.int64]
"""The irrep of each orbital."""

LINEAR_GROUPS = ("Dooh", "Coov")


@dataclass(frozen=True)
class Irrep:
    """What is asked of a state. A momentum of None may be any."""

    name: str
    abelian: int
    """In D2h or its subgroup."""
    axial_momentum: int | None = None
    """|Lz|."""
    total_momentum: int | None = None
    """L."""


def axial_momenta(orbsym: Labels) -> Labels:
    """m for an orbital that goes as cos(m phi), and -m for sin(m phi)."""
    return np.array([symm.basis.linearmole_irrep2momentum(label % 100) for label in orbsym], dtype=np.int64)


def to_irrep(wfnsym: int | str, group: str | None) -> Irrep:
    """For an atom, PySCF itself sets wfnsym to a number of D2h. So 0 is Ag there, and only "s+0" is an S state."""
    number = _number_of(wfnsym, group) if isinstance(wfnsym, str) else wfnsym
    momentum = abs(symm.basis.linearmole_irrep2momentum(number % 100))
    if group in LINEAR_GROUPS:
        return Irrep(symm.irrep_id2name(group, number), number % 10, momentum)
    if group == "SO3" and (isinstance(wfnsym, str) or number >= 100):
        return Irrep(symm.irrep_id2name(group, number), number % 10, momentum, number // 100)
    if not 0 <= number < 8:
        raise ValueError(f"wfnsym {wfnsym} is no irrep of the point group {group}")
    return Irrep(str(wfnsym), number)


def guessed_irrep(abelian: int, axial_momentum: int, group: str | None) -> Irrep:
    return to_irrep(abelian + (axial_momentum // 2 * 10 if group in LINEAR_GROUPS else 0), group)


def irrep_of_first_determinant(orbsym: Labels, electrons: tuple[int, int], group: str | None) -> Irrep:
    """That of the orbitals which hold only an alpha electron when they are filled in order."""
    unpaired = orbsym[electrons[1] : electrons[0]]
    return guessed_irrep(int(np.bitwise_xor.reduce(unpaired % 10)), abs(int(axial_momenta(unpaired).sum())), group)


def determinant_irreps(alpha: Strings, beta: Strings, orbsym: Labels) -> NDArray[np.uint8]:
    """The abelian irrep of each pair of an alpha and a beta string."""
    labels = (orbsym % 10).astype(np.uint8)
    rows, columns = (np.bitwise_xor.reduce(occupations(spin, len(labels)) * labels, axis=1) for spin in (alpha, beta))
    return np.asarray(rows[:, None] ^ columns, dtype=np.uint8)


def labels_fit(orbsym: Labels, eri: Floats) -> bool:
    """Whether the integrals that the labels forbid vanish, but for a rounded geometry. eri is in 4-fold packing."""
    rows, columns = np.tril_indices(len(orbsym))
    pairs = orbsym[rows] % 10 ^ orbsym[columns] % 10
    return len(pairs) == len(eri) and bool(np.abs(eri[pairs[:, None] != pairs]).max(initial=0) < 1e-3)


def _number_of(name: str, group: str | None) -> int:
    if group is None:
        raise ValueError(f"wfnsym {name!r} is a name, so the solver needs the molecule: FCISolver(mol)")
    try:
        return int(symm.irrep_name2id(group, name))
    except (KeyError, ValueError):
        raise ValueError(f"wfnsym {name!r} is no irrep of the point group {group}") from None
