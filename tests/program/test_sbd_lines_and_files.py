"""The printed lines, flags and result files that SBD's job scripts rely on."""

import re

import numpy as np
import pytest
from program import ITERATIVE, TIGHT, printed
from pytest import approx
from reference import assert_same_state, bits, interleave, read_bits, write_bits

SUMMARY = " Sample-based diagonalization: "


def without_stamps(text: str) -> str:
    return re.sub(r"^ \d{18} sbd: ", "sbd: ", text, flags=re.MULTILINE)


def test_tensor_product_lines(fastsbd, cation):
    text = fastsbd.run(*cation.flags(fastsbd.folder), *ITERATIVE, *TIGHT, "--iteration", 99, "--block", 4).stdout
    assert float(printed(text, SUMMARY + "Energy = ")) == approx(cation.energies[0], abs=1e-10)
    assert printed(text, " Energy = ") == printed(text, SUMMARY + "Energy = ")
    density = [float(number) for number in printed(text, SUMMARY + "density = [").split(",")]
    assert density == approx(cation.occupancies().sum(axis=0), abs=1e-7)
    assert printed(text, SUMMARY + "carryover bitstrings = ") == "[], size = 0"
    for phase in ("helper construction", "init", "davidson", "diagonalization", "mult", "measurement"):
        assert re.fullmatch(r"[\d.]+ \(sec\) ", printed(text, f" Elapsed time for {phase} "))

    steps = re.findall(r"^ Davidson iteration (\d+\.\d+) \(tol=(\S+)\): (\S+)", text, re.MULTILINE)
    assert [step[0] for step in steps[:6]] == ["0.0", "0.1", "0.2", "0.3", "1.0", "1.1"]
    assert float(steps[-1][1]) <= 1e-9
    assert float(steps[-1][2]) == approx(cation.energies[0], abs=1e-10)


def test_general_determinant_lines(fastsbd, cation):
    system = cation.thinned()
    text = without_stamps(fastsbd.run(*system.flags(fastsbd.folder), *TIGHT, "--rdm", 1).stdout)
    energies = re.findall(r"^sbd: Energy = (.*)", text, re.MULTILINE)
    assert [float(energy) for energy in energies] == approx([system.energies[0]] * 2, abs=1e-10)
    assert float(printed(text, "sbd: zero-body + one-body + two-body energy = ")) == approx(system.energies[0])
    assert len(printed(text, "sbd: density = [").split(",")) == 6
    assert re.fullmatch(r"[\d.]+ \(sec\)\]", printed(text, "sbd: end davidson [Elapsed time "))
    assert printed(text, "# tolerance: ") == "1e-9"
    assert " Davidson iteration 0.0 (tol=" in text


def test_default_file_names_and_an_energy_without_exponent(fastsbd, tmp_path):
    (tmp_path / "fcidump.txt").write_text("&FCI NORB=1,NELEC=2,MS2=0 &END\n1.0 1 1 1 1\n-0.500001 1 1 0 0\n")
    (tmp_path / "alphadets.txt").write_text("1\n\n")
    energy = printed(fastsbd.run().stdout, SUMMARY + "Energy = ")
    assert re.fullmatch(r"-0\.\d+", energy)
    assert float(energy) == approx(-2e-6, abs=1e-14)


def test_idle_flags_get_one_note_each_and_the_last_value_wins(fastsbd, full_ci):
    idle = {
        "--method": 3,
        "--shuffle": 1,
        "--eps": 1e-3,
        "--carryoverfile": "x",
        "--max_memory_gb_for_determinants": -1,
    }
    words = [word for pair in idle.items() for word in pair]
    run = fastsbd.run(*full_ci.flags(fastsbd.folder), *words, "--roots", 3, "--roots", 2, "--json", "result.json")
    assert all(printed(run.stdout, f" Note: {flag} has no effect: ") for flag in idle)
    assert fastsbd.result()["energies"] == approx(full_ci.energies[:2], abs=1e-10)


def test_flags_may_have_hyphens(fastsbd, full_ci):
    idle = ["--determinant-distribution", "grid-cyclic", "--determinant-grid-a", 2, "--determinant-grid-b=2"]
    run = fastsbd.run("--fcidump", full_ci.fcidump, "--full-ci", *idle, "--spin-square=2", "--json=a-b.json")
    for flag in ("distribution", "grid_a", "grid_b"):
        assert printed(run.stdout, f" Note: --determinant_{flag} has no effect: ")
    assert "S^2 2.000000" in printed(run.stdout, " State 0: ")
    assert (fastsbd.folder / "a-b.json").exists()


def test_spent_budget_warns_and_exits_with_0(fastsbd, cation):
    run = fastsbd.run(*cation.flags(fastsbd.folder), *ITERATIVE, *TIGHT, "--block", 3, "--json", "result.json")
    result = fastsbd.result()
    assert (result["converged"], result["stop"], result["products"]) == (False, "product_limit", 3)
    assert "warning: not converged" in run.stderr
    assert float(printed(run.stdout, SUMMARY + "Energy = ")) > cation.energies[0]


@pytest.mark.parametrize(
    "flags",
    [
        "--init 1 --seed 5",
        "--initial-adeterminant-bitstring 000111 --initial_bdeterminant_bitstring 000011",
        "--initial_determinant_bitstring 000000011111",
    ],
)
def test_starts_lead_to_the_lowest_state(fastsbd, system, flags):
    result = fastsbd.solve(*system.flags(fastsbd.folder), *ITERATIVE, *flags.split())
    assert result["energy"] == approx(system.energies[0], abs=1e-10)


