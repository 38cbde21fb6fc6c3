import pickle
import resource
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from molecules import hydrogen_chain
from numpy.testing import assert_allclose, assert_array_equal
from pyscf import ao2mo, fci
from pytest import approx

import fastsbd

H6 = hydrogen_chain(6)
ALPHA, BETA = H6.strings(3, 14), H6.strings(2, 9)
ENERGIES, VECTORS = H6.spectrum(ALPHA, BETA)


def solve(h1=H6.h1, eri=H6.eri, alpha=ALPHA, beta=BETA, **options):
    return fastsbd.solve(h1, eri, alpha, beta, **options)


def solve_large(**options):
    """63,504 determinants, which is too many for a dense shortcut."""
    chain = hydrogen_chain(10)
    return fastsbd.solve(chain.h1, chain.eri, chain.strings(5), **options)


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_states_match_pyscf(backend):
    if backend == "gpu" and not fastsbd.gpu_available():
        with pytest.raises(RuntimeError, match=r"GPU|CUDA"):
            solve(backend=backend)
        pytest.skip("no GPU is available")
    result = solve(constant=H6.constant, roots=3, tolerance=1e-9, backend=backend)
    assert (result.converged, result.backend) == (True, backend)
    assert_allclose(result.energies, ENERGIES[:3] + H6.constant, rtol=0, atol=1e-10)
    assert result.residuals.max() <= 1e-9
    for state, vector in zip(result.states, VECTORS.T, strict=False):
        assert abs(state.wavefunction.amplitudes.ravel() @ vector) == approx(1, abs=1e-10)


@pytest.mark.parametrize("electrons", [(3, 3), (4, 2), (2, 3), (2, 0)])
def test_observables_match_pyscf_block_by_block(electrons):
    result = solve(alpha=fastsbd.all_strings(6, electrons[0]), beta=fastsbd.all_strings(6, electrons[1]), rdms=True)
    one, two = fci.direct_spin1.make_rdm12s(result.amplitudes, 6, electrons)
    assert_allclose(result.rdms.rdm1s, one, atol=1e-10)
    assert_allclose(result.rdms.rdm2s, two, atol=1e-10)
    assert_allclose(result.rdms.rdm2, fci.direct_spin1.make_rdm12(result.amplitudes, 6, electrons)[1], atol=1e-10)
    assert_allclose(result.occupancies, [np.diag(block) for block in one], atol=1e-10)
    assert result.spin_square == approx(fci.spin_square(result.amplitudes, 6, electrons)[0], abs=1e-10)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda eri: np.repeat(eri, 2, axis=1)[:, ::2],
    "reversed": lambda eri: eri[::-1].copy()[::-1],
    "big-endian": lambda eri: eri.astype(">f8"),
    "complex": lambda eri: eri.astype(complex),
    "lists": np.ndarray.tolist,
    "matrix": lambda eri: eri.reshape(36, 36),
    "4-fold": lambda eri: ao2mo.restore(4, eri, 6),
    "8-fold": lambda eri: ao2mo.restore(8, eri, 6),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_takes_any_layout_of_integrals(layout):
    assert solve(H6.h1.T, LAYOUTS[layout](H6.eri)).energy == approx(ENERGIES[0], abs=1e-10)


def test_unrestricted_integrals_match_pyscf():
    rotation = np.linalg.qr(np.eye(6) + 0.1 * np.random.default_rng(1).normal(size=(6, 6)))[0]
    identity = np.eye(6)
    h1 = (H6.h1, rotation.T @ H6.h1 @ rotation + 0.1 * np.diag(np.arange(6)))
    eri = [
        np.einsum("pqrs,pi,qj,rk,sl->ijkl", H6.eri, left, left, right, right, optimize=True)
        for left, right in ((identity, identity), (identity, rotation), (rotation, rotation))
    ]
    result = solve(h1, eri, H6.strings(3), H6.strings(2))
    assert result.energy == approx(fci.direct_uhf.kernel(h1, eri, 6, (3, 2), tol=1e-13)[0], abs=1e-9)
    assert result.spin_square is None


@pytest.mark.parametrize("convert", [list, set, iter, np.array, np.uint8, lambda strings: np.array(strings, object)])
def test_strings_may_be_unsorted_and_repeated(convert):
    result = solve(alpha=convert([*ALPHA[::-1].tolist(), int(ALPHA[3])]))
    assert_array_equal(result.alpha_strings, ALPHA)
    assert_array_equal(result.beta_strings, BETA)
    assert abs(result.amplitudes.ravel() @ VECTORS[:, 0]) == approx(1, abs=1e-9)


