"""The states of a fixed basis: in other units, with spin targets, after restarts, and as the log shows their search."""

import re
import resource
from pathlib import Path

import h5py
import pytest
from pytest import approx
from zoo import ZOO, atom

EXAMPLES = Path(__file__).parents[2] / "examples"
WATER = ["--fcidump", EXAMPLES / "h2o.fcidump", "--adetfile", EXAMPLES / "h2o.txt"]


def saved_energies(path: Path) -> list[float]:
    with h5py.File(path) as file:
        return list(file["energies"])


def test_singlets_in_kilocalories(fastsbd):
    flags = ["--full_ci", "--spin_square", 0, "--roots", 5]
    hartree, kcal = (
        fastsbd.solve("--fcidump", ZOO["O2"].write(fastsbd.folder / "fcidump", unit=unit), *flags)
        for unit in (1, 627.5)
    )
    assert kcal["spin_squares"] == approx([0] * 5, abs=1e-6)
    assert kcal["energies"] == approx([627.5 * energy for energy in hartree["energies"]], abs=1e-6)


def test_the_tolerance_tightens_for_a_tiny_hamiltonian(fastsbd):
    hartree, tiny = (
        fastsbd.solve("--fcidump", ZOO["H2O"].write(fastsbd.folder / "fcidump", unit=unit), "--full_ci")
        for unit in (1, 1e-6)
    )
    assert hartree["plan"]["tolerance"] == 1e-6
    assert tiny["plan"]["tolerance"] < 1e-12
    assert tiny["energy"] == approx(1e-6 * hartree["energy"], abs=1e-16)


def test_tiny_integrals_must_have_their_symmetry_too(fastsbd):
    lines = ["&FCI NORB=2,NELEC=2,MS2=0 /", "5e-7 1 1 1 1", "1e-7 2 1 0 0", "3e-7 1 2 0 0", "0.0 0 0 0 0", ""]
    (fastsbd.folder / "fcidump").write_text("\n".join(lines))
    assert "8-fold symmetry" in fastsbd.refusal("--fcidump", "fcidump", "--full_ci")


def test_the_water_triplet_does_not_depend_on_the_number_of_roots(fastsbd):
    energies = [fastsbd.solve(*WATER, "--spin_square", 2, "--roots", roots)["energies"] for roots in (1, 2, 4)]
    assert energies[0] == approx([-75.82018175], abs=1e-7)  # Under the first penalty, 0.1 Ha.
    for fewer in energies[:2]:
        assert fewer == approx(energies[2][: len(fewer)], abs=1e-7)


@pytest.mark.parametrize("stop", ["--iteration 1", "--max_time 0"])
def test_a_stopped_restart_keeps_a_triplet_far_above_the_singlet(fastsbd, stop):
    neon = atom("Ne", 0).write(fastsbd.folder / "fcidump")
    flags = ["--fcidump", neon, "--full_ci", "--spin_square", 2, "--output", "s.h5"]
    triplet = fastsbd.solve(*flags)["energies"]
    again = fastsbd.solve(*flags, "--restart", "s.h5", *stop.split())
    assert again["spin_squares"] == approx([2], abs=1e-6)
    assert saved_energies(fastsbd.folder / "s.h5") == approx(triplet, abs=1e-9)


def test_a_stopped_restart_keeps_forty_roots(fastsbd):
    sites = range(1, 8)
    lines = [f"4.0 {p} {p} {p} {p}" for p in sites] + [f"-1.0 {p + 1} {p} 0 0" for p in sites[:-1]]
    (fastsbd.folder / "fcidump").write_text("\n".join(["&FCI NORB=7,NELEC=7,MS2=1 /", *lines, "0.0 0 0 0 0", ""]))
    flags = ["--fcidump", "fcidump", "--full_ci", "--roots", 40, "--tolerance", 1e-3, "--output", "s.h5"]
    energies = fastsbd.solve(*flags)["energies"]
    fastsbd.run(*flags, "--restart", "s.h5", "--max_time", 0)
    assert all(new <= old + 1e-10 for new, old in zip(saved_energies(fastsbd.folder / "s.h5"), energies, strict=True))


def test_the_log_says_what_is_searched_instead_of_repeating_the_result(fastsbd):
    log = fastsbd.run(*WATER).stdout
    residuals = [float(value) for value in re.findall(r"Davidson iteration \d+\.\d+ \(tol=(.*)\)", log)]
    assert [residual <= 1e-6 for residual in residuals] == [False] * (len(residuals) - 1) + [True]
    assert len(set(re.findall(r"Searching sector (.*) for a lower state", log))) == 7


def test_the_seed_changes_the_start_but_not_the_state(fastsbd):
    first, second = (fastsbd.solve(*WATER, "--seed", seed) for seed in (1, 2))
    assert first["residuals"] != second["residuals"]
    assert first["energy"] == approx(second["energy"], abs=1e-10)


def test_integrals_beyond_the_memory_limit_are_never_allocated(fastsbd):
    (fastsbd.folder / "fcidump").write_text("&FCI NORB=128,NELEC=2,MS2=0 /\n0.5 1 1 1 1\n-1.0 128 1 0 0\n0.0 0 0 0 0\n")
    flags = ["--fcidump", "fcidump", "--full_ci"]

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))

    assert "integrals of 128 orbitals alone" in fastsbd.refusal(
        *flags, "--max_memory", "100MB", status=4, preexec_fn=limit_memory
    )
    assert fastsbd.solve(*flags, "--dry_run")["plan"]["total_bytes"] > 8 * 8256**2
