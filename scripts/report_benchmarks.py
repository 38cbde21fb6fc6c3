#!/usr/bin/env python3
"""Prints the table and draws the plot of docs/performance.md, from two runs of `fastsbd-bench --json`."""

import argparse
import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from markdown_table import print_table, rounded, scientific
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter


@dataclass
class Case:
    """Times are of set-up and solve, in seconds, and None where there is no figure."""

    name: str
    determinants: float
    product_ms: float | None
    products: float | None
    ours: float | None
    symmetry_off: float | None
    baseline: float | None
    sbd: float | None

    def gain_over(self, other: float | None) -> float | None:
        return other / self.ours if other and self.ours else None


def read_run(path: Path) -> dict[str, dict[str, Any]]:
    rows = {row["case"]: row for row in json.loads(path.read_text())["cases"]}
    if unconverged := [name for name, row in rows.items() if not row["converged"]]:
        sys.exit(f"{path}: these cases did not converge, so their times mean nothing: {', '.join(unconverged)}")
    return rows


def read_cases(table: Path, default_run: Path, symmetry_off_run: Path) -> list[Case]:
    """The cases of the default run, in its order."""
    tabled = {row["case"]: row for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")}
    symmetry_off = read_run(symmetry_off_run)
    cases = []
    for name, row in read_run(default_run).items():
        if name not in tabled:
            sys.exit(f"{table} has no case {name}")
        cells = [tabled[name].get(f"{peer}_solve_s") or "-" for peer in ("baseline", "sbd")]
        ours = [row.get(figure) for figure in ("product_ms", "products", "total_s")]
        ours.append(symmetry_off.get(name, {}).get("total_s"))
        cases.append(Case(name, row["determinants"], *ours, *(None if cell == "-" else float(cell) for cell in cells)))
    return cases


def table_row(case: Case) -> dict[str, str]:
    return {
        "Case": case.name,
        "Determinants": scientific(case.determinants),
        "Product (ms)": rounded(case.product_ms),
        "Products": f"{case.products:.0f}" if case.products else "-",
        "Set-up + solve (s)": rounded(case.ours),
        "Symmetry off (s)": rounded(case.symmetry_off),
        "Baseline (s)": rounded(case.baseline),
        "SBD (s)": rounded(case.sbd),
        "Baseline / ours": rounded(case.gain_over(case.baseline)),
        "SBD / ours": rounded(case.gain_over(case.sbd)),
    }


def draw(cases: list[Case], path: Path) -> None:
    """Points stay unconnected, because the cases are different molecules that need different numbers of products."""
    series: dict[str, dict[str, Any]] = {
        "sbd": {"label": "RIKEN SBD", "marker": "s", "color": "#d55e00"},
        "baseline": {"label": "Baseline", "marker": "^", "color": "#e69f00"},
        "symmetry_off": {"label": "FastSBD, symmetry off", "marker": "o", "color": "#0072b2", "fillstyle": "none"},
        "ours": {"label": "FastSBD", "marker": "o", "color": "#0072b2"},
    }
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    for field, style in series.items():
        if points := [(case.determinants, time) for case in cases if (time := getattr(case, field))]:
            axes.loglog(*zip(*points, strict=True), linestyle="none", **style)
    axes.set(xlabel="Determinants", ylabel="Seconds to a converged energy")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(series), frameon=False, columnspacing=1, handletextpad=0.2)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}):  # A small file that is the same every time.
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="cases.tsv, which may have baseline_solve_s and sbd_solve_s")
    parser.add_argument("default", type=Path, help="the JSON of a run with default settings")
    parser.add_argument("symmetry_off", type=Path, help="the JSON of a run with --symmetry off")
    parser.add_argument("--plot", type=Path, default=Path(__file__).resolve().parent.parent / "docs/performance.svg")
    arguments = parser.parse_args()
    cases = read_cases(arguments.table, arguments.default, arguments.symmetry_off)
    print_table([table_row(case) for case in cases])
    draw(cases, arguments.plot)


if __name__ == "__main__":
    main()
