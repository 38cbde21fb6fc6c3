"""The ``fcisolver`` of PySCF's CASCI and CASSCF.

cas.fcisolver = fastsbd.pyscf.FCISolver(mol)
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from pyscf import fci, lib, symm

from fastsbd._arrays import Floats, TwoElectron
from fastsbd._basis import Strings, StringsLike, Wavefunction, all_strings, check_electrons
from fastsbd._result import DensityMatrices, Result, State
from fastsbd._solve import solve, solve_determinants

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from fastsbd._options import Options

__all__ = ["FCISolver"]

Electrons: TypeAlias = int | tuple[int, int]


class FCISolver(lib.StreamObject):  # type: ignore[misc]
    """Solves in the full active space, or in the product of given strings.

    It honours ``nroots``, ``spin``, ``wfnsym`` and ``fix_spin_``. Its CI vectors are read-only matrices over the
    ascending alpha and beta strings, which carry the density matrices and S^2 that the solver computed.

    Args:
        mol: The molecule, for its log and its point group.
        alpha_strings: Integers whose bit p is active orbital p; by default, all.
        beta_strings: Likewise; by default the alpha strings if they are given, or else all.
        comm: An mpi4py communicator, whose ranks all run the same calculation.
        **options: See ``fastsbd.Options``.
    """

    def __init__(
        self,
        mol: Any = None,
        alpha_strings: StringsLike | None = None,
        beta_strings: StringsLike | None = None,
        *,
        comm: Intracomm | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.mol = mol
        if mol is not None:
            self.stdout, self.verbose = mol.stdout, mol.verbose
        self.alpha_strings = _ascending(alpha_strings)
        self.beta_strings = self.alpha_strings if beta_strings is None else _ascending(beta_strings)
        self.comm = comm
        self.options = options
        self.nroots = options.get("roots", 1)
        self.conv_tol: float | None = None
        self.spin: int | None = None
        self.orbsym: ArrayLike | None = None
        self.wfnsym: int | str | None = None
        self.converged = False

    def dump_flags(self, verbose: Any = None) -> FCISolver:
        lib.logger.new_logger(self, verbose).info("fastsbd: nroots = %d, options = %s", self.nroots, self.options)
        return self

    def kernel(
        self, h1e: ArrayLike, eri: TwoElectron, norb: int, nelec: Electrons, ci0: Any = None, **keywords: Any
    ) -> tuple[Any, Any]:
        """Return the energy and the CI vector, or with several roots, an array of energies and a list of vectors.

        Of PySCF's keywords, it reads ``ecore``, ``nroots`` and ``wfnsym``.
        """
        alpha, beta = self._strings(norb, nelec)
        options = self._options(alpha, beta, ci0, keywords.get("nroots") or self.nroots)
        constant = keywords.get("ecore", 0.0)
        allowed = self._symmetry_mask(alpha, beta, keywords.get("wfnsym", self.wfnsym))

        result = solve(h1e, eri, alpha, beta, constant=constant, comm=self.comm, **options)
        vectors = _amplitudes(result)
        # The lowest states mostly have the symmetry that is asked for, and a product is faster than a list.
        if allowed is not None and any(np.linalg.norm(vector[~allowed]) > 1e-6 for vector in vectors):
            rows, columns = np.nonzero(allowed)
            result = solve_determinants(
                h1e, eri, alpha[rows], beta[columns], constant=constant, comm=self.comm, **options
            )
            vectors = [np.zeros(allowed.shape) for _ in result.states]
            for vector, amplitudes in zip(vectors, _amplitudes(result), strict=True):
                vector[allowed] = amplitudes

        self.converged = result.converged
        tagged = [_tag(vector, state) for vector, state in zip(vectors, result.states, strict=True)]
        return (result.energy, tagged[0]) if options["roots"] == 1 else (result.energies, tagged)

    def make_rdm1(self, ci: Floats, norb: int, nelec: Electrons) -> Floats:
        return self._density_matrices(ci, norb, nelec).rdm1

    def make_rdm1s(self, ci: Floats, norb: int, nelec: Electrons) -> tuple[Floats, Floats]:
        return self._density_matrices(ci, norb, nelec).rdm1s

    def make_rdm12(self, ci: Floats, norb: int, nelec: Electrons) -> tuple[Floats, Floats]:
        rdms = self._density_matrices(ci, norb, nelec)
        return rdms.rdm1, rdms.rdm2

    def make_rdm12s(
        self, ci: Floats, norb: int, nelec: Electrons
    ) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats, Floats]]:
        rdms = self._density_matrices(ci, norb, nelec)
        return rdms.rdm1s, rdms.rdm2s

    def spin_square(self, ci: Floats, norb: int, nelec: Electrons) -> tuple[float, float]:
        """Return <S^2> and the multiplicity."""
        if hasattr(ci, "state"):
            square = ci.state.spin_square
        else:
            square = fci.selected_ci.spin_square(*self._for_pyscf(ci, norb, nelec))[0]
        if square is None:
            raise NotImplementedError("S^2 of unrestricted orbitals needs their overlap")
        return square, 2 * math.sqrt(square + 0.25)

    def _electrons(self, nelec: Electrons) -> tuple[int, int]:
        if isinstance(nelec, int | np.integer):
            beta = (nelec - (self.spin or 0)) // 2
            return nelec - beta, beta
        return nelec[0], nelec[1]

    def _strings(self, norb: int, nelec: Electrons) -> tuple[Strings, Strings]:
        electrons = self._electrons(nelec)
        alpha, beta = (
            all_strings(norb, count) if given is None else given
            for given, count in zip((self.alpha_strings, self.beta_strings), electrons, strict=True)
        )
        check_electrons((alpha, beta), electrons)
        return alpha, beta

    def _options(self, alpha: Strings, beta: Strings, ci0: Any, roots: int) -> Options:
        options: Options = {**self.options, "roots": roots, "rdms": True, "amplitudes": True}
        if self.conv_tol is not None:
            options.setdefault("tolerance", math.sqrt(self.conv_tol))
        if hasattr(self, "ss_penalty"):  # Set by fix_spin_, whose default is the lowest spin.
            projection = abs(int(alpha[0]).bit_count() - int(beta[0]).bit_count()) / 2
            options["spin_square"] = projection * (projection + 1) if self.ss_value is None else self.ss_value
        shape = len(alpha), len(beta)
        hints = [ci for ci in (ci0 if isinstance(ci0, list | tuple) else [ci0]) if isinstance(ci, np.ndarray)]
        if start := [Wavefunction(ci.reshape(shape), alpha, beta) for ci in hints if ci.size == math.prod(shape)]:
            options["start"] = start
        return options

    def _symmetry_mask(self, alpha: Strings, beta: Strings, wfnsym: int | str | None) -> NDArray[np.bool_] | None:
        """Which determinants belong to the irrep ``wfnsym``. The last digit of PySCF's irrep is that in D2h."""
        if wfnsym is None or self.orbsym is None:
            return None
        wanted = symm.irrep_name2id(self.mol.groupname, wfnsym) if isinstance(wfnsym, str) else wfnsym
        if wanted >= 10:
            raise NotImplementedError(f"wfnsym {wfnsym} needs angular momentum; use the subgroup D2h or C2v")
        orbsym = np.asarray(self.orbsym) % 10
        irreps = [
            np.bitwise_xor.reduce(((strings[:, None] >> np.arange(len(orbsym))) & 1) * orbsym, axis=1)
            for strings in (alpha, beta)
        ]
        return np.asarray(irreps[0][:, None] ^ irreps[1] == wanted, dtype=bool)

    def _density_matrices(self, ci: Floats, norb: int, nelec: Electrons) -> DensityMatrices:
        """Those that the vector carries. PySCF computes them for a vector that came from elsewhere."""
        rdms: DensityMatrices | None = ci.state.rdms if hasattr(ci, "state") else None
        if rdms is not None:
            return rdms
        arguments = self._for_pyscf(ci, norb, nelec)
        return DensityMatrices(fci.selected_ci.make_rdm1s(*arguments), fci.selected_ci.make_rdm2s(*arguments))

    def _for_pyscf(self, ci: Floats, norb: int, nelec: Electrons) -> tuple[Any, int, tuple[int, int]]:
        alpha, beta = self._strings(norb, nelec)
        vector = np.ascontiguousarray(ci).reshape(len(alpha), len(beta)).view(fci.selected_ci.SCIvector)
        vector._strs = alpha.astype(np.int64), beta.astype(np.int64)
        return vector, norb, self._electrons(nelec)


def _ascending(strings: StringsLike | None) -> Strings | None:
    return None if strings is None else np.array(sorted({int(string) for string in strings}), dtype=object)


def _amplitudes(result: Result) -> list[Floats]:
    return [state.wavefunction.amplitudes for state in result.states if state.wavefunction is not None]


def _tag(vector: Floats, state: State) -> Any:
    """Arithmetic on the vector drops the tag, and it is read-only, so the tag always describes it."""
    vector.flags.writeable = False
    return lib.tag_array(vector, state=state)
