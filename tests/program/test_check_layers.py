"""scripts/check_layers.py finds what it is there for."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "check_layers.py"))["faults"]


@pytest.mark.parametrize(
    ("source", "header", "cause"),
    [
        ("src/search/a.cpp", '"davidson/davidson.h"', None),
        ("apps/fastsbd/a.cpp", '"sbd/grow.h"', None),
        ("include/sbd/gpu/a.h", "<cuda_runtime.h>", None),
        ("src/search/a.cpp", '"space/layout.h"', "space comes after search"),
        ("src/davidson/a.cu", '"sbd/chemistry/integrals.h"', "models comes after davidson"),
        ("include/sbd/basis/a.h", '"sbd/sbd.h"', "solver comes after space"),
        ("include/sbd/solver/a.h", '"device/device.h"', "private"),
        ("include/sbd/solver/a.h", "<Eigen/Core>", "standard library"),
        ("apps/bench/a.cpp", '"solver/session.h"', "private"),
        ("python/src/a.cpp", "<flags/debug.h>", "private"),
        ("python/src/a.cpp", '"../../src/solver/session.h"', "hides the layer"),
        ("src/misc/a.cpp", "<vector>", "no layer"),
    ],
)
def test_judges_an_include(tmp_path, source, header, cause):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f"#include {header}\n")
    assert [cause in fault for fault in faults(tmp_path)] == ([] if cause is None else [True])
