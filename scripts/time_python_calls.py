"""Times a batch and a large solve from Python, and watches memory over many calls. Needs only fastsbd."""

import argparse
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fastsbd


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])  # The first call warms up.


def time_batch(fcidump: Path, strings_file: Path, options: fastsbd.Options) -> None:
    """Ten subspaces of 500 strings: the 100 lowest of the file, and a different draw from the others."""
    system = fastsbd.read_fcidump(fcidump)
    strings = fastsbd.read_strings(strings_file, system.orbitals)
    random = np.random.default_rng(1)
    draws = [np.concatenate([strings[:100], random.permutation(strings[100:])[:400]]) for _ in range(10)]
    results: list[fastsbd.Result] = []

    def solve() -> None:
        results[:] = fastsbd.solve_batch(system.h1, system.eri, zip(draws, draws, strict=True), **options)

    seconds = median_seconds(solve, 5)
    products = sum(result.products for result in results)
    print(f"10 subspaces of {len(draws[0])} strings: {seconds * 1e3:.1f} ms, {products} products, {results[0].backend}")


def time_large(fcidump: Path, strings_file: Path, options: fastsbd.Options) -> None:
    system = fastsbd.read_fcidump(fcidump)
    strings = fastsbd.read_strings(strings_file, system.orbitals)
    inside: list[float] = []

    def solve() -> None:
        inside.append(fastsbd.solve(system.h1, system.eri, strings, **options).seconds)

    call = median_seconds(solve, 3)
    amplitudes = np.ones(len(strings) ** 2)
    print(
        f"{amplitudes.size} determinants: {call * 1e3:.1f} ms per call, {statistics.median(inside[1:]) * 1e3:.1f} ms of"
        f" it in the C++ solver; a copy of the amplitudes takes {median_seconds(amplitudes.copy, 3) * 1e3:.1f} ms"
    )


def gpu_memory() -> str:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader"]
    return f", GPU {subprocess.check_output(query, text=True).strip()}" if fastsbd.gpu_available() else ""


def watch_memory(calls: int, options: fastsbd.Options) -> None:
    examples = Path(__file__).parents[1] / "examples"
    system = fastsbd.read_fcidump(examples / "h2o.fcidump")
    strings = fastsbd.read_strings(examples / "h2o.txt", system.orbitals)
    start = time.perf_counter()
    for call in range(1, calls + 1):
        fastsbd.solve(system.h1, system.eri, strings[: 20 + call % 20], **options)
        if call in (calls // 10, calls // 2, calls):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"after {call} calls and {time.perf_counter() - start:.1f} s: peak {peak:.1f} MiB{gpu_memory()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=0, help="watch memory over this many small solves")
    parser.add_argument("--batch", type=Path, nargs=2, metavar=("FCIDUMP", "STRINGS"))
    parser.add_argument("--large", type=Path, nargs=2, metavar=("FCIDUMP", "STRINGS"))
    parser.add_argument("--backend", choices=["auto", "cpu", "gpu"], default="auto")
    parser.add_argument("--tolerance", type=float, default=1e-4)
    arguments = parser.parse_args()

    options = fastsbd.Options(backend=arguments.backend, tolerance=arguments.tolerance)
    watch_memory(arguments.calls, options)  # First, so that no larger solve has raised the peak.
    for files, measure in ((arguments.batch, time_batch), (arguments.large, time_large)):
        if files:
            measure(files[0], files[1], options)


if __name__ == "__main__":
    main()
