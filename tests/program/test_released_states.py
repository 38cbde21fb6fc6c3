"""State files that a release wrote open in every later version. make_released_states.py made them."""

from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
from make_released_states import FOLDER, Saved, Unrestricted, contents
from program import ITERATIVE, TIGHT
from pytest import approx
from reference import assert_same_state

FORMATS = ["v1"]
FILES = [
    pytest.param(FOLDER / version / f"{name}.h5", saved, id=f"{version}-{name}")
    for version in FORMATS
    for name, saved in contents(FOLDER / version).items()
]
pytestmark = pytest.mark.parametrize(("path", "saved"), FILES)


def stored(path: Path, name: str) -> np.ndarray:
    with h5py.File(path) as file:
        return file[name][:]


def test_file_agrees_with_pyscf(path: Path, saved: Saved):
    """So the other tests may take what it holds for the truth."""
    system, energies, amplitudes = saved.system, stored(path, "energies"), stored(path, "amplitudes")
    assert len(energies) == saved.roots
    with h5py.File(path) as file:
        assert ("occupancies" in file) == saved.is_finished
        assert ("spin_squares" in file) == (saved.is_finished and not isinstance(system, Unrestricted))
    if not saved.is_finished:
        weights = [(system.state(root) @ amplitudes.ravel()) ** 2 for root in range(amplitudes.size)]
        assert energies[0] == approx(system.energies @ weights, abs=1e-10)
        assert energies[0] > system.energies[0] + 1e-4
        return
    assert energies == approx(system.energies[: saved.roots], abs=1e-10)
    for root in range(saved.roots):
        assert_same_state(amplitudes[root], system.state(root))
        if saved.has_rdms:
            for name, expected in zip(("rdm1", "rdm2"), system.rdms(root), strict=True):
                np.testing.assert_allclose(stored(path, name)[root], expected, atol=1e-7)


@pytest.mark.parametrize("ranks", [0, 2])
def test_restart_begins_at_the_saved_state(fastsbd, path: Path, saved: Saved, ranks: int):
    """With no time to iterate, only the file can supply these amplitudes."""
    flags = [*saved.system.flags(fastsbd.folder), *ITERATIVE, "--sector", "start", "--max_time", 0]
    result = fastsbd.solve(*flags, "--restart", path, "--output", "s.h5", ranks=ranks)
    energy, given = stored(path, "energies")[0], stored(path, "amplitudes")[0]
    amplitudes = stored(fastsbd.folder / "s.h5", "amplitudes")[0]
    if saved.is_finished:
        assert result["energy"] == approx(energy, abs=1e-10)
        assert_same_state(amplitudes, given)
    else:  # The first step mixes it with the usual start vectors, which can only improve it.
        assert fastsbd.solve(*flags, ranks=ranks)["energy"] > energy + 1e-2
        assert result["energy"] < energy + 1e-10
        assert abs(np.vdot(amplitudes, given)) > 0.999


def test_restart_converges_to_all_roots(fastsbd, path: Path, saved: Saved):
    result = fastsbd.solve(
        *saved.system.flags(fastsbd.folder), *ITERATIVE, *TIGHT, "--restart", path, "--roots", saved.roots
    )
    assert result["converged"]
    assert result["energies"] == approx(saved.system.energies[: saved.roots], abs=1e-10)


def test_python_reads_every_state(path: Path, saved: Saved):
    energies, states = pytest.importorskip("fastsbd").read_states(path)
    np.testing.assert_array_equal(energies, stored(path, "energies"))
    for state, amplitudes in zip(states, stored(path, "amplitudes"), strict=True):
        np.testing.assert_array_equal(state.amplitudes, amplitudes)
        alpha, beta = state.alpha_strings.tolist(), state.beta_strings.tolist()
        pairs = product(alpha, beta) if saved.system.is_product else zip(alpha, beta, strict=True)
        assert list(pairs) == saved.determinants
