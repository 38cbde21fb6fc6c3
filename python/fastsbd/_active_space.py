"""The lowest states of one irrep in an active space.

An abelian irrep is a list of determinants. An angular momentum is not, and a penalty on it would break the 8-fold
symmetry of the integrals. So it is picked from the lowest states of the abelian irrep, of which ever more are found.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from pyscf import lib

from fastsbd import _core
from fastsbd._angular_momentum import ALL_AXES, Z_AXIS, SquaredMomentum
from fastsbd._arrays import Floats, unpack_integrals
from fastsbd._basis import Strings, list_basis, product_basis
from fastsbd._irreps import LINEAR_GROUPS, Irrep, Labels, determinant_irreps, guessed_irrep, labels_fit
from fastsbd._result import ConvergenceWarning, Result, State, warn_if_unfinished
from fastsbd._solver import NativeSolvers

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import NDArray

    from fastsbd._options import Options

_TOLERATED_IMPURITY = 0.1
_TOLERATED_SPIN_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class Root:
    energy: float
    vector: Floats
    """Over the alpha and the beta strings."""
    state: State | None
    """What the solver measured. None for a combination of its states."""
    misses_spin: bool
    impurity: float = 0.0
    """About the weight of other angular momenta."""


@dataclass(frozen=True, eq=False)
class _Momentum:
    """An eigenvalue that is asked of an operator, and the nearest others that the abelian irrep has."""

    operator: SquaredMomentum
    wanted: int
    below: float
    above: float

    def impurities(self, values: Floats) -> Floats:
        excess = values - self.wanted
        return np.maximum(excess / (self.above - self.wanted), excess / (self.below - self.wanted))


class ActiveSpace:
    """Integrals and a product of strings. Of the candidates for ``orbsym``, it takes the first that fits them."""

    def __init__(
        self,
        integrals: _core.Integrals,
        strings: tuple[Strings, Strings],
        comm: Intracomm | None,
        candidates: Sequence[Labels],
    ) -> None:
        self._integrals, self._strings, self._comm, self._candidates = integrals, strings, comm, candidates

    @cached_property
    def orbsym(self) -> Labels:
        eri = self._arrays[1] if self._integrals.restricted else self._arrays[1][0]
        for labels in self._candidates:
            if labels_fit(labels, eri):
                return labels
        raise lib.exceptions.PointGroupSymmetryError(
            f"orbsym {self._candidates[-1].tolist()} does not describe the active orbitals; after changing them, set "
            "fcisolver.orbsym = None so that PySCF labels them anew"
        )

    def irrep_of(self, vector: Floats, group: str | None) -> Irrep:
        """The abelian irrep of the largest amplitude, with the axial momentum that is nearest to the vector's."""
        abelian = int(self._irreps.flat[np.abs(vector).argmax()])
        if group not in LINEAR_GROUPS:
            return guessed_irrep(abelian, 0, group)
        part = np.where(self._irreps == abelian, vector, 0.0)
        square = self._axial_square.matrix([part / np.linalg.norm(part)])[0, 0]
        momentum = int(abelian % 4 >= 2)  # Odd in E1, E3 and so on.
        while square > (momentum**2 + (momentum + 2) ** 2) / 2 + 1e-6:
            momentum += 2
        return guessed_irrep(abelian, momentum, group)

    def lowest(self, irrep: Irrep | None, options: Options) -> tuple[list[Root], bool]:
        """As many states as ``options`` asks for, and whether they have converged."""
        if irrep is None:
            result, roots = self._solve(None, options)
        else:
            result, roots = self._solve_in(irrep, options)
        warn_if_unfinished(replace(result, spin_target_met=not any(root.misses_spin for root in roots)))
        if irrep is not None and (impurity := max(root.impurity for root in roots)) > _TOLERATED_IMPURITY:
            message = f"the orbitals or strings break the symmetry: about {impurity:.0%} of a state is not {irrep.name}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return roots, result.converged

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return unpack_integrals(self._integrals)

    @cached_property
    def _irreps(self) -> NDArray[np.uint8]:
        return determinant_irreps(*self._strings, self.orbsym)

    @cached_property
    def _axial_square(self) -> SquaredMomentum:
        return self._square(Z_AXIS)

    def _square(self, axes: Sequence[int]) -> SquaredMomentum:
        if not self._integrals.restricted:
            raise NotImplementedError("angular momentum needs restricted orbitals; use the subgroup D2h or C2v")
        return SquaredMomentum(axes, *self._arrays, self.orbsym, self._strings)

    def _momenta(self, irrep: Irrep) -> list[_Momentum]:
        momenta = []
        if (total := irrep.total_momentum) is not None:
            below = total * (total - 1) if total else -np.inf
            momenta.append(_Momentum(self._square(ALL_AXES), total * (total + 1), below, (total + 1) * (total + 2)))
        if (axial := irrep.axial_momentum) is not None:
            below = (axial - 2) ** 2 if axial >= 2 else -np.inf
            momenta.append(_Momentum(self._axial_square, axial**2, below, (axial + 2) ** 2))
        return momenta

    def _solve(self, allowed: NDArray[np.bool_] | None, options: Options) -> tuple[Result, list[Root]]:
        """In the allowed determinants, or in all."""
        alpha, beta = self._strings
        if allowed is None:
            basis = product_basis(alpha, beta, self._integrals.orbitals)
        else:
            rows, columns = np.nonzero(allowed)
            basis = list_basis(alpha[rows], beta[columns], self._integrals.orbitals)
        result = NativeSolvers(self._integrals, self._comm).solve(basis, options)

        roots = []
        for state in result.states:
            assert state.wavefunction is not None
            vector = state.wavefunction.amplitudes
            if allowed is not None:
                vector = np.zeros(allowed.shape)
                vector[allowed] = state.wavefunction.amplitudes
            spin_error = abs((state.spin_square or 0) - (options.get("spin_square") or 0))
            misses_spin = not result.spin_target_met and spin_error > _TOLERATED_SPIN_ERROR
            roots.append(Root(state.energy, vector, state, misses_spin))
        return result, roots

    def _solve_in(self, irrep: Irrep, options: Options) -> tuple[Result, list[Root]]:
        allowed = self._irreps == irrep.abelian
        wanted, size = options["roots"], int(allowed.sum())
        if size < wanted:
            raise _too_few(irrep, wanted, f"only {size} determinants have that symmetry")
        momenta = self._momenta(irrep)
        conserved = all(momentum.operator.is_conserved for momentum in momenta)

        # The lowest states mostly have the symmetry that is asked for, and a product is faster than a list.
        result, roots = self._solve(None, options)
        if any(np.linalg.norm(root.vector[~allowed]) > 1e-6 for root in roots):
            result, roots = self._solve(allowed, options)
        if not momenta:
            return result, roots

        resolution = max(options.get("tolerance", _core.default_tolerance), 1e-9)
        while True:
            *lower, last = (_with_momenta(level, momenta) for level in _levels(roots, resolution))
            if len(roots) < size:  # The last level may have more states, without which it cannot be unmixed.
                last = [root for root in last if root.impurity <= (resolution if conserved else _TOLERATED_IMPURITY)]
            found = [root for level in (*lower, last) for root in level]
            if len(found) >= wanted:
                best = sorted(found, key=lambda root: root.misses_spin)[:wanted]
                return result, sorted(best, key=lambda root: root.energy)

            count = min(2 * len(roots) + 2, size, _core.max_roots)
            if count == len(roots) or not result.converged:
                searched = f"all {size}" if len(roots) == size else f"the lowest {len(roots)}"
                cause = f"{len(found)} of {searched} states of its abelian irrep have that angular momentum"
                raise _too_few(irrep, wanted, cause + ("" if result.converged else f", at the {result.stop}"))
            known = [state.wavefunction for state in result.states if state.wavefunction is not None]
            result, roots = self._solve(allowed, {**options, "roots": count, "start": known})


