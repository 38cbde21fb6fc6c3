"""Runs under mpirun."""

import os
import shutil
import subprocess
from itertools import product

import h5py
import numpy as np
import pytest
from program import ENVIRONMENT, ITERATIVE, MPIRUN, TIGHT, only_error, printed, require_mpi
from pytest import approx
from reference import System, assert_same_state, write_bits
from zoo import diatomic

GRIDS = [grid for grid in product(range(1, 7), repeat=3) if np.prod(grid) in (1, 2, 3, 4, 6)]


@pytest.mark.parametrize("grid", GRIDS, ids=str)
@pytest.mark.parametrize("shared_memory", ["on", "off"])
def test_every_grid(fastsbd, cation, grid, shared_memory):
    alpha, beta, tasks = grid
    flags = [*cation.flags(fastsbd.folder), "--adet_comm_size", alpha, "--bdet_comm_size", beta, *ITERATIVE]
    result = fastsbd.solve(*flags, "--shared_memory", shared_memory, ranks=alpha * beta * tasks)
    assert result["energy"] == approx(cation.energies[0], abs=1e-10)
    if result["build_flags"]["SBD_USE_RANK_DISTRIBUTION"]:
        assert tuple(result["plan"]["grid"].values()) == grid
    if shared_memory == "off":
        assert "shared memory" not in result["plan"]["transport"]


@pytest.mark.parametrize("ranks", [3, 4])
def test_automatic_grid_prints_once_and_writes_everything(fastsbd, system, ranks):
    flags = [*system.flags(fastsbd.folder), "--roots", 2, "--rdm", 1, "--output", "s.h5", "--json", "result.json"]
    run = fastsbd.run(*flags, *ITERATIVE, *TIGHT, ranks=ranks)
    assert printed(run.stdout, " State 1: ")
    assert run.stderr.count("warning") == 1
    result = fastsbd.result()
    assert result["energies"] == approx(system.energies[:2], abs=1e-10)
    assert result["ranks"] == len(result["counters"]["sent_bytes"]) == ranks
    with h5py.File(fastsbd.folder / "s.h5") as file:
        assert_same_state(file["amplitudes"][1], system.state(1))
        np.testing.assert_allclose(file["rdm2"][0], system.rdms()[1], atol=1e-7)


def test_more_ranks_than_strings_and_a_shorter_series_over_a_longer(fastsbd, h6):
    tiny = System.sample(h6, (3, 3), (2, 2))
    flags = [*tiny.flags(fastsbd.folder), *ITERATIVE, "--savename", "wf"]
    for more, ranks, files in ((["--adet_comm_size", 3, "--bdet_comm_size", 2], 6, 6), (["--loadname", "wf"], 2, 1)):
        assert fastsbd.solve(*flags, *more, ranks=ranks)["energy"] == approx(tiny.energies[0], abs=1e-10)
        assert len(list(fastsbd.folder.glob("wf*"))) == files


def test_inputs_are_read_once(fastsbd, h6):
    """A pipe delivers its contents to one reader."""
    small = System.sample(h6, (3, 3), (1, 1))
    command = fastsbd.command("--fcidump", h6, "--json", "result.json", ranks=3)
    os.mkfifo(fastsbd.folder / "alphadets.txt")
    process = fastsbd.start(command)
    write_bits(fastsbd.folder / "alphadets.txt", small.strings(0), 6)
    fastsbd.finish(process)
    assert fastsbd.result()["energy"] == approx(small.energies[0], abs=1e-10)


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--typo 1", "--typo"), ("--adetfile missing.txt", "missing.txt"), ("--adet_comm_size 2", "does not divide")],
)
def test_error_that_all_ranks_share(fastsbd, cation, flags, message):
    assert message in fastsbd.refusal(*cation.flags(fastsbd.folder), *flags.split(), ranks=3)


