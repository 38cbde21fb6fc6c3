"""The ``sci_solver`` of qiskit-addon-sqd.

diagonalize_fermionic_hamiltonian(..., sci_solver=fastsbd.sqd.solve_sci_batch)
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit_addon_sqd.fermion import SCIResult, SCIState

from fastsbd._basis import Strings, check_electrons
from fastsbd._solve import solve_batch
from fastsbd._types import checked

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from fastsbd._options import Options

__all__ = ["solve_sci", "solve_sci_batch"]


def solve_sci_batch(
    ci_strings: Sequence[tuple[Strings, Strings]],
    one_body_tensor: ArrayLike,
    two_body_tensor: ArrayLike,
    norb: int,
    nelec: tuple[int, int],
    *,
    spin_sq: float | None = None,
    tol: float | None = None,
    max_cycle: int | None = None,
    comm: Intracomm | None = None,
    together: bool | None = None,
    **options: Unpack[Options],
) -> list[SCIResult]:
    """Find the lowest state in each product of alpha and beta strings.

    Args:
        ci_strings: Pairs of alpha and beta strings.
        one_body_tensor: Of shape (L, L).
        two_body_tensor: Of shape (L, L, L, L), in chemists' order.
        norb: L.
        nelec: The alpha and beta electrons, which the strings must have.
        spin_sq: Seek the lowest state with this S(S+1).
        tol: The default solver's tolerance on the energy. Its square root is that on the residual.
        max_cycle: Accepted for scripts written for the default solver, and not used: a solve runs until it converges,
            or to ``max_products``.
        comm: An mpi4py communicator; see ``fastsbd.solve_batch``.
        together: See ``fastsbd.solve_batch``.
        **options: See ``fastsbd.Options``. ``rdms=True`` fills ``rdm1`` and ``rdm2``.
    """
    if np.shape(one_body_tensor)[-1:] != (norb,):
        raise ValueError(f"norb is {norb}, but one_body_tensor has shape {np.shape(one_body_tensor)}")
    for strings in ci_strings:
        check_electrons(strings, nelec)
    checked("max_cycle", max_cycle, int | None)
    options.setdefault("spin_square", checked("spin_sq", spin_sq, float | None))
    if (tol := checked("tol", tol, float | None)) is not None:
        options.setdefault("tolerance", math.sqrt(tol))

    results = []
    for result in solve_batch(one_body_tensor, two_body_tensor, ci_strings, comm=comm, together=together, **options):
        state = SCIState(result.amplitudes, result.alpha_strings, result.beta_strings, norb, nelec)
        rdms = (result.rdms.rdm1, result.rdms.rdm2) if options.get("rdms") else ()
        results.append(SCIResult(result.energy, state, tuple(result.occupancies), *rdms))
    return results


def solve_sci(
    ci_strings: tuple[Strings, Strings],
    one_body_tensor: ArrayLike,
    two_body_tensor: ArrayLike,
    norb: int,
    nelec: tuple[int, int],
    **keywords: Any,
) -> SCIResult:
    """Like ``solve_sci_batch``, for one pair of alpha and beta strings."""
    return solve_sci_batch([ci_strings], one_body_tensor, two_body_tensor, norb, nelec, **keywords)[0]
