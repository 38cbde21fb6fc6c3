"""The lowest eigenstates of an electronic Hamiltonian within selected determinants, on GPUs and CPUs.

``fastsbd.sqd`` plugs the solver into qiskit-addon-sqd, and ``fastsbd.pyscf`` into PySCF's CASCI and CASSCF.
"""

from fastsbd._basis import Wavefunction, all_strings
from fastsbd._core import build_flags, gpu_available, release_cached_memory
from fastsbd._core import version as __version__
from fastsbd._options import Options
from fastsbd._readers import (
    Fcidump,
    read_determinants,
    read_fcidump,
    read_samples,
    read_sbd_checkpoint,
    read_states,
    read_strings,
)
from fastsbd._result import ConvergenceWarning, DensityMatrices, Result, State
from fastsbd._solve import solve, solve_batch, solve_determinants
from fastsbd._solver import Solver

__all__ = [
    "ConvergenceWarning",
    "DensityMatrices",
    "Fcidump",
    "Options",
    "Result",
    "Solver",
    "State",
    "Wavefunction",
    "__version__",
    "all_strings",
    "build_flags",
    "gpu_available",
    "read_determinants",
    "read_fcidump",
    "read_samples",
    "read_sbd_checkpoint",
    "read_states",
    "read_strings",
    "release_cached_memory",
    "solve",
    "solve_batch",
    "solve_determinants",
]
