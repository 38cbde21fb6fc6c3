"""Writes sbd_files/: a small problem, and the files that RIKEN SBD makes of it.

It needs PySCF and sbd-eigensolver (the files are from version 1.7.1), and four ranks:

    mpirun -np 4 python make_sbd_files.py
"""

import os
from pathlib import Path

import sbd
from mpi4py import MPI
from reference import System, bits, interleave, write_chain

ORBITALS = 5
BIT_LENGTH = 4


def converging(settings):
    settings.bit_length = BIT_LENGTH
    settings.max_it = 100
    settings.eps = 1e-10
    return settings


def main() -> None:
    os.chdir(Path(__file__).parent / "sbd_files")
    world = MPI.COMM_WORLD
    if world.rank == 0:
        write_chain(Path("h5.fcidump"), ORBITALS)
    world.barrier()
    system = System.sample(Path("h5.fcidump"), (3, 2), (9, 7))
    integrals = sbd.LoadFCIDump("h5.fcidump")

    def packed(strings, width):
        return sbd.from_strings([bits(string, width) for string in strings], BIT_LENGTH, width).tolist()

    settings = converging(sbd.TPB_SBD())
    settings.adet_comm_size = settings.bdet_comm_size = 2
    settings.dump_matrix_form_wf = "dump.txt"
    alpha, beta = (packed(system.strings(spin), ORBITALS) for spin in (0, 1))
    sbd.tpb_diag(integrals, alpha, beta, settings, savename="product")

    settings = converging(sbd.GDB_SBD())
    settings.b_comm_size = 2
    determinants = sorted(interleave(*determinant) for determinant in system.thinned().determinants)
    half = len(determinants) // 2
    shard = determinants[half:] if world.rank % 2 else determinants[:half]
    sbd.gdb_diag(integrals, packed(shard, 2 * ORBITALS), settings, savename="list", determinant_distribution="input")


if __name__ == "__main__":
    main()
