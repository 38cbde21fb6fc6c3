"""The readers, and the bundled examples."""

import csv
import json
import logging
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from molecules import EXAMPLES
from numpy.testing import assert_allclose, assert_array_equal
from pyscf import ao2mo
from pyscf.tools import fcidump
from pytest import approx

import fastsbd

CASES = {row["case"]: row for row in csv.DictReader((EXAMPLES / "cases.tsv").read_text().splitlines(), delimiter="\t")}


def solve_case(name):
    case = CASES[name]
    system = fastsbd.read_fcidump(EXAMPLES / f"{case['fcidump']}.fcidump")
    lists = [
        fastsbd.read_strings(EXAMPLES / f"{case[k]}.txt", system.orbitals) for k in ("alpha", "beta") if case[k] != "-"
    ]
    return fastsbd.solve(system.h1, system.eri, *lists, constant=system.constant)


@pytest.mark.parametrize("name", CASES)
def test_the_bundled_molecules_have_their_energies(name):
    assert solve_case(name).energy == approx(float(CASES[name]["energy"]), abs=1e-9)


def test_reads_an_fcidump_as_pyscf_does():
    ours, theirs = fastsbd.read_fcidump(EXAMPLES / "oh.fcidump"), fcidump.read(EXAMPLES / "oh.fcidump", verbose=False)
    assert (ours.orbitals, ours.electrons, ours.twice_spin, ours.constant) == (10, 7, 1, theirs["ECORE"])
    assert_allclose(ours.h1, theirs["H1"], atol=1e-14)
    assert_allclose(ours.eri, ao2mo.restore(4, theirs["H2"], 10), atol=1e-14)


def test_reads_unrestricted_blocks_in_the_order_that_solve_takes(tmp_path):
    blocks = ["0.1 1 1 1 1", "0.2 1 1 1 1", "0.4 1 1 1 1", "-1.0 1 1 0 0", "-2.0 1 1 0 0", "8.0 0 0 0 0"]
    (tmp_path / "uhf").write_text("&FCI NORB=1,NELEC=2,MS2=0,IUHF=1\n&END\n" + "\n0.0 0 0 0 0\n".join(blocks) + "\n")
    system = fastsbd.read_fcidump(tmp_path / "uhf")
    assert system.eri.ravel().tolist() == [0.1, 0.4, 0.2]
    assert fastsbd.solve(system.h1, system.eri, [1], constant=system.constant).energy == approx(8 - 1 - 2 + 0.4)


def test_reads_samples(caplog):
    path = EXAMPLES / "h2o-counts.json"
    halves = {(int(shot[12:], 2), int(shot[:12], 2)) for shot in json.loads(path.read_text())}
    valid = sorted(pair for pair in halves if pair[0].bit_count() == pair[1].bit_count() == 4)
    with caplog.at_level(logging.INFO, "fastsbd"):
        assert_array_equal(fastsbd.read_samples(path, 12, (4, 4))[1], np.unique(valid))
    assert "shots" in caplog.text
    assert_array_equal(np.transpose(fastsbd.read_samples(path, 12, (4, 4), basis="determinants")), valid)


def test_reads_determinants():
    path = EXAMPLES / "h2o-determinants.txt"
    expected = sorted((int(line[1::2], 2), int(line[0::2], 2)) for line in path.read_text().split())
    assert_array_equal(np.transpose(fastsbd.read_determinants(path, 12)), expected)


def test_reads_the_states_that_the_program_saves(tmp_path):
    program = Path(os.environ.get("FASTSBD_BUILD_DIR", EXAMPLES.parent / "build")) / "fastsbd"
    inputs = ["--fcidump", "oh.fcidump", "--adetfile", "oh-alpha.txt", "--bdetfile", "oh-beta.txt"]
    outputs = ["--output", tmp_path / "oh.h5", "--savename", tmp_path / "oh"]
    subprocess.run([program, *inputs, *outputs], cwd=EXAMPLES, check=True)
    expected = solve_case("oh")
    energies, (saved,) = fastsbd.read_states(tmp_path / "oh.h5")
    assert energies == approx(expected.energies, abs=1e-10)
    for state in (saved, fastsbd.read_sbd_checkpoint(tmp_path / "oh", 10)):
        assert_array_equal(state.beta_strings, expected.beta_strings)
        assert abs(np.vdot(state.amplitudes, expected.amplitudes)) == approx(1, abs=1e-8)


def test_a_bad_file_is_named():
    with pytest.raises(ValueError, match=r"h2o\.txt"):
        fastsbd.read_strings(EXAMPLES / "h2o.txt", 13)


def run_example(name, folder):
    """Returns the energies that it prints."""
    output = subprocess.check_output([sys.executable, EXAMPLES / "python" / name], cwd=folder, text=True)
    return [float(energy) for energy in re.findall(r"(?:\bE|CASSCF energy) = (\S+?),?\s", output)]


def test_the_example_of_solve(tmp_path):
    assert run_example("lowest_states.py", tmp_path)[0] == approx(float(CASES["h2o"]["energy"]), abs=1e-8)


def test_the_example_of_casscf(tmp_path):
    assert run_example("casscf.py", tmp_path)[0] == approx(-109.0902271, abs=1e-6)  # With PySCF's own solver.


def test_the_example_of_sqd(tmp_path):
    first, *_, last, exact = run_example("sqd_loop.py", tmp_path)
    assert exact < last < min(first, exact + 1.6e-3)
    assert (tmp_path / "sqd_convergence.png").exists()
