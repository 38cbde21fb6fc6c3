#!/usr/bin/env python3
"""Prints the two tables of docs/distributed.md.

`predict` turns the plans of `fastsbd --dry_run` into times on many GPUs, and needs no GPU.
`check` compares such plans with the counters of real solves on a few CPU ranks.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from make_benchmarks import Strings, StringSource, Table, methanol_valence
from markdown_table import print_table, rounded, scientific

Json = dict[str, Any]

# Per second. Measured on one H100 in FP64:
DENSE_RATE = 30e12  # multiply-adds
OPPOSITE_SPIN_RATE = 5e12
MEMORY_RATE = 2.8e12  # bytes
# Assumed:
SPARSE_RATE = 0.04 * DENSE_RATE  # The density at which the planner takes both to be equally fast.
NODE_RATE = 300e9  # bytes that one GPU sends
NETWORK_RATE = 40e9
LATENCY = 50e-6  # seconds per collective
GPUS_PER_NODE = 8
REDUCTIONS_PER_ITERATION = 4

GPUS_BY_DETERMINANTS = {1e9: (1, 8, 64, 512), 1e10: (16, 64, 512), 1e11: (128, 256, 512)}
CHECK_STRINGS = 2000
CHECK_RUNS = (
    (2, ""),
    (4, ""),
    (6, ""),
    (8, ""),
    (9, ""),
    (16, ""),
    (6, "--symmetry off"),
    (4, "--bdet_comm_size 4"),
    (4, "--adet_comm_size 2 --task_comm_size 2"),
)


class Problem:
    """Methanol with equal lists of its heaviest strings."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.table = Table(folder)
        molecule = methanol_valence()
        self.table.add_molecule("methanol", molecule)
        self.source = StringSource(molecule, 0)

    def choose_strings(self, count: int) -> Strings:
        strings = self.source.ranked(count)
        self.table.add_strings("strings", self.source.orbitals, strings)
        return strings

    def run(self, flags: str, launcher: str = "") -> Json:
        folder = self.table.folder
        files = ["--fcidump", folder / "methanol.fcidump", "--adetfile", folder / "strings.txt"]
        command = [*shlex.split(launcher), self.program, *files, "--precision", "double", "--json", folder / "out.json"]
        subprocess.run([*map(str, command), *flags.split()], check=True, stdout=subprocess.DEVNULL)
        result: Json = json.loads((folder / "out.json").read_text())
        return result


def grid_text(plan: Json) -> str:
    return "{alpha} x {beta} x {tasks}".format(**plan["grid"])


def mean_links(strings: Strings) -> float:
    """Two strings are one excitation apart if they are the same after each loses an electron."""
    ionized = Counter(string ^ 1 << p for string in strings for p in range(string.bit_length()) if string >> p & 1)
    return sum(count * (count - 1) for count in ionized.values()) / len(strings)


def compute_seconds(plan: Json, strings: int, links: float, gpus: int) -> float:
    """Of one iteration: the product's two terms, a pass over the panels' bytes, and two over the vectors'."""
    opposite_spin = (strings * (links + 1)) ** 2 / 2 / gpus  # Spin flip halves it.
    same_spin: float = plan["multiply_adds"] - opposite_spin
    is_dense = same_spin > strings**3 / gpus / 2
    grid = plan["grid"]
    panel_bytes = 8 * strings**2 * (1 / grid["alpha"] + 1 / grid["beta"])
    moved_bytes: float = 2 * (panel_bytes + plan["traffic_bytes"] + plan["vector_bytes"])
    same_spin_rate = DENSE_RATE if is_dense else SPARSE_RATE
    return opposite_spin / OPPOSITE_SPIN_RATE + same_spin / same_spin_rate + moved_bytes / MEMORY_RATE


def transfer_seconds(plan: Json, gpus: int) -> float:
    if gpus == 1:
        return 0
    traffic: float = plan["traffic_bytes"]
    collectives: int = 2 * plan["panels"] + REDUCTIONS_PER_ITERATION
    return traffic / (NODE_RATE if gpus <= GPUS_PER_NODE else NETWORK_RATE) + collectives * LATENCY


def predict(problem: Problem, memory: str) -> list[dict[str, str]]:
    rows = []
    for determinants, gpu_counts in GPUS_BY_DETERMINANTS.items():
        strings = problem.choose_strings(round(determinants**0.5))
        links = mean_links(strings)
        for gpus in gpu_counts:
            plan = problem.run(f"--dry_run --backend gpu --max_memory {memory} --plan_ranks {gpus}")["plan"]
            compute, transfer = compute_seconds(plan, len(strings), links, gpus), transfer_seconds(plan, gpus)
            rows.append(
                {
                    "Determinants": scientific(determinants),
                    "GPUs": str(gpus),
                    "Grid": grid_text(plan),
                    "Panels": str(plan["panels"]),
                    "Memory (GB)": rounded(plan["total_bytes"] / 1e9),
                    "Sent (GB)": rounded(plan["traffic_bytes"] / 1e9),
                    "Multiply-adds": scientific(plan["multiply_adds"]),
                    "Kernels (s)": f"{compute:.2g}",
                    "Transfers (s)": f"{transfer:.2g}",
                    "Iteration (s)": f"{compute + transfer:.2g}",
                    "Share in kernels": f"{compute / (compute + transfer):.0%}",
                }
            )
    return rows


def compared(planned: float, counted: list[float], unit: float) -> str:
    return f"{rounded(planned / unit)} / {rounded(max(counted) / unit)}"


def check(problem: Problem, launcher: str) -> list[dict[str, str]]:
    problem.choose_strings(CHECK_STRINGS)
    rows = []
    for ranks, flags in CHECK_RUNS:
        plan = problem.run(f"--backend cpu --dry_run --plan_ranks {ranks} {flags}")["plan"]
        result = problem.run(f"--backend cpu --shared_memory off --tolerance 1e-2 {flags}", f"{launcher} -n {ranks}")
        peak = result["counters"]["peak_bytes"]
        sent, work = (
            [total / result["products"] for total in result["counters"][name]]
            for name in ("sent_bytes", "multiply_adds")
        )
        rows.append(
            {
                "Grid": grid_text(plan),
                "Sectors": str(plan["sectors"]),
                "Memory (MB)": compared(plan["total_bytes"], peak, 1e6),
                "Sent (MB)": compared(plan["traffic_bytes"], sent, 1e6),
                "Multiply-adds (1e9)": compared(plan["multiply_adds"], work, 1e9),
                "Imbalance: memory, sent, work": ", ".join(f"{max(x) / fmean(x) - 1:.1%}" for x in (peak, sent, work)),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=["predict", "check"])
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parent.parent / "build/fastsbd")
    parser.add_argument("--memory", default="76GB", help="what one GPU may use [%(default)s, 95%% of 80 GB]")
    parser.add_argument("--launcher", default="mpirun --oversubscribe", help="for the check [%(default)s]")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        problem = Problem(arguments.program.resolve(), Path(folder))
        if arguments.table == "check":
            print_table(check(problem, arguments.launcher))
        else:
            print_table(predict(problem, arguments.memory))


if __name__ == "__main__":
    main()
