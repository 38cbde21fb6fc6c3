"""Which irrep the fcisolver keeps, and the angular momentum of linear molecules and atoms."""

from functools import cache

import numpy as np
import pytest
from molecules import water, with_both_solvers
from numpy.testing import assert_allclose
from pyscf import ao2mo, fci, gto, lib, mcscf, scf
from pyscf.fci import direct_spin1_cyl_sym
from pytest import approx

import fastsbd
from fastsbd.pyscf import FCISolver

C2 = "C 0 0 0; C 0 0 1.8"
N2 = "N 0 0 0; N 0 0 1.1"
O2 = "O 0 0 0; O 0 0 1.21"
OH = "O 0 0 0; H 0 0 0.97"
BH = "B 0 0 0; H 0 0 1.23"


@cache
def mean_field(atoms, spin=0, charge=0, symmetry=True, basis="sto-3g"):
    return scf.RHF(gto.M(atom=atoms, basis=basis, spin=spin, charge=charge, symmetry=symmetry, verbose=0)).run()


def casci(reference, orbitals, electrons, strings=None, **attributes):
    cas = mcscf.CASCI(reference, orbitals, electrons)
    cas.fcisolver = FCISolver(cas.mol, strings).set(**attributes)
    return cas


def squared_momenta(cas, vector):
    """<Lz^2> and <L^2>, from the atomic orbitals' own integrals. The axis is z, and an atom is at the origin."""
    active = cas.mo_coeff[:, cas.ncore : cas.ncore + cas.ncas]
    squares = [
        np.linalg.norm(fci.direct_nosym.contract_1e(active.T @ curl @ active, np.array(vector), cas.ncas, cas.nelecas))
        ** 2
        for curl in cas.mol.intor("int1e_cg_irxp")
    ]
    return squares[2], sum(squares)


def test_a_state_average_from_its_own_orbitals_keeps_its_irrep():
    def average(cas):
        return cas.state_average_([0.5, 0.5])

    first, _ = with_both_solvers(mcscf.CASSCF, water(symmetry=True), 4, 4, average)
    orbitals = first.mo_coeff
    runs = with_both_solvers(mcscf.CASSCF, water(symmetry=True), 4, 4, lambda cas: average(cas).set(mo_coeff=orbitals))
    assert runs[0].fcisolver.wfnsym is None
    assert_allclose([cas.e_states for cas in runs], [first.e_states] * 2, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("reference", "orbitals", "electrons", "wfnsym"),
    [((), 4, 4, "B1"), ((N2,), 6, 6, "E1gy"), ((O2, 2), 2, (1, 1), "A1g")],
)
def test_keeps_the_irrep_of_the_start(reference, orbitals, electrons, wfnsym):
    reference = mean_field(*reference) if reference else water(symmetry=True)
    start = casci(reference, orbitals, electrons, wfnsym=wfnsym).run()
    ours, _ = with_both_solvers(mcscf.CASCI, reference, orbitals, electrons, lambda cas: cas.set(ci=np.array(start.ci)))
    assert ours.fcisolver.wfnsym is None
    assert ours.e_tot == approx(start.e_tot, abs=1e-8)


def test_keeps_the_momentum_of_a_start_that_pyscf_misjudges():
    """PySCF goes by the largest amplitude in complex orbitals, which for this triplet is a tie."""
    start = casci(mean_field(N2), 6, 6, wfnsym="E2gx").run()
    restarted = casci(mean_field(N2), 6, 6).run(ci=np.array(start.ci))
    assert restarted.e_tot == approx(start.e_tot, abs=1e-8)
    assert squared_momenta(restarted, restarted.ci)[0] == approx(4, abs=1e-6)


@pytest.mark.parametrize("electrons", [(2, 2), (3, 1), (3, 2), (2, 1)])
@pytest.mark.parametrize("linear", [False, True])
def test_keeps_the_irrep_of_the_first_determinant(linear, electrons):
    cas = casci(mean_field(BH) if linear else water(symmetry=True), 5, 4).run()
    arguments = cas.get_h1eff()[0], cas.get_h2eff(), 5, electrons
    ours, theirs = (
        solver.kernel(*arguments, orbsym=cas.fcisolver.orbsym, tol=1e-12)[0]
        for solver in (FCISolver(cas.mol), fci.solver(cas.mol))
    )
    assert ours == approx(theirs, abs=1e-8)


