#!/usr/bin/env python3
"""Writes the benchmark set of docs/performance.md with PySCF: a folder of inputs, and cases.tsv for fastsbd-bench."""

import argparse
import heapq
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyscf import fci, mp

sys.path.append(str(Path(__file__).resolve().parent.parent / "examples"))
from make_examples import Valence

Strings = list[int]

# Angstrom. Each of these geometries is bent out of its mirror plane, so that it has no point group.
ACETALDEHYDE = """C 0.000 0.000 0.000; C 1.503 0.000 0.000; O 2.190 0.995 0.030; H 1.950 -1.015 -0.060;
    H -0.385 1.005 0.200; H -0.380 -0.690 0.765; H -0.370 -0.335 -0.975"""
METHANOL = """C 0.000 0.000 0.000; O 1.420 0.000 0.000; H 1.730 0.870 0.260;
    H -0.335 -1.040 0.020; H -0.410 0.510 0.880; H -0.400 0.480 -0.905"""
HYDROXYMETHYL = """C 0.000 0.000 0.000; O 1.365 0.000 0.000; H 1.680 0.905 0.070;
    H -0.430 -0.965 0.230; H -0.530 0.920 0.210"""


def hydrogen_chain(atoms: int) -> Valence:
    """Stretched to 1.8 Angstrom, where no determinant dominates and other spin states lie close."""
    geometry = "; ".join(f"H 0 0 {1.8 * k}" for k in range(atoms))
    return Valence(geometry, "sto-3g", 0, (atoms // 2, atoms // 2), spin=0)


MOLECULES: dict[str, Callable[[], Valence]] = {
    "acetaldehyde": lambda: Valence(ACETALDEHYDE, "cc-pvdz", 3, (9, 9), spin=0),
    "h10": lambda: hydrogen_chain(10),
    "h14": lambda: hydrogen_chain(14),
    "hydroxyl": lambda: Valence("O 0 0 0; H 0 0 0.9697", "6-31g", 1, (4, 3), spin=1),
    "hydroxymethyl": lambda: Valence(HYDROXYMETHYL, "6-31g*", 2, (7, 6), spin=1),
    "methanol": lambda: Valence(METHANOL, "6-31g*", 2, (7, 7), spin=0),
    "nitrogen": lambda: Valence("N 0 0 0; N 0 0 1.0977", "cc-pvdz", 2, (5, 5), spin=0),
}


@cache
def valence(name: str) -> Valence:
    return MOLECULES[name]()


def full_ci_energy(molecule: Valence) -> float:
    solver = fci.direct_spin1.FCI(molecule.mean_field.mol)
    integrals = (molecule.h1, molecule.eri, molecule.orbitals, molecule.electrons)
    energy, _ = solver.kernel(*integrals, ecore=molecule.constant, tol=1e-12, max_cycle=500, max_space=30)
    if not solver.converged:
        sys.exit("PySCF's full CI did not converge, so there is no reference energy")
    return float(energy)


def string_of(orbitals: NDArray[np.intp]) -> int:
    return sum(1 << int(orbital) for orbital in orbitals)


class StringSource:
    """Lists of strings of one spin. A string's weight is that of independent electrons with MP2's occupations n."""

    def __init__(self, molecule: Valence, spin: int) -> None:
        frozen = molecule.mean_field.mol.nao - molecule.orbitals
        occupations = np.diag(mp.UMP2(molecule.mean_field.to_uhf(), frozen).run().make_rdm1()[spin])[frozen:]
        self.log_odds = np.log(occupations / (1 - occupations))
        self.orbitals = molecule.orbitals
        self.electrons = molecule.electrons[spin]
        self.random = np.random.default_rng(1)

    def ranked(self, count: int) -> Strings:
        """The heaviest. Each is reached from a heavier one by moving an electron to the next less occupied orbital."""
        order = np.argsort(-self.log_odds).tolist()
        costs = -np.diff(self.log_odds[order])
        steps = [(1 << p, 1 << q, cost) for p, q, cost in zip(order, order[1:], costs.tolist(), strict=False)]
        first = string_of(order[: self.electrons])
        frontier, seen = [(0.0, first)], {first}
        strings: Strings = []
        while len(strings) < count:
            cost, string = heapq.heappop(frontier)
            strings.append(string)
            for hole, particle, step in steps:
                moved = string ^ hole ^ particle
                if string & hole and not string & particle and moved not in seen:
                    seen.add(moved)
                    heapq.heappush(frontier, (cost + step, moved))
        return strings

    def draw_orbitals(self, count: int) -> NDArray[np.intp]:
        """Distinct orbitals, with odds that noise has flattened."""
        odds = np.exp(0.2 * self.log_odds)
        return self.random.choice(self.orbitals, count, replace=False, p=odds / odds.sum())

    def noisy(self, count: int) -> Strings:
        """The heaviest string and random ones, few of which are one excitation apart."""
        strings = set(self.ranked(1))
        while len(strings) < count:
            strings.add(string_of(self.draw_orbitals(self.electrons)))
        return sorted(strings)

    def with_hubs(self, count: int, hubs: int, spokes: int) -> Strings:
        """A few strings with `spokes` of their single excitations each. The rest come in groups of six that differ in
        one electron's orbital, so each of them has five links."""
        strings: set[int] = set()
        for hub in self.noisy(hubs):
            bits = [1 << p for p in range(self.orbitals)]
            singles = [hub ^ hole ^ particle for hole in bits if hub & hole for particle in bits if not hub & particle]
            strings.update([hub], (singles[k] for k in self.random.permutation(len(singles))[:spokes]))
        while len(strings) < count:
            shared, last = np.split(self.draw_orbitals(self.electrons + 5), [self.electrons - 1])
            strings.update(string_of(shared) | 1 << int(orbital) for orbital in last)
        return sorted(strings)


@cache
def string_source(molecule: str, spin: int) -> StringSource:
    return StringSource(valence(molecule), spin)


# Chooses strings, given the name of a molecule and a spin.
Selection = Callable[[str, int], Strings]


def every_string(molecule: str, spin: int) -> Strings:
    active = valence(molecule)
    return [int(string) for string in fci.cistring.make_strings(range(active.orbitals), active.electrons[spin])]


def heaviest(count: int) -> Selection:
    return lambda molecule, spin: string_source(molecule, spin).ranked(count)


@dataclass(frozen=True)
class Case:
    """The name begins with the molecule's. Without `beta`, both spins have the same strings."""

    name: str
    alpha: Selection
    beta: Selection | None = None
    reference: Callable[[Valence], float] | None = None

    @property
    def molecule(self) -> str:
        return self.name.split("-")[0]


# By their number of determinants, so that --until makes, or runs, the small ones.
CASES = (
    Case("hydroxyl-full", every_string, every_string, reference=full_ci_energy),
    Case("h10-full", every_string, reference=full_ci_energy),
    Case("methanol-300", heaviest(300)),
    Case("nitrogen-1000", heaviest(1000)),
    Case("methanol-2000", heaviest(2000)),
    Case("acetaldehyde-3000", heaviest(3000)),
    Case("h14-full", every_string),
    Case("hydroxymethyl", heaviest(5000), heaviest(3000)),
    Case("methanol-noise", lambda molecule, spin: string_source(molecule, spin).noisy(4000)),
    Case("acetaldehyde-hubs", lambda molecule, spin: string_source(molecule, spin).with_hubs(4000, hubs=3, spokes=300)),
    Case("methanol-5000", heaviest(5000)),
    Case("nitrogen-10000", heaviest(10000)),
    Case("methanol-tall", heaviest(100000), heaviest(1000)),
    Case("methanol-wide", heaviest(1000), heaviest(100000)),
    Case("nitrogen-30000", heaviest(30000)),
)


def write_integrals(folder: Path, molecule: str, exact: bool = False) -> None:
    """Eight decimals keep a file small, but would move its energy away from a reference."""
    path = folder / f"{molecule}.fcidump"
    if exact:
        valence(molecule).write_fcidump(path, smallest=1e-12)
    else:
        valence(molecule).write_fcidump(path, smallest=1e-7, number_format=" %.8f")


def write_strings(path: Path, orbitals: int, strings: Strings) -> None:
    path.write_text("".join(f"{string:0{orbitals}b}\n" for string in sorted(strings)))


def write_case(folder: Path, case: Case) -> str:
    """Writes the lists of strings, and returns the row of cases.tsv."""
    molecule = valence(case.molecule)
    lists = {f"{case.name}-alpha": case.alpha, f"{case.name}-beta": case.beta} if case.beta else {case.name: case.alpha}
    sizes = []
    for spin, (name, selection) in enumerate(lists.items()):
        strings = selection(case.molecule, spin)
        write_strings(folder / f"{name}.txt", molecule.orbitals, strings)
        sizes.append(len(strings))
    alpha, beta = lists if case.beta else (case.name, "-")
    energy = f"{case.reference(molecule):.10f}" if case.reference else "-"
    return "\t".join([case.name, case.molecule, alpha, beta, str(sizes[0] * sizes[-1]), energy])


def main() -> None:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write")
    parser.add_argument("--until", choices=names, default=names[-1], metavar="CASE", help="the last of: %(choices)s")
    arguments = parser.parse_args()
    folder, cases = arguments.folder, CASES[: names.index(arguments.until) + 1]

    folder.mkdir(parents=True, exist_ok=True)
    for molecule in dict.fromkeys(case.molecule for case in cases):
        print(f"Integrals of {molecule}", file=sys.stderr)
        write_integrals(folder, molecule, exact=any(case.reference for case in CASES if case.molecule == molecule))
    rows = ["case\tfcidump\talpha\tbeta\tdeterminants\tenergy", *(write_case(folder, case) for case in cases)]
    (folder / "cases.tsv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
