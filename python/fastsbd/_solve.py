"""The solving functions, each a solver that is used once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fastsbd._arrays import TwoElectron, to_integrals
from fastsbd._basis import StringsLike, Wavefunction, list_basis, product_basis
from fastsbd._options import Options
from fastsbd._result import Result, warn_if_unfinished
from fastsbd._solver import NativeSolvers

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def solve(
    h1: ArrayLike,
    eri: TwoElectron,
    alpha_strings: StringsLike,
    beta_strings: StringsLike | None = None,
    *,
    constant: float = 0.0,
    comm: Intracomm | None = None,
    **options: Unpack[Options],
) -> Result:
    """Find the lowest states among all pairs of an alpha string and a beta string.

    Args:
        h1: One-electron integrals, of shape (L, L). For unrestricted orbitals, those of alpha and of beta.
        eri: Two-electron integrals (pq|rs) in chemists' order, of shape (L, L, L, L) or in PySCF's 4-fold or 8-fold
            packing. For unrestricted orbitals, the alpha-alpha, alpha-beta and beta-beta blocks.
        alpha_strings: Integers whose bit p is orbital p, in any order and with any duplicates.
        beta_strings: Likewise; by default the alpha strings.
        constant: Added to every energy.
        comm: An mpi4py communicator. All its ranks pass the same arguments, solve together, and get the result.
        **options: See ``Options``.

    Raises:
        TypeError: An option is unknown, or of the wrong type.
        ValueError: The integrals, strings or options are unusable.
        MemoryError: The problem does not fit.
        RuntimeError: The back end is missing, or failed.

    Warns:
        ConvergenceWarning: The tolerance or the target spin was not reached.
    """
    integrals = to_integrals(h1, eri, constant)
    result = NativeSolvers(integrals, comm).solve(
        product_basis(alpha_strings, beta_strings, integrals.orbitals), options
    )
    warn_if_unfinished(result)
    return result


def solve_determinants(
    h1: ArrayLike,
    eri: TwoElectron,
    alpha_strings: StringsLike,
    beta_strings: StringsLike,
    *,
    constant: float = 0.0,
    comm: Intracomm | None = None,
    **options: Unpack[Options],
) -> Result:
    """Like ``solve``, in a list of determinants: the k-th alpha string with the k-th beta string."""
    integrals = to_integrals(h1, eri, constant)
    result = NativeSolvers(integrals, comm).solve(list_basis(alpha_strings, beta_strings, integrals.orbitals), options)
    warn_if_unfinished(result)
    return result


def solve_batch(
    h1: ArrayLike,
    eri: TwoElectron,
    subspaces: Iterable[tuple[StringsLike, StringsLike]],
    *,
    constant: float = 0.0,
    comm: Intracomm | None = None,
    together: bool | None = None,
    **options: Unpack[Options],
) -> list[Result]:
    """Like ``solve``, for each pair of alpha and beta strings in ``subspaces``.

    They share the set-up of the integrals, and small ones run concurrently. With ``comm``, every rank gets every
    result. If ``together`` is true, all ranks solve each subspace in turn; if false, they share the subspaces out. By
    default they share them out, unless that would leave ranks idle.
    """
    results = NativeSolvers(to_integrals(h1, eri, constant), comm).solve_batch(subspaces, together, options)
    for result in results:
        warn_if_unfinished(result)
    return results


def evaluate(
    h1: ArrayLike,
    eri: TwoElectron,
    states: Sequence[Wavefunction],
    *,
    constant: float = 0.0,
    comm: Intracomm | None = None,
    **options: Unpack[Options],
) -> Result:
    """What ``solve`` would report of given states over one basis, such as saved ones, without solving.

    It normalizes them, and warns if one is no eigenstate to within the tolerance.
    """
    result = NativeSolvers(to_integrals(h1, eri, constant), comm).evaluate(states, options)
    warn_if_unfinished(result)
    return result