def _too_few(irrep: Irrep, wanted: int, cause: str) -> Exception:
    error: Exception = lib.exceptions.WfnSymmetryError(f"cannot find {wanted} state(s) of wfnsym {irrep.name}: {cause}")
    return error


def _levels(roots: list[Root], resolution: float) -> list[list[Root]]:
    """Groups the states that are too close in energy for the solver to keep apart."""
    levels: list[list[Root]] = []
    for root in roots:
        if levels and root.energy - levels[-1][-1].energy <= resolution:
            levels[-1].append(root)
        else:
            levels.append([root])
    return levels


def _with_momenta(level: list[Root], momenta: list[_Momentum]) -> list[Root]:
    """The combinations of a level's states that have mostly the angular momenta, as eigenstates of H among them."""
    matrices = [momentum.operator.matrix([root.vector for root in level]) for momentum in momenta]
    span = np.eye(len(level))
    for momentum, matrix in zip(momenta, matrices, strict=True):
        values, rotation = _diagonalize(span.T @ matrix @ span)
        span = span @ rotation[:, momentum.impurities(values) < 0.5 - 1e-6]
    shifts, rotation = _diagonalize(span.T * [root.energy - level[0].energy for root in level] @ span)

    combinations = []
    for shift, weights in zip(shifts, (span @ rotation).T, strict=True):
        impurity = max(
            float(momentum.impurities(weights @ matrix @ weights))
            for momentum, matrix in zip(momenta, matrices, strict=True)
        )
        root = level[np.abs(weights).argmax()]
        if np.count_nonzero(weights) > 1:
            vector = np.tensordot(weights, [member.vector for member in level], 1)
            root = replace(root, energy=float(level[0].energy + shift), vector=vector, state=None)
        combinations.append(replace(root, impurity=impurity))
    return combinations


def _diagonalize(matrix: Floats) -> tuple[Floats, Floats]:
    """Leaves a matrix that is diagonal but for rounding, so that states which are already pure are not mixed."""
    diagonal = np.diag(matrix)
    if np.allclose(matrix, np.diag(diagonal), rtol=0, atol=1e-10):
        return diagonal, np.eye(len(matrix))
    values, vectors = np.linalg.eigh(matrix)
    return values, vectors
