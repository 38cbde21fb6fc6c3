"""The solving functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fastsbd import _core
from fastsbd._arrays import TwoElectron, to_integrals
from fastsbd._basis import StringsLike, list_basis, product_basis
from fastsbd._options import Options, to_native_options
from fastsbd._result import Result, to_result, warn_if_unfinished
from fastsbd._types import checked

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
    result = solve_together(integrals, product_basis(alpha_strings, beta_strings, integrals.orbitals), comm, options)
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
    result = solve_together(integrals, list_basis(alpha_strings, beta_strings, integrals.orbitals), comm, options)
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
    together = checked("together", together, bool | None)
    _check_communicator(comm)
    integrals = to_integrals(h1, eri, constant)
    bases = [product_basis(alpha, beta, integrals.orbitals) for alpha, beta in subspaces]
    if comm is None or comm.size == 1:
        results = _solve_alone(integrals, bases, options)
    elif together or (together is None and len(bases) < comm.size and _core.build_flags["SBD_USE_MPI"]):
        results = [solve_together(integrals, basis, comm, options) for basis in bases]
    else:
        results = _share_out(integrals, bases, comm, options)
    for result in results:
        warn_if_unfinished(result)
    return results


def solve_together(integrals: _core.Integrals, basis: _core.Basis, comm: Intracomm | None, options: Options) -> Result:
    """One solve on all ranks, without warnings."""
    _check_communicator(comm)
    handle = comm.py2f() if comm is not None and comm.size > 1 else None
    settings = to_native_options(options, integrals.orbitals)
    native = _core.solve(integrals, basis, settings, options.get("on_iteration"), handle)
    return to_result(native, options.get("amplitudes", True))


def _check_communicator(comm: object) -> None:
    if comm is not None and not hasattr(comm, "py2f"):  # Importing mpi4py for its class would start MPI.
        raise TypeError(f"comm must be an mpi4py communicator, or None, not {comm!r}")


def _solve_alone(integrals: _core.Integrals, bases: Sequence[_core.Basis], options: Options) -> list[Result]:
    settings = to_native_options(options, integrals.orbitals)
    natives = _core.solve_batch(integrals, bases, settings, options.get("on_iteration"))
    return [to_result(native, options.get("amplitudes", True)) for native in natives]


def _share_out(integrals: _core.Integrals, bases: list[_core.Basis], comm: Intracomm, options: Options) -> list[Result]:
    mine: list[Result] | BaseException
    try:
        mine = _solve_alone(integrals, bases[comm.rank :: comm.size], options)
    except BaseException as error:  # Raised on this rank alone, it would leave the others waiting.
        mine = error
    shares = comm.allgather(mine)
    for share in shares:
        if isinstance(share, BaseException):
            raise share
    return [shares[k % comm.size][k // comm.size] for k in range(len(bases))]
