"""Readers for the files of the ``fastsbd`` program. Bad input raises ValueError with the file, line and cause."""

import logging
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from fastsbd import _core
from fastsbd._arrays import Floats, unpack_integrals
from fastsbd._basis import Strings, Wavefunction, from_native, labels, product_basis, to_integers
from fastsbd._types import check_integers, checked

FilePath: TypeAlias = str | os.PathLike[str]
_Content = TypeVar("_Content")


def _read(reader: Callable[[_core.Remarks], _Content]) -> _Content:
    remarks = _core.Remarks()
    content = reader(remarks)
    for note in remarks.notes:
        logging.getLogger("fastsbd").info(note)
    for warning in remarks.warnings:
        warnings.warn(warning, stacklevel=3)
    return content


@dataclass(frozen=True, eq=False)
class Fcidump:
    """The contents of an FCIDUMP, in the forms that ``solve`` takes."""

    h1: Floats
    """Of shape (L, L), or (2, L, L) for unrestricted orbitals."""
    eri: Floats
    """In PySCF's 4-fold packing. Unrestricted orbitals add a first axis: alpha-alpha, alpha-beta, beta-beta."""
    constant: float
    orbitals: int
    electrons: int | None
    """NELEC, as the header has it."""
    twice_spin: int | None
    """MS2, as the header has it."""


def read_fcidump(path: FilePath) -> Fcidump:
    """Read integrals from an FCIDUMP, plain or compressed."""
    file = _read(lambda remarks: _core.Fcidump(path, remarks))
    integrals = file.integrals()
    h1, eri = unpack_integrals(integrals)
    return Fcidump(h1, eri, integrals.constant, integrals.orbitals, file.electrons, file.twice_spin)


def read_strings(path: FilePath, orbitals: int) -> Strings:
    """Read the strings of one spin, as ``--adetfile`` does. They come back ascending and distinct."""
    check_integers(orbitals=orbitals)
    return to_integers(_read(lambda remarks: _core.read_strings(path, orbitals, remarks)))


def read_determinants(
    paths: FilePath | Sequence[FilePath], orbitals: int, *, bit_length: int = _core.default_bit_length
) -> tuple[Strings, Strings]:
    """Read determinants as ``--detfiles`` does. Returns their alpha and beta halves, for ``solve_determinants``."""
    check_integers(orbitals=orbitals, bit_length=bit_length)
    files = [paths] if isinstance(paths, str | os.PathLike) else paths
    return labels(_read(lambda remarks: _core.read_determinants(files, orbitals, bit_length, remarks)))


def read_samples(
    path: FilePath,
    orbitals: int,
    electrons: tuple[int, int],
    *,
    basis: Literal["merged", "separate", "determinants"] = "merged",
    max_strings: int = 0,
) -> tuple[Strings, Strings]:
    """Read Qiskit's counts as ``--samples`` does, and return the alpha and beta strings of the valid shots.

    With equal electron counts, "merged" gives both spins the strings of both halves, and "separate" does not.
    "determinants" gives the halves of each shot, for ``solve_determinants``. ``max_strings`` keeps the most frequent.
    """
    check_integers(orbitals=orbitals, max_strings=max_strings)
    if checked("basis", basis, str) not in _core.SampleBasis.__members__:
        raise ValueError(f"basis is {basis!r}; the choices are {', '.join(_core.SampleBasis.__members__)}")
    kind = _core.SampleBasis[basis]
    return labels(_read(lambda remarks: _core.read_samples(path, orbitals, electrons, kind, max_strings, remarks)))


def read_states(path: FilePath) -> tuple[Floats, list[Wavefunction]]:
    """Read the energies and wavefunctions of an HDF5 file that ``--output`` wrote, and verify its checksums."""
    states = _core.read_state_file(path)
    return np.array([state.energy for state in states]), [from_native(state.wavefunction) for state in states]


def read_sbd_checkpoint(prefix: FilePath, orbitals: int, *, bit_length: int = _core.default_bit_length) -> Wavefunction:
    """Read the files that ``--savename`` wrote, here or in RIKEN SBD, and convert their signs to PySCF's."""
    check_integers(orbitals=orbitals, bit_length=bit_length)
    return from_native(_core.read_sbd_checkpoint(os.fspath(prefix), product_basis([0], None, orbitals), bit_length))
