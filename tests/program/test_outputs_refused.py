"""An output that would destroy a file is refused before the solve, and the intended updates are not."""

import json
import shutil

import numpy as np
import pytest
from program import TIGHT, only_error
from pytest import approx
from reference import System, read_bits, write_bits, write_chain

KEEP_HALF = ["--carryover_type", 1, "--carryover_ratio", 0.5]


def contents(folder) -> dict:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def harmless_refusal(fastsbd, *flags, **options) -> str:
    before = contents(fastsbd.folder)
    message = fastsbd.refusal(*flags, **options)
    assert contents(fastsbd.folder) == before
    return message


@pytest.fixture
def inputs(fastsbd, cation) -> list:
    """The flags of an open shell whose files, and saved states of it, are in the folder."""
    shutil.copy(cation.fcidump, fastsbd.folder / "h6")
    flags = [*cation.flags(fastsbd.folder), "--fcidump", "h6"]
    fastsbd.run(*flags, "--output", "s.h5", "--savename", "wf")
    return [*flags, *KEEP_HALF]


@pytest.mark.parametrize(
    "flags",
    [
        "--carryover_adetfile h6",
        "--carryover_bdetfile ./h6",
        "--carryover_adetfile b.txt",
        "--carryover_bdetfile a.txt",
        "--dump_matrix_form_wf b.txt",
        "--restart s.h5 --json s.h5",
        "--restart s.h5 --carryover_adetfile s.h5",
        "--loadname wf --output wf000000",
        "--loadname wf --json wf000000 --dry_run",
    ],
)
def test_output_over_an_input(fastsbd, inputs, flags):
    assert "it is an input" in harmless_refusal(fastsbd, *inputs, *flags.split())


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("out", "--json out"),
        ("2pRDM.txt", "--rdm 1"),
        ("occ_b.txt", "--prefect"),
        ("carryover.bin", "--prefect"),
        ("new000002", "--savename new --adet_comm_size 3"),
        ("wf000001", "--savename wf"),  # The tail of a longer series, which a save removes.
    ],
)
def test_output_linked_to_an_input(fastsbd, inputs, link, name, flags):
    getattr(fastsbd.folder / name, link)(fastsbd.folder / "h6")
    message = harmless_refusal(fastsbd, *inputs, *flags.split())
    assert name in message
    assert "it is an input" in message


def test_carryover_over_the_samples(fastsbd, h6):
    write_bits(fastsbd.folder / "shots.txt", [0b000111_001011], 12)
    flags = ["--fcidump", h6, "--samples", "shots.txt", *KEEP_HALF, "--carryover_adetfile", "shots.txt"]
    assert "the samples" in harmless_refusal(fastsbd, *flags, ranks=2)


def test_text_carryover_over_a_binary_basis(fastsbd, inputs, cation):
    (fastsbd.folder / "a.bin").write_bytes(bytes(cation.strings(0)))
    assert "input" in harmless_refusal(fastsbd, *inputs, "--adetfile", "a.bin", "--carryover_adetfile", "a.bin")


@pytest.mark.parametrize(
    "flags",
    [
        "--carryover_adetfile new --carryover_bdetfile new",
        "--json new --output dangling",
        "--json new --output here/new",
        "--json s.h5 --output hard",
        "--json 1pRDM.txt --rdm 1",
        "--json davidson_energy.txt --prefect",
        "--json wf000000 --savename wf",
        "--json wf000001 --savename wf",  # It would become a part of the series.
    ],
)
def test_two_outputs_in_one_file(fastsbd, inputs, flags):
    (fastsbd.folder / "dangling").symlink_to("new")
    (fastsbd.folder / "here").symlink_to(".")
    (fastsbd.folder / "hard").hardlink_to(fastsbd.folder / "s.h5")
    assert "two outputs" in harmless_refusal(fastsbd, *inputs, *flags.split())


@pytest.mark.parametrize(
    ("log", "output", "cause"), [("all.log", "all.log", "standard output"), ("h6", "/dev/stdout", "input")]
)
def test_output_and_the_file_behind_standard_output(fastsbd, inputs, log, output, cause):
    with (fastsbd.folder / log).open("a") as file:
        assert cause in only_error(fastsbd.run(*inputs, "--json", output, stdout=file, status=2))


