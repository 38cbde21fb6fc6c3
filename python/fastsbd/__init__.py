"""The lowest eigenstates of an electronic Hamiltonian within selected determinants, on GPUs and CPUs.

``fastsbd.sqd`` plugs the solver into qiskit-addon-sqd, and ``fastsbd.pyscf`` into PySCF's CASCI and CASSCF.
"""

from fastsbd._basis import Wavefunction, all_strings
from fastsbd._core import build_flags, gpu_available, release_cached_memory
from fastsbd._core import version as __version__
from fastsbd._grow import Extrapolation, Grown, RotatedOrbitals, Round, grow, spin_complete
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
from fastsbd._result import ConvergenceWarning, DensityMatrices, IntruderWarning, Pt2, Result, State
from fastsbd._solve import evaluate, solve, solve_batch, solve_determinants
from fastsbd._solver import Solver

__all__ = [
    "ConvergenceWarning",
    "DensityMatrices",
    "Extrapolation",
    "Fcidump",
    "Grown",
    "IntruderWarning",
    "Options",
    "Pt2",
    "Result",
    "RotatedOrbitals",
    "Round",
    "Solver",
    "State",
    "Wavefunction",
    "__version__",
    "all_strings",
    "build_flags",
    "evaluate",
    "gpu_available",
    "grow",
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
    "spin_complete",
]
