"""--pt2, --evaluate and the kinds of growth, against PySCF."""

import signal
from pathlib import Path

import numpy as np
import pytest
from program import TIGHT, only_error
from pyscf import ao2mo, fci
from pyscf.tools import fcidump
from pytest import approx
from reference import System, write_bits, write_chain
from zoo import ZOO, Species

EXAMPLES = Path(__file__).parents[2] / "examples"
WATER = ["--fcidump", EXAMPLES / "h2o.fcidump"]


@pytest.fixture(params=["product", "list"])
def system(request, tmp_path):
    write_chain(tmp_path / "h7.fcidump", 7)
    product = System.sample(tmp_path / "h7.fcidump", (4, 3), (22, 18))
    return product if request.param == "product" else product.thinned()


def pt2_by_pyscf(system: System, root: int) -> tuple[float, float]:
    vector, orbitals, electrons = system._in_full_space(root)
    integrals = system.integrals["H1"], system.integrals["H2"], orbitals, electrons
    r = fci.direct_spin1.contract_2e(fci.direct_spin1.absorb_h1e(*integrals, 0.5), vector, orbitals, electrons).ravel()
    gaps = fci.direct_spin1.make_hdiag(*integrals) + system.integrals["ECORE"] - system.energies[root]
    r[system._full_positions] = 0
    return -np.sum(r**2 / gaps), r @ r


@pytest.mark.parametrize("ranks", [0, 3])
def test_every_root_has_its_correction_and_variance(fastsbd, system, ranks):
    flags = [*system.flags(fastsbd.folder), "--tolerance", 1e-12, "--roots", 2, "--pt2", "--pt2_error", 0]
    result = fastsbd.solve(*flags, ranks=ranks)
    corrections, variances = zip(*(pt2_by_pyscf(system, root) for root in range(2)), strict=True)
    assert result["root_pt2"] == approx(corrections, abs=1e-10)
    assert result["root_variances"] == approx(variances, abs=1e-10)
    assert (result["pt2"], result["variance"]) == (result["root_pt2"][0], result["root_variances"][0])
    assert [result["pt2_error"], *result["root_pt2_errors"]] == [0, 0, 0]


@pytest.mark.parametrize("ranks", [0, 2])
def test_saved_states_need_no_second_solve(fastsbd, system, ranks):
    solved = fastsbd.solve(*system.flags(fastsbd.folder), *TIGHT, "--roots", 2, "--pt2", "--output", "s.h5")
    again = fastsbd.solve("--fcidump", system.fcidump, "--restart", "s.h5", "--evaluate", "--pt2", ranks=ranks)
    assert (again["products"], again["converged"], again["basis"]) == (2, True, solved["basis"])
    for field in ("energies", "root_pt2", "root_variances", "spin_squares"):
        assert again[field] == approx(solved[field], abs=1e-10)


def test_saved_states_of_other_integrals_are_not_passed_off_as_converged(fastsbd):
    fastsbd.run("--fcidump", ZOO["N2"].write(fastsbd.folder / "near"), "--full_ci", "--output", "s.h5")
    far = ZOO["N2 dissociated"].write(fastsbd.folder / "far")
    result = fastsbd.solve("--fcidump", far, "--restart", "s.h5", "--evaluate")
    assert not result["converged"]
    assert "--evaluate does not solve" in result["warnings"][0]
    assert "electrons" in fastsbd.refusal("--fcidump", far, "--restart", "s.h5", "--evaluate", "--nelec", "1,1")
    assert "orbitals" in fastsbd.refusal(*WATER, "--restart", "s.h5", "--evaluate")


def test_a_basis_without_the_leading_determinant_gets_a_warning_that_names_it(fastsbd):
    strings = sorted((EXAMPLES / "h2o.txt").read_text().split())
    (fastsbd.folder / "a.txt").write_text("\n".join(strings[1:30]))
    (warning,) = fastsbd.solve(*WATER, "--adetfile", "a.txt", "--pt2")["warnings"]
    assert "alpha" in warning and strings[0] in warning and "PT2" in warning


