#!/usr/bin/env python3
"""Writes inputs of unusual shapes, and their cases.tsv for fastsbd-bench, with PySCF. No molecule has a point group."""

import argparse
import heapq
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyscf import mp

sys.path.append(str(Path(__file__).resolve().parent.parent / "examples"))
from make_examples import Valence

Strings = list[int]

# Angstrom. Each geometry is bent out of its mirror plane.
ACETALDEHYDE = """C 0.000 0.000 0.000; C 1.503 0.000 0.000; O 2.190 0.995 0.030; H 1.950 -1.015 -0.060;
    H -0.385 1.005 0.200; H -0.380 -0.690 0.765; H -0.370 -0.335 -0.975"""
METHANOL = """C 0.000 0.000 0.000; O 1.420 0.000 0.000; H 1.730 0.870 0.260;
    H -0.335 -1.040 0.020; H -0.410 0.510 0.880; H -0.400 0.480 -0.905"""
HYDROXYMETHYL = """C 0.000 0.000 0.000; O 1.365 0.000 0.000; H 1.680 0.905 0.070;
    H -0.430 -0.965 0.230; H -0.530 0.920 0.210"""


def methanol_valence() -> Valence:
    return Valence(METHANOL, "6-31g*", 2, (7, 7), spin=0)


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


class Table:
    """A folder of inputs and the rows of its cases.tsv."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.rows = ["case\tfcidump\talpha\tbeta\tdeterminants"]
        self.sizes: dict[str, int] = {}

    def add_molecule(self, name: str, molecule: Valence) -> None:
        molecule.write_fcidump(self.folder / f"{name}.fcidump", smallest=1e-7, number_format=" %.8f")

    def add_strings(self, name: str, orbitals: int, strings: Strings) -> None:
        (self.folder / f"{name}.txt").write_text("".join(f"{string:0{orbitals}b}\n" for string in sorted(strings)))
        self.sizes[name] = len(strings)

    def add_case(self, name: str, alpha: str, beta: str | None = None) -> None:
        """The name begins with the molecule's."""
        size = self.sizes[alpha] * self.sizes[beta or alpha]
        self.rows.append("\t".join([name, name.split("-")[0], alpha, beta or "-", str(size)]))
        (self.folder / "cases.tsv").write_text("\n".join(self.rows) + "\n")

    def add_equal_lists(self, name: str, orbitals: int, strings: Strings) -> None:
        self.add_strings(name, orbitals, strings)
        self.add_case(name, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write, about 70 MB")
    table = Table(parser.parse_args().folder)

    large = Valence(ACETALDEHYDE, "cc-pvdz", 3, (9, 9), spin=0)
    table.add_molecule("acetaldehyde", large)
    source = StringSource(large, 0)
    table.add_equal_lists("acetaldehyde-3000", large.orbitals, source.ranked(3000))
    table.add_equal_lists("acetaldehyde-hubs", large.orbitals, source.with_hubs(4000, hubs=3, spokes=300))

    radical = Valence(HYDROXYMETHYL, "6-31g*", 2, (7, 6), spin=1)
    table.add_molecule("hydroxymethyl", radical)
    table.add_strings("hydroxymethyl-alpha", radical.orbitals, StringSource(radical, 0).ranked(5000))
    table.add_strings("hydroxymethyl-beta", radical.orbitals, StringSource(radical, 1).ranked(3000))
    table.add_case("hydroxymethyl", "hydroxymethyl-alpha", "hydroxymethyl-beta")

    methanol = methanol_valence()
    table.add_molecule("methanol", methanol)
    source = StringSource(methanol, 0)
    table.add_equal_lists("methanol-noise", methanol.orbitals, source.noisy(4000))
    for count in (2000, 5000):  # A product's work differs about tenfold.
        table.add_equal_lists(f"methanol-{count}", methanol.orbitals, source.ranked(count))
    for count in (1000, 100000):
        table.add_strings(f"methanol-{count}", methanol.orbitals, source.ranked(count))
    table.add_case("methanol-tall", "methanol-100000", "methanol-1000")
    table.add_case("methanol-wide", "methanol-1000", "methanol-100000")


if __name__ == "__main__":
    main()
