"""Checks of arguments against type annotations, so that "off" is not taken for True, nor True for 1."""

import numbers
import types
from collections.abc import Callable, Sequence
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

_NAMES = {bool: "True or False", int: "an integer", float: "a real number", str: "a string", types.NoneType: "None"}
_UNIONS = (Union, types.UnionType)


def checked(name: str, value: object, annotation: object) -> Any:
    """The value, with a NumPy scalar as Python's own. Raises TypeError unless it is of the annotated type."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if not _matches(value, annotation):
        found = repr(value) if isinstance(value, str | numbers.Number | None) else f"this {type(value).__name__}"
        raise TypeError(f"{name} must be {_describe(annotation)}, not {found}")
    return value


def check_integers(**arguments: object) -> None:
    for name, value in arguments.items():
        checked(name, value, int)


def _matches(value: object, annotation: Any) -> bool:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in _UNIONS:
        return any(_matches(value, alternative) for alternative in arguments)
    if origin is Literal:  # An unknown choice of the right type is a bad value.
        return isinstance(value, type(arguments[0]))
    if origin is Sequence:
        if isinstance(value, str | bytes) or not isinstance(value, Sequence):
            return False
        return all(_matches(item, arguments[0]) for item in value)
    if annotation in (int, float):
        kind = numbers.Integral if annotation is int else numbers.Real
        return isinstance(value, kind) and not isinstance(value, bool)
    return isinstance(value, origin or annotation)


def _describe(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in _UNIONS:
        return ", or ".join(map(_describe, arguments))
    if origin is Literal:
        return f"one of {', '.join(map(repr, arguments))}"
    if origin is Sequence:
        return f"a list in which each item is {_describe(arguments[0])}"
    if origin is Callable:
        return "a function"
    return _NAMES.get(annotation, f"a {annotation.__name__}")
