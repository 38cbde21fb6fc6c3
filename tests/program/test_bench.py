"""The figures of fastsbd-bench; never how large its times are."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from program import ITERATIVE, Program
from pytest import approx


@pytest.fixture
def bench(tmp_path, cation):
    cation.flags(tmp_path)
    shutil.copy(cation.fcidump, tmp_path / "h6.fcidump")
    rows = [
        ["case", "fcidump", "alpha", "beta", "energy", "peer_sigma_ms", "goal_solve_s"],
        ["cation", "h6", "a", "b", f"{cation.energies[0] - 0.25:.12f}", "2", "3"],
        ["neutral", "h6", "a", "-", "-", "-", "-"],
    ]
    (tmp_path / "cases.tsv").write_text("".join("\t".join(row) + "\r\n" for row in rows))
    return Program(tmp_path, "fastsbd-bench")


@pytest.mark.parametrize("ranks", [0, 2])
def test_figures_and_ratios(bench, ranks):
    run = bench.run("cases.tsv", *ITERATIVE, "--json", "result.json", "--tsv", "out.tsv", ranks=ranks)
    first, second = bench.result()["cases"]
    assert first["energy_error"] == approx(0.25, abs=1e-9)
    assert first["total_s"] == approx(first["setup_s"] + first["solve_s"])
    assert first["best_s"] <= first["total_s"]
    assert first["peer_sigma_x"] == approx(2 / first["product_ms"])
    assert first["goal_solve_x"] == approx(3 / first["total_s"])
    assert (second["determinants"], second["energy_error"], second["goal_solve_x"]) == (17 * 17, None, None)
    with (bench.folder / "out.tsv").open() as file:
        assert list(csv.reader(file, delimiter="\t")) == [line.split() for line in run.stdout.splitlines()]


@pytest.mark.parametrize("flags", ["--tsv cases.tsv", "--json h6.fcidump", "--json b.txt", "--json out --tsv out"])
def test_output_that_would_destroy_a_file_is_refused(bench, flags):
    assert f"cannot write {flags.split()[-1]}" in bench.refusal("cases.tsv", *flags.split())


def test_stream_gets_the_figures_once(bench):
    assert bench.run("cases.tsv", "--json", "/dev/stdout").stdout.count('"cases"') == 1


def test_optional_measurements(bench):
    flags = ["--cases", "neutral", "--skip_check", "--iterations", "--observables", "--timings", "--repeats", 1]
    (case,) = bench.solve("cases.tsv", *flags, *ITERATIVE)["cases"]
    assert (case["case"], case["energy"]) == ("neutral", None)
    assert {"occ_s2_ms", "rdm_ms", "carryover_ms", "four_roots_s"} <= case.keys()
    assert 0 < case["iterations"] < case["products"]
    assert case["iteration_us"] > 0
    assert case["timings"]


def test_list_of_the_largest_amplitudes(bench, cation):
    (case,) = bench.solve("cases.tsv", "--until", "cation", "--largest", 30)["cases"]
    kept = np.sort(np.argsort(-np.abs(cation.state()))[:30])
    expected = replace(cation, determinants=[cation.determinants[k] for k in kept])
    assert case["energy"] == approx(expected.energies[0], abs=1e-9)


def test_bad_tables(bench):
    assert "no case typo" in bench.refusal("cases.tsv", "--cases", "typo")
    (bench.folder / "bad.tsv").write_text("case\tfcidump\talpha\tenergy\nx\th6\ta\tlow\n")
    assert "bad.tsv:2: 'low' is not a number" in bench.refusal("bad.tsv")
