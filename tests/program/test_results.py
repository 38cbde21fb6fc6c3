"""What a run finds and reports."""

import json
import os
import pty
import re

import numpy as np
import pytest
from program import ENVIRONMENT, ITERATIVE, TIGHT, printed
from pytest import approx
from reference import System, bits, write_bits


def test_json_describes_the_lowest_state(fastsbd, system):
    result = fastsbd.solve(*system.flags(fastsbd.folder), "--backend", "cpu", *ITERATIVE, *TIGHT)
    assert result["energy"] == approx(system.energies[0], abs=1e-10)
    assert result["energies"] == [result["energy"]]
    assert result["converged"] is True
    assert result["residuals"][0] <= 1e-9
    assert result["spin_squares"] == approx([system.spin_square()], abs=1e-7)
    assert [result["occupancies"][spin] for spin in ("alpha", "beta")] == approx(system.occupancies(), abs=1e-7)
    assert result["backend"] == "cpu"
    assert result["determinants"] == len(system.determinants)
    assert result["electrons"] == {"alpha": 3, "beta": 2}
    assert min(result["products"], result["peak_bytes"], *result["seconds"].values()) > 0
    assert {"read", "setup", "solve"} <= result["seconds"].keys()
    assert "NELEC" in result["warnings"][0]


@pytest.mark.parametrize(
    "flags", ["--engine direct", "--engine factored", "--precision double", "--symmetry off", "--search_space 3"]
)
def test_methods_agree(fastsbd, full_ci, flags):
    result = fastsbd.solve("--fcidump", full_ci.fcidump, "--full_ci", *ITERATIVE, *flags.split())
    assert result["energy"] == approx(full_ci.energies[0], abs=1e-10)
    name, value = flags.removeprefix("--").split()
    if name == "symmetry":
        name, value = "sectors", "1"
    assert str(result["plan"][name]) == value


def test_roots_have_their_own_observables(fastsbd, system):
    result = fastsbd.solve(*system.flags(fastsbd.folder), "--roots", 3, *ITERATIVE, *TIGHT)
    assert result["energies"] == approx(system.energies[:3], abs=1e-10)
    assert result["spin_squares"] == approx([system.spin_square(root) for root in range(3)], abs=1e-6)
    assert result["root_occupancies"][2]["beta"] == approx(system.occupancies(2)[1], abs=1e-6)
    assert len(result["sectors"]) == 3


def test_spin_target_selects_a_triplet(fastsbd, full_ci):
    triplet = next(root for root in range(9) if full_ci.spin_square(root) == approx(2))
    result = fastsbd.solve(*full_ci.flags(fastsbd.folder), "--spin_square", 2)
    assert result["energy"] == approx(full_ci.energies[triplet], abs=1e-8)
    assert result["spin_target_met"] is True


def test_missed_spin_target_is_reported(fastsbd, h6):
    closed_shell = System(h6, [(0b111, 0b111)])
    result = fastsbd.solve(*closed_shell.flags(fastsbd.folder), "--spin_square", 2)
    assert result["energy"] == approx(closed_shell.energies[0], abs=1e-10)
    assert result["spin_target_met"] is False
    assert "not reached" in result["warnings"][0]


def test_start_is_a_hint_unless_its_sector_is_kept(fastsbd, tmp_path):
    """Two orbitals with strong exchange: the triplet lies lowest, and the closed shells cannot reach it."""
    (tmp_path / "fcidump.txt").write_text(
        "&FCI NORB=2,NELEC=2,MS2=0 &END\n"
        "1.0 1 1 1 1\n1.0 2 2 2 2\n0.6 1 1 2 2\n0.2 1 2 1 2\n-1.0 1 1 0 0\n-1.0 2 2 0 0\n"
    )
    assert fastsbd.solve("--full_ci", "--init", 0)["energy"] == approx(-2 + 0.6 - 0.2)
    assert fastsbd.solve("--full_ci", "--sector", "start")["energy"] == approx(-2 + 1.0 - 0.2)


def test_nelec_overrides_the_header(fastsbd, h6):
    no_beta = System.sample(h6, (2, 0), (15, 1))
    result = fastsbd.solve("--fcidump", h6, "--full_ci", "--nelec", "1,1", "--nelec", "2,0")
    assert result["energy"] == approx(no_beta.energies[0], abs=1e-10)