def test_states_are_written_even_if_pt2_does_not_fit(fastsbd):
    """Of many orbitals, one determinant needs little, but its excitations much."""
    path = Species("He 0 0 0; He 0 0 1.5", basis="aug-cc-pvdz", orbitals=18).write(fastsbd.folder / "he2", field=0.01)
    flags = ["--fcidump", path, "--detfiles", write_bits(fastsbd.folder / "d.txt", [0b1111], 36)]
    result = fastsbd.solve(*flags, "--pt2", "--max_memory", "450kB", "--output", "s.h5", status=4)
    assert "pt2" not in result
    assert result["warnings"] == ["PT2 is missing: it does not fit in memory"]
    assert fastsbd.solve("--fcidump", path, "--restart", "s.h5", "--evaluate", "--pt2")["energy"] == approx(
        result["energy"]
    )


def test_a_signal_ends_growth_with_the_last_round(fastsbd):
    command = fastsbd.command(*WATER, "--grow", "--heatbath_cutoff", 1e-9, "--pt2", "--json", "result.json")
    process = fastsbd.start(command)
    next(line for line in process.stdout if "Round 2" in line)
    process.send_signal(signal.SIGTERM)
    fastsbd.finish(process, status=3)
    result = fastsbd.result()
    assert (result["stop"], result["rounds"][-1]["energy"]) == ("signal", result["energy"])
    assert "PT2 is missing: a signal stopped it" in result["warnings"]


def test_extrapolation_is_closer_than_it_says(fastsbd):
    """The uncertainty covers the full CI in nine of ten cases."""
    ratios = []
    for seed, name in enumerate(list(ZOO)[::2]):
        system = ["--fcidump", ZOO[name].write(fastsbd.folder / "fcidump", seed, field=0.002)]
        exact = fastsbd.solve(*system, "--full_ci")["energy"]
        result = fastsbd.solve(*system, "--grow", "--max_determinants", 150, "--pt2")
        if result["pt2"] < -1e-7 and result["extrapolation_error"] is not None:
            ratios.append(abs(result["extrapolated_energy"] - exact) / result["extrapolation_error"])
    assert len(ratios) >= 15
    assert np.quantile(ratios, 0.9) < 1


@pytest.mark.parametrize(
    "limit", ["--heatbath_cutoff 1e-3", "--max_determinants 3000", "--basis product --max_strings 60"]
)
def test_extrapolation_is_far_closer_than_the_correction(fastsbd, limit):
    exact = fastsbd.solve(*WATER, "--full_ci")["energy"]
    result = fastsbd.solve(*WATER, "--grow", "--pt2", "--pt2_error", 0, *limit.split())
    assert abs(result["extrapolated_energy"] - exact) < result["extrapolation_error"] < -result["pt2"] / 4


@pytest.mark.parametrize("ranks", [0, 2])
def test_natural_orbitals_come_with_their_integrals_and_rotation(fastsbd, ranks):
    flags = ["--grow", "--max_determinants", 1000, "--output", "s.h5"]
    plain = fastsbd.solve(*WATER, *flags)
    natural = fastsbd.solve(*WATER, *flags, "--natural_orbitals", ranks=ranks)
    assert natural["energy"] < plain["energy"] - 1e-4

    old, new = (fcidump.read(str(path), verbose=False) for path in (WATER[1], fastsbd.folder / "rotated.fcidump"))
    rotation = np.loadtxt(fastsbd.folder / "rotation.txt")
    np.testing.assert_allclose(new["H1"], rotation.T @ old["H1"] @ rotation, atol=1e-12)
    np.testing.assert_allclose(new["H2"], ao2mo.restore(8, ao2mo.full(old["H2"], rotation), old["NORB"]), atol=1e-12)
    again = fastsbd.solve("--fcidump", "rotated.fcidump", "--restart", "s.h5", "--evaluate")
    assert (again["converged"], again["energy"]) == (True, approx(natural["energy"], abs=1e-10))
    assert "rotated.fcidump" in fastsbd.refusal("--fcidump", "rotated.fcidump", "--grow", "--natural_orbitals")


