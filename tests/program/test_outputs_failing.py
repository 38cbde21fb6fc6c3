"""What fails during or after the solve costs nothing but itself."""

import os
import resource
from itertools import combinations, combinations_with_replacement

import h5py
import numpy as np
import pytest
from program import ITERATIVE, TIGHT, only_error
from pytest import approx
from reference import interleave, write_bits


def saved_energy(fastsbd) -> float:
    with h5py.File(fastsbd.folder / "s.h5") as file:
        return file["energies"][0]


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))


def test_failed_checkpoints_warn_once_and_the_solve_ends(fastsbd, cation):
    saving = ["--output", "s.h5", "--savename", "wf", "--checkpoint_interval", 0, "--json", "result.json"]
    run = fastsbd.run(*cation.flags(fastsbd.folder), *ITERATIVE, *TIGHT, *saving, preexec_fn=limit_file_size, status=1)
    assert run.stderr.count("warning: a checkpoint failed") == 1
    assert "s.h5" in only_error(run)
    assert fastsbd.result()["energy"] == approx(cation.energies[0], abs=1e-10)
    assert (fastsbd.folder / "wf000000").exists()
    assert not list(fastsbd.folder.glob("s.h5*"))


def test_save_succeeds_once_there_is_room_again(fastsbd, cation):
    """The SBD checkpoint goes into a pipe, which holds the solve until the limit has been lifted."""
    pipe = fastsbd.folder / "held000000"
    os.mkfifo(pipe)
    saving = ["--output", "s.h5", "--savename", "held", "--checkpoint_interval", 0]
    command = fastsbd.command(*cation.flags(fastsbd.folder), *ITERATIVE, *saving)
    process = fastsbd.start(command, preexec_fn=limit_file_size)
    assert any("a checkpoint failed" in line for line in process.stderr)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    reader = os.open(pipe, os.O_RDWR)
    fastsbd.finish(process)
    os.close(reader)
    assert saved_energy(fastsbd) == approx(cation.energies[0], abs=1e-10)


OUTPUTS = ["s.h5", "wf000000", "dump", "1pRDM.txt", "2pRDM.txt", "davidson_energy.txt", "occ_a.txt", "occ_b.txt"]
OUTPUTS += ["alpha", "beta", "carryover.bin", "result.json"]


@pytest.mark.parametrize(("failing", "ranks"), [*((name, 0) for name in OUTPUTS), ("s.h5", 3), ("wf000000", 2)])
def test_one_failed_output_leaves_the_others(fastsbd, cation, failing, ranks):
    (fastsbd.folder / failing).symlink_to("/dev/full")
    flags = "--output s.h5 --savename wf --dump_matrix_form_wf dump --rdm 1 --prefect --json result.json"
    flags += " --carryover_type 1 --carryover_adetfile alpha --carryover_bdetfile beta"
    run = fastsbd.run(*cation.flags(fastsbd.folder), *flags.split(), ranks=ranks, status=1)
    assert only_error(run) == f"cannot write {failing}: No space left on device"
    assert [name for name in OUTPUTS if (fastsbd.folder / name).stat().st_size == 0] == [failing]


def test_failed_checkpoint_strands_no_rank(fastsbd, cation):
    (fastsbd.folder / "wf000000").symlink_to("/dev/full")
    saving = ["--savename", "wf", "--output", "s.h5", "--checkpoint_interval", 0]
    run = fastsbd.run(*cation.flags(fastsbd.folder), *ITERATIVE, *saving, ranks=2, status=1)
    assert run.stderr.count("warning: a checkpoint failed") == 1
    assert saved_energy(fastsbd) == approx(cation.energies[0], abs=1e-10)


@pytest.mark.parametrize("ranks", [0, 2])
def test_carryover_that_turns_out_empty_leaves_the_earlier_file(fastsbd, system, ranks):
    earlier = fastsbd.folder / "co000000.txt"
    earlier.write_text("earlier")
    product = ["--carryover_threshold", 0.9999, "--carryover_adetfile", earlier]
    rule = product if system.is_product else ["--heatbath_truncation", 0.9999, "--carryovername", "co"]
    flags = [*system.flags(fastsbd.folder), "--carryover_type", 3, *rule, "--output", "s.h5"]
    assert f"{rule[0]} 0.9999 selects nothing" in only_error(fastsbd.run(*flags, ranks=ranks, status=1))
    assert earlier.read_text() == "earlier"
    assert saved_energy(fastsbd) == approx(system.energies[0], abs=1e-10)


def test_results_outlive_an_expansion_that_runs_out_of_memory(fastsbd):
    """Each of 400 determinants has 84,000 excitations, and few of them in common."""
    orbitals, generator = 32, np.random.default_rng(1)
    pairs = [f"{q} {p}" for p, q in combinations_with_replacement(range(1, orbitals + 1), 2)]
    indices = [*(f"{rs} {pq}" for pq, rs in combinations(pairs, 2)), *(f"{pq} 0 0" for pq in pairs), "0 0 0 0"]
    lines = (f"{generator.uniform(-0.1, 0.1)} {index}\n" for index in indices)
    (fastsbd.folder / "dense").write_text(f"&FCI NORB={orbitals},NELEC=32,MS2=0 /\n" + "".join(lines))
    strings = [sum(1 << int(p) for p in generator.permutation(orbitals)[:16]) for _ in range(400)]
    write_bits(fastsbd.folder / "d.txt", (interleave(string, string) for string in strings), 2 * orbitals)

    flags = ["--fcidump", "dense", "--detfiles", "d.txt", "--backend", "cpu", "--output", "s.h5"]
    # A random start that is never improved has weight on every determinant.
    flags += ["--init", 1, "--sector", "start", "--block", 1, *ITERATIVE, "--json", "result.json"]
    expansion = ["--carryover_type", 2, "--heatbath_cutoff", 0, "--carryovername", "co"]

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)

    run = fastsbd.run(*flags, *expansion, preexec_fn=limit_memory, status=4)
    assert "the carryover is not written" in only_error(run)
    assert "sbd: Energy = " in run.stdout
    assert saved_energy(fastsbd) == fastsbd.result()["energy"]
    assert not list(fastsbd.folder.glob("co*"))
