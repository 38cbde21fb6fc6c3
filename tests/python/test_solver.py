"""fastsbd.Solver, and the options that come from the library's table."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from molecules import hydrogen_chain
from numpy.testing import assert_allclose
from pytest import approx

import fastsbd

ROOT = Path(__file__).parents[2]
H6 = hydrogen_chain(6)
ALPHA, BETA = H6.strings(3, 17), H6.strings(2, 12)
ENERGIES = H6.spectrum(ALPHA, BETA)[0]


def test_the_last_states_start_the_next_solve_without_leaving_the_library():
    solver = fastsbd.Solver(H6.h1, H6.eri, constant=1, dense_shortcut=False, amplitudes=False, roots=2)
    assert solver.solve(ALPHA, BETA).energies == approx(ENERGIES[:2] + 1, abs=1e-10)
    with pytest.warns(fastsbd.ConvergenceWarning):
        assert solver.solve(ALPHA, BETA, max_products=1).energies == approx(ENERGIES[:2] + 1, abs=1e-10)
    solver.forget()
    with pytest.warns(fastsbd.ConvergenceWarning):
        assert solver.solve(ALPHA, BETA, max_products=1).energy > ENERGIES[0] + 1 + 1e-6


def test_new_integrals_keep_the_tables():
    solver = fastsbd.Solver(H6.h1, H6.eri, timings=True)
    assert "set-up/links" in solver.solve(ALPHA, BETA).timings
    solver.set_integrals(2 * H6.h1, 2 * H6.eri, constant=3)
    result = solver.solve(ALPHA, BETA)
    assert result.energy == approx(2 * ENERGIES[0] + 3, abs=1e-10)
    assert "set-up/links" not in result.timings


def test_lists_and_batches_share_a_solver():
    solver = fastsbd.Solver(H6.h1, H6.eri)
    listed = solver.solve_determinants(np.repeat(ALPHA, len(BETA)), np.tile(BETA, len(ALPHA)))
    batch = solver.solve_batch([(ALPHA, BETA), (ALPHA[:5], BETA)])
    expected = [ENERGIES[0], ENERGIES[0], H6.spectrum(ALPHA[:5], BETA)[0][0]]
    assert [result.energy for result in (listed, *batch)] == approx(expected, abs=1e-10)


def test_applies_the_hamiltonian():
    x = np.random.default_rng(1).normal(size=(len(ALPHA), len(BETA)))
    image = fastsbd.Solver(H6.h1, H6.eri, constant=2).apply(fastsbd.Wavefunction(x, ALPHA, BETA))
    assert_allclose(image.amplitudes, np.tensordot(H6.matrix(ALPHA, BETA), x) + 2 * x, atol=1e-12)


@pytest.mark.parametrize("options", [{"device": -1}, {"adet_comm_size": 2}, {"roots": 2**40}, {"max_memory": -1.5}])
def test_options_out_of_range(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}|divide"):
        fastsbd.Solver(H6.h1, H6.eri, **options).solve(ALPHA, BETA)


def test_tiny_integrals_in_physicists_order_are_refused():
    with pytest.raises(ValueError, match="physicists"):
        fastsbd.solve(1e-8 * H6.h1, 1e-8 * H6.eri.transpose(0, 2, 1, 3), ALPHA, BETA)


def test_the_annotations_are_those_of_the_option_table():
    written = subprocess.check_output([sys.executable, ROOT / "scripts" / "make_option_types.py"], text=True)
    assert written == (ROOT / "python" / "fastsbd" / "_library_options.py").read_text()