def test_rdm_files(fastsbd, cation):
    text = fastsbd.run(*cation.flags(fastsbd.folder), "--rdm", 1, *TIGHT).stdout
    one, (aa, bb, ab) = cation.rdms()
    two = (aa + bb + ab + ab.transpose(2, 3, 0, 1)).transpose(0, 2, 1, 3)
    for name, expected in (("1pRDM.txt", one.sum(axis=0)), ("2pRDM.txt", two)):
        table = np.loadtxt(fastsbd.folder / name)
        np.testing.assert_array_equal(table[:, :-1], list(np.ndindex(expected.shape)))
        np.testing.assert_allclose(table[:, -1], expected.ravel(), atol=1e-7)

    constant, one_body = cation.integrals["ECORE"], np.sum(cation.integrals["H1"] * one)
    terms = {
        "Zero-Body": constant,
        "One-Body": one_body,
        "Two-Body": cation.energies[0] - constant - one_body,
        "One-Body + Two-Body": cation.energies[0] - constant,
        "Zero-Body + One-Body + Two-Body": cation.energies[0],
    }
    assert {label: float(printed(text, f" {label} energy = ")) for label in terms} == approx(terms, abs=1e-7)


def test_binary_strings_in_and_binary_dump_out(fastsbd, cation):
    (fastsbd.folder / "a.bin").write_bytes(bytes(reversed(cation.strings(0))))
    fastsbd.run(*cation.flags(fastsbd.folder), "--adetfile", "a.bin", "--dump_matrix_form_wf", "c.BIN", *TIGHT)
    assert_same_state(np.fromfile(fastsbd.folder / "c.BIN"), cation.sbd_state())


def expected_carryover(system, spin, kind, ratio, threshold):
    strings = np.array(system.strings(spin))
    squares = system.state().reshape(len(system.strings(0)), -1) ** 2
    weights = squares.sum(axis=1 - spin)
    order = np.argsort(-weights)
    count = int(ratio * len(order)) if ratio else np.argmax(np.cumsum(weights[order]) > 1 - threshold) + 1
    chosen = (strings[squares.max(axis=1 - spin) > threshold] if kind == 3 else strings[order[:count]]).tolist()
    if kind < 2:
        return chosen
    candidates = [s for s in range(2**system.orbitals) if s.bit_count() == system.electrons[spin]]
    return [s for s in candidates if any((s ^ parent).bit_count() <= 2 for parent in chosen)]


@pytest.mark.parametrize(
    ("kind", "ratio", "threshold"),
    [(1, 0.4, 0.01), (1, 1, 0.01), (1, 0, 0.02), (2, 0.1, 0.01), (3, 0.9, 0.05)],
)
def test_string_carryover(fastsbd, cation, kind, ratio, threshold):
    rule = ["--carryover_type", kind, "--carryover_ratio", ratio, "--carryover_threshold", threshold]
    files = ["--carryover_adetfile", "next_a.txt", "--carryover_bdetfile", "next_b.txt"]
    text = fastsbd.run(*cation.flags(fastsbd.folder), *rule, *files, *TIGHT).stdout
    alpha, beta = (expected_carryover(cation, spin, kind, ratio, threshold) for spin in (0, 1))
    assert [read_bits(fastsbd.folder / name) for name in files[1::2]] == [alpha, beta]

    shown = ", ".join(bits(s, 6) for s in alpha[:4]) + (f" ..., {bits(alpha[-1], 6)}" if len(alpha) > 4 else "")
    assert printed(text, SUMMARY + "carryover bitstrings = ") == f"[{shown}], size = {len(alpha)}"
    squares = cation.state() ** 2
    if kind == 1 and ratio:
        dropped = squares[[b not in beta for _, b in cation.determinants]].sum()
        assert float(printed(text, " truncated weight in carry-over for beta-det = ")) == approx(dropped, abs=1e-7)
    if kind == 3:
        used = 100 * squares[squares > threshold].sum()
        assert float(printed(text, " percentage of wf used in augmentation: ")) == approx(used, abs=1e-5)


def test_determinant_carryover_from_overlapping_files(fastsbd, cation):
    system = cation.thinned()
    determinants = np.array([interleave(*determinant) for determinant in system.determinants])
    write_bits(fastsbd.folder / "first.txt", determinants[:40:-1], 12)
    determinants[:60].astype(np.uint64).tofile(fastsbd.folder / "second.bin")
    rule = ["--carryover_type", 1, "--carryover_ratio", 0.2, "--carryovername", "next"]
    fastsbd.run("--fcidump", system.fcidump, "--detfiles", "first.txt,second.bin", *rule, *TIGHT)
    heaviest = np.argsort(-np.abs(system.state()))[: int(0.2 * len(determinants))]
    assert read_bits(fastsbd.folder / "next000000.txt") == sorted(determinants[heaviest])


def test_prefect_files(fastsbd, cation):
    folder = fastsbd.folder
    text = fastsbd.run(*cation.flags(folder), "--prefect", "--carryover_type", 1, *TIGHT).stdout
    assert float(printed(text, "Davidson energy: ")) == approx(cation.energies[0], abs=1e-10)
    assert np.loadtxt(folder / "davidson_energy.txt") == approx(cation.energies[0], abs=1e-10)
    assert np.array([np.loadtxt(folder / f"occ_{s}.txt") for s in "ab"]) == approx(cation.occupancies(), abs=1e-7)
    assert list((folder / "carryover.bin").read_bytes()) == [s << 2 for s in expected_carryover(cation, 0, 1, 0, 0.01)]
