"""Heat-bath carryover and --grow."""

import re
from dataclasses import replace

import numpy as np
import pytest
from program import TIGHT
from pyscf import fci
from pytest import approx
from reference import System, interleave, read_bits


def rounds(text: str) -> list[int]:
    return [int(size) for size in re.findall(r"^ Round \d+: (\d+) determinants", text, re.MULTILINE)]


def brute_force_expansion(full: System, system: System, cutoff: float, truncation: float) -> list[int]:
    orbitals, electrons = full.orbitals, full.electrons
    operator = fci.direct_spin1.absorb_h1e(full.integrals["H1"], full.integrals["H2"], orbitals, electrons, 0.5)
    chosen = np.zeros(len(full.determinants), dtype=bool)
    for determinant, amplitude in zip(system.determinants, system.state(), strict=True):
        if amplitude**2 > truncation:
            parent = np.array([d == determinant for d in full.determinants])
            column = fci.direct_spin1.contract_2e(operator, amplitude * parent, orbitals, electrons)
            chosen |= parent | (np.abs(column).ravel() > cutoff)
    return sorted(interleave(*d) for d, keep in zip(full.determinants, chosen, strict=True) if keep)


@pytest.mark.parametrize(("kind", "truncation", "ranks"), [(2, 0, 0), (3, 1e-3, 3)])
def test_heat_bath_carryover(fastsbd, full_ci, kind, truncation, ranks):
    system = replace(full_ci, determinants=full_ci.determinants[::7], is_product=False)
    rule = ["--carryover_type", kind, "--heatbath_cutoff", 4e-3, "--heatbath_truncation", truncation]
    fastsbd.run(*system.flags(fastsbd.folder), *rule, "--carryovername", "next", *TIGHT, ranks=ranks)
    assert read_bits(fastsbd.folder / "next000000.txt") == brute_force_expansion(full_ci, system, 4e-3, truncation)


@pytest.mark.parametrize("ranks", [0, 2])
def test_one_determinant_grows_to_full_ci(fastsbd, full_ci, ranks):
    flags = ["--fcidump", full_ci.fcidump, "--grow", "--heatbath_cutoff", 1e-12, "--json", "result.json"]
    sizes = rounds(fastsbd.run(*flags, *TIGHT, ranks=ranks).stdout)
    assert (sizes[0], sizes[-1], fastsbd.result()["determinants"]) == (1, 400, 400)
    assert fastsbd.result()["energy"] == approx(full_ci.energies[0], abs=1e-10)


def test_growth_stops_at_its_limit_and_continues_from_the_saved_list(fastsbd, full_ci):
    flags = ["--fcidump", full_ci.fcidump, "--grow", "--heatbath_cutoff", 1e-12]
    first, *later = rounds(fastsbd.run(*flags, "--max_determinants", 50, "--output", "list.h5").stdout)
    assert (first, set(later)) == (1, {50})
    first, *later = rounds(fastsbd.run(*flags, "--max_determinants", 70, "--restart", "list.h5").stdout)
    assert (first, set(later)) == (50, {70})


def test_a_product_grows_into_a_list(fastsbd, cation):
    result = fastsbd.solve(*cation.flags(fastsbd.folder), "--grow", "--max_determinants", 250)
    assert (result["basis"], result["determinants"]) == ("list", 250)
    assert result["energy"] < cation.energies[0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--max_determinants 9", "--grow"), ("--grow --max_determinants 9", "at most 9"), ("--heatbath_cutoff -1", "-1")],
)
def test_bad_growth_is_refused(fastsbd, cation, flags, cause):
    assert cause in fastsbd.refusal(*cation.thinned().flags(fastsbd.folder), *flags.split())
