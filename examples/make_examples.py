"""Writes the example molecules of this folder, and their reference energies, with PySCF."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyscf import ao2mo, fci, gto, mcscf, scf
from pyscf.tools import fcidump
from scipy.sparse.linalg import LinearOperator, eigsh

FOLDER = Path(__file__).parent
Indices = NDArray[np.intp]


class Valence:
    """The valence electrons of a molecule in its Hartree-Fock orbitals."""

    def __init__(self, atoms: str, basis: str, frozen: int, electrons: tuple[int, int], spin: int) -> None:
        molecule = gto.M(atom=atoms, basis=basis, spin=spin, symmetry=True, verbose=0)
        self.mean_field = scf.RHF(molecule).run(conv_tol=1e-12)
        self.electrons = electrons
        self.orbitals = molecule.nao - frozen
        active = mcscf.CASCI(self.mean_field, self.orbitals, electrons)
        self.h1, self.constant = active.get_h1eff()
        self.eri = ao2mo.restore(8, active.get_h2eff(), self.orbitals)

    def write_fcidump(self, path: Path, smallest: float, number_format: str = fcidump.DEFAULT_FLOAT_FORMAT) -> None:
        integrals = (self.h1, self.eri, self.orbitals, self.electrons, self.constant)
        fcidump.from_integrals(path, *integrals, tol=smallest, float_format=number_format)


class Molecule(Valence):
    """One that is small enough for full CI. Writes NAME.fcidump."""

    def __init__(self, name: str, atoms: str, basis: str, frozen: int, electrons: tuple[int, int], spin: int) -> None:
        super().__init__(atoms, basis, frozen, electrons, spin)
        self.name = name
        self.strings = [fci.cistring.make_strings(range(self.orbitals), count) for count in electrons]
        self.write_fcidump(FOLDER / f"{name}.fcidump", smallest=1e-12)

    def weights(self) -> NDArray[np.float64]:
        """|c|^2 of the full-CI ground state, as an alpha by beta matrix."""
        _, amplitudes = fci.direct_spin1.kernel(self.h1, self.eri, self.orbitals, self.electrons)
        return np.square(np.asarray(amplitudes, dtype=np.float64))

    def text(self, spin: int, position: int) -> str:
        return f"{self.strings[spin][position]:0{self.orbitals}b}"

    def write_strings(self, name: str, spin: int, positions: Indices) -> None:
        (FOLDER / f"{name}.txt").write_text("".join(f"{self.text(spin, k)}\n" for k in positions))

    def lowest_energy(self, alpha: Indices, beta: Indices) -> float:
        """By Lanczos' method from a random vector, which no symmetry can trap, on PySCF's full-CI product."""
        absorbed = fci.direct_spin1.absorb_h1e(self.h1, self.eri, self.orbitals, self.electrons, 0.5)
        selected = np.ix_(alpha, beta)
        size = len(alpha) * len(beta)

        def product(vector: NDArray[np.float64]) -> NDArray[np.float64]:
            full = np.zeros([len(strings) for strings in self.strings])
            full[selected] = vector.reshape(len(alpha), len(beta))
            return np.ravel(fci.direct_spin1.contract_2e(absorbed, full, self.orbitals, self.electrons)[selected])

        start = np.random.default_rng(1).normal(size=size)
        values, _ = eigsh(LinearOperator((size, size), product, dtype=float), k=1, which="SA", v0=start, tol=1e-10)
        return float(values[0] + self.constant)

    def write_case(self, alpha: Indices, beta: Indices | None = None) -> str:
        """Writes the lists of strings, and returns their row of cases.tsv."""
        names = (self.name, "-") if beta is None else (f"{self.name}-alpha", f"{self.name}-beta")
        self.write_strings(names[0], 0, alpha)
        if beta is None:
            beta = alpha
        else:
            self.write_strings(names[1], 1, beta)
        energy = f"{self.lowest_energy(alpha, beta):.10f}"
        return "\t".join([self.name, self.name, *names, str(len(alpha) * len(beta)), energy])


def heaviest(weights: NDArray[np.float64], count: int) -> Indices:
    return np.sort(np.argsort(-weights, kind="stable")[:count])


def write_samples(molecule: Molecule, weights: NDArray[np.float64], shots: int, flip_probability: float) -> None:
    """Qiskit's counts for noisy measurements of a state whose weights are flattened, as a shallow circuit's are."""
    random = np.random.default_rng(1)
    probabilities = weights.ravel() ** 0.7
    drawn = random.choice(weights.size, shots, p=probabilities / probabilities.sum())
    alpha, beta = np.unravel_index(drawn, weights.shape)
    qubits = 2 * molecule.orbitals
    noise = (random.random((shots, qubits)) < flip_probability) @ (1 << np.arange(qubits))
    measured = (molecule.strings[1][beta] << molecule.orbitals | molecule.strings[0][alpha]) ^ noise
    counts = Counter(f"{shot:0{qubits}b}" for shot in measured)
    (FOLDER / f"{molecule.name}-counts.json").write_text(json.dumps(dict(counts.most_common()), indent=0) + "\n")


def write_determinants(molecule: Molecule, weights: NDArray[np.float64], count: int) -> None:
    """The heaviest determinants, interleaved: from the right, alpha 0, beta 0, alpha 1 and so on."""
    lines = []
    for alpha, beta in zip(*np.unravel_index(heaviest(weights.ravel(), count), weights.shape), strict=True):
        lines.append("".join(b + a for a, b in zip(molecule.text(0, alpha), molecule.text(1, beta), strict=True)))
    (FOLDER / f"{molecule.name}-determinants.txt").write_text("\n".join(lines) + "\n")


def main() -> None:
    rows = ["case\tfcidump\talpha\tbeta\tdeterminants\tenergy"]

    water = Molecule("h2o", "O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692", "6-31g", 1, (4, 4), spin=0)
    weights = water.weights()
    rows.append(water.write_case(heaviest(weights.sum(axis=1), 200)))
    write_samples(water, weights, shots=1000, flip_probability=0.01)
    write_determinants(water, weights, 500)

    radical = Molecule("oh", "O 0 0 0; H 0 0 0.9697", "6-31g", 1, (4, 3), spin=1)
    weights = radical.weights()
    rows.append(radical.write_case(heaviest(weights.sum(axis=1), 100), heaviest(weights.sum(axis=0), 60)))

    # With as many alpha as beta electrons, the triplet ground state has no weight on any closed-shell determinant.
    oxygen = Molecule("o2", "O 0 0 0; O 0 0 1.2075", "sto-3g", 2, (6, 6), spin=2)
    rows.append(oxygen.write_case(np.arange(len(oxygen.strings[0]))))

    (FOLDER / "cases.tsv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
