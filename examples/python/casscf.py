"""CASSCF of nitrogen with fastsbd as PySCF's active-space solver. Needs pyscf."""

from pyscf import gto, mcscf, scf

from fastsbd.pyscf import FCISolver

molecule = gto.M(atom="N 0 0 0; N 0 0 1.1", basis="cc-pvdz", symmetry=True)
cas = mcscf.CASSCF(scf.RHF(molecule).run(), 6, 6)
cas.fcisolver = FCISolver(molecule)
cas.run()
