"""The three lowest states of water in 200 selected strings per spin. Needs only fastsbd."""

from pathlib import Path

import numpy as np

import fastsbd

examples = Path(__file__).parents[1]
water = fastsbd.read_fcidump(examples / "h2o.fcidump")
strings = fastsbd.read_strings(examples / "h2o.txt", water.orbitals)

result = fastsbd.solve(water.h1, water.eri, strings, constant=water.constant, roots=3, rdms=True)

print(f"{result.amplitudes.size} determinants, {result.products} products on the {result.backend}")
for state in result.states:
    print(f"E = {state.energy:.8f}   S^2 = {state.spin_square:.3f}   residual = {state.residual:.1e}")

alpha, beta = np.unravel_index(np.argmax(np.abs(result.amplitudes)), result.amplitudes.shape)
print(f"leading determinant: alpha {result.alpha_strings[alpha]:012b}, beta {result.beta_strings[beta]:012b}")
print("natural occupations:", np.linalg.eigvalsh(result.rdms.rdm1)[::-1].round(4))
