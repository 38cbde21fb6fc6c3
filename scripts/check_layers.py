#!/usr/bin/env python3
"""Checks who includes what: the order of the layers, and the line between public and private headers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["core", "parallel", "device", "davidson", "search", "space", "models", "solver", "methods", "api", "io"]
"""The folders of src. Each may include itself and those before it."""

PUBLIC_LAYERS = {"gpu": "device", "basis": "space", "chemistry": "models", "sbd.h": "solver", "grow.h": "methods"}
"""The entries of include/sbd that are not named after their layer."""

USERS = ["apps", "examples", "python"]
PRIVATE_LIBRARIES = re.compile(r"Eigen/|fmt/|nlohmann/|hdf5|omp\.h|cblas|cuda|cublas|nccl|cub/|thrust/")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def layer_of(header: str) -> str | None:
    """Of a header as it is included, unless it is another library's."""
    first, *rest = header.split("/")
    if first == "sbd":
        return PUBLIC_LAYERS.get(rest[0], rest[0])
    if first == "flags":
        return "core"
    return first if first in LAYERS and rest else None


def fault_of(source: str, header: str) -> str | None:
    """Why the file at ``source``, from the repository's root, must not include ``header``."""
    top, _, inside = source.partition("/")
    layer = layer_of(header)
    if ".." in header.split("/"):
        return "a path with .. hides the layer"
    if top != "src" and layer is not None and not header.startswith("sbd/"):
        return "it is private"
    if top == "include" and not inside.startswith("sbd/gpu/") and PRIVATE_LIBRARIES.match(header):
        return "the public API needs only the standard library"
    if top in USERS:
        return None
    own = layer_of(inside)
    if own not in LAYERS:
        return "this folder is no layer"
    if layer in LAYERS and LAYERS.index(layer) > LAYERS.index(own):
        return f"{layer} comes after {own}"
    return None


def faults(root: Path) -> Iterator[str]:
    for top in ("include", "src", *USERS):
        for path in sorted((root / top).rglob("*")):
            if path.suffix not in {".h", ".cpp", ".cu", ".cuh"}:
                continue
            source = path.relative_to(root).as_posix()
            for header in INCLUDE.findall(path.read_text()):
                if fault := fault_of(source, header):
                    yield f"{source} includes {header}, but {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