@pytest.mark.parametrize("orbitals", [63, 64, 65])
def test_strings_beyond_63_orbitals_are_python_integers(orbitals):
    shift = orbitals - 6
    pairs = [p * (p + 1) // 2 + q for p in range(shift, orbitals) for q in range(shift, p + 1)]
    eri = np.zeros((orbitals * (orbitals + 1) // 2,) * 2)
    eri[np.ix_(pairs, pairs)] = ao2mo.restore(4, H6.eri, 6)
    alpha, beta = ([int(string) << shift for string in strings] for strings in (ALPHA, BETA))
    result = solve(np.pad(H6.h1, (shift, 0)), eri, alpha, beta)
    assert result.energy == approx(ENERGIES[0], abs=1e-10)
    assert result.alpha_strings.tolist() == alpha
    assert result.alpha_strings.dtype == (np.int64 if orbitals < 64 else object)


def test_solves_a_list_of_determinants():
    chosen = np.random.default_rng(1).permutation(len(ALPHA) * len(BETA))[:60]
    rows, columns = np.divmod(chosen, len(BETA))
    result = fastsbd.solve_determinants(H6.h1, H6.eri, ALPHA[rows], BETA[columns], tolerance=1e-9)
    rows, columns = np.searchsorted(ALPHA, result.alpha_strings), np.searchsorted(BETA, result.beta_strings)
    assert_array_equal(rows * len(BETA) + columns, np.sort(chosen))
    matrix = H6.matrix(ALPHA, BETA)[rows, columns][:, rows, columns]
    assert result.energy == approx(np.linalg.eigvalsh(matrix)[0], abs=1e-10)
    assert_allclose(matrix @ result.amplitudes, result.energy * result.amplitudes, atol=1e-8)


def test_a_batch_keeps_its_order():
    subspaces = [(H6.strings(3, count), H6.strings(2, count, seed=2)) for count in (12, 1, 7, 15)]
    results = fastsbd.solve_batch(H6.h1, H6.eri, subspaces)
    assert [result.energy for result in results] == approx([H6.spectrum(*pair)[0][0] for pair in subspaces], abs=1e-10)


@pytest.mark.parametrize("as_list", [False, True])
def test_a_start_with_shuffled_labels_chooses_the_sector(as_list):
    strings = H6.strings(3)
    triplet = solve(alpha=strings, beta=strings, spin_square=2)
    order = np.random.default_rng(1).permutation(len(strings))
    amplitudes = triplet.amplitudes[order]
    if as_list:
        start = fastsbd.Wavefunction(amplitudes.ravel(), np.repeat(strings[order], 20), np.tile(strings, 20))
    else:
        start = fastsbd.Wavefunction(amplitudes, strings[order], strings)
    assert solve(alpha=strings, beta=strings, start=[start], sector="start").energy == approx(triplet.energy, abs=1e-9)
    assert solve(alpha=strings, beta=strings, start=[start]).spin_square == approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"h1": H6.h1[:, :5]}, "not square"),
        ({"h1": H6.h1[0]}, r"shape \(6,\)"),
        ({"h1": np.triu(H6.h1)}, "h1 is not symmetric"),
        ({"h1": H6.h1 + 1e-3j}, "complex"),
        ({"h1": [H6.h1, H6.h1]}, "unrestricted"),
        ({"h1": np.where(np.tri(6), H6.h1, np.nan)}, "finite"),
        ({"eri": H6.eri[:5]}, r"shape \(5, 6, 6, 6\)"),
        ({"eri": H6.eri.transpose(0, 2, 1, 3)}, "physicists"),
        ({"constant": np.inf}, "finite"),
        ({"alpha": []}, "empty"),
        ({"alpha": [0b111, 0b11]}, "electrons"),
        ({"alpha": [0b1000011]}, "beyond the 6 orbitals"),
        ({"alpha": [1 << 64]}, "beyond the 6 orbitals"),
        ({"alpha": np.array([-7])}, "negative"),
        ({"alpha": np.array([[7, 11]])}, "flat"),
        ({"backend": "tpu"}, "auto, cpu, gpu"),
        ({"roots": 0}, "root"),
        ({"roots": 2**40}, "roots.*out of range"),
        ({"max_memory": np.nan}, "max_memory.*out of range"),
        ({"max_memory": -0.5}, "negative"),
        ({"start": [fastsbd.Wavefunction(np.ones((2, 2)), ALPHA, BETA)]}, "labels"),
    ],
)
def test_refuses_bad_values(arguments, message):
    with pytest.raises(ValueError, match=message):
        solve(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"alpha": [7.0]}, "integer"), ({"tolerence": 1e-3}, "unknown option"), ({"roots": "two"}, "roots")],
)
def test_refuses_bad_types(arguments, message):
    with pytest.raises(TypeError, match=message):
        solve(**arguments)