@pytest.mark.parametrize("limit", ["--heatbath_cutoff 3e-3", "--max_time 0.1"])
def test_natural_orbitals_never_replace_a_better_restart(fastsbd, limit):
    saved = fastsbd.solve(*WATER, "--grow", "--heatbath_cutoff", 2e-4, "--output", "s.h5")
    flags = ["--restart", "s.h5", "--output", "s.h5", "--checkpoint_interval", 0, "--grow", "--natural_orbitals"]
    assert fastsbd.solve(*WATER, *flags, *limit.split())["energy"] < saved["energy"] + 1e-8
    again = fastsbd.solve("--fcidump", "rotated.fcidump", "--restart", "s.h5", "--evaluate")
    assert again["energy"] < saved["energy"] + 1e-8


@pytest.mark.parametrize("flags", ["--max_products 2", "--tolerance 0.1", "--max_products 2 --basis product"])
def test_the_uncertainty_covers_what_the_solve_has_left(fastsbd, flags):
    result = fastsbd.solve(*WATER, "--grow", "--pt2", *flags.split())
    assert (
        abs(result["extrapolated_energy"] - fastsbd.solve(*WATER, "--full_ci")["energy"])
        < result["extrapolation_error"]
    )


def test_a_state_of_no_definite_spin_has_no_uncertainty_to_offer(fastsbd):
    lines = [f"30.0 {p} {p} {p} {p}\n-1.0 {p} {p % 8 + 1} 0 0" for p in range(1, 9)]
    (fastsbd.folder / "ring").write_text("\n".join(["&FCI NORB=8,NELEC=6,MS2=0 /", *lines, "0.0 0 0 0 0", ""]))
    result = fastsbd.solve("--fcidump", "ring", "--grow", "--pt2", "--max_determinants", 500)
    miss = result["extrapolated_energy"] - fastsbd.solve("--fcidump", "ring", "--full_ci")["energy"]
    assert result["extrapolation_error"] is None or abs(miss) < result["extrapolation_error"]


def test_sampled_strings_are_refined_at_the_same_size(fastsbd):
    flags = [*WATER, "--samples", EXAMPLES / "h2o-counts.json", "--max_strings", 30]
    sampled = fastsbd.solve(*flags)
    refined = fastsbd.solve(*flags, "--grow", "--basis", "product", "--dump_matrix_form_wf", "c.txt")
    assert (refined["basis"], refined["strings"]) == ("product", {"alpha": 30, "beta": 30})
    assert refined["energy"] < sampled["energy"] - 1e-4


def test_a_list_that_is_closed_under_spin_has_pure_states(fastsbd):
    flags = [*WATER, "--detfiles", EXAMPLES / "h2o-determinants.txt", "--roots", 2]
    given, closed = fastsbd.solve(*flags), fastsbd.solve(*flags, "--spin_complete")
    assert given["spin_squares"][0] > 1e-6
    assert closed["spin_squares"] == approx(np.round(closed["spin_squares"]), abs=1e-9)
    assert closed["determinants"] > given["determinants"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--full_ci --pt2_error 0", "requires --pt2"),
        ("--full_ci --pt2 --pt2_error -1", "--pt2_error"),
        ("--full_ci --spin_complete", "needs a list"),
        ("--full_ci --natural_orbitals", "--grow"),
        ("--full_ci --basis product", "--samples or --grow"),
        ("--grow --max_strings 10", "--basis product"),
        ("--grow --basis product --max_determinants 10", "--max_strings"),
        ("--grow --basis product --spin_complete", "needs a list"),
        ("--nelec 2,0 --grow --basis product --max_strings 2 --roots 3", "2 by 1 strings"),
        ("--evaluate", "--restart"),
        ("--evaluate --restart s.h5 --roots 2", "no meaning"),
    ],
)
def test_flags_that_would_be_ignored_are_refused(fastsbd, flags, cause):
    assert cause in only_error(fastsbd.run(*WATER, *flags.split(), status=2))