def test_states_and_carryover_replace_what_they_came_from(fastsbd, inputs, cation):
    carryover = ["--carryover_adetfile", "a.txt", "--carryover_bdetfile", "b.txt"]
    first = fastsbd.solve(*inputs, "--loadname", "wf", "--savename", "wf", *carryover)
    second = fastsbd.solve(*inputs, "--restart", "s.h5", "--output", "./s.h5")
    assert first["energy"] == approx(cation.energies[0], abs=1e-10)
    assert second["strings"] == {"alpha": 17 // 2, "beta": 13 // 2}


def test_list_carryover_replaces_its_longer_series(fastsbd, cation):
    system = cation.thinned()
    determinants = read_bits(system.flags(fastsbd.folder)[-1])
    for part in (0, 1):
        write_bits(fastsbd.folder / f"co00000{part}.txt", determinants[part::2], 12)
    basis = ["--fcidump", system.fcidump, "--detfiles", "co000000.txt,co000001.txt"]
    fastsbd.run(*basis, *KEEP_HALF, "--carryovername", "co")
    assert [len(read_bits(path)) for path in fastsbd.folder.glob("co*")] == [len(determinants) // 2]


def test_prefect_carryover_replaces_a_basis_of_whole_bytes(fastsbd):
    write_chain(fastsbd.folder / "h8", 8)
    (fastsbd.folder / "carryover.bin").write_bytes(bytes([0b1111, 0b11110000]))
    fastsbd.run("--fcidump", "h8", "--adetfile", "carryover.bin", "--prefect", *KEEP_HALF)
    assert list((fastsbd.folder / "carryover.bin").read_bytes()) == [0b1111]


def test_alike_spins_share_a_carryover_file(fastsbd, full_ci):
    flags = [*full_ci.flags(fastsbd.folder), *KEEP_HALF, *TIGHT]
    fastsbd.run(*flags, "--carryover_adetfile", "both", "--carryover_bdetfile", "./both")
    weights = np.sum(full_ci.state().reshape(20, 20) ** 2, axis=1)
    assert read_bits(fastsbd.folder / "both") == [full_ci.strings(0)[k] for k in np.argsort(-weights)[:10]]


def test_equal_electron_counts_with_other_strings_do_not(fastsbd, h6):
    flags = [*System.sample(h6, (3, 3), (9, 9)).flags(fastsbd.folder), *KEEP_HALF]
    assert "two outputs" in harmless_refusal(fastsbd, *flags, "--carryover_adetfile", "x", "--carryover_bdetfile", "x")


def test_shared_file_keeps_both_spins_of_a_degenerate_state(fastsbd):
    """Two sites without hopping: alpha on one and beta on the other is a lowest state."""
    lines = ["&FCI NORB=2,NELEC=2,MS2=0 /", "1 1 1 1 1", "1 2 2 2 2", "-1 1 1 0 0", "-1 2 2 0 0", "0 0 0 0 0", ""]
    (fastsbd.folder / "sites").write_text("\n".join(lines))
    flags = ["--fcidump", "sites", "--full_ci", "--symmetry", "off", "--carryover_type", 1]
    fastsbd.run(*flags, "--carryover_adetfile", "both", "--carryover_bdetfile", "both")
    assert sorted(read_bits(fastsbd.folder / "both")) == [1, 2]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--carryover_adetfile a.txt", "--carryover_type is 0"),
        ("--carryover_bdetfile carryover.bin", "--carryover_type is 0"),
        ("--prefect", "--carryover_type is 0"),
        ("--carryover_type 1 --carryover_ratio 0.07 --carryover_bdetfile new", "--carryover_ratio 0.07"),
        ("--carryover_type 2 --carryover_threshold 2 --carryover_adetfile new", "--carryover_threshold 2"),
        ("--carryover_type 3 --carryover_threshold 1 --prefect", "--carryover_threshold 1"),
    ],
)
def test_string_carryover_that_must_be_empty(fastsbd, cation, flags, cause):
    (fastsbd.folder / "carryover.bin").write_text("earlier")
    assert cause in harmless_refusal(fastsbd, *cation.flags(fastsbd.folder), *flags.split())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--carryover_type is 0"),
        ("--carryover_type 1", "--carryover_ratio 0"),
        ("--carryover_type 1 --grow", "--carryover_ratio 0"),
        ("--carryover_type 1 --carryover_ratio 0.001", "--carryover_ratio 0.001"),
        ("--carryover_type 2 --heatbath_truncation 1", "--heatbath_truncation 1"),
    ],
)
def test_list_carryover_that_must_be_empty(fastsbd, cation, flags, cause):
    (fastsbd.folder / "co000000.txt").write_text("earlier")
    basis = cation.thinned().flags(fastsbd.folder)
    assert cause in harmless_refusal(fastsbd, *basis, "--carryovername", "co", *flags.split())


def test_type_0_leaves_new_carryover_files_unwritten(fastsbd, system):
    names = ["--carryover_adetfile", "co", "--carryover_bdetfile", "co", "--prefect"]
    run = fastsbd.run(*system.flags(fastsbd.folder), *(names if system.is_product else ["--carryovername", "co"]))
    assert run.stdout.count("is not written: --carryover_type is 0") == (3 if system.is_product else 1)
    assert not list(fastsbd.folder.glob("c*"))
    assert (fastsbd.folder / "occ_a.txt").exists() == system.is_product


def test_type_0_passes_over_the_empty_file_that_sbd_left(fastsbd, cation):
    (fastsbd.folder / "co").touch()
    assert "co is not written" in fastsbd.run(*cation.flags(fastsbd.folder), "--carryover_adetfile", "co").stdout


def test_dangling_link_is_written_through(fastsbd, cation):
    (fastsbd.folder / "result.json").symlink_to("real.json")
    fastsbd.solve(*cation.flags(fastsbd.folder))
    assert json.loads((fastsbd.folder / "real.json").read_text())["energy"] == approx(cation.energies[0], abs=1e-10)
