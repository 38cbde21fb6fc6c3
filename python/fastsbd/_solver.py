"""A solver that outlives one solve."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fastsbd import _core
from fastsbd._arrays import TwoElectron, to_integrals
from fastsbd._basis import StringsLike, Wavefunction, from_native, list_basis, product_basis, to_native
from fastsbd._options import Options, checked_options, to_native_options
from fastsbd._result import Result, to_result, warn_if_unfinished
from fastsbd._types import checked

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def several_ranks(comm: Intracomm | None) -> Intracomm | None:
    """The communicator, or None if it has only this rank."""
    if comm is not None and not hasattr(comm, "py2f"):  # Importing mpi4py for its class would start MPI.
        raise TypeError(f"comm must be an mpi4py communicator, or None, not {comm!r}")
    return comm if comm is not None and comm.size > 1 else None


class NativeSolvers:
    """The library's solver for all ranks of ``comm`` together, and that for this rank alone. Neither warns."""

    def __init__(self, integrals: _core.Integrals, comm: Intracomm | None) -> None:
        self.integrals = integrals
        self._comm = several_ranks(comm)
        self._by_handle: dict[int | None, _core.Solver] = {}

    def set_integrals(self, integrals: _core.Integrals) -> None:
        self.integrals = integrals
        for solver in self._by_handle.values():
            solver.set_integrals(integrals)

    def solve(self, basis: _core.Basis, options: Options) -> Result:
        native = self._solver(self._comm).solve(basis, self._native(options), options.get("on_iteration"))
        return to_result(native, options.get("amplitudes", True))

    def solve_batch(
        self, subspaces: Iterable[tuple[StringsLike, StringsLike]], together: bool | None, options: Options
    ) -> list[Result]:
        together = checked("together", together, bool | None)
        bases = [product_basis(alpha, beta, self.integrals.orbitals) for alpha, beta in subspaces]
        comm = self._comm
        if (
            comm is None
            or together
            or (together is None and len(bases) < comm.size and _core.build_flags["SBD_USE_MPI"])
        ):
            return self._solve_all(bases, comm, options)

        mine: list[Result] | BaseException
        try:
            mine = self._solve_all(bases[comm.rank :: comm.size], None, options)
        except BaseException as error:  # Raised on this rank alone, it would leave the others waiting.
            mine = error
        shares = comm.allgather(mine)
        for share in shares:
            if isinstance(share, BaseException):
                raise share
        return [shares[k % comm.size][k // comm.size] for k in range(len(bases))]

    def evaluate(self, states: Sequence[Wavefunction], options: Options) -> Result:
        natives = [to_native(x, self.integrals.orbitals) for x in checked("states", states, Sequence[Wavefunction])]
        result = self._solver(self._comm).evaluate(natives, self._native(options))
        return to_result(result, options.get("amplitudes", True))

    def apply(self, x: Wavefunction, options: Options) -> Wavefunction:
        return from_native(self._solver(self._comm).apply(to_native(x, self.integrals.orbitals), self._native(options)))

    def forget(self) -> None:
        for solver in self._by_handle.values():
            solver.forget()

    def _solve_all(self, bases: list[_core.Basis], comm: Intracomm | None, options: Options) -> list[Result]:
        natives = self._solver(comm).solve_batch(bases, self._native(options), options.get("on_iteration"))
        return [to_result(native, options.get("amplitudes", True)) for native in natives]

    def _solver(self, comm: Intracomm | None) -> _core.Solver:
        handle = None if comm is None else comm.py2f()
        if handle not in self._by_handle:
            self._by_handle[handle] = _core.Solver(self.integrals, handle)
        return self._by_handle[handle]

    def _native(self, options: Options) -> _core.Options:
        return to_native_options(options, self.integrals.orbitals)


class Solver:
    """Solves one problem after another, like ``fastsbd.solve`` and its kin, whose arguments it takes.

    It keeps its device, its connections to other ranks, the integrals, the tables of the last basis and the last
    states. Those stay on the device, and start the next solve unless that is given a ``start``. The options given here
    are the defaults of every call. Calls from several threads take turns.
    """

    def __init__(
        self,
        h1: ArrayLike,
        eri: TwoElectron,
        *,
        constant: float = 0.0,
        comm: Intracomm | None = None,
        **options: Unpack[Options],
    ) -> None:
        checked_options(options)
        self.options = options
        self._solvers = NativeSolvers(to_integrals(h1, eri, constant), comm)
        self._turn = threading.Lock()

    @property
    def orbitals(self) -> int:
        return self._solvers.integrals.orbitals

    def set_integrals(self, h1: ArrayLike, eri: TwoElectron, *, constant: float = 0.0) -> None:
        """Replace H. The tables of the last basis stay if the symmetry does, and the last states in any case."""
        with self._turn:
            self._solvers.set_integrals(to_integrals(h1, eri, constant))

    def solve(
        self, alpha_strings: StringsLike, beta_strings: StringsLike | None = None, **options: Unpack[Options]
    ) -> Result:
        """Find the lowest states among all pairs of an alpha string and a beta string."""
        with self._turn:
            result = self._solvers.solve(
                product_basis(alpha_strings, beta_strings, self.orbitals), self.options | options
            )
        warn_if_unfinished(result)
        return result

    def solve_determinants(
        self, alpha_strings: StringsLike, beta_strings: StringsLike, **options: Unpack[Options]
    ) -> Result:
        """Likewise in a list of determinants: the k-th alpha string with the k-th beta string."""
        with self._turn:
            result = self._solvers.solve(list_basis(alpha_strings, beta_strings, self.orbitals), self.options | options)
        warn_if_unfinished(result)
        return result

    def solve_batch(
        self,
        subspaces: Iterable[tuple[StringsLike, StringsLike]],
        *,
        together: bool | None = None,
        **options: Unpack[Options],
    ) -> list[Result]:
        """Like ``fastsbd.solve_batch``. It neither uses nor replaces the last states."""
        with self._turn:
            results = self._solvers.solve_batch(subspaces, together, self.options | options)
        for result in results:
            warn_if_unfinished(result)
        return results

    def evaluate(self, states: Sequence[Wavefunction], **options: Unpack[Options]) -> Result:
        """Like ``fastsbd.evaluate``. It neither uses nor replaces the last states."""
        with self._turn:
            result = self._solvers.evaluate(states, self.options | options)
        warn_if_unfinished(result)
        return result

    def apply(self, x: Wavefunction, **options: Unpack[Options]) -> Wavefunction:
        """H x within the basis of x, with the constant term. The result's labels ascend, whatever the order of x's."""
        with self._turn:
            return self._solvers.apply(x, self.options | options)

    def forget(self) -> None:
        """Let go of the last states and of the last basis's tables."""
        with self._turn:
            self._solvers.forget()
