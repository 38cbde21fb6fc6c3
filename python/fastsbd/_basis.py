"""Occupation strings as Python sees them, integers whose bit p is orbital p, and amplitudes labelled with them."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastsbd import _core
from fastsbd._arrays import Floats, to_real
from fastsbd._types import check_integers

StringsLike: TypeAlias = Iterable[SupportsIndex]
Strings: TypeAlias = NDArray[Any]
"""int64 up to 63 orbitals, and Python integers from 64 on, as in qiskit-addon-sqd."""

_WORD_BITS = 64


def _bytes_per_string(orbitals: int) -> int:
    return -(-orbitals // _WORD_BITS) * 8


def _to_words(strings: StringsLike, orbitals: int) -> NDArray[np.uint64]:
    native = isinstance(strings, np.ndarray) and strings.dtype.kind in "iu" and orbitals < _WORD_BITS
    values = np.asarray(strings) if native else np.array([operator.index(string) for string in strings], dtype=object)
    if values.ndim != 1:
        raise ValueError(f"strings must be a flat sequence of integers, not an array of shape {values.shape}")
    for extreme in map(int, (values.min(initial=0), values.max(initial=0))):
        if extreme >> orbitals:
            raise ValueError(f"the string {extreme:#b} is negative, or has an electron beyond the {orbitals} orbitals")
    if orbitals <= _WORD_BITS:
        return values.astype(np.uint64)
    return np.frombuffer(b"".join(value.to_bytes(_bytes_per_string(orbitals), "little") for value in values), np.uint64)


def to_integers(strings: _core.StringList) -> Strings:
    words = strings.words()
    if strings.orbitals < _WORD_BITS:
        return words.view(np.int64)
    rows = words.view(np.uint8).reshape(-1, _bytes_per_string(strings.orbitals))
    return np.array([int.from_bytes(row, "little") for row in rows], dtype=object)


def product_basis(alpha: StringsLike, beta: StringsLike | None, orbitals: int) -> _core.Basis:
    first = _core.StringList(orbitals, _to_words(alpha, orbitals))
    return _core.Basis(first, first if beta is None else _core.StringList(orbitals, _to_words(beta, orbitals)))


def list_basis(alpha: StringsLike, beta: StringsLike, orbitals: int) -> _core.Basis:
    return _core.Basis.from_determinants(orbitals, _to_words(alpha, orbitals), _to_words(beta, orbitals))


def labels(basis: _core.Basis) -> tuple[Strings, Strings]:
    """The two lists of a product, or the two halves of each determinant of a list."""
    alpha, beta = to_integers(basis.alpha), to_integers(basis.beta)
    if basis.is_product:
        return alpha, beta
    positions = basis.string_positions()
    return alpha[positions[0::2]], beta[positions[1::2]]


def occupations(strings: Strings, orbitals: int) -> NDArray[np.bool_]:
    """A row for each string, and a column for each orbital."""
    return np.asarray((strings[:, None] >> np.arange(orbitals)) & 1, dtype=bool)


def check_electrons(strings: tuple[Strings, Strings], nelec: tuple[int, int]) -> None:
    """Compares the first string of each list. The solver checks that the others agree with it."""
    counts = tuple(int(spin[0]).bit_count() if len(spin) else count for spin, count in zip(strings, nelec, strict=True))
    if counts != tuple(nelec):
        raise ValueError(f"the strings have {counts} electrons, but nelec is {tuple(nelec)}")


def all_strings(orbitals: int, electrons: int) -> Strings:
    """Every string of ``electrons`` electrons of one spin in ``orbitals`` orbitals, ascending: a full CI."""
    check_integers(orbitals=orbitals, electrons=electrons)
    return to_integers(_core.StringList.all(orbitals, electrons))


@dataclass(frozen=True, eq=False)
class Wavefunction:
    """Amplitudes with PySCF's signs, and their labels.

    Over a product, ``amplitudes[i, j]`` belongs to ``alpha_strings[i]`` and ``beta_strings[j]``. Over a list of
    determinants, ``amplitudes[k]`` belongs to ``alpha_strings[k]`` and ``beta_strings[k]``.
    """

    amplitudes: Floats
    alpha_strings: Strings
    beta_strings: Strings


def from_native(native: _core.Wavefunction) -> Wavefunction:
    alpha, beta = labels(native.basis)
    amplitudes = np.empty((len(alpha), len(beta)) if native.basis.is_product else len(alpha))
    native.read(amplitudes)
    return Wavefunction(amplitudes, alpha, beta)


def to_native(wavefunction: Wavefunction, orbitals: int) -> _core.Wavefunction:
    """Takes labels in any order. One that is repeated is refused, since it would have two amplitudes."""
    amplitudes = to_real(wavefunction.amplitudes, "the start vector")
    alpha, beta = wavefunction.alpha_strings, wavefunction.beta_strings
    if amplitudes.shape == (len(alpha), len(beta)):
        basis = product_basis(alpha, beta, orbitals)
        amplitudes = amplitudes[np.ix_(np.argsort(alpha), np.argsort(beta))]
    elif amplitudes.shape == (len(alpha),):
        basis = list_basis(alpha, beta, orbitals)
        amplitudes = amplitudes[np.lexsort((beta, alpha))]
    else:
        raise ValueError(f"amplitudes of shape {amplitudes.shape} have {len(alpha)} alpha and {len(beta)} beta labels")
    return _core.make_wavefunction(basis, amplitudes)
