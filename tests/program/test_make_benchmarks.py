"""scripts/make_benchmarks.py writes a table that fastsbd-bench takes as it is."""

import subprocess
import sys
from pathlib import Path

from program import ENVIRONMENT, Program
from pytest import approx

SCRIPT = Path(__file__).parents[2] / "scripts/make_benchmarks.py"


def test_smallest_case_reaches_its_reference(tmp_path: Path):
    subprocess.run([sys.executable, SCRIPT, tmp_path / "set", "--until", "hydroxyl-full"], check=True, env=ENVIRONMENT)
    (case,) = Program(tmp_path, "fastsbd-bench").solve("set/cases.tsv", "--repeats", 1)["cases"]
    assert (case["case"], case["determinants"], case["converged"]) == ("hydroxyl-full", 210 * 120, True)
    assert case["energy_error"] == approx(0, abs=1e-8)
