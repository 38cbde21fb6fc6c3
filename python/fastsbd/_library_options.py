"""Written by scripts/make_option_types.py from <sbd/solver/option_table.h>."""

from typing import Literal, TypedDict


class LibraryOptions(TypedDict, total=False):
    tolerance: float
    """Largest residual norm of a converged state."""
    roots: int
    """Number of lowest states."""
    spin_square: float | None
    """Seek states with this S(S+1)."""
    pt2: bool
    """Add the second-order energy and the variance."""
    pt2_error: float
    """The standard error that sampling may leave in PT2; 0 is exact."""
    sector: Literal["lowest", "start"]
    """Search all symmetry sectors, or keep to that of the start."""
    backend: Literal["auto", "cpu", "gpu"]
    """Where to solve."""
    engine: Literal["auto", "factored", "direct"]
    """How to multiply by H."""
    precision: Literal["mixed", "double"]
    """Of the products; results are checked in double precision."""
    symmetry: bool
    """Use point-group and spin-flip symmetry."""
    dense_shortcut: bool
    """Give small sectors a more thorough search."""
    search_space: int
    """Most Davidson vectors; 0 leaves it to the plan."""
    seed: int
    """Of the random part of start vectors, and of samples."""
    timings: bool
    """Time each phase, which slows a GPU down."""
    max_products: int
    """A budget of products with H; 0 is none."""
    max_seconds: float
    """A budget of seconds."""
    max_memory: float
    """Bytes per rank, of GPU and host; 0 is what is free."""
    device: int | None
    """The number of the GPU; by default, the rank's on its node."""
    adet_comm_size: int
    """Ranks that split the alpha strings or the list."""
    bdet_comm_size: int
    """Ranks that split the beta strings."""
    task_comm_size: int
    """Ranks that share the work on one block."""
    shared_memory: bool
    """CPU ranks on one node share their panels."""
    rdms: bool
    """Compute the one- and two-particle density matrices."""
