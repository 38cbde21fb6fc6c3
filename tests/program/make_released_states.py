"""Writes released_states/vN/: an FCIDUMP, and the state files that a released program makes of it in its format N.

Run it once, with the first release that writes a new format. The folders of earlier formats never change.

    python make_released_states.py /path/to/the/released/fastsbd
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np
from pyscf import ao2mo, fci
from reference import System, write_bits, write_chain

FOLDER = Path(__file__).parent / "released_states"
FCIDUMP = "h4.fcidump"


class Unrestricted(System):
    """The beta orbitals are a rotation of the alpha ones."""

    @cached_property
    def _blocks(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Alpha and beta; alpha-alpha, alpha-beta and beta-beta."""
        upper = 0.1 * np.tri(self.orbitals, k=-1).T
        alpha = np.eye(self.orbitals)
        beta = np.linalg.solve(alpha + upper - upper.T, alpha - upper + upper.T)  # Cayley's transform.
        eri = ao2mo.restore(1, self.integrals["H2"], self.orbitals)
        pairs = [(alpha, alpha), (alpha, beta), (beta, beta)]
        two = [np.einsum("pqrs,pi,qj,rk,sl->ijkl", eri, left, left, right, right) for left, right in pairs]
        return [spin.T @ self.integrals["H1"] @ spin for spin in (alpha, beta)], two

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        size = int(np.prod(self._full_shape))
        order, matrix = fci.direct_uhf.pspace(*self._blocks, self.orbitals, self.electrons, np=size)
        kept = np.argsort(order)[self._full_positions]
        return np.linalg.eigh(matrix[np.ix_(kept, kept)])

    def flags(self, folder: Path) -> list:
        """Writes the integrals too, in Molpro's blocks."""
        one, (aa, ab, bb) = self._blocks
        lines = [f"&FCI NORB={self.orbitals}, IUHF=1 &END"]
        for block in (aa, bb, ab, *one):
            for index, value in np.ndenumerate(block):
                lines.append(" ".join(map(str, [value, *(p + 1 for p in index), *[0] * (4 - block.ndim)])))
            lines.append("0 0 0 0 0")
        lines.append(f"{self.integrals['ECORE']} 0 0 0 0\n")
        (folder / "unrestricted.fcidump").write_text("\n".join(lines))
        return [*super().flags(folder), "--fcidump", folder / "unrestricted.fcidump"]


class Spread(System):
    """The four orbitals lie on both sides of a word's end, among others that no string occupies."""

    WIDTH = 66
    PLACES = (0, 63, 64, 65)

    @classmethod
    def spread(cls, string: int) -> int:
        return sum(1 << place for p, place in enumerate(cls.PLACES) if string >> p & 1)

    def flags(self, folder: Path) -> list:
        """Writes the integrals too."""
        lines = [f"&FCI NORB={self.WIDTH} &END"]
        for block in (ao2mo.restore(1, self.integrals["H2"], self.orbitals), self.integrals["H1"]):
            for index, value in np.ndenumerate(block):
                lines.append(" ".join(map(str, [value, *(self.PLACES[p] + 1 for p in index), *[0] * (4 - block.ndim)])))
        lines.append(f"{self.integrals['ECORE']} 0 0 0 0\n")
        (folder / "spread.fcidump").write_text("\n".join(lines))
        alpha, beta = (
            write_bits(folder / f"{'ab'[s]}.txt", map(self.spread, self.strings(s)), self.WIDTH) for s in (0, 1)
        )
        return ["--fcidump", folder / "spread.fcidump", "--adetfile", alpha, "--bdetfile", beta]


@dataclass(frozen=True)
class Saved:
    """What one file holds."""

    system: System
    roots: int = 1
    has_rdms: bool = False
    is_finished: bool = True

    @property
    def determinants(self) -> list[tuple[int, int]]:
        """As the file has them."""
        if isinstance(self.system, Spread):
            return [(Spread.spread(alpha), Spread.spread(beta)) for alpha, beta in self.system.determinants]
        return self.system.determinants


def contents(folder: Path) -> dict[str, Saved]:
    """By the names of the files, without .h5."""
    path = folder / FCIDUMP
    closed_shell, open_shell = System.sample(path, (2, 2), (6, 6)), System.sample(path, (2, 1), (5, 4))
    return {
        "closed_shell": Saved(closed_shell, roots=3, has_rdms=True),
        "open_shell": Saved(open_shell),
        "list": Saved(closed_shell.thinned(), roots=2),
        "unrestricted": Saved(Unrestricted(path, open_shell.determinants)),
        "66_orbitals": Saved(Spread(path, open_shell.determinants)),
        "during_solve": Saved(closed_shell, is_finished=False),
    }


def keep_first_checkpoint(command: list, output: Path) -> None:
    """SBD's checkpoint is written next, into a pipe that nobody reads. That holds the solve until it is killed."""
    os.mkfifo(output.parent / "held000000")
    saving = ["--dense_shortcut", "off", "--sector", "start", "--checkpoint_interval", "0", "--savename", "held"]
    with subprocess.Popen([*command, *saving], cwd=output.parent, stdout=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 60
        while not output.exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        process.kill()
    if not output.exists():
        sys.exit("The program saved nothing during its solve")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the released fastsbd")
    program = parser.parse_args().program.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = [scratch / FCIDUMP]
        write_chain(files[0], 4)
        for case, saved in contents(scratch).items():
            files.append(scratch / f"{case}.h5")
            command = [program, *saved.system.flags(scratch), "--output", files[-1], "--tolerance", "1e-9"]
            command += ["--roots", str(saved.roots), "--rdm", str(int(saved.has_rdms))]
            if saved.is_finished:
                subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            else:
                keep_first_checkpoint(command, files[-1])

        with h5py.File(files[-1]) as file:
            folder = FOLDER / f"v{file.attrs['format_version']}"
        if folder.exists():
            sys.exit(f"{folder} exists, and its files must stay as their release wrote them")
        folder.mkdir(parents=True)
        for path in files:
            shutil.copy(path, folder)


if __name__ == "__main__":
    main()