@pytest.mark.parametrize(
    ("flags", "determinants"),
    [
        ([], [(a, b) for a in (7, 11, 13) for b in (7, 11, 13)]),
        (["--max_strings", 2], [(a, b) for a in (7, 11) for b in (7, 11)]),
        (["--separate_spins"], [(a, b) for a in (7, 11) for b in (7, 13)]),
        (["--basis", "list"], [(7, 7), (7, 13), (11, 7)]),
    ],
)
def test_samples_become_a_basis(fastsbd, h6, flags, determinants):
    shots = {(7, 7): 50, (11, 7): 9, (7, 13): 2, (3, 7): 4}
    counts = {bits(beta, 6) + bits(alpha, 6): count for (alpha, beta), count in shots.items()}
    (fastsbd.folder / "counts.json").write_text(json.dumps(counts))
    run = fastsbd.run("--fcidump", h6, "--samples", "counts.json", *flags)
    energy = float(printed(run.stdout, " Sample-based diagonalization: Energy = "))
    assert energy == approx(System(h6, determinants).energies[0], abs=1e-10)
    assert "dropped" in run.stdout


def test_unreachable_tolerance_gives_status_3_and_results(fastsbd, full_ci):
    result = fastsbd.solve(*full_ci.flags(fastsbd.folder), "--tolerance", 1e-30, *ITERATIVE, status=3)
    assert (result["converged"], result["stop"]) == (False, "stalled")
    assert result["energy"] == approx(full_ci.energies[0], abs=1e-10)
    assert "not converged" in result["warnings"][0]


def test_thread_count_does_not_change_the_energy(fastsbd, cation):
    result = fastsbd.solve(*cation.flags(fastsbd.folder), *ITERATIVE, env=ENVIRONMENT | {"OMP_NUM_THREADS": "3"})
    assert result["energy"] == approx(cation.energies[0], abs=1e-10)


def test_dry_run_plans_without_solving(fastsbd, full_ci):
    flags = [*full_ci.flags(fastsbd.folder), "--dry_run", "--output", "state.h5"]
    alone = fastsbd.solve(*flags)["plan"]
    shared = fastsbd.solve(*flags, "--plan_ranks", 6)["plan"]
    assert np.prod(list(shared["grid"].values())) == 6
    assert shared["vector_bytes"] < alone["vector_bytes"]
    assert shared["traffic_bytes"] > alone["traffic_bytes"] == 0
    assert not list(fastsbd.folder.glob("state.h5*"))


def test_timings_are_printed_and_stored(fastsbd, full_ci):
    run = fastsbd.run(*full_ci.flags(fastsbd.folder), *ITERATIVE, "--timings", "--json", "result.json")
    names = [timing["name"] for timing in fastsbd.result()["timings"]]
    assert names[0] == "read"
    assert any("product" in name for name in names)
    assert all(re.search(rf"^ {re.escape(name)} +\d+ ", run.stdout, re.MULTILINE) for name in names)


def test_version_and_json_list_the_same_build_flags(fastsbd, full_ci):
    result = fastsbd.solve(*full_ci.flags(fastsbd.folder))
    flags = [f"{name}={value}" for name, value in result["build_flags"].items()]
    assert fastsbd.run("--version").stdout.splitlines() == [f"FastSBD {result['version']}", *flags]


def test_help_has_examples(fastsbd):
    assert "fastsbd --fcidump h2o.fcidump" in fastsbd.run("--help").stdout


def test_long_phase_shows_progress_on_a_terminal(fastsbd, h6):
    """Reading lasts until this test feeds the pipe."""
    strings = fastsbd.folder / "alphadets.txt"
    os.mkfifo(strings)
    screen, terminal = pty.openpty()
    process = fastsbd.start(fastsbd.command("--fcidump", h6), stderr=terminal)
    os.close(terminal)
    assert os.read(screen, 100).startswith(b"\r reading ...")
    write_bits(strings, [7, 11], 6)
    assert "\r" not in fastsbd.finish(process).stdout
    os.close(screen)
