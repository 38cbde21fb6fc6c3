"""A mistake gets one message that names it, a nonzero status, and no output."""

import pytest
from program import ENVIRONMENT, ITERATIVE


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tolerence 1e-8", "--tolerence"),
        ("stray", "stray"),
        ("--tolerance nan", "--tolerance"),
        ("--tolerance -1", "--tolerance"),
        ("--roots 0", "--roots"),
        ("--roots 1.5", "--roots"),
        ("--backend tpu", "--backend"),
        ("--max_memory lots", "--max_memory"),
        ("--nelec 3", "--nelec"),
        ("--nelec 3,3,3", "--nelec"),
        ("--init 2", "--init"),
        ("--block 0", "--block"),
        ("--bit_length 65", "--bit_length"),
        ("--carryover_type 1 --carryover_ratio 1.5", "--carryover_ratio"),
        ("--carryovername next", "needs a list"),
        ("--max_strings 5", "--samples"),
        ("--plan_ranks 4", "--dry_run"),
        ("--checkpoint_interval 5", "needs --output"),
        ("--adet_comm_size 2", "does not divide"),
        ("--initial_bdeterminant_bitstring 000111", "--initial_adeterminant_bitstring"),
        ("--initial_adeterminant_bitstring 001111", "not among the alpha strings"),
        ("--restart missing.h5", "missing.h5"),
        ("--restart a.txt", "not a FastSBD state file"),
        ("--loadname missing", "missing000000"),
        ("--fcidump missing", "missing"),
        ("--output a.txt", "it is an input"),
        ("--output ./result.json", "two outputs"),
        ("--output .", "folder"),
    ],
)
def test_bad_flags(fastsbd, full_ci, flags, message):
    assert message in fastsbd.refusal(*full_ci.flags(fastsbd.folder), "--json", "result.json", *flags.split())
    assert sorted(path.name for path in fastsbd.folder.iterdir()) == ["a.txt", "b.txt"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("000111\n00111\n", "a.txt:2"), ("000111\n001111\n", "a.txt:2"), ("\n", "a.txt"), ("000011\n", "NELEC")],
)
def test_bad_strings(fastsbd, h6, text, message):
    (fastsbd.folder / "a.txt").write_text(text)
    assert message in fastsbd.refusal("--fcidump", h6, "--adetfile", "a.txt")


@pytest.mark.parametrize(
    "flag",
    ["--json", "--output", "--savename", "--dump_matrix_form_wf", "--carryover_adetfile", "--carryover_bdetfile"],
)
def test_missing_folder_fails_before_the_solve(fastsbd, full_ci, flag):
    assert "cannot write missing/out" in fastsbd.refusal(*full_ci.flags(fastsbd.folder), flag, "missing/out")


def test_too_little_memory_is_refused(fastsbd, full_ci):
    assert fastsbd.refusal(*full_ci.flags(fastsbd.folder), *ITERATIVE, "--max_memory", "1kB", status=4)


def test_gpu_backend_never_falls_back(fastsbd, full_ci, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "CUDA_VISIBLE_DEVICES", "")
    assert "GPU" in fastsbd.refusal(*full_ci.flags(fastsbd.folder), "--backend", "gpu", status=1)


@pytest.mark.parametrize("energy", ["1e100", "1e200", "1e308", "-1e308"])
def test_orbital_energies_that_overflow(fastsbd, energy):
    lines = ["&FCI NORB=2,NELEC=2,MS2=0 /", "0.5 1 1 1 1", "0.5 2 2 2 2", f"{energy} 1 1 0 0", f"{energy} 2 2 0 0"]
    (fastsbd.folder / "huge.fcidump").write_text("\n".join([*lines, "0.0 0 0 0 0", ""]))
    assert "overflowed" in fastsbd.refusal("--fcidump", "huge.fcidump", "--full_ci", status=1)
