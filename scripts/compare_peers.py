"""Times fastsbd beside Fulqrum, sbd-eigensolver and PySCF: on the same cores, to the same residual norm.

Each solve runs alone, in a fresh process, on all the cores that this script may use (choose them with taskset). The
clock runs from integrals and strings in memory to the energy. The peers come from PyPI:

    pip install fulqrum sbd-eigensolver pyscf
"""

import argparse
import csv
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

MOST_ITERATIONS = 10_000
SEARCH_SPACE = 20
SAME_STATE = 1e-5  # Hartree. A solver that misses the table's energy by more has not solved the same problem.

Solve = Callable[[], float]


@dataclass
class Case:
    name: str
    fcidump: Path
    string_files: tuple[Path, Path]
    energy: float
    list_file: Path | None = None  # Interleaved determinants, which take the place of the product of the strings.

    def strings(self) -> list[list[str]]:
        return [sorted(set(path.read_text().split())) for path in self.string_files]

    def determinants(self) -> list[str]:
        return sorted(self.list_file.read_text().split()) if self.list_file else []

    def basis_flags(self) -> list[str | Path]:
        alpha, beta = self.string_files
        return ["--detfiles", self.list_file] if self.list_file else ["--adetfile", alpha, "--bdetfile", beta]


@dataclass
class Timing:
    wall_seconds: float
    cpu_seconds: float
    energy: float | None  # None if the time limit stopped it: the times are then lower bounds.


def read_cases(table: Path) -> dict[str, Case]:
    cases = {}
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
        alpha = table.parent / f"{row['alpha']}.txt"
        beta = alpha if row.get("beta", "-") == "-" else table.parent / f"{row['beta']}.txt"
        fcidump = table.parent / f"{row['fcidump']}.fcidump"
        cases[row["case"]] = Case(row["case"], fcidump, (alpha, beta), float(row["energy"]))
    return cases


# Each peer reads its input, and returns the function to time.


def prepare_pyscf(case: Case, tolerance: float) -> Solve:
    import numpy as np
    from pyscf.fci import selected_ci
    from pyscf.tools import fcidump

    system = fcidump.read(str(case.fcidump), verbose=False)
    texts = case.strings()
    strings = tuple(np.array([int(text, 2) for text in spin], dtype=np.int64) for spin in texts)
    electrons = tuple(spin[0].count("1") for spin in texts)
    problem = (system["H1"], system["H2"], system["NORB"], electrons, strings)
    # With tol=1 the change in energy stops nothing early or late, and the residual alone decides.
    settings = {"tol": 1, "tol_residual": tolerance, "max_cycle": MOST_ITERATIONS, "max_space": SEARCH_SPACE}
    solve = partial(selected_ci.kernel_fixed_space, selected_ci.SelectedCI(), *problem, **settings)
    return lambda: float(solve()[0] + system.get("ECORE", 0))


def prepare_sbd(case: Case, tolerance: float, stored: bool) -> Solve:
    import sbd

    sbd.init(device="cpu")
    settings = sbd.GDB_SBD() if case.list_file else sbd.TPB_SBD()
    settings.eps, settings.max_it, settings.max_nb, settings.bit_length = tolerance, MOST_ITERATIONS, SEARCH_SPACE, 60
    settings.method = int(stored)
    integrals = sbd.LoadFCIDump(str(case.fcidump))
    if listed := case.determinants():
        determinants = sbd.from_strings(listed, settings.bit_length, len(listed[0]))
        return lambda: float(sbd.gdb_diag(integrals, determinants, settings)["energy"])
    strings = [sbd.from_strings(spin, settings.bit_length, len(spin[0])) for spin in case.strings()]
    return lambda: float(sbd.tpb_diag(integrals, *strings, settings)["energy"])


def prepare_fulqrum(case: Case, tolerance: float, stored: bool) -> Solve:
    """Fulqrum supplies the operator and leaves the eigensolver to its user. It gets PySCF's Davidson.

    Its conversion of the integrals to a qubit operator counts as reading, and is not timed.
    """
    import fulqrum
    import numpy as np
    from fulqrum.convert import fcidump_to_fq_fermionic_op
    from pyscf import lib

    operator = fcidump_to_fq_fermionic_op(str(case.fcidump)).extended_jw_transformation()
    # Fulqrum has the beta half of a determinant left of the alpha half.
    strings = [[text[::2] + text[1::2] for text in case.determinants()]] if case.list_file else case.strings()

    def solve() -> float:
        hamiltonian = fulqrum.SubspaceHamiltonian(operator, fulqrum.Subspace(strings))
        diagonal = hamiltonian.diagonal_vector()
        matrix = hamiltonian.to_csr_linearoperator_fast() if stored else hamiltonian
        start = np.zeros_like(diagonal)
        start[diagonal.argmin()] = 1
        settings = {"tol": 1, "tol_residual": tolerance, "max_cycle": MOST_ITERATIONS, "max_space": SEARCH_SPACE}
        _, energies, _ = lib.davidson1(lambda xs: [matrix.matvec(x) for x in xs], start, diagonal, **settings)
        return float(energies[0])

    return solve


