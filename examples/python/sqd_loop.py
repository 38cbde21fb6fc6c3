"""Sample-based quantum diagonalization of water from noisy samples. Needs qiskit-addon-sqd and matplotlib.

Writes the convergence of the configuration recovery loop to sqd_convergence.png.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from pyscf import ao2mo
from qiskit.primitives import BitArray
from qiskit_addon_sqd.fermion import SCIResult, diagonalize_fermionic_hamiltonian

import fastsbd
from fastsbd.sqd import solve_sci_batch

water = fastsbd.read_fcidump(Path(__file__).parents[1] / "h2o.fcidump")
orbitals, electrons = water.orbitals, (4, 4)

# In place of a quantum processor: draw from a broadened ground state, and flip each qubit with probability 0.05.
exact = fastsbd.solve(water.h1, water.eri, fastsbd.all_strings(orbitals, electrons[0]))
random = np.random.default_rng(1)
weights = np.abs(exact.amplitudes.ravel())
drawn = random.choice(weights.size, 2000, p=weights / weights.sum())
alpha, beta = np.unravel_index(drawn, exact.amplitudes.shape)
noise = (random.random((len(drawn), 2 * orbitals)) < 0.05) @ (1 << np.arange(2 * orbitals))
shots = (exact.beta_strings[beta] << orbitals | exact.alpha_strings[alpha]) ^ noise

errors: list[float] = []


def record(batch: list[SCIResult]) -> None:
    best = min(batch, key=lambda result: result.energy)
    errors.append(best.energy - exact.energy)
    size = best.sci_state.amplitudes.size
    print(f"iteration {len(errors)}: E = {best.energy + water.constant:.8f}, {size} determinants")


diagonalize_fermionic_hamiltonian(
    water.h1,
    ao2mo.restore(1, water.eri, orbitals),
    BitArray.from_samples(shots.tolist(), num_bits=2 * orbitals),
    samples_per_batch=50,
    norb=orbitals,
    nelec=electrons,
    num_batches=3,
    max_iterations=8,
    symmetrize_spin=True,
    sci_solver=solve_sci_batch,
    callback=record,
    seed=random,
)
print(f"full CI:     E = {exact.energy + water.constant:.8f}")

plt.semilogy(range(1, len(errors) + 1), errors, "o-", label="best batch")
plt.axhline(1.6e-3, color="gray", linestyle="--", label="chemical accuracy")
plt.xlabel("Recovery iteration")
plt.ylabel("Energy above full CI (Hartree)")
plt.legend()
plt.savefig("sqd_convergence.png")
