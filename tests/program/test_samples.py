"""What the program says about samples of which it can use few."""

import numpy as np
from pytest import approx
from reference import write_bits


def test_interleaved_list_is_refused(fastsbd, full_ci):
    determinants = full_ci.thinned().flags(fastsbd.folder)[-1]
    assert "give them to --detfiles" in fastsbd.refusal("--fcidump", full_ci.fcidump, "--samples", determinants)


def test_shots_of_pure_noise_are_read_with_a_warning(fastsbd, full_ci):
    write_bits(fastsbd.folder / "shots.txt", np.random.default_rng(1).integers(2**12, size=5000), 12)
    result = fastsbd.solve("--fcidump", full_ci.fcidump, "--samples", "shots.txt")
    (warning,) = result["warnings"]
    assert "the likely cause is noise" in warning
    assert result["energy"] == approx(full_ci.energies[0], abs=1e-10)
