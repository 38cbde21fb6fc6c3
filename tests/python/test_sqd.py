import pickle
from functools import partial

import numpy as np
import pytest
from molecules import hydrogen_chain
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from qiskit.primitives import BitArray
from qiskit_addon_sqd import fermion

from fastsbd.sqd import solve_sci, solve_sci_batch

H8 = hydrogen_chain(8)


def run_loop(electrons, solver):
    """The energies of all batches, and the final result, from shots that are the lowest determinant with noise."""
    lowest = (1 << electrons[1]) - 1 << 8 | (1 << electrons[0]) - 1
    shots = lowest ^ (np.random.default_rng(1).random((300, 16)) < 0.15) @ (1 << np.arange(16))
    energies = []
    result = fermion.diagonalize_fermionic_hamiltonian(
        H8.h1,
        H8.eri,
        BitArray.from_samples(shots.tolist(), num_bits=16),
        samples_per_batch=20,
        norb=8,
        nelec=electrons,
        num_batches=2,
        max_iterations=3,
        symmetrize_spin=electrons[0] == electrons[1],
        sci_solver=solver,
        callback=lambda batch: energies.extend(result.energy for result in batch),
        seed=1,
    )
    return energies, result


@pytest.mark.parametrize("electrons", [(4, 4), (4, 3)])
def test_the_loop_takes_the_same_course_as_with_the_default_solver(electrons):
    expected_energies, expected = run_loop(electrons, None)
    energies, result = run_loop(electrons, partial(solve_sci_batch, rdms=True, max_cycle=200))
    assert energies == approx(expected_energies, abs=1e-8)
    assert_array_equal(result.sci_state.ci_strs_a, expected.sci_state.ci_strs_a)
    assert_array_equal(result.sci_state.ci_strs_b, expected.sci_state.ci_strs_b)

    # The default solver's amplitudes are good to about 1e-4.
    assert result.sci_state.spin_square() == approx(expected.sci_state.spin_square(), abs=1e-4)
    assert_allclose(result.orbital_occupancies, expected.orbital_occupancies, atol=1e-4)
    for rank in (1, 2):
        assert_allclose(result.sci_state.rdm(rank), expected.sci_state.rdm(rank), atol=1e-4)
    assert_allclose(result.rdm1, result.sci_state.rdm(1, spin_summed=True), atol=1e-10)
    assert_allclose(result.rdm2, result.sci_state.rdm(2, spin_summed=True), atol=1e-10)


@pytest.mark.parametrize("spin", [0, 1, 2])
def test_spin_sq_chooses_the_lowest_state_of_that_spin(spin):
    chain = hydrogen_chain(6)
    spin_sq = spin * (spin + 1)
    result = solve_sci((chain.strings(3),) * 2, chain.h1, chain.eri, 6, (3, 3), spin_sq=spin_sq, tol=1e-14)
    assert result.sci_state.spin_square() == approx(spin_sq, abs=1e-8)
    assert result.energy == approx(chain.spectrum(chain.strings(3 + spin), chain.strings(3 - spin))[0][0], abs=1e-9)


def test_leaves_its_arguments_alone_and_returns_what_can_be_pickled():
    strings = H8.strings(4, 10)[[3, 1, 1, 0, 9]]
    strings.flags.writeable = False
    result = pickle.loads(pickle.dumps(solve_sci((strings, strings), H8.h1, H8.eri, 8, (4, 4))))
    assert_array_equal(result.sci_state.ci_strs_a, np.unique(strings))
    assert (result.rdm1, result.rdm2) == (None, None)


@pytest.mark.parametrize(("norb", "nelec", "message"), [(8, (4, 3), "nelec"), (7, (4, 4), "norb")])
def test_refuses_counts_that_disagree(norb, nelec, message):
    with pytest.raises(ValueError, match=message):
        solve_sci((H8.strings(4, 3),) * 2, H8.h1, H8.eri, norb, nelec)


@pytest.mark.parametrize("name", ["spin_sq", "tol", "max_cycle", "together", "symmetry"])
def test_refuses_keywords_of_the_wrong_type(name):
    with pytest.raises(TypeError, match=f"^{name} must be"):
        solve_sci((H8.strings(4, 3),) * 2, H8.h1, H8.eri, 8, (4, 4), **{name: "off"})