def test_failed_write_strands_no_rank(fastsbd, cation):
    (fastsbd.folder / "wf000001").mkdir()
    run = fastsbd.run(*cation.flags(fastsbd.folder), "--savename", "wf", "--adet_comm_size", 3, ranks=3, status=2)
    assert "wf000001" in only_error(run)
    assert [path.name for path in fastsbd.folder.glob("wf*")] == ["wf000001"]


@pytest.mark.parametrize("fault", [["--restart", "missing.h5"], ["--typo"]], ids=["agreed", "unseen by rank 0"])
def test_error_on_some_ranks_stops_all(fastsbd, cation, fault):
    require_mpi()
    flags = cation.flags(fastsbd.folder)
    fastsbd.run(*flags, "--output", "s.h5")
    sound = fastsbd.command(*flags, "--restart", "s.h5")
    process = fastsbd.start([*MPIRUN, "-np", "1", *sound, ":", "-np", "2", *sound, *fault])
    message = only_error(fastsbd.finish(process, status=2))
    assert message.startswith("rank 1: ")
    assert fault[-1] in message


def test_ranks_have_the_launchers_cores_unless_the_user_binds_them(fastsbd, cation):
    require_mpi()
    if len(os.sched_getaffinity(0)) < 2 or not shutil.which("orterun"):
        pytest.skip("this needs two cores and Open MPI 4")
    environment = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("OMP_")}
    command = fastsbd.command(*cation.flags(fastsbd.folder), "--backend", "cpu", "--json", "result.json")

    def threads(*launcher):
        fastsbd.finish(fastsbd.start([*launcher, *command], env=environment))
        return int(fastsbd.result()["plan"]["device"].split()[0])

    assert threads("mpirun", "-np", "1") == threads()
    bound = ["mpirun", "-np", "1", "--bind-to", "core"]
    assert threads(*bound) == int(subprocess.check_output([*bound, "nproc"], env=environment))
    assert threads("mpirun", "-np", "1", "taskset", "-c", str(max(os.sched_getaffinity(0)))) == 1
    assert threads("mpirun", "--oversubscribe", "-np", "2") == threads() // 2


def test_a_sharded_list_gives_the_files_of_a_whole_one(fastsbd, h6):
    system = [*System.sample(h6, (3, 2), (12, 10)).thinned().flags(fastsbd.folder), "--spin_complete"]
    flags = [*system, *TIGHT, "--carryover_type", 3, "--heatbath_cutoff", 1e-2]
    contents = []
    for ranks in (1, 3):
        outputs = ["--output", "s.h5", "--savename", "wf", "--carryovername", "next"]
        energy = fastsbd.solve(*flags, *outputs, ranks=ranks)["energy"]
        for start in (["--fcidump", h6, "--restart", "s.h5", "--evaluate"], [*system, "--loadname", "wf"]):
            again = fastsbd.solve(*start, ranks=4 - ranks)
            assert again["energy"] == approx(energy, abs=1e-10)
        with h5py.File(fastsbd.folder / "s.h5") as file:
            determinants, amplitudes = file["determinants"][:].tolist(), file["amplitudes"][0]
        carried = "".join(path.read_text() for path in sorted(fastsbd.folder.glob("next*")))
        contents.append((amplitudes, determinants, carried))
    assert_same_state(contents[0][0], contents[1][0])
    assert contents[0][1:] == contents[1][1:]


def test_more_ranks_allow_a_longer_list(fastsbd, tmp_path):
    nitrogen = diatomic("N", "N", 1.3, orbitals=14).write(tmp_path / "fcidump")
    flags = ["--fcidump", nitrogen, "--grow", "--heatbath_cutoff", 1e-7, "--tolerance", 1e-3, "--max_memory", "8MB"]
    alone, together = (fastsbd.solve(*flags, ranks=ranks) for ranks in (1, 4))
    assert alone["stop"] == together["stop"] == "memory_limit"
    assert together["determinants"] > 2 * alone["determinants"]