PEERS: dict[str, Callable[[Case, float], Solve]] = {
    "fulqrum": partial(prepare_fulqrum, stored=False),
    "fulqrum-csr": partial(prepare_fulqrum, stored=True),
    "sbd-eigensolver": partial(prepare_sbd, stored=False),
    "sbd-eigensolver-stored": partial(prepare_sbd, stored=True),
    "pyscf": prepare_pyscf,
}


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peer_process(peer: str, case: Case, tolerance: float, parent: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    solve = PEERS[peer](case, tolerance)
    wall, cpu = time.perf_counter(), time.process_time()
    parent.send(cpu)
    energy = solve()
    parent.send(Timing(time.perf_counter() - wall, time.process_time() - cpu, energy))


def time_peer(peer: str, case: Case, tolerance: float, limit: float) -> Timing | None:
    """None if the peer fails; its process prints why."""
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=peer_process, args=(peer, case, tolerance, writer))
    earlier_cpu = children_cpu_seconds()
    process.start()
    writer.close()
    try:
        reading_cpu = reader.recv()
        if reader.poll(limit):
            timing: Timing = reader.recv()
            return timing
    except EOFError:
        return None
    finally:
        process.kill()
        process.join()
    return Timing(limit, children_cpu_seconds() - earlier_cpu - reading_cpu, None)


def run_fastsbd(program: Path, case: Case, *flags: str | Path | float) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "result.json"
        command = [program.resolve(), "--fcidump", case.fcidump, "--backend", "cpu", "--json", report, *flags]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        result: dict[str, Any] = json.loads(report.read_text())
    return result


def list_case(program: Path, case: Case, kind: str, size: int, folder: Path) -> Case:
    """The case with a list of determinants. The energy is fastsbd's, at a residual of 1e-6."""
    import numpy as np

    list_file = folder / "list000000.txt"
    if kind == "grown":
        growth: list[str | float] = ["--grow", "--heatbath_cutoff", 1e-6, "--max_determinants", size]
        keep_all = ["--carryover_type", "1", "--carryover_ratio", "1", "--carryovername", str(folder / "list")]
        run_fastsbd(program, case, *growth, *keep_all)
    else:
        run_fastsbd(program, case, *case.basis_flags(), "--dump_matrix_form_wf", folder / "state.bin")
        alpha, beta = case.strings()
        largest = np.argsort(-np.abs(np.fromfile(folder / "state.bin")))[:size]
        pairs = (zip(beta[i % len(beta)], alpha[i // len(beta)], strict=True) for i in largest)
        list_file.write_text("".join("".join(b + a for b, a in pair) + "\n" for pair in pairs))
    listed = replace(case, name=f"{case.name}, {size} {kind}", list_file=list_file)
    return replace(listed, energy=run_fastsbd(program, listed, *listed.basis_flags())["energy"])


def time_fastsbd(program: Path, case: Case, tolerance: float) -> Timing:
    """The CPU seconds are those of the whole process, with its start and its reading."""
    earlier_cpu = children_cpu_seconds()
    result = run_fastsbd(program, case, *case.basis_flags(), "--tolerance", tolerance)
    seconds = result["seconds"]["setup"] + result["seconds"]["solve"]
    return Timing(seconds, children_cpu_seconds() - earlier_cpu, result["energy"])


def table_row(case: Case, solver: str, timing: Timing | None, ours: Timing) -> str:
    if timing is None:
        return f"| {case.name} | {solver} | | | | failed |"
    if timing.energy is None:
        bound, outcome = "> ", "stopped"
    else:
        error = timing.energy - case.energy
        bound, outcome = "", f"{error:.0e}" + (", another state" if abs(error) > SAME_STATE else "")
    cpu = f"{'< ' if timing is ours else bound}{timing.cpu_seconds:.2f}"
    ratio = timing.wall_seconds / ours.wall_seconds
    return f"| {case.name} | {solver} | {bound}{timing.wall_seconds:.3f} | {cpu} | {bound}{ratio:.1f} | {outcome} |"


def chosen_cases(cases: dict[str, Case], arguments: argparse.Namespace) -> Iterator[Case]:
    for case in map(cases.__getitem__, arguments.cases):
        with tempfile.TemporaryDirectory() as scratch:
            kind, size = arguments.list, arguments.list_size
            yield list_case(arguments.program, case, kind, size, Path(scratch)) if kind else case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path, help="cases, as for fastsbd-bench")
    parser.add_argument("cases", nargs="+", help="the names of its rows")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument(
        "--list",
        choices=["largest", "grown"],
        help="time a list of determinants: the largest amplitudes of the case, or one that --grow makes of its FCIDUMP",
    )
    parser.add_argument("--list_size", type=int, default=200_000)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/fastsbd")
    parser.add_argument("--tolerance", type=float, default=1e-4, help="on the norm of the residual")
    parser.add_argument("--limit", type=float, default=60, help="the seconds after which a peer is stopped")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    cases = read_cases(arguments.table)
    if unknown := [name for name in arguments.cases if name not in cases]:
        parser.error(f"{arguments.table} has no case {unknown[0]}")

    if arguments.list:  # PySCF's solver takes products only.
        arguments.peers = [peer for peer in arguments.peers if peer != "pyscf"]

    cores = len(os.sched_getaffinity(0))
    os.environ["OMP_NUM_THREADS"] = str(cores)
    print(f"Cores: {cores}. Residual norm: {arguments.tolerance}.\n")
    print("| Case | Solver | Wall, s | CPU, s | Wall / fastsbd's | Energy error |\n|---|---|---:|---:|---:|---:|")
    records = []
    for case in chosen_cases(cases, arguments):
        ours = time_fastsbd(arguments.program, case, arguments.tolerance)
        for solver in ["fastsbd", *arguments.peers]:
            timing = ours if solver == "fastsbd" else time_peer(solver, case, arguments.tolerance, arguments.limit)
            print(table_row(case, solver, timing, ours), flush=True)
            records.append({"case": case.name, "solver": solver, "cores": cores, "timing": timing and asdict(timing)})
            if arguments.json:
                arguments.json.write_text(json.dumps(records, indent=2) + "\n")


if __name__ == "__main__":
    main()
