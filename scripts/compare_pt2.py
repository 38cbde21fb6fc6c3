"""Times the PT2 of one product of strings in fastsbd, PyCI and TrimCI: of the same state, on the same cores.

The clock runs from integrals and amplitudes in memory to the correction. The peers come from PyPI:

    pip install qc-pyci trimci
"""

import argparse
import os
import time
from collections.abc import Callable

import numpy as np
import pyci
from trimci.trimci_core import fast_expansion

import fastsbd


def report(name: str, correction: Callable[[], float]) -> None:
    start = time.perf_counter()
    value = correction()
    print(f"{name:10} {value:.10f} {time.perf_counter() - start:9.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fcidump")
    parser.add_argument("strings")
    parser.add_argument("--screening", type=float, default=1e-8, help="of the peers, on |H c|")
    arguments = parser.parse_args()

    system = fastsbd.read_fcidump(arguments.fcidump)
    strings = fastsbd.read_strings(arguments.strings, system.orbitals)
    solver = fastsbd.Solver(system.h1, system.eri, backend="cpu")
    state = solver.solve(strings, tolerance=1e-9)
    solver.forget()
    report("fastsbd", lambda: solver.evaluate([state.wavefunction], pt2=True, pt2_error=0).pt2.correction)

    orbitals = np.arange(system.orbitals)
    high, low = np.maximum.outer(orbitals, orbitals), np.minimum.outer(orbitals, orbitals)
    pairs = high * (high + 1) // 2 + low
    eri = system.eri[pairs[:, :, None, None], pairs]
    alpha, beta = (np.array(half, np.uint64).ravel() for half in np.meshgrid(strings, strings, indexing="ij"))
    amplitudes = state.amplitudes.ravel()

    def of_trimci() -> float:
        config = fast_expansion.PT2Config()
        config.eps_hc_filter, config.norm_target, config.verbose = arguments.screening, 1.0, 0
        given = alpha, beta, amplitudes, state.energy, system.h1, eri.ravel(), system.orbitals, config
        return float(fast_expansion.compute_pt2_exact_for_experiment(*given).delta_pt2)

    def of_pyci() -> float:
        electrons = int(strings[0]).bit_count()
        hamiltonian = pyci.secondquant_op(0.0, system.h1, np.ascontiguousarray(eri.transpose(0, 2, 1, 3)))
        basis = pyci.fullci_wfn(system.orbitals, electrons, electrons, np.stack([alpha, beta], 1)[:, :, None])
        threads = len(os.sched_getaffinity(0))
        total = pyci.compute_enpt2(hamiltonian, basis, amplitudes, state.energy, arguments.screening, threads)
        return float(total - state.energy)

    report("TrimCI", of_trimci)
    report("PyCI", of_pyci)


if __name__ == "__main__":
    main()
