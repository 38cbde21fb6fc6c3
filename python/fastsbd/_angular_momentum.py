"""The orbital angular momentum of CI vectors, in a linear molecule or an atom.

In real orbitals, a component of L is -i R with R = sum_pq A_pq E_pq, where the generator A is real and antisymmetric.
An fcisolver never sees the orbitals, and their labels say neither which are partners nor with what signs. So A is found
as the rotation that leaves the integrals unchanged.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyscf import lib
from scipy import sparse

from fastsbd._arrays import Floats
from fastsbd._basis import Strings, occupations
from fastsbd._irreps import Labels, axial_momenta

Z_AXIS = (1,)
ALL_AXES = (1, 2, 3)
"""An axis is named by the abelian irrep of the rotation about it."""

_NEGLIGIBLE = 1e-7


class SquaredMomentum:
    """The sum of the squares of some components of L, on matrices over alpha and beta strings."""

    def __init__(
        self, axes: Sequence[int], h1: Floats, eri: Floats, orbsym: Labels, strings: tuple[Strings, Strings]
    ) -> None:
        generators, exact = zip(*(_find_generator(axis, h1, eri, orbsym) for axis in axes), strict=True)
        self._components = [[_StringRotation(generator, spin) for spin in strings] for generator in generators]
        self.is_conserved = all(exact) and all(alpha.is_closed and beta.is_closed for alpha, beta in self._components)
        """False if the orbitals break the symmetry, as after a CASSCF of one Pi state, or if the strings do."""

    def matrix(self, vectors: Sequence[Floats]) -> Floats:
        """<i| R^T R |j>, summed over the components, with R = R_alpha + R_beta."""
        elements = np.zeros((len(vectors), len(vectors)))
        for alpha, beta in self._components:
            for j, ket in enumerate(vectors):
                image = alpha.square @ ket + ket @ beta.square + 2 * (alpha.within @ ket @ beta.within)
                elements[:, j] += [np.vdot(bra, image) for bra in vectors]
        return elements


class _StringRotation:
    """R on the strings of one spin: its part ``within`` them, and ``square``, R^T R through any string."""

    def __init__(self, generator: Floats, strings: Strings) -> None:
        occupied = occupations(strings, len(generator))
        targets, sources, values = [strings], [np.arange(len(strings))], [np.zeros(len(strings))]
        for p, q in np.argwhere(generator).tolist():
            movable = np.flatnonzero(occupied[:, q] & ~occupied[:, p])
            passed = occupied[movable, min(p, q) + 1 : max(p, q)].sum(axis=1)
            targets.append(strings[movable] ^ (1 << p | 1 << q))
            sources.append(movable)
            values.append(generator[p, q] * (-1.0) ** passed)
        rows = np.unique(np.concatenate(targets), return_inverse=True)[1]
        whole = sparse.csr_matrix((np.concatenate(values), (rows, np.concatenate(sources))))
        self.within: Any = whole[rows[: len(strings)]]
        self.square: Any = whole.T @ whole
        self.is_closed = bool(abs(self.square - self.within.T @ self.within).max() < _NEGLIGIBLE)


def _find_generator(axis: int, h1: Floats, eri: Floats, orbsym: Labels) -> tuple[Floats, bool]:
    """The generator that changes the integrals least, and whether it leaves them unchanged."""
    _require_whole_shells(orbsym)
    momenta = axial_momenta(orbsym)
    # A rotation mixes the orbitals of one l in an atom, and those of one |m| and one parity in a linear molecule.
    shells = orbsym // 100 if orbsym.max() >= 100 else 2 * np.abs(momenta) + (orbsym % 10 >= 4)
    turning = np.unique(shells[momenta != 0])
    coupled = (shells[:, None] == shells) & (orbsym[:, None] % 10 ^ orbsym % 10 == axis)
    planes = np.argwhere(np.triu(coupled & np.isin(shells, turning)))
    generator = np.zeros_like(h1)
    if len(planes) == 0:
        return generator, True

    units = np.zeros((len(planes), *h1.shape))
    units[np.arange(len(planes)), planes[:, 0], planes[:, 1]] = 1
    units -= units.transpose(0, 2, 1).copy()
    changes = _changes_of_integrals(units, h1, eri)
    directions, sizes, _ = np.linalg.svd(changes, full_matrices=False)
    least = directions[:, sizes <= sizes[-1] + _NEGLIGIBLE]
    strongest = np.linalg.eigh(least.T @ _exchange_form(planes, eri) @ least)[1][:, -1]
    fitted = np.tensordot(least @ strongest, units, 1)

    for shell in (
        np.flatnonzero(shells == label) for label in turning
    ):  # The eigenvalues of iA are the shell's values of m.
        vectors = np.linalg.eigh(1j * fitted[np.ix_(shell, shell)])[1]
        generator[np.ix_(shell, shell)] = (vectors * np.sort(momenta[shell]) @ vectors.conj().T).imag
    generator[~coupled | (np.abs(generator) < 1e-12)] = 0
    return generator, bool(np.abs(generator[planes[:, 0], planes[:, 1]] @ changes).max() < 10 * _NEGLIGIBLE)


def _changes_of_integrals(generators: Floats, h1: Floats, eri: Floats) -> Floats:
    """A row for each generator A, which vanishes for a symmetry: [A, h], and [A, J(D)] - J([A, D]).

    J(D)_pq = sum_rs (pq|rs) D_rs. A few generic symmetric D test all of (pq|rs), at a fraction of the cost.
    """

    def commutator(matrix: Floats) -> Floats:
        return generators @ matrix - matrix @ generators

    def coulomb(densities: Floats) -> Floats:
        return np.asarray(lib.unpack_tril(lib.pack_tril(densities * (2 - np.eye(len(h1)))) @ eri))

    probes = np.random.default_rng(0).normal(size=(3, *h1.shape)) / len(h1)
    probes = probes + probes.transpose(0, 2, 1)
    changes = [
        commutator(field) - coulomb(commutator(probe)) for probe, field in zip(probes, coulomb(probes), strict=True)
    ]
    return np.hstack([change.reshape(len(generators), -1) for change in (commutator(h1), *changes)])


def _exchange_form(planes: NDArray[np.intp], eri: Floats) -> Floats:
    """(pr|qs) - (ps|qr) between the planes pq and rs, which for a generator is sum_ab m_a m_b K_ab.

    Without sigma orbitals, pi and delta shells may each turn either way and leave the integrals unchanged. This form
    is largest when they turn the same way, since the exchange integral K_ab falls with |m_a - m_b|.
    """

    def pair(left: NDArray[np.intp], right: NDArray[np.intp]) -> Any:
        larger = np.maximum.outer(left, right)
        return larger * (larger + 1) // 2 + np.minimum.outer(left, right)

    first, second = planes.T
    return np.asarray(eri[pair(first, first), pair(second, second)] - eri[pair(first, second), pair(second, first)])


def _require_whole_shells(orbsym: Labels) -> None:
    momenta, ranks = axial_momenta(orbsym), orbsym // 100
    kinds = list(zip(ranks.tolist(), (orbsym % 10 >= 4).tolist(), momenta.tolist(), strict=True))
    for rank, odd, momentum in kinds:
        partners = range(-rank, rank + 1) if rank else [-momentum]
        if any(kinds.count((rank, odd, partner)) != kinds.count((rank, odd, momentum)) for partner in partners):
            raise lib.exceptions.PointGroupSymmetryError(
                f"the active orbitals, of irreps {orbsym.tolist()}, hold only part of a degenerate shell, so their "
                "states have no angular momentum; complete the shell, or use the subgroup D2h or C2v"
            )
