from functools import partial

import numpy as np
import pytest
from molecules import water, with_both_solvers
from numpy.testing import assert_allclose
from pyscf import fci, lib, mcscf
from pytest import approx

from fastsbd.pyscf import FCISolver


def energy_of(cas, vector):
    """<H> of a vector in the calculation's orbitals."""
    h1, constant = cas.get_h1eff()
    return constant + fci.direct_spin1.energy(h1, cas.get_h2eff(cas.mo_coeff), np.array(vector), cas.ncas, cas.nelecas)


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


@pytest.mark.parametrize(
    ("method", "symmetry", "electrons", "spin"),
    [
        (mcscf.CASCI, False, 4, 2),
        (mcscf.CASCI, True, (2, 2), 2),
        (mcscf.CASCI, False, (3, 1), 0),
        (mcscf.CASCI, False, (2, 2), -2),
        (mcscf.CASCI, False, 4, 4),
        (mcscf.CASSCF, False, (2, 2), 2),
    ],
)
def test_spin_overrides_nelec(method, symmetry, electrons, spin):
    ours, theirs = with_both_solvers(method, water(symmetry=symmetry), 4, electrons, spin=spin)
    assert_allclose(ours.make_rdm1s(), theirs.make_rdm1s(), atol=1e-4)
    expected = abs(spin) / 2 * (abs(spin) / 2 + 1), abs(spin) + 1
    for vector in (ours.ci, 1.0 * ours.ci):
        assert ours.fcisolver.spin_square(vector, 4, ours.nelecas) == approx(expected, abs=1e-8)
        two = theirs.fcisolver.make_rdm12(np.array(vector), 4, ours.nelecas)[1]
        assert_allclose(ours.fcisolver.make_rdm12(vector, 4, ours.nelecas)[1], two, atol=1e-10)


@pytest.mark.parametrize(
    ("attributes", "error", "message"),
    [
        ({"spin": 1}, ValueError, "4 electrons cannot"),
        ({"spin": 6}, ValueError, "4 electrons cannot"),
        ({"spin": "2"}, TypeError, "spin must be"),
        ({"nroots": True}, TypeError, "nroots must be"),
        ({"wfnsym": 1.0}, TypeError, "wfnsym must be"),
        ({"wfnsym": "E2gx"}, ValueError, "no irrep of the point group C2v"),
        ({"wfnsym": "A2", "nroots": 30}, lib.exceptions.WfnSymmetryError, r"wfnsym A2: only \d+ determinants"),
        ({"orbsym": [0, 2, 3, 0]}, lib.exceptions.PointGroupSymmetryError, "does not describe"),
    ],
)
def test_refuses_attributes_that_cannot_be_met(attributes, error, message):
    cas = mcscf.CASCI(water(symmetry=True), 4, 4)
    cas.fcisolver = FCISolver(cas.mol).set(**attributes)
    with pytest.raises(error, match=message):
        cas.run()


def test_checks_its_options_at_once():
    with pytest.raises(TypeError, match="rdms must be"):
        FCISolver(rdms="no")


@pytest.mark.parametrize("method", [mcscf.CASCI, mcscf.CASSCF])
@pytest.mark.parametrize(("symmetry", "sort"), [(False, False), (True, False), (True, True)])
def test_natural_orbitals_keep_the_state(method, symmetry, sort):
    def adjust(cas):  # PySCF would sort the labels of the mean field's own orbitals in place.
        return cas.set(natorb=True, sorting_mo_energy=sort, mo_coeff=np.array(cas.mo_coeff))

    state = {"wfnsym": "B2"} if symmetry else {}
    ours, theirs = with_both_solvers(method, water(symmetry=symmetry), 4, 4, adjust, **state)
    assert energy_of(ours, ours.ci) == approx(theirs.e_tot, abs=1e-8)
    assert_allclose(ours.fcisolver.make_rdm1(ours.ci, 4, 4), np.diag(theirs.mo_occ[3:7]), atol=1e-4)
    for _ in range(2):
        assert ours.run().e_tot == approx(theirs.e_tot, abs=1e-8)


def test_natural_orbitals_keep_each_of_several_states():
    ours, theirs = with_both_solvers(mcscf.CASCI, water(), 5, 6, nroots=3)
    for root, rotate in enumerate((ours.cas_natorb_, partial(ours.canonicalize_, cas_natorb=True))):
        rotate(casdm1=ours.fcisolver.make_rdm1(ours.ci[root], 5, 6))
        assert [energy_of(ours, vector) for vector in ours.ci] == approx(theirs.e_tot, abs=1e-8)


@pytest.mark.parametrize("method", [mcscf.CASCI, mcscf.CASSCF])
def test_natural_orbitals_need_all_strings(method):
    strings = fci.cistring.make_strings(range(4), 2)
    cas = method(water(), 4, 4).set(natorb=True, fcisolver=FCISolver(water().mol, strings))
    assert energy_of(cas.run(), cas.ci) == approx(cas.e_tot, abs=1e-8)
    cas = method(water(), 4, 4).set(natorb=True, fcisolver=FCISolver(water().mol, strings[:4]))
    with pytest.raises(NotImplementedError, match=r"natorb.*given strings"):
        cas.run()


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