def test_wfnsym_prevails_over_the_start():
    cas = casci(water(symmetry=True), 4, 4).run()
    cas.wfnsym = "B1"
    assert cas.run().e_tot == approx(mcscf.CASCI(cas._scf, 4, 4).run(wfnsym="B1").e_tot, abs=1e-8)


def test_warns_of_a_wfnsym_without_symmetry():
    with pytest.warns(UserWarning, match="wfnsym B1 is ignored"):
        casci(water(), 4, 4, wfnsym="B1").run()


@pytest.mark.parametrize(
    ("reference", "orbitals", "electrons", "wfnsym", "roots", "momentum"),
    [
        ((C2,), 8, 8, "A1g", 1, 0),
        ((C2,), 8, 8, "A2g", 1, 0),
        ((C2,), 8, 8, "E2gx", 1, 2),
        ((C2,), 8, 8, None, 1, 2),  # The Hartree-Fock determinant fills one pi orbital of the two.
        ((O2, 2), 2, (1, 1), "A1g", 1, 0),
        ((O2, 2), 2, (1, 1), "E2gy", 1, 2),
        ((N2,), 6, 6, "A1g", 3, 0),
        ((N2,), 6, 6, "E2uy", 2, 2),
        ((BH,), 5, 4, "A1", 3, 0),
        ((BH,), 5, 4, "E2x", 1, 2),
        ((OH, 1), 5, 7, None, 2, 1),
    ],
)
def test_linear_molecules_keep_their_angular_momentum(reference, orbitals, electrons, wfnsym, roots, momentum):
    ours, _ = with_both_solvers(mcscf.CASCI, mean_field(*reference), orbitals, electrons, wfnsym=wfnsym, nroots=roots)
    for vector in ours.ci if roots > 1 else [ours.ci]:
        assert squared_momenta(ours, vector)[0] == approx(momentum**2, abs=1e-6)


@pytest.mark.parametrize(
    ("reference", "orbitals", "electrons", "wfnsym"),
    [((O2, 2, 0, True, "6-31g"), 2, (1, 1), "A1g"), ((OH, 1, 0, True, "6-31g"), 4, 5, None)],
)
def test_casscf_keeps_the_angular_momentum(reference, orbitals, electrons, wfnsym):
    with_both_solvers(mcscf.CASSCF, mean_field(*reference), orbitals, electrons, wfnsym=wfnsym)


def test_angular_momentum_goes_with_a_target_spin():
    singlet = casci(mean_field(N2), 6, 6, wfnsym="E2ux", nroots=2).run().e_tot[1]
    cas = casci(mean_field(N2), 6, 6, wfnsym="E2ux").fix_spin_(ss=0).run()
    assert (cas.e_tot, cas.fcisolver.spin_square(cas.ci, 6, 6)[0]) == approx((singlet, 0), abs=1e-8)
    with pytest.warns(fastsbd.ConvergenceWarning, match="spin"):
        casci(mean_field(O2, 2), 2, (1, 1), wfnsym="A1g").fix_spin_(ss=2).run()


@pytest.mark.parametrize("wfnsym", ["E1ux", "E3ux", "E3gy", "E5ux"])
def test_partner_orbitals_may_have_any_signs_and_mixture(wfnsym):
    """The reference works in complex orbitals, since PySCF's default solver drifts to lower momenta."""
    reference = mean_field(N2, basis="cc-pvdz")
    labels = np.asarray(reference.get_orbsym())
    chosen = np.concatenate(
        [np.flatnonzero(labels == label)[: 1 + (label in (6, 7))] for label in (2, 3, 6, 7, 10, 11)]
    )
    orbitals, orbsym = np.asarray(reference.mo_coeff)[:, chosen], labels[chosen]

    def energy(solver, active):
        integrals = active.T @ reference.get_hcore() @ active, ao2mo.kernel(reference.mol, active)
        return solver(reference.mol).kernel(*integrals, 8, (2, 1), orbsym=orbsym, wfnsym=wfnsym, tol=1e-12)[0]

    expected = energy(direct_spin1_cyl_sym.FCI, orbitals)
    assert energy(FCISolver, orbitals) == approx(expected, abs=1e-8)
    for seed in range(4):
        mixing = np.linalg.qr(np.random.default_rng(seed).normal(size=(8, 8)) * (orbsym[:, None] == orbsym))[0]
        signs = np.random.default_rng(seed).choice([-1, 1], 8)
        assert energy(FCISolver, orbitals @ mixing * signs) == approx(expected, abs=1e-8)