ENTRY_POINTS = {
    "solve": solve,
    "solve_determinants": lambda **options: fastsbd.solve_determinants(H6.h1, H6.eri, ALPHA[:9], BETA, **options),
    "solve_batch": lambda **options: fastsbd.solve_batch(H6.h1, H6.eri, [(ALPHA, BETA)], **options),
}
HINT = fastsbd.Wavefunction(np.ones((len(ALPHA), len(BETA))), ALPHA, BETA)


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
def test_every_option_refuses_the_wrong_type(entry_point):
    wrong = [(name, {}) for name in (*fastsbd.Options.__annotations__, "constant", "comm")]
    wrong += [("symmetry", "off"), ("rdms", "no"), ("amplitudes", 0), ("roots", True), ("roots", np.True_)]
    wrong += [("roots", 2.5), ("roots", 2.0), ("tolerance", "1e-6"), ("tolerance", None), ("spin_square", False)]
    wrong += [("start", HINT), ("start", [HINT.amplitudes]), ("start", ""), ("backend", 0), ("max_memory", "1GB")]
    for name, value in wrong:
        with pytest.raises(TypeError, match=f"^{name} must be"):
            ENTRY_POINTS[entry_point](**{name: value})


def test_other_arguments_refuse_the_wrong_type():
    with pytest.raises(TypeError, match="together must be True or False, or None, not 'no'"):
        ENTRY_POINTS["solve_batch"](together="no")
    with pytest.raises(TypeError, match="electrons must be an integer"):
        fastsbd.all_strings(4, True)
    with pytest.raises(TypeError, match="max_strings must be an integer"):
        fastsbd.read_samples("shots.txt", 4, (2, 2), max_strings="10")


def test_takes_numpy_scalars_and_any_real_number_of_bytes():
    options = {"roots": np.int8(2), "rdms": np.True_, "tolerance": np.float32(1e-7), "backend": np.str_("cpu")}
    for max_memory in (1e9, np.float32(1e9), np.uint64(10**9), np.inf):
        result = solve(**options, constant=np.array(1), start=(HINT,), max_seconds=600, max_memory=max_memory)
        assert_allclose(result.energies, ENERGIES[:2] + 1, rtol=0, atol=1e-10)
        assert np.trace(result.rdms.rdm1) == approx(5)


@pytest.mark.parametrize("max_memory", [1000, 0.5])
def test_refuses_what_does_not_fit(max_memory):
    with pytest.raises(MemoryError):
        solve_large(max_memory=max_memory)


def test_warns_when_unconverged():
    with pytest.warns(fastsbd.ConvergenceWarning, match="product_limit") as caught:
        result = solve_large(max_products=2)
    assert caught[0].filename == __file__
    assert not result.converged


def test_warns_when_the_spin_is_out_of_reach():
    with pytest.warns(fastsbd.ConvergenceWarning, match="spin"):
        assert not solve(alpha=[0b01], beta=[0b10], spin_square=0).spin_target_met


def test_says_what_was_left_out():
    result = pickle.loads(pickle.dumps(solve(amplitudes=False)))
    assert result.energy == approx(ENERGIES[0], abs=1e-10)
    with pytest.raises(AttributeError, match="amplitudes=False"):
        _ = result.amplitudes
    with pytest.raises(AttributeError, match="rdms=True"):
        _ = result.rdms


def test_an_error_in_the_callback_stops_the_solve():
    steps = []

    def give_up(products, energies, residual):
        steps.append(energies[0])
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        solve_large(on_iteration=give_up)
    assert len(steps) == 1


@pytest.mark.parametrize("batch", [False, True])
def test_another_thread_runs_during_a_solve_and_ctrl_c_stops_it(batch):
    chain = hydrogen_chain(12)
    strings = chain.strings(6)
    solving = threading.Event()
    interrupter = threading.Thread(target=lambda: solving.wait() and signal.raise_signal(signal.SIGINT), daemon=True)
    interrupter.start()
    residuals = []

    def begin(products, energies, residual):
        residuals.append(residual)
        solving.set()

    options = {"on_iteration": begin, "tolerance": 1e-11, "backend": "cpu"}
    function, subspace = (fastsbd.solve_batch, [(strings, strings)] * 2) if batch else (fastsbd.solve, strings)
    with pytest.raises(KeyboardInterrupt):
        function(chain.h1, chain.eri, subspace, **options)
    assert min(residuals) > options["tolerance"]


def test_memory_is_flat_over_many_calls():
    def resident_after(calls):
        for _ in range(calls):
            solve(alpha=ALPHA[:4], beta=BETA[:4], rdms=True)
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before = resident_after(200)
    assert resident_after(2000) - before < 500_000
