"""PT2 and selected CI."""

import pickle

import numpy as np
import pytest
from molecules import hydrogen_chain
from numpy.testing import assert_allclose
from pyscf import ao2mo, fci
from pytest import approx

import fastsbd

H6 = hydrogen_chain(6)
ALL = H6.strings(3)
MATRIX = H6.matrix(ALL, ALL).reshape(400, 400)
ENERGIES = np.linalg.eigvalsh(MATRIX)


def expected_pt2(state):
    wavefunction = state.wavefunction
    rows, columns = np.searchsorted(ALL, wavefunction.alpha_strings), np.searchsorted(ALL, wavefunction.beta_strings)
    inside = ((rows[:, None] if wavefunction.amplitudes.ndim == 2 else rows) * len(ALL) + columns).ravel()
    r = np.delete(MATRIX[:, inside] @ wavefunction.amplitudes.ravel(), inside)
    return np.sum(r**2 / (state.energy - np.delete(np.diag(MATRIX), inside))), r @ r


def test_pt2_of_a_solve_of_a_batch_and_of_a_given_state():
    strings = ALL[:13]
    result = fastsbd.solve(H6.h1, H6.eri, strings, pt2=True)
    assert (result.pt2.correction, result.pt2.variance) == approx(expected_pt2(result.states[0]), abs=1e-10)
    for other in fastsbd.solve_batch(H6.h1, H6.eri, [(strings, strings), (strings, ALL[:15])], pt2=True):
        assert other.pt2.correction == approx(expected_pt2(other.states[0])[0], abs=1e-10)
    again = fastsbd.evaluate(H6.h1, H6.eri, [result.wavefunction], constant=1, pt2=True)
    assert (again.energy, again.pt2.correction) == approx((result.energy + 1, result.pt2.correction), abs=1e-10)
    with pytest.raises(AttributeError, match="pt2=True"):
        _ = fastsbd.Solver(H6.h1, H6.eri).evaluate([result.wavefunction]).pt2


def test_an_intruder_is_named():
    with pytest.warns(fastsbd.IntruderWarning, match="alpha 000111"):
        fastsbd.solve(H6.h1, H6.eri, ALL[1:], ALL, pt2=True)


@pytest.mark.parametrize(
    "start", [{"electrons": (3, 3)}, {"strings": (ALL[5:8], ALL[:2])}, {"determinants": (ALL[5:8], ALL[:3])}]
)
@pytest.mark.parametrize("basis", ["list", "product"])
def test_any_start_grows_to_the_lowest_states(start, basis):
    result = fastsbd.grow(H6.h1, H6.eri, **start, basis=basis, cutoff=1e-9, roots=2, constant=2)
    assert result.energies == approx(ENERGIES[:2] + 2, abs=1e-9)
    assert result.amplitudes.ndim == (2 if basis == "product" else 1)


def test_rounds_pt2_and_extrapolation():
    seen = []
    result = fastsbd.grow(H6.h1, H6.eri, (3, 3), max_determinants=80, pt2=True, on_round=lambda *row: seen.append(row))
    assert [row[:2] for row in seen] == [(k, each.determinants) for k, each in enumerate(result.rounds)]
    assert result.rounds[-1].pt2 == (result.pt2,)
    assert result.pt2.correction == approx(expected_pt2(result.states[0])[0], abs=1e-10)
    (extrapolation,) = pickle.loads(pickle.dumps(result)).extrapolations
    assert abs(extrapolation.energy - ENERGIES[0]) < extrapolation.uncertainty < result.energy - ENERGIES[0]


def test_an_exception_in_a_round_stops_growth():
    with pytest.raises(ZeroDivisionError):
        fastsbd.grow(H6.h1, H6.eri, (3, 3), on_round=lambda *_: 1 / 0)


def test_natural_orbitals_are_those_of_pyscf():
    result = fastsbd.grow(H6.h1, H6.eri, (3, 3), cutoff=1e-9, natural_orbitals=True)
    rotation = result.orbitals.rotation
    density = fci.direct_spin1.make_rdm1(np.linalg.eigh(MATRIX)[1][:, 0].copy(), 6, 6)
    assert_allclose(rotation.T @ density @ rotation, np.diag(result.occupancies.sum(0)), atol=1e-5)
    assert_allclose(result.orbitals.h1, rotation.T @ H6.h1 @ rotation, atol=1e-12)
    assert_allclose(result.orbitals.eri, ao2mo.restore(4, ao2mo.full(H6.eri, rotation), 6), atol=1e-12)


def test_spin_partners():
    alpha, beta = fastsbd.spin_complete([0b011], [0b101], 3)
    assert (list(alpha), list(beta)) == ([0b011, 0b101], [0b101, 0b011])
    result = fastsbd.grow(H6.h1, H6.eri, (3, 3), max_determinants=60, spin_complete=True)
    assert result.spin_square == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, TypeError),
        ({"electrons": 6}, TypeError),
        ({"electrons": (3, 3), "strings": (ALL, ALL)}, TypeError),
        ({"electrons": (3, 3), "spin_complete": "no"}, TypeError),
        ({"electrons": (3, 3), "max_determinants": 1e3}, TypeError),
        ({"electrons": (7, 3)}, ValueError),
        ({"electrons": (3, 3), "basis": "strings"}, ValueError),
        ({"electrons": (3, 3), "max_strings": 5}, ValueError),
        ({"electrons": (3, 3), "basis": "product", "max_determinants": 5}, ValueError),
        ({"electrons": (3, 3), "cutoff": -1}, ValueError),
    ],
)
def test_bad_arguments(arguments, error):
    with pytest.raises(error):
        fastsbd.grow(H6.h1, H6.eri, **arguments)
