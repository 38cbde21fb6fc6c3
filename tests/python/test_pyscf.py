from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyscf import fci, gto, mcscf, scf
from pytest import approx

from fastsbd.pyscf import FCISolver


@cache
def water(charge=0, symmetry=False):
    atoms = "O 0 0 0.1173; H 0 0.7572 -0.4692; H 0 -0.7572 -0.4692"
    return scf.RHF(gto.M(atom=atoms, basis="6-31g", charge=charge, spin=charge, symmetry=symmetry, verbose=0)).run()


def with_both_solvers(method, mean_field, orbitals, electrons, adjust=lambda cas: cas):
    """Returns the finished calculations: ours, and PySCF's own."""
    ours, theirs = (method(mean_field, orbitals, electrons) for _ in range(2))
    ours.fcisolver = FCISolver(mean_field.mol)
    theirs.fcisolver.conv_tol = 1e-12
    runs = [adjust(cas).run(conv_tol=1e-11) for cas in (ours, theirs)]
    assert all(cas.converged for cas in runs)
    assert_allclose(runs[0].e_tot, runs[1].e_tot, rtol=0, atol=1e-8)
    return runs


@pytest.mark.parametrize("method", [mcscf.CASCI, mcscf.CASSCF])
@pytest.mark.parametrize(("charge", "symmetry"), [(0, False), (0, True), (1, False)])
def test_agrees_with_pyscf(method, charge, symmetry):
    ours, theirs = with_both_solvers(method, water(charge, symmetry), 4, 4 - charge)
    assert_allclose(ours.make_rdm1s(), theirs.make_rdm1s(), atol=1e-4)
    assert ours.fcisolver.spin_square(ours.ci, 4, ours.nelecas) == approx((0.75 * charge, 1 + charge), abs=1e-8)


def test_averages_over_states():
    ours, theirs = with_both_solvers(mcscf.CASSCF, water(), 4, 4, lambda cas: cas.state_average_([0.5, 0.5]))
    assert_allclose(ours.e_states, theirs.e_states, rtol=0, atol=1e-6)


@pytest.mark.parametrize(("name", "value"), [("nroots", 3), ("wfnsym", "B1"), ("wfnsym", "A2")])
def test_honours_the_attributes_of_an_fcisolver(name, value):
    def adjust(cas):
        setattr(cas.fcisolver, name, value)
        return cas

    ours, _ = with_both_solvers(mcscf.CASCI, water(symmetry=name == "wfnsym"), 6, 6, adjust)
    assert np.max(ours.e_tot) > water().e_tot


def test_honours_fix_spin():
    cas = mcscf.CASCI(water(), 6, 6)
    cas.fcisolver = FCISolver(cas.mol)
    assert cas.fix_spin_(ss=2).run().e_tot == approx(mcscf.CASCI(water(), 6, (4, 2)).run().e_tot, abs=1e-8)


def test_natural_orbitals_keep_the_energy():
    with_both_solvers(mcscf.CASCI, water(), 6, 6, lambda cas: cas.set(natorb=True))


def test_solves_in_given_strings():
    strings = fci.cistring.make_strings(range(6), 3)[:11]
    cas = mcscf.CASCI(water(), 6, 6)
    cas.fcisolver = FCISolver(cas.mol, strings[::-1])
    h1, constant = cas.get_h1eff()
    energy, vector = fci.selected_ci.kernel_fixed_space(
        fci.selected_ci.SelectedCI(), h1, cas.get_h2eff(), 6, (3, 3), (strings, strings), ecore=constant, tol=1e-13
    )
    assert cas.run().e_tot == approx(energy, abs=1e-9)
    assert abs(np.vdot(cas.ci, vector)) == approx(1, abs=1e-8)

    optimized = mcscf.CASSCF(water(), 6, 6).set(fcisolver=cas.fcisolver, internal_rotation=True, max_cycle_macro=3)
    assert optimized.run().e_tot < energy - 1e-3
    with pytest.raises(ValueError, match="nelec"):
        cas.fcisolver.kernel(h1, cas.get_h2eff(), 6, (4, 2))


def test_a_changed_vector_gets_its_own_density_matrices():
    cas = mcscf.CASCI(water(1), 5, 5)
    cas.fcisolver = FCISolver(cas.mol).set(nroots=2)
    mixture = 0.6 * cas.run().ci[0] + 0.8 * cas.ci[1]
    for ours, theirs in zip(
        cas.fcisolver.make_rdm12s(mixture, 5, (3, 2)), fci.direct_spin1.make_rdm12s(mixture, 5, (3, 2)), strict=True
    ):
        assert_allclose(ours, theirs, atol=1e-12)
    assert cas.fcisolver.spin_square(mixture, 5, (3, 2)) == approx(fci.spin_square(mixture, 5, (3, 2)))
