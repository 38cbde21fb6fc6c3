"""--output and --restart, and runs that end early."""

import os
import resource
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import ITERATIVE, TIGHT, only_error
from pytest import approx
from reference import System, assert_same_state


def test_file_holds_the_states(fastsbd, system):
    result = fastsbd.solve(*system.flags(fastsbd.folder), "--output", "s.h5", "--roots", 2, "--rdm", 1, *TIGHT)
    with h5py.File(fastsbd.folder / "s.h5") as file:
        assert (file.attrs["format_version"], file.attrs["orbitals"]) == (1, 6)
        assert file.attrs["sign_convention"].startswith(b"PySCF")
        assert all(dataset.fletcher32 for dataset in file.values())
        for name in ("energies", "residuals", "spin_squares"):
            assert file[name][:].tolist() == result[name]

        alpha, beta = file["alpha_strings"][:, 0], file["beta_strings"][:, 0]
        pairs = np.ndindex(file["amplitudes"].shape[1:]) if system.is_product else file["determinants"][:]
        assert [(alpha[a], beta[b]) for a, b in pairs] == system.determinants
        for root in range(2):
            assert_same_state(file["amplitudes"][root], system.state(root))
            assert file["occupancies"][root] == approx(system.occupancies(root), abs=1e-7)
            for name, expected in zip(("rdm1", "rdm2"), system.rdms(root), strict=True):
                np.testing.assert_allclose(file[name][root], expected, atol=1e-7)


@pytest.mark.parametrize(("saving", "loading"), [(0, 0), (2, 3)])
def test_restart_on_other_ranks_resumes_at_the_solution(fastsbd, system, saving, loading):
    flags = [*system.flags(fastsbd.folder), *ITERATIVE, "--output", "s.h5"]
    fastsbd.run(*flags, *TIGHT, ranks=saving)
    result = fastsbd.solve(*flags, "--restart", "s.h5", "--sector", "start", "--block", 2, ranks=loading)
    assert result["energy"] == approx(system.energies[0], abs=1e-10)


def test_restart_in_another_basis(fastsbd, h6, system):
    fastsbd.run(*system.flags(fastsbd.folder), "--output", "s.h5")
    other = System.sample(h6, (3, 2), (15, 14), seed=2)
    for target in (other, other.thinned()):
        result = fastsbd.solve(*target.flags(fastsbd.folder), "--restart", "s.h5", *ITERATIVE)
        assert result["energy"] == approx(target.energies[0], abs=1e-10)


def test_state_of_another_system_is_refused(fastsbd, cation, full_ci):
    fastsbd.run(*cation.flags(fastsbd.folder), "--output", "s.h5")
    assert "3 alpha and 2 beta" in fastsbd.refusal(*full_ci.flags(fastsbd.folder), "--restart", "s.h5")


@pytest.mark.parametrize("damage", ["cut", "flipped", "zeroed", "newer"])
def test_damaged_file_is_refused(fastsbd, cation, damage):
    flags, path = cation.flags(fastsbd.folder), fastsbd.folder / "s.h5"
    fastsbd.run(*flags, "--output", path, "--rdm", 1)
    with h5py.File(path, "r+") as file:
        amplitudes, rdm = (file[name].id.get_chunk_info(0) for name in ("amplitudes", "rdm2"))
        if damage == "newer":
            file.attrs["format_version"] = 2
    data = bytearray(path.read_bytes())
    if damage == "cut":
        del data[-1]
    if damage == "flipped":
        data[rdm.byte_offset] ^= 1
    if damage == "zeroed":
        data[amplitudes.byte_offset : amplitudes.byte_offset + amplitudes.size] = bytes(amplitudes.size)
    path.write_bytes(data)
    assert "s.h5 is damaged" in fastsbd.refusal(*flags, "--restart", "s.h5")


@pytest.mark.parametrize("flag", ["--output", "--dump_matrix_form_wf"])
@pytest.mark.parametrize("room", [10, 5000])
def test_full_disk_leaves_the_earlier_file(fastsbd, full_ci, flag, room):
    (fastsbd.folder / "out").write_text("earlier")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    run = fastsbd.run(*full_ci.flags(fastsbd.folder), flag, "out", preexec_fn=limit_file_size, status=1)
    assert "File too large" in only_error(run)
    assert "Energy = " in run.stdout
    assert [path.read_text() for path in fastsbd.folder.glob("out*")] == ["earlier"]


def test_max_time_saves_and_exits_with_0(fastsbd, cation):
    flags = [*cation.flags(fastsbd.folder), *ITERATIVE, *TIGHT]
    stopped = fastsbd.solve(*flags, "--max_time", 0, "--output", "s.h5")
    assert (stopped["converged"], stopped["stop"]) == (False, "time_limit")
    assert fastsbd.solve(*flags, "--restart", "s.h5")["energy"] == approx(cation.energies[0], abs=1e-10)


def last_child(process) -> int:
    return max(
        int(pid) for path in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in path.read_text().split()
    )


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGUSR1, 0), (signal.SIGTERM, 3)]
)
def test_signal_to_one_rank_saves_and_stops(fastsbd, cation, number, ranks):
    """The first checkpoint goes into a pipe, which holds the solve until the signal has been sent."""
    flags = [*cation.flags(fastsbd.folder), *ITERATIVE, *TIGHT]
    pipe = fastsbd.folder / "held000000"
    os.mkfifo(pipe)
    saving = ["--savename", "held", "--checkpoint_interval", 0, "--output", "s.h5", "--json", "result.json"]
    process = fastsbd.start(fastsbd.command(*flags, *saving, ranks=ranks))
    assert any("Back end" in line for line in process.stdout)
    os.kill(last_child(process) if ranks else process.pid, number)
    reader = os.open(pipe, os.O_RDWR)
    fastsbd.finish(process, status=3)
    os.close(reader)

    assert fastsbd.result()["stop"] == "signal"
    with h5py.File(fastsbd.folder / "s.h5") as file:
        assert file["energies"][0] == fastsbd.result()["energy"]
    assert fastsbd.solve(*flags, "--restart", "s.h5")["energy"] == approx(cation.energies[0], abs=1e-10)


def kill_during_a_save(process, folder: Path) -> bool:
    """Freezes the process again and again until it has a draft that it has begun to fill."""
    with process:
        while True:
            os.kill(process.pid, signal.SIGSTOP)
            if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code != os.CLD_STOPPED:
                return False
            if any(path.stat().st_size > 0 for path in folder.glob("s.h5.partial-*")):
                process.kill()
                return True
            os.kill(process.pid, signal.SIGCONT)
            time.sleep(0.0005)


def test_earlier_file_restarts_after_a_kill_during_a_save(fastsbd, cation):
    flags = [*cation.flags(fastsbd.folder), *ITERATIVE, *TIGHT, "--output", "s.h5"]
    fastsbd.run(*flags)
    command = fastsbd.command(*flags, "--checkpoint_interval", 0)
    assert any(kill_during_a_save(fastsbd.start(command), fastsbd.folder) for _ in range(20))
    assert fastsbd.solve(*flags, "--restart", "s.h5")["energy"] == approx(cation.energies[0], abs=1e-10)
