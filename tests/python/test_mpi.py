"""Each test starts this file under mpirun, where it calls the function of that name on three ranks."""

import subprocess
import sys

import numpy as np
import pytest
from molecules import EXAMPLES
from pytest import approx

import fastsbd

SYSTEM = fastsbd.read_fcidump(EXAMPLES / "h2o.fcidump")
STRINGS = fastsbd.read_strings(EXAMPLES / "h2o.txt", SYSTEM.orbitals)
SUBSPACES = [(STRINGS[:count], STRINGS[: count // 2]) for count in (60, 8, 40, 25)]


def all_get_the_results_of_one_rank(comm):
    expected = fastsbd.solve_batch(SYSTEM.h1, SYSTEM.eri, SUBSPACES)
    for count, together in ((4, None), (4, True), (2, None), (2, False)):
        results = fastsbd.solve_batch(SYSTEM.h1, SYSTEM.eri, SUBSPACES[:count], comm=comm, together=together)
        for result, alone in zip(results, expected[:count], strict=True):
            assert result.energy == approx(alone.energy, abs=1e-10)
            assert abs(np.vdot(result.amplitudes, alone.amplitudes)) == approx(1, abs=1e-9)
    group = comm.Split(comm.rank % 2)
    result = fastsbd.solve(SYSTEM.h1, SYSTEM.eri, *SUBSPACES[comm.rank % 2], comm=group)
    assert result.energy == approx(expected[comm.rank % 2].energy, abs=1e-10)


def all_grow_the_list_of_one_rank(comm):
    alone, together = (
        fastsbd.grow(SYSTEM.h1, SYSTEM.eri, (4, 4), cutoff=1e-3, pt2=True, comm=ranks) for ranks in (None, comm)
    )
    assert (together.energy, together.pt2.correction) == approx((alone.energy, alone.pt2.correction), abs=1e-7)


def an_error_on_one_rank_stops_all(comm):
    with pytest.raises(ValueError, match="root"):
        fastsbd.solve_batch(SYSTEM.h1, SYSTEM.eri, SUBSPACES[:3], comm=comm, roots=33 if comm.rank == 1 else 1)

    def fail_on_rank_1(*_):
        if comm.rank == 1:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError if comm.rank == 1 else KeyboardInterrupt):
        fastsbd.solve(SYSTEM.h1, SYSTEM.eri, STRINGS, comm=comm, on_iteration=fail_on_rank_1)


@pytest.mark.skipif(not fastsbd.build_flags["SBD_USE_MPI"], reason="the build has no MPI")
@pytest.mark.parametrize(
    "check", [all_get_the_results_of_one_rank, all_grow_the_list_of_one_rank, an_error_on_one_rank_stops_all]
)
def test_on_three_ranks(check):
    command = ["mpirun", "-n", "3", sys.executable, "-m", "mpi4py", __file__, check.__name__]
    subprocess.run(command, check=True, timeout=120)


if __name__ == "__main__":
    from mpi4py import MPI

    globals()[sys.argv[1]](MPI.COMM_WORLD)
