"""Runs the built programs. FASTSBD_BUILD_DIR names their folder, which is build/ by default."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("FASTSBD_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
MPIRUN = ["mpirun", "--oversubscribe"]
SECONDS_UNTIL_HUNG = 120

# Small problems then take the path of large ones.
ITERATIVE = ["--dense_shortcut", "off"]
TIGHT = ["--tolerance", "1e-9"]


def require_mpi() -> None:
    version = subprocess.run([BUILD / "fastsbd", "--version"], capture_output=True, text=True, check=True)
    if "SBD_USE_MPI=1" not in version.stdout:
        pytest.skip("the build has no MPI")


@dataclass
class Program:
    """Runs in a folder of its own."""

    folder: Path
    name: str = "fastsbd"

    def command(self, *flags, ranks: int = 0) -> list[str]:
        if ranks:
            require_mpi()
        return [str(word) for word in [*([*MPIRUN, "-np", ranks] if ranks else []), BUILD / self.name, *flags]]

    def start(self, command: list[str], **options) -> subprocess.Popen:
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": ENVIRONMENT}
        return subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, **defaults | options)

    def finish(self, process: subprocess.Popen, status: int = 0) -> subprocess.CompletedProcess:
        try:
            stdout, stderr = process.communicate(timeout=SECONDS_UNTIL_HUNG)
        finally:
            process.kill()
        assert process.returncode == status, f"{stdout}{stderr}"
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def run(self, *flags, ranks: int = 0, status: int = 0, **options) -> subprocess.CompletedProcess:
        return self.finish(self.start(self.command(*flags, ranks=ranks), **options), status)

    def result(self) -> dict:
        return json.loads((self.folder / "result.json").read_text())

    def solve(self, *flags, **options) -> dict:
        """Returns the JSON."""
        self.run(*flags, "--json", "result.json", **options)
        return self.result()

    def refusal(self, *flags, status: int = 2, **options) -> str:
        """Returns the one error message of a run that never began to solve."""
        run = self.run(*flags, status=status, **options)
        assert "Davidson" not in run.stdout
        return only_error(run)


def only_error(run: subprocess.CompletedProcess) -> str:
    (message,) = re.findall(r"^fastsbd\S*: error: (.*)", run.stderr, re.MULTILINE)
    return message


def printed(text: str, label: str) -> str:
    """What follows the label on the one line that starts with it."""
    (rest,) = (line.removeprefix(label) for line in text.splitlines() if line.startswith(label))
    return rest
