"""--grow finds the lowest states, whatever their irrep and spin, and whatever the order of the orbitals."""

from dataclasses import replace
from pathlib import Path

import h5py
import pytest
from pyscf import fci
from pyscf.tools import fcidump
from pytest import approx
from zoo import ZOO, diatomic

EXAMPLES = Path(__file__).parents[2] / "examples"
TO_THE_END = ["--grow", "--heatbath_cutoff", 1e-8]
WATER = replace(ZOO["H2O"], orbitals=9)


def lowest_by_pyscf(path: Path, electrons=None, roots=1, spin_square=None) -> list[float]:
    """Spare roots, since its Davidson keeps the symmetries of its start."""
    data = fcidump.read(str(path), verbose=False)
    solver = fci.direct_spin1.FCI()
    if spin_square is not None:
        solver = fci.addons.fix_spin(solver, 0.5, spin_square)
    arguments = data["H1"], data["H2"], data["NORB"], electrons or data["NELEC"]
    return list(solver.kernel(*arguments, ecore=data["ECORE"], nroots=roots + 3, tol=1e-11)[0][:roots])


@pytest.mark.parametrize(("seed", "name"), list(enumerate(ZOO)))
def test_growth_agrees_with_full_ci(fastsbd, seed, name):
    system = ["--fcidump", ZOO[name].write(fastsbd.folder / "fcidump", seed)]
    exact = fastsbd.solve(*system, "--full_ci", "--roots", 3)["energies"]
    for roots in (1, 3):
        assert fastsbd.solve(*system, *TO_THE_END, "--roots", roots)["energies"] == approx(exact[:roots], abs=1e-8)


def test_a_cation_in_orbitals_that_are_not_ordered_by_energy(fastsbd):
    path = WATER.write(fastsbd.folder / "fcidump", seed=1)
    result = fastsbd.solve("--fcidump", path, "--nelec", "4,3", "--grow")
    assert result["energies"] == approx(lowest_by_pyscf(path, (4, 3)), abs=1e-4)


@pytest.mark.parametrize("flags", ["", "--spin_square 2", "--symmetry off", "--adetfile closed.txt"])
def test_the_triplet_of_oxygen(fastsbd, flags):
    (fastsbd.folder / "closed.txt").write_text((EXAMPLES / "o2.txt").read_text().split()[0])
    result = fastsbd.solve("--fcidump", EXAMPLES / "o2.fcidump", "--grow", *flags.split())
    assert result["energies"] == approx(lowest_by_pyscf(EXAMPLES / "o2.fcidump"), abs=1e-6)
    assert result["spin_squares"] == approx([2], abs=1e-4)


def test_the_sector_of_the_start_is_kept_if_asked(fastsbd):
    result = fastsbd.solve("--fcidump", EXAMPLES / "o2.fcidump", "--grow", "--sector", "start")
    assert result["energies"] == approx(lowest_by_pyscf(EXAMPLES / "o2.fcidump", spin_square=0), abs=1e-6)


@pytest.mark.parametrize("name", ["O2", "C", "C-", "CH2", "C2 stretched"])
def test_a_field_leaves_no_point_group_to_go_by(fastsbd, name):
    system = ["--fcidump", ZOO[name].write(fastsbd.folder / "fcidump", field=0.005)]
    exact = fastsbd.solve(*system, "--full_ci")
    assert fastsbd.solve(*system, *TO_THE_END)["energy"] == approx(exact["energy"], abs=1e-8)


@pytest.mark.parametrize("flags", ["", "--spin_square 0"])
@pytest.mark.parametrize(("seed", "field"), [(seed, field) for seed in range(8, 12) for field in (0, 0.002)])
def test_the_singlet_at_the_foot_of_a_spin_ladder(fastsbd, seed, field, flags):
    """In delocalized orbitals, the determinants with the lowest diagonal elements hold only its higher rungs."""
    path = ZOO["N2 dissociated"].write(fastsbd.folder / "fcidump", seed, field=field)
    result = fastsbd.solve("--fcidump", path, "--grow", *flags.split())
    assert result["energies"] == approx(lowest_by_pyscf(path, spin_square=0), abs=2e-5)
    assert result["spin_squares"] == approx([0], abs=0.01)


def test_singlets_of_several_irreps(fastsbd):
    path = ZOO["H2O"].write(fastsbd.folder / "fcidump")
    result = fastsbd.solve("--fcidump", path, "--grow", "--roots", 4, "--spin_square", 0, ranks=2)
    assert result["energies"] == approx(lowest_by_pyscf(path, roots=4, spin_square=0), abs=1e-4)
    assert len(set(result["sectors"])) == 3


def test_five_thousand_determinants_of_stretched_nitrogen(fastsbd):
    system = ["--fcidump", diatomic("N", "N", 2.2, orbitals=12).write(fastsbd.folder / "fcidump")]
    exact = fastsbd.solve(*system, "--full_ci", "--tolerance", 1e-4, "--sector", "start")["energy"]
    result = fastsbd.solve(*system, "--grow", "--max_determinants", 5000)
    assert result["determinants"] == 5000
    assert 0 < result["energy"] - exact < 1.5e-3


def test_a_list_that_outgrows_the_memory_ends_with_the_last_one(fastsbd):
    flags = ["--fcidump", EXAMPLES / "h2o.fcidump", "--grow", "--heatbath_cutoff", 1e-6, "--output", "grown.h5"]
    result = fastsbd.solve(*flags, "--max_memory", "3MB")
    assert (result["stop"], result["converged"]) == ("memory_limit", False)
    assert "--max_memory" in result["warnings"][0]
    assert result["determinants"] > 1000
    assert result["residuals"][0] <= 1e-6
    with h5py.File(fastsbd.folder / "grown.h5") as file:
        assert (len(file["determinants"]), file["energies"][0]) == (result["determinants"], result["energy"])
