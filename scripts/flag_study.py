#!/usr/bin/env python3
"""Measures what each build flag buys: builds fastsbd-bench with one flag changed at a time, and times the programs.

`build` and `run` are separate, so that the programs can be built on one machine and timed on another.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DEFAULTS = "defaults"
ENERGY_TOLERANCE = 1e-8

# These two choose the platform. The numbers have no opposite, so each gets another value.
PLATFORM = ("SBD_USE_CUDA", "SBD_USE_MPI")
OTHER_VALUES = {"SBD_REORDER_BLOCK_SIZE": "128", "SBD_MAX_REGISTERS": "64"}


def study_flags() -> list[str]:
    names = re.findall(r"^sbd_(?:flag|number)\((\w+)", (ROOT / "cmake/BuildFlags.cmake").read_text(), re.MULTILINE)
    return [name for name in names if name not in PLATFORM]


def comma_list(text: str) -> list[str]:
    return text.split(",")


def configure(folder: Path, settings: list[str]) -> dict[str, str]:
    """Configures the default flags and then `settings`, and returns CMake's cache."""
    resets = [f"-U{flag}" for flag in study_flags()]
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, *resets, *settings], check=True, stdout=subprocess.DEVNULL)
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (folder / "CMakeCache.txt").read_text(), re.MULTILINE))


def build(arguments: argparse.Namespace) -> None:
    """All programs come from one build folder, where a change of flag recompiles only the files that read it."""
    folder, settings = arguments.folder, shlex.split(arguments.cmake)
    programs = folder / "programs"
    programs.mkdir(parents=True, exist_ok=True)
    for stale in programs.iterdir():
        stale.unlink()

    def compile_as(name: str) -> None:
        print(f"Building {name}", file=sys.stderr)
        command = ["cmake", "--build", folder, "--target", "fastsbd-bench", "--parallel", str(arguments.jobs)]
        subprocess.run(command, check=True, stdout=sys.stderr)
        subprocess.run(["strip", "-o", programs / name, folder / "fastsbd-bench"], check=True)

    defaults = configure(folder, settings)
    compile_as(DEFAULTS)
    for flag in arguments.flags:
        is_on = defaults[flag].upper() in ("ON", "TRUE", "YES", "1")
        change = f"{flag}={OTHER_VALUES.get(flag, 'OFF' if is_on else 'ON')}"
        try:
            configure(folder, [*settings, f"-D{change}"])
        except subprocess.CalledProcessError:
            print(f"Skipped {change}, which CMake refuses here", file=sys.stderr)
            continue
        compile_as(change)
    configure(folder, settings)


def bench(program: Path, arguments: argparse.Namespace, cases: list[str], options: list[str]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        command = [*shlex.split(arguments.launcher), str(program.resolve()), str(arguments.table), *options]
        subprocess.run([*command, "--cases", ",".join(cases), "--json", report], check=True, stdout=sys.stderr)
        rows: list[dict[str, Any]] = json.loads(report.read_text())["cases"]
    if any(row["energy_error"] is None for row in rows):
        sys.exit(f"{arguments.table} must give the energy of every case")
    return rows


def run(arguments: argparse.Namespace) -> None:
    """Prints a row as soon as it is known, so that a run that is cut short keeps what it has measured."""
    folder = arguments.folder / "programs"
    if not (folder / DEFAULTS).exists():
        sys.exit(f"{folder} has no programs; run the build step first")
    programs = [folder / DEFAULTS, *(program for flag in study_flags() for program in folder.glob(f"{flag}=*"))]
    options = shlex.split(arguments.options)
    solve_options = ["--engine", "factored", "--skip_product", *options]
    product_options = ["--engine", "direct", "--symmetry", "off", "--skip_solve", *options]

    header = [f"{case}: solve, ms" for case in arguments.solve]
    header += [f"{case}: direct product, ms" for case in arguments.direct]
    print(f"| Build | {' | '.join(header)} | Largest energy error |\n|---|{'---:|' * (len(header) + 1)}")
    wrong = []
    for program in programs:
        solves = bench(program, arguments, arguments.solve, solve_options)
        products = bench(program, arguments, arguments.direct, product_options)
        times = [1000 * row["total_s"] for row in solves] + [row["product_ms"] for row in products]
        error = max(abs(row["energy_error"]) for row in solves + products)
        print(f"| `{program.name}` | {' | '.join(f'{time:.2f}' for time in times)} | {error:.0e} |", flush=True)
        if error > ENERGY_TOLERANCE:
            wrong.append(program.name)
    if wrong:
        sys.exit(f"Energies are off by more than {ENERGY_TOLERANCE} with {', '.join(wrong)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True, metavar="{build,run}")

    builder = steps.add_parser("build", help="build the programs into FOLDER/programs")
    builder.set_defaults(step=build)
    builder.add_argument("folder", type=Path, help="a CMake build folder, new or not")
    builder.add_argument("--flags", nargs="+", choices=study_flags(), default=study_flags(), metavar="FLAG")
    builder.add_argument("--cmake", default="", help="further arguments, as in --cmake='-G Ninja'")
    builder.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))

    runner = steps.add_parser("run", help="time them, check their energies, and print a Markdown table")
    runner.set_defaults(step=run)
    runner.add_argument("folder", type=Path)
    runner.add_argument("table", type=Path, help="cases, as for fastsbd-bench")
    runner.add_argument("--solve", type=comma_list, required=True, help="cases to solve with the factored product")
    runner.add_argument("--direct", type=comma_list, required=True, help="cases for one product of the direct engine")
    runner.add_argument("--options", default="", help="for fastsbd-bench, as in --options='--backend gpu'")
    runner.add_argument("--launcher", default="", help="such as 'mpirun -n 4'")

    arguments = parser.parse_args()
    try:
        arguments.step(arguments)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
