#!/usr/bin/env python3
"""Prints python/fastsbd/_library_options.py, for type checkers and editors, from the option table of a built package.

PYTHONPATH=build/python scripts/make_option_types.py > python/fastsbd/_library_options.py
"""

from fastsbd import _core

print('"""Written by scripts/make_option_types.py from <sbd/solver/option_table.h>."""\n')
print("from typing import Literal, TypedDict\n\n")
print("class LibraryOptions(TypedDict, total=False):")
for name, annotation, description in _core.option_table:
    print(f'    {name}: {annotation}\n    """{description}."""')
