#!/usr/bin/env python3
"""Prints the table of docs/distributed.md: times on many GPUs, from the plans of `fastsbd --dry_run`. Needs no GPU."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from make_benchmarks import Strings, string_source, write_integrals, write_strings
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


def plan_for(program: Path, folder: Path, gpus: int, memory: str) -> Json:
    files = "--fcidump methanol.fcidump --adetfile strings.txt --json plan.json"
    flags = f"{files} --precision double --dry_run --backend gpu --plan_ranks {gpus}"
    subprocess.run([program, *flags.split(), "--max_memory", memory], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    plan: Json = json.loads((folder / "plan.json").read_text())["plan"]
    return plan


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


def predict(program: Path, folder: Path, memory: str) -> list[dict[str, str]]:
    """For methanol with equal lists of its heaviest strings."""
    write_integrals(folder, "methanol")
    source = string_source("methanol", 0)
    rows = []
    for determinants, gpu_counts in GPUS_BY_DETERMINANTS.items():
        strings = source.ranked(round(determinants**0.5))
        write_strings(folder / "strings.txt", source.orbitals, strings)
        links = mean_links(strings)
        for gpus in gpu_counts:
            plan = plan_for(program, folder, gpus, memory)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parent.parent / "build/fastsbd")
    parser.add_argument("--memory", default="76GB", help="what one GPU may use [%(default)s, 95%% of 80 GB]")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(predict(arguments.program.resolve(), Path(folder), arguments.memory))


if __name__ == "__main__":
    main()
