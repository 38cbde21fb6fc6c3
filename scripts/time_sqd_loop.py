"""Times the solver's share of qiskit-addon-sqd's recovery loop: fastsbd, the default solver, and sbd-eigensolver.

The loop runs with fastsbd. The other solvers then get the very same subspaces, so all do the same work.
"""

import argparse
import importlib.util
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import ao2mo
from qiskit.primitives import BitArray
from qiskit_addon_sqd import fermion

import fastsbd
import fastsbd.sqd

Solver = Callable[..., list[fermion.SCIResult]]


class Timed:
    """A solver that remembers its calls, their energies and their time."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.calls: list[tuple[Any, ...]] = []
        self.energies: list[float] = []
        self.seconds = np.zeros(2)  # On the wall, and on the processor over all threads.

    def __call__(self, *arguments: Any) -> list[fermion.SCIResult]:
        start = time.perf_counter(), time.process_time()
        results = self.solver(*arguments)
        self.seconds += np.subtract((time.perf_counter(), time.process_time()), start)
        self.calls.append(arguments)
        self.energies += [result.energy for result in results]
        return results


def peers(tolerance: float) -> dict[str, Solver]:
    solvers: dict[str, Solver] = {"default (PySCF)": partial(fermion.solve_sci_batch, tol=tolerance**2)}
    if importlib.util.find_spec("sbd") is None:
        print("sbd-eigensolver is not installed, and is left out")
    else:
        from sbd import sbd_solver

        solvers["sbd-eigensolver"] = partial(sbd_solver.solve_sci_batch, sbd_config={"eps": tolerance})
    return solvers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fcidump", type=Path)
    parser.add_argument("counts", type=Path, help="Qiskit's counts, as JSON")
    parser.add_argument("--samples_per_batch", type=int, default=300)
    parser.add_argument("--batches", type=int, default=3)
    parser.add_argument("--iterations", type=int, default=3)
    parser.add_argument("--tolerance", type=float, default=1e-9**0.5, help="on the residual; the default is PySCF's")
    arguments = parser.parse_args()

    system = fastsbd.read_fcidump(arguments.fcidump)
    if system.electrons is None:
        parser.error("the FCIDUMP has no NELEC")
    beta = (system.electrons - (system.twice_spin or 0)) // 2
    ours = Timed(partial(fastsbd.sqd.solve_sci_batch, tolerance=arguments.tolerance, backend="cpu"))
    result = fermion.diagonalize_fermionic_hamiltonian(
        system.h1,
        ao2mo.restore(1, system.eri, system.orbitals),
        BitArray.from_counts(json.loads(arguments.counts.read_text()), num_bits=2 * system.orbitals),
        arguments.samples_per_batch,
        system.orbitals,
        (system.electrons - beta, beta),
        num_batches=arguments.batches,
        max_iterations=arguments.iterations,
        symmetrize_spin=system.electrons == 2 * beta,
        sci_solver=ours,
        seed=1,
    )
    solvers = {"fastsbd": ours}
    for name, solver in peers(arguments.tolerance).items():
        solvers[name] = Timed(solver)
        for call in ours.calls:
            solvers[name](*call)

    sizes = [len(alpha) * len(beta) for call in ours.calls for alpha, beta in call[0]]
    energy = result.energy + system.constant
    print(f"{len(sizes)} subspaces of {min(sizes)} to {max(sizes)} determinants; E = {energy:.8f}")
    print(f"{'solver':16} {'wall s':>9} {'ratio':>6} {'CPU s':>9} {'ratio':>6}  largest energy difference")
    for name, timed in solvers.items():
        times = (f"{theirs:9.3f} {theirs / own:6.1f}" for theirs, own in zip(timed.seconds, ours.seconds, strict=True))
        print(f"{name:16}", *times, f" {np.abs(np.subtract(timed.energies, ours.energies)).max():.0e}")


if __name__ == "__main__":
    main()