def test_refuses_an_angular_momentum_that_is_out_of_reach():
    with pytest.raises(lib.exceptions.WfnSymmetryError, match=r"E4gx.*0 of all 2 states"):
        casci(mean_field(O2, 2), 2, (1, 1), wfnsym="E4gx").run()
    with pytest.raises(lib.exceptions.WfnSymmetryError, match=r"A1g.*1 of all 2 states"):
        casci(mean_field(O2, 2), 2, (1, 1), wfnsym="A1g", nroots=2).run()
    with pytest.raises(lib.exceptions.WfnSymmetryError, match="A1g"):  # One determinant, half Sigma and half Delta.
        casci(mean_field(O2, 2), 2, (1, 1), [0b01], wfnsym="A1g").run()
    with pytest.raises(lib.exceptions.PointGroupSymmetryError, match="part of a degenerate shell"):
        FCISolver(mean_field(N2).mol).kernel(np.eye(2), np.zeros(6), 2, 2, orbsym=[0, 2])


def test_given_strings_keep_most_of_the_angular_momentum():
    strings = fci.cistring.make_strings(range(6), 3)
    for wfnsym, momentum in (("A1g", 0), ("E2ux", 2)):
        cas = casci(mean_field(N2), 6, 6, strings[:14], wfnsym=wfnsym).run()
        assert squared_momenta(cas, np.pad(cas.ci, (0, 6)))[0] == approx(momentum**2, abs=0.4)


def carbon(symmetry, **attributes):
    """2s and 2p with four electrons, in the spherical orbitals of the dication."""
    orbitals = mean_field("C", charge=2, symmetry=symmetry).mo_coeff
    return casci(mean_field("C", 2, symmetry=symmetry), 4, (2, 2), **attributes).set(mo_coeff=orbitals)


@pytest.mark.parametrize(
    ("symmetry", "wfnsym"), [(True, None), (True, 0), (True, "d+2"), ("D2h", "B1u"), ("Dooh", "E2gx")]
)
def test_atoms_agree_with_pyscf(symmetry, wfnsym):
    cas = carbon(symmetry)
    with_both_solvers(mcscf.CASCI, cas._scf, 4, (2, 2), lambda other: other.set(mo_coeff=cas.mo_coeff), wfnsym=wfnsym)


@pytest.mark.parametrize(
    ("symmetry", "wfnsym", "axial", "total", "odd"),
    [
        (True, "s+0", 0, 0, False),
        (True, "d+0", 0, 2, False),
        (True, "d+2", 2, 2, False),
        (True, "d-1", 1, 2, False),
        (True, "p+0", 0, 1, True),
        ("Dooh", "A1g", 0, 2, False),
        ("Coov", "E2x", 2, 2, False),
    ],
)
def test_unmixes_the_degenerate_states_of_an_atom(symmetry, wfnsym, axial, total, odd):
    cas = carbon(symmetry, wfnsym=wfnsym).run()
    assert squared_momenta(cas, cas.ci) == approx((axial**2, total * (total + 1)), abs=1e-8)

    h1, constant = cas.get_h1eff()
    spectrum = fci.direct_spin1.kernel(h1, cas.get_h2eff(), 4, (2, 2), nroots=36, ecore=constant)
    in_2s = fci.cistring.make_strings(range(4), 2) & 1
    is_odd = in_2s[:, None] != in_2s
    terms = [
        energy
        for energy, vector in zip(*spectrum, strict=True)
        if squared_momenta(cas, vector)[1] == approx(total * (total + 1), abs=1e-6)
        and np.linalg.norm(vector[is_odd]) == approx(int(odd), abs=1e-6)
    ]
    assert cas.e_tot == approx(min(terms), abs=1e-9)
