"""What a solve returns. Results hold only NumPy arrays and numbers, so they can be pickled."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from fastsbd import _core
from fastsbd._arrays import Floats
from fastsbd._basis import Strings, Wavefunction, from_native


class ConvergenceWarning(RuntimeWarning):
    """A solve ended above its tolerance, or away from its target spin or angular momentum."""


class IntruderWarning(RuntimeWarning):
    """A denominator of PT2 is near zero, or has the wrong sign."""


@dataclass(frozen=True)
class Pt2:
    """Sums over the determinants D outside the basis, with r = H c. Errors are standard errors, and 0 if exact."""

    correction: float
    """Epstein and Nesbet's: the sum of r_D^2 / (E - H_DD)."""
    error: float
    variance: float
    """The sum of r_D^2."""
    variance_error: float
    intruder: str | None
    """Names a determinant for which perturbation theory fails."""


def to_pt2(native: _core.Pt2) -> Pt2:
    return Pt2(native.correction, native.error, native.variance, native.variance_error, native.intruder)


@dataclass(frozen=True, eq=False)
class DensityMatrices:
    """In PySCF's order: ``[p, q]`` is <p+ q>, and ``[p, q, r, s]`` is <p+ r+ s q>."""

    rdm1s: tuple[Floats, Floats]
    """Alpha and beta."""
    rdm2s: tuple[Floats, Floats, Floats]
    """Alpha-alpha, alpha-beta and beta-beta."""

    @property
    def rdm1(self) -> Floats:
        """Summed over spin."""
        return self.rdm1s[0] + self.rdm1s[1]

    @property
    def rdm2(self) -> Floats:
        """Summed over spin."""
        alpha, mixed, beta = self.rdm2s
        return alpha + beta + mixed + mixed.transpose(2, 3, 0, 1)


@dataclass(frozen=True, eq=False)
class State:
    """One eigenstate."""

    energy: float
    """<H>, with the constant term and without any spin penalty."""
    residual: float
    """The norm of H c - E c."""
    sector: str
    """The name of its symmetry sector."""
    spin_square: float | None
    """<S^2>, or None for unrestricted integrals."""
    occupancies: Floats
    """Of shape (2, L): alpha, then beta."""
    rdms: DensityMatrices | None
    """With ``rdms=True``."""
    wavefunction: Wavefunction | None
    """Normalized, with ascending labels; None with ``amplitudes=False``."""
    pt2: Pt2 | None = None
    """With ``pt2=True``, unless the time or the memory ran out."""


@dataclass(frozen=True, eq=False)
class Result:
    """The states in ascending order of energy. Properties in the singular are those of the lowest."""

    states: tuple[State, ...]
    stop: str
    """Why the solve ended: "converged", "stalled", "product_limit", "time_limit" or "memory_limit"."""
    spin_target_met: bool
    products: int
    backend: str
    """Where it ran: "cpu" or "gpu"."""
    seconds: float
    """The time in the C++ solver."""
    timings: dict[str, float] = field(default_factory=dict)
    """With ``timings=True``, the seconds of each phase on the slowest rank."""

    @property
    def converged(self) -> bool:
        return self.stop == "converged"

    @property
    def energies(self) -> Floats:
        return np.array([state.energy for state in self.states])

    @property
    def residuals(self) -> Floats:
        return np.array([state.residual for state in self.states])

    @property
    def energy(self) -> float:
        return self.states[0].energy

    @property
    def spin_square(self) -> float | None:
        return self.states[0].spin_square

    @property
    def occupancies(self) -> Floats:
        return self.states[0].occupancies

    @property
    def rdms(self) -> DensityMatrices:
        if self.states[0].rdms is None:
            raise AttributeError("density matrices are computed only with rdms=True")
        return self.states[0].rdms

    @property
    def pt2(self) -> Pt2:
        if self.states[0].pt2 is None:
            raise AttributeError("PT2 is computed only with pt2=True, and within the time and the memory")
        return self.states[0].pt2

    @property
    def wavefunction(self) -> Wavefunction:
        if self.states[0].wavefunction is None:
            raise AttributeError("the amplitudes were left out by amplitudes=False")
        return self.states[0].wavefunction

    @property
    def amplitudes(self) -> Floats:
        return self.wavefunction.amplitudes

    @property
    def alpha_strings(self) -> Strings:
        return self.wavefunction.alpha_strings

    @property
    def beta_strings(self) -> Strings:
        return self.wavefunction.beta_strings


def _to_state(native: _core.State, amplitudes: bool) -> State:
    occupancies = np.array(native.occupancies())
    orbitals = occupancies.shape[1]
    rdms = None
    if one := native.one_rdms():
        alpha, beta = (block.reshape(orbitals, orbitals) for block in one)
        alpha_alpha, beta_beta, alpha_beta = (block.reshape((orbitals,) * 4) for block in native.two_rdms())
        rdms = DensityMatrices((alpha, beta), (alpha_alpha, alpha_beta, beta_beta))
    wavefunction = from_native(native.wavefunction) if amplitudes else None
    pt2 = None if native.pt2 is None else to_pt2(native.pt2)
    return State(
        native.energy, native.residual, native.sector, native.spin_square, occupancies, rdms, wavefunction, pt2
    )


def to_result(native: _core.Result, amplitudes: bool) -> Result:
    states = tuple(_to_state(state, amplitudes) for state in native.states)
    return Result(
        states,
        native.stop.name,
        native.spin_target_met,
        native.products,
        native.backend,
        native.seconds,
        native.timings(),
    )


def warn_if_unfinished(result: Result) -> None:
    """Called by the public functions, whose caller the warning points to."""
    if not result.converged:
        message = f"not converged ({result.stop}): residual {result.residuals.max():.1e}, {result.products} products"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if not result.spin_target_met:
        warnings.warn("the basis has no state close to the target spin", ConvergenceWarning, stacklevel=3)
    for root, state in enumerate(result.states):
        if state.pt2 is not None and state.pt2.intruder is not None:
            warnings.warn(f"state {root}: {state.pt2.intruder}", IntruderWarning, stacklevel=3)
