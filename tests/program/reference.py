"""Hydrogen chains, with their states from a dense Hamiltonian that PySCF builds."""

import random
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from pyscf import ao2mo, fci, gto, scf
from pyscf.tools import fcidump


def write_chain(path: Path, atoms: int) -> None:
    """Unevenly spaced atoms, so that there is no symmetry and no two weights are equal."""
    geometry = [("H", (0, 0, 1.2 * k + 0.03 * k * k)) for k in range(atoms)]
    molecule = gto.M(atom=geometry, basis="sto-3g", spin=atoms % 2, verbose=0)
    fcidump.from_scf(scf.RHF(molecule).run(), str(path))


def bits(string: int, width: int) -> str:
    return format(string, f"0{width}b")


def read_bits(path: Path) -> list[int]:
    return [int(line, 2) for line in path.read_text().split()]


def write_bits(path: Path, strings, width: int) -> Path:
    path.write_text("".join(bits(string, width) + "\n" for string in strings))
    return path


def interleave(alpha: int, beta: int) -> int:
    return int(f"{alpha:b}", 4) + 2 * int(f"{beta:b}", 4)


def sbd_sign(alpha: int, beta: int) -> int:
    """The parity of sorting the creation operators from SBD's order into PySCF's."""
    crossings = sum((beta % 2**p).bit_count() for p in range(alpha.bit_length()) if alpha >> p & 1)
    return (-1) ** crossings


def assert_same_state(actual, expected, tolerance: float = 1e-6) -> None:
    actual, expected = np.ravel(actual), np.ravel(expected)
    np.testing.assert_allclose(actual * np.sign(actual @ expected), expected, atol=tolerance)


@dataclass(frozen=True)
class System:
    """An FCIDUMP and ascending determinants, each a pair of strings."""

    fcidump: Path
    determinants: list[tuple[int, int]]
    is_product: bool = True

    @classmethod
    def sample(cls, path: Path, electrons: tuple[int, int], counts: tuple[int, int], seed: int = 1) -> "System":
        """A product of random strings, among them the lowest."""
        orbitals = fcidump.read(str(path), verbose=False)["NORB"]
        generator = random.Random(seed)
        lists = []
        for number, count in zip(electrons, counts, strict=True):
            lowest, *others = fci.cistring.make_strings(range(orbitals), number).tolist()
            others.sort(key=lambda _: generator.random())  # Unlike shuffle(), the same in every version of Python.
            lists.append([lowest, *sorted(others[: count - 1])])
        return cls(path, list(product(*lists)))

    def thinned(self) -> "System":
        """A list of two thirds of the determinants."""
        return replace(self, determinants=[d for k, d in enumerate(self.determinants) if k % 3 != 1], is_product=False)

    @cached_property
    def integrals(self) -> dict:
        return fcidump.read(str(self.fcidump), verbose=False)

    @property
    def orbitals(self) -> int:
        return self.integrals["NORB"]

    @property
    def electrons(self) -> tuple[int, ...]:
        return tuple(string.bit_count() for string in self.determinants[0])

    def strings(self, spin: int) -> list[int]:
        return sorted({determinant[spin] for determinant in self.determinants})

    def flags(self, folder: Path) -> list:
        """Writes the basis into the folder, and returns the flags that name this system."""
        if not self.is_product:
            strings = (interleave(*determinant) for determinant in self.determinants)
            return ["--fcidump", self.fcidump, "--detfiles", write_bits(folder / "d.txt", strings, 2 * self.orbitals)]
        alpha, beta = (write_bits(folder / f"{'ab'[s]}.txt", self.strings(s), self.orbitals) for s in (0, 1))
        return ["--fcidump", self.fcidump, "--adetfile", alpha, "--bdetfile", beta]

    @cached_property
    def _full_shape(self) -> tuple[int, ...]:
        return tuple(fci.cistring.num_strings(self.orbitals, number) for number in self.electrons)

    @cached_property
    def _full_positions(self) -> np.ndarray:
        columns = zip(self.electrons, np.transpose(self.determinants).tolist(), strict=True)
        addresses = [fci.cistring.strs2addr(self.orbitals, number, strings) for number, strings in columns]
        return np.ravel_multi_index(addresses, self._full_shape)

    @cached_property
    def _spectrum(self):
        eri = ao2mo.restore(1, self.integrals["H2"], self.orbitals)
        size = int(np.prod(self._full_shape))
        order, matrix = fci.direct_spin1.pspace(self.integrals["H1"], eri, self.orbitals, self.electrons, np=size)
        kept = np.argsort(order)[self._full_positions]
        return np.linalg.eigh(matrix[np.ix_(kept, kept)])

    @property
    def energies(self) -> np.ndarray:
        return self._spectrum[0] + self.integrals["ECORE"]

    def state(self, root: int = 0) -> np.ndarray:
        return self._spectrum[1][:, root]

    def sbd_state(self) -> np.ndarray:
        return self.state() * [sbd_sign(*determinant) for determinant in self.determinants]

    def _in_full_space(self, root: int) -> tuple:
        vector = np.zeros(self._full_shape)
        vector.flat[self._full_positions] = self.state(root)
        return vector, self.orbitals, self.electrons

    def spin_square(self, root: int = 0) -> float:
        return fci.spin_op.spin_square0(*self._in_full_space(root))[0]

    def rdms(self, root: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Alpha and beta; alpha-alpha, beta-beta and alpha-beta."""
        one, (aa, ab, bb) = fci.direct_spin1.make_rdm12s(*self._in_full_space(root))
        return np.array(one), np.array([aa, bb, ab])

    def occupancies(self, root: int = 0) -> np.ndarray:
        return np.diagonal(self.rdms(root)[0], axis1=1, axis2=2)
