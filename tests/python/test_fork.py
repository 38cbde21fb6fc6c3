"""Each test starts this file anew, to choose the threads and to start CUDA or not, and calls the function it names."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pytest import approx

import fastsbd

WATER = Path(__file__).parents[2] / "examples" / "h2o"
SYSTEM = fastsbd.read_fcidump(WATER.with_suffix(".fcidump"))
STRINGS = fastsbd.read_strings(WATER.with_suffix(".txt"), SYSTEM.orbitals)


def solve(backend="cpu", strings=STRINGS[:100]):
    return fastsbd.solve(SYSTEM.h1, SYSTEM.eri, strings, backend=backend)


def energy_and_threads():
    return solve().energy, len(list(Path("/proc/self/task").iterdir()))


def in_child(function, *arguments, method="fork"):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout=60)


def parent_and_child_keep_their_threads():
    expected = solve().energy
    for _ in range(2):
        energy, threads = in_child(energy_and_threads)
        assert energy == approx(expected, abs=1e-10)
        assert threads >= 2
        assert solve().energy == approx(expected, abs=1e-10)


def another_thread_may_be_solving():
    expected = solve().energy
    with ThreadPoolExecutor(1) as beside:
        solves = [beside.submit(solve) for _ in range(10)]
        results = [in_child(solve) for _ in range(3)] + [future.result() for future in solves]
    assert [result.energy for result in results] == approx([expected] * 13, abs=1e-10)


def a_child_leaves_the_gpu_to_its_parent():
    strings = fastsbd.all_strings(SYSTEM.orbitals, 4)  # Enough for "auto" to want a GPU.
    first = in_child(solve, "gpu", strings)
    assert (first.backend, solve("auto", strings).backend) == ("gpu", "gpu")

    child = in_child(solve, "auto", strings)
    assert (child.backend, child.energy) == ("cpu", approx(first.energy, abs=1e-9))
    assert not in_child(gpu_available_after_release)
    with pytest.raises(RuntimeError, match=r"forked.*spawn"):
        in_child(solve, "gpu")
    assert in_child(solve, "gpu", method="spawn").backend == solve("gpu").backend == "gpu"


def gpu_available_after_release():
    fastsbd.release_cached_memory()
    return fastsbd.gpu_available()


def run_anew(check):
    threads = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    subprocess.run([sys.executable, __file__, check.__name__], check=True, timeout=200, env=os.environ | threads)


@pytest.mark.parametrize("check", [parent_and_child_keep_their_threads, another_thread_may_be_solving])
def test_a_forked_child_solves(check):
    run_anew(check)


def test_a_forked_child_of_a_gpu_solve_uses_the_cpu():
    if not fastsbd.gpu_available():
        pytest.skip("no GPU is available")
    run_anew(a_child_leaves_the_gpu_to_its_parent)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
