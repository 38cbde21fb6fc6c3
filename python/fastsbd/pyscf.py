"""The ``fcisolver`` of PySCF's CASCI and CASSCF.

cas.fcisolver = fastsbd.pyscf.FCISolver(mol)
"""

from __future__ import annotations

import math
import operator
import warnings
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from pyscf import fci, lib

from fastsbd._active_space import ActiveSpace
from fastsbd._arrays import Floats, TwoElectron, to_integrals
from fastsbd._basis import Strings, StringsLike, Wavefunction, all_strings, check_electrons
from fastsbd._irreps import Irrep, Labels, irrep_of_first_determinant, to_irrep
from fastsbd._options import Options, checked_options
from fastsbd._result import DensityMatrices, State
from fastsbd._types import checked

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

__all__ = ["FCISolver"]

Electrons: TypeAlias = int | tuple[int, int]


class FCISolver(lib.StreamObject):  # type: ignore[misc]
    """Solves in the full active space, or in the product of given strings.

    It honours ``nroots``, ``spin``, ``wfnsym`` and ``fix_spin_``. With symmetry and no ``wfnsym``, it keeps the irrep
    that PySCF's own solver would. Its CI vectors are read-only matrices over the ascending alpha and beta strings,
    which carry the density matrices and S^2 that the solver computed.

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
        checked_options(options)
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

        Of PySCF's keywords, it reads ``ecore``, ``nroots``, ``orbsym`` and ``wfnsym``.
        """
        alpha, beta = strings = self._strings(norb, nelec)
        given = ci0 if isinstance(ci0, list | tuple) else [ci0]
        guesses = [ci for ci in given if isinstance(ci, np.ndarray) and ci.size == len(alpha) * len(beta) and ci.any()]
        starts = [Wavefunction(ci.reshape(len(alpha), len(beta)), alpha, beta) for ci in guesses]
        options = self._options(
            self._electrons(nelec), starts, checked("nroots", self._setting("nroots", keywords), int)
        )

        orbsym = self._setting("orbsym", keywords)
        candidates = [] if orbsym is None else [*_sorted_labels(guesses[:1]), np.asarray(orbsym)]
        space = ActiveSpace(to_integrals(h1e, eri, keywords.get("ecore", 0.0)), strings, self.comm, candidates)
        wfnsym = checked("wfnsym", self._setting("wfnsym", keywords), int | str | None)
        if orbsym is None and wfnsym is not None:
            warnings.warn(f"wfnsym {wfnsym} is ignored, since the orbitals have no symmetry (orbsym)", stacklevel=2)
        irrep = None if orbsym is None else self._irrep(space, wfnsym, starts, self._electrons(nelec))

        roots, self.converged = space.lowest(irrep, options)
        sorted_orbsym = None if orbsym is None or space.orbsym is candidates[-1] else space.orbsym
        vectors = [_tag(root.vector, root.state, sorted_orbsym) for root in roots]
        return (
            (roots[0].energy, vectors[0]) if len(roots) == 1 else (np.array([root.energy for root in roots]), vectors)
        )

    def transform_ci_for_orbital_rotation(self, ci: Floats, norb: int, nelec: Electrons, rotation: Floats) -> Any:
        """The same state in the orbitals ``mo_coeff @ rotation``, as ``natorb`` needs it."""
        electrons = self._electrons(nelec)
        for strings, count in zip(self._strings(norb, nelec), electrons, strict=True):
            if len(strings) < math.comb(norb, count):
                raise NotImplementedError(
                    "natorb rotates the active orbitals, and in the new ones the state no longer lies within the given "
                    "strings; leave natorb off, and take the orbitals from pyscf.mcscf.addons.make_natural_orbitals"
                )
        rotated = fci.addons.transform_ci(np.asarray(ci), electrons, rotation)
        if self.orbsym is None:
            return _tag(rotated, None, None)
        # When PySCF sorts natural orbitals, it leaves self.orbsym in the old order. The vector then carries the new.
        labels = [*_sorted_labels([ci]), np.asarray(self.orbsym)][0][np.abs(rotation).argmax(axis=0)]
        return _tag(rotated, None, None if np.array_equal(labels, self.orbsym) else labels)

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
        if (state := getattr(ci, "state", None)) is not None:
            square = state.spin_square
        else:
            square = fci.selected_ci.spin_square(*self._for_pyscf(ci, norb, nelec))[0]
        if square is None:
            raise NotImplementedError("S^2 of unrestricted orbitals needs their overlap")
        return square, 2 * math.sqrt(square + 0.25)

    def _setting(self, name: str, keywords: dict[str, Any]) -> Any:
        return getattr(self, name) if keywords.get(name) is None else keywords[name]

    def _electrons(self, nelec: Electrons) -> tuple[int, int]:
        """``spin``, which is alpha less beta, overrides how ``nelec`` divides the electrons."""
        spin = checked("spin", self.spin, int | None)
        if spin is None and not isinstance(nelec, int | np.integer):
            return nelec[0], nelec[1]
        total = int(np.sum(nelec))
        if spin is not None and (abs(spin) > total or (total - spin) % 2):
            raise ValueError(f"spin is {spin}, but {total} electrons cannot have that many more alpha than beta")
        beta = (total - (spin or 0)) // 2
        return total - beta, beta

    def _strings(self, norb: int, nelec: Electrons) -> tuple[Strings, Strings]:
        electrons = self._electrons(nelec)
        alpha, beta = (
            all_strings(norb, count) if given is None else given
            for given, count in zip((self.alpha_strings, self.beta_strings), electrons, strict=True)
        )
        check_electrons((alpha, beta), electrons)
        return alpha, beta

    def _options(self, electrons: tuple[int, int], starts: list[Wavefunction], roots: int) -> Options:
        options: Options = {**self.options, "roots": roots, "rdms": True, "amplitudes": True}
        if (conv_tol := checked("conv_tol", self.conv_tol, float | None)) is not None:
            options.setdefault("tolerance", math.sqrt(conv_tol))
        if hasattr(self, "ss_penalty"):  # Set by fix_spin_, whose default is the lowest spin.
            projection = abs(electrons[0] - electrons[1]) / 2
            options["spin_square"] = projection * (projection + 1) if self.ss_value is None else self.ss_value
        if starts:
            options["start"] = starts
        return options

    def _irrep(
        self, space: ActiveSpace, wfnsym: int | str | None, starts: list[Wavefunction], electrons: tuple[int, int]
    ) -> Irrep:
        """As in PySCF: ``wfnsym``, or else the irrep of the first start vector, or else of the first determinant."""
        group = getattr(self.mol, "groupname", None)
        if group is None and hasattr(self.orbsym, "degen_mapping"):  # PySCF's mark of a linear molecule.
            group = "Dooh" if np.any(space.orbsym % 10 >= 4) else "Coov"
        if wfnsym is not None:
            return to_irrep(wfnsym, group)
        if starts:
            return space.irrep_of(starts[0].amplitudes, group)
        return irrep_of_first_determinant(space.orbsym, electrons, group)

    def _density_matrices(self, ci: Floats, norb: int, nelec: Electrons) -> DensityMatrices:
        """Those that the vector carries. PySCF computes them for a vector that came from elsewhere."""
        rdms: DensityMatrices | None = getattr(getattr(ci, "state", None), "rdms", None)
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
    return None if strings is None else np.array(sorted({operator.index(string) for string in strings}), dtype=object)


def _sorted_labels(vectors: list[Any]) -> list[Labels]:
    """The irreps of the orbitals, from those vectors whose orbitals are no longer in the order of ``orbsym``."""
    return [ci.sorted_orbsym for ci in vectors if getattr(ci, "sorted_orbsym", None) is not None]


def _tag(vector: Floats, state: State | None, sorted_orbsym: Labels | None) -> Any:
    """Arithmetic on the vector drops the tags, and it is read-only, so the tags always describe it."""
    vector.flags.writeable = False
    return lib.tag_array(vector, state=state, sorted_orbsym=sorted_orbsym)
