"""Small molecules, and what PySCF says of them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from pyscf import ao2mo, fci, gto, scf

from fastsbd.pyscf import FCISolver

EXAMPLES = Path(__file__).parents[2] / "examples"


@dataclass(frozen=True)
class Chain:
    h1: np.ndarray
    eri: np.ndarray
    constant: float
    orbitals: int

    def strings(self, electrons: int, count: int | None = None, seed: int = 1) -> np.ndarray:
        """The lowest string and a random choice of the others, ascending."""
        strings = fci.cistring.make_strings(range(self.orbitals), electrons)
        return np.sort([strings[0], *np.random.default_rng(seed).permutation(strings[1:])][:count])

    def matrix(self, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
        """H without its constant, with an axis for the alpha and the beta strings on each side."""
        electrons = int(alpha[0]).bit_count(), int(beta[0]).bit_count()
        sizes = [fci.cistring.num_strings(self.orbitals, count) for count in electrons]
        order, matrix = fci.direct_spin1.pspace(self.h1, self.eri, self.orbitals, electrons, np=sizes[0] * sizes[1])
        full = matrix[np.ix_(np.argsort(order), np.argsort(order))].reshape(*sizes, *sizes)
        rows, columns = (
            fci.cistring.strs2addr(self.orbitals, count, strings)
            for count, strings in zip(electrons, (alpha, beta), strict=True)
        )
        return full[np.ix_(rows, columns, rows, columns)]

    def spectrum(self, alpha: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.eigh(self.matrix(alpha, beta).reshape(len(alpha) * len(beta), -1))


@cache
def hydrogen_chain(atoms: int) -> Chain:
    """Unevenly spaced, so that it has no symmetry and no degenerate amplitudes."""
    molecule = gto.M(atom=[("H", (0, 0, 1.1 * k + 0.02 * k * k)) for k in range(atoms)], basis="sto-3g", verbose=0)
    mean_field = scf.RHF(molecule).run()
    orbitals = mean_field.mo_coeff
    eri = ao2mo.restore(1, ao2mo.kernel(molecule, orbitals), atoms)
    return Chain(orbitals.T @ mean_field.get_hcore() @ orbitals, eri, molecule.energy_nuc(), atoms)


@cache
def water(charge=0, symmetry=False):
    atoms = "O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692"
    return scf.RHF(gto.M(atom=atoms, basis="6-31g", charge=charge, spin=charge, symmetry=symmetry, verbose=0)).run()


def with_both_solvers(method, mean_field, orbitals, electrons, adjust=lambda cas: cas, **attributes):
    """Returns the finished calculations: ours, and PySCF's own. Both solvers get the attributes."""
    ours, theirs = (method(mean_field, orbitals, electrons) for _ in range(2))
    ours.fcisolver = FCISolver(mean_field.mol).set(**attributes)
    theirs.fcisolver.set(conv_tol=1e-12, **attributes)
    runs = [adjust(cas).run(conv_tol=1e-11) for cas in (ours, theirs)]
    assert all(cas.converged for cas in runs)
    assert_allclose(runs[0].e_tot, runs[1].e_tot, rtol=0, atol=1e-8)
    return runs
