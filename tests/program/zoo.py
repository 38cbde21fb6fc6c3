"""Molecules, atoms and ions whose lowest state is often not that of the first orbitals, as FCIDUMPs from PySCF."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyscf import ao2mo, gto, mcscf, scf
from pyscf.tools import fcidump


@dataclass(frozen=True)
class Species:
    """Positions are in Angstrom. `unpaired` is for the mean field alone: the FCIDUMP asks for the least |Sz|."""

    atoms: str
    unpaired: int = 0
    charge: int = 0
    basis: str = "6-31g"
    frozen: int = 0
    orbitals: int = 8

    def write(self, path: Path, seed: int | None = None, *, field: float = 0, unit: float = 1) -> Path:
        """A seed stretches the bonds and shuffles the orbitals. A field breaks the point group."""
        generator = np.random.default_rng(seed)
        stretch = 1 if seed is None else generator.uniform(0.95, 1.25)
        atoms = [(name, stretch * np.array(place)) for name, place in gto.format_atom(self.atoms, unit="bohr")]
        molecule = gto.M(atom=atoms, basis=self.basis, spin=self.unpaired, charge=self.charge, verbose=0)
        molecule.build(symmetry=True, symmetry_subgroup=_abelian(molecule))
        mean_field = scf.RHF(molecule).run(max_cycle=30)
        electrons = molecule.nelectron - 2 * self.frozen
        orbitals = min(self.orbitals, molecule.nao - self.frozen)
        active = mcscf.casci.CASCI(mean_field, orbitals, electrons)
        h1, constant = active.get_h1eff()
        columns = mean_field.mo_coeff[:, self.frozen : self.frozen + orbitals]
        h1 = h1 + field * np.einsum("x,pi,xpq,qj->ij", [0.3, 0.5, 0.8], columns, molecule.intor("int1e_r"), columns)
        order = np.arange(orbitals) if seed is None else generator.permutation(orbitals)
        eri = ao2mo.restore(1, active.get_h2eff(), orbitals)[np.ix_(order, order, order, order)]
        h1 = h1[np.ix_(order, order)]
        fcidump.from_integrals(
            str(path), unit * h1, unit * eri, orbitals, electrons, unit * constant, electrons % 2, tol=1e-13 * unit
        )
        return path


def _abelian(molecule: gto.Mole) -> str | None:
    return {"SO3": "D2h", "Dooh": "D2h", "Coov": "C2v"}.get(molecule.copy().build(symmetry=True).topgroup)


def diatomic(left: str, right: str, distance: float, unpaired: int = 0, **more) -> Species:
    frozen = sum(name not in ("H", "He") for name in (left, right))
    return Species(f"{left} 0 0 0; {right} 0 0 {distance}", unpaired, **{"frozen": frozen} | more)


def hydride(center: str, distance: float, degrees: float, unpaired: int = 0, **more) -> Species:
    y, z = distance * np.sin(np.radians(degrees / 2)), distance * np.cos(np.radians(degrees / 2))
    return Species(f"{center} 0 0 0; H 0 {y} {z}; H 0 {-y} {z}", unpaired, **{"frozen": 1} | more)


def atom(name: str, unpaired: int, frozen: int = 1, **more) -> Species:
    return Species(f"{name} 0 0 0", unpaired, frozen=frozen, **more)


def hydrogen_ring(atoms: int, side: float, unpaired: int = 0) -> Species:
    angles = 2 * np.pi * np.arange(atoms) / atoms
    radius = side / (2 * np.sin(np.pi / atoms))
    return Species(";".join(f"H {radius * np.cos(a)} {radius * np.sin(a)} 0" for a in angles), unpaired)


ZOO = {
    "B": atom("B", 1, 0, orbitals=9),
    "C": atom("C", 2, 0, orbitals=9),
    "N": atom("N", 3, 0, orbitals=9),
    "O": atom("O", 2),
    "F": atom("F", 1),
    "Be": atom("Be", 0, 0, orbitals=9),
    "O+": atom("O", 3, charge=1),
    "C-": atom("C", 3, charge=-1),
    "P": atom("P", 3, 5),
    "Ti": atom("Ti", 2, 9, orbitals=9),
    "V": atom("V", 3, 9, orbitals=9),
    "Cr": atom("Cr", 6, 9, orbitals=9),
    "Mn": atom("Mn", 5, 9, orbitals=9),
    "Fe2+": atom("Fe", 4, 9, charge=2, orbitals=9),
    "Fe3+": atom("Fe", 5, 9, charge=3, orbitals=9),
    "B2": diatomic("B", "B", 1.59, 2),
    "C2": diatomic("C", "C", 1.24),
    "C2 stretched": diatomic("C", "C", 1.8),
    "C2+": diatomic("C", "C", 1.4, 3, charge=1),
    "N2": diatomic("N", "N", 1.1),
    "N2 dissociated": diatomic("N", "N", 2.4),
    "N2+": diatomic("N", "N", 1.12, 1, charge=1),
    "O2": diatomic("O", "O", 1.21, 2, orbitals=9),
    "O2+": diatomic("O", "O", 1.12, 1, charge=1),
    "O2-": diatomic("O", "O", 1.35, 1, charge=-1, orbitals=9),
    "BN": diatomic("B", "N", 1.3),
    "BC": diatomic("B", "C", 1.49, 3),
    "CN": diatomic("C", "N", 1.17, 1),
    "CN+": diatomic("C", "N", 1.2, charge=1),
    "NO": diatomic("N", "O", 1.15, 1),
    "BeO": diatomic("Be", "O", 1.5),
    "NF": diatomic("N", "F", 1.32, 2, orbitals=9),
    "CH": diatomic("C", "H", 1.12, 1, orbitals=10),
    "NH": diatomic("N", "H", 1.04, 2, orbitals=10),
    "OH": diatomic("O", "H", 0.97, 1),
    "OH+": diatomic("O", "H", 1.03, 2, charge=1),
    "CH2": hydride("C", 1.08, 134),
    "NH2+": hydride("N", 1.03, 150, charge=1),
    "NH2": hydride("N", 1.02, 103, 1),
    "H2O": hydride("O", 0.96, 104.5),
    "H2O+": hydride("O", 1.0, 109, 1, charge=1),
    "H4 square": hydrogen_ring(4, 1.2, 2),
    "H5 ring": hydrogen_ring(5, 1.5, 1),
    "H8 ring": hydrogen_ring(8, 2.0, 2),
}
