"""--savename and --loadname against files that SBD wrote (see make_sbd_files.py)."""

from pathlib import Path

import numpy as np
import pytest
from program import ITERATIVE, TIGHT
from pytest import approx
from reference import System, assert_same_state

SBD_FILES = Path(__file__).parent / "sbd_files"
PRODUCT = System.sample(SBD_FILES / "h5.fcidump", (3, 2), (9, 7))
SYSTEMS = {"product": PRODUCT, "list": PRODUCT.thinned()}
PACKING = ["--bit_length", 4]


def split_series(folder: Path, kind: str) -> tuple[dict, np.ndarray]:
    """The headers and strings of each file by name, and the amplitudes of all."""
    labels, amplitudes = {}, []
    for path in sorted(folder.glob(f"{kind}0*")):
        words = np.fromfile(path, np.uint64)
        count = int(words[0] * words[1] if kind == "product" else words[0])
        labels[path.name] = words[:-count].tolist()
        amplitudes.extend(words[-count:].view(np.float64))
    return labels, np.array(amplitudes)


@pytest.mark.parametrize(
    ("kind", "grid"), [("product", "--adet_comm_size 2 --bdet_comm_size 2"), ("list", "--b_comm_size 2")]
)
def test_saved_files_equal_those_of_sbd(fastsbd, kind, grid):
    fastsbd.run(*SYSTEMS[kind].flags(fastsbd.folder), "--savename", kind, *grid.split(), *PACKING, *TIGHT, ranks=4)
    (labels, amplitudes), (sbd_labels, sbd_amplitudes) = (split_series(f, kind) for f in (fastsbd.folder, SBD_FILES))
    assert labels == sbd_labels
    assert_same_state(amplitudes, sbd_amplitudes)


@pytest.mark.parametrize("ranks", [0, 3])
@pytest.mark.parametrize("kind", SYSTEMS)
def test_checkpoint_of_sbd_is_converged_at_once(fastsbd, kind, ranks):
    flags = [*SYSTEMS[kind].flags(fastsbd.folder), *ITERATIVE, *PACKING, "--sector", "start", "--block", 2]
    result = fastsbd.solve(*flags, "--loadname", SBD_FILES / kind, ranks=ranks)
    assert result["energy"] == approx(SYSTEMS[kind].energies[0], abs=1e-10)


@pytest.mark.parametrize(("saved", "solved"), [("product", "list"), ("list", "product")])
def test_checkpoint_starts_the_other_kind_of_basis(fastsbd, saved, solved):
    result = fastsbd.solve(
        *SYSTEMS[solved].flags(fastsbd.folder), "--loadname", SBD_FILES / saved, *PACKING, *ITERATIVE
    )
    assert result["energy"] == approx(SYSTEMS[solved].energies[0], abs=1e-10)


@pytest.mark.parametrize("bit_length", [20, 3])
def test_wrong_bit_length_is_refused(fastsbd, bit_length):
    flags = ["--loadname", SBD_FILES / "product", "--bit_length", bit_length]
    assert "bit_length" in fastsbd.refusal(*PRODUCT.flags(fastsbd.folder), *flags)


def test_text_dump_equals_that_of_sbd(fastsbd):
    fastsbd.run(*PRODUCT.flags(fastsbd.folder), "--dump_matrix_form_wf", "dump.txt", *TIGHT)
    ours, theirs = (
        np.loadtxt(folder / "dump.txt", dtype=str, comments=None, delimiter="#")
        for folder in (fastsbd.folder, SBD_FILES)
    )
    np.testing.assert_array_equal(ours[:, 1], theirs[:, 1])
    assert_same_state(ours[:, 0].astype(float), theirs[:, 0].astype(float))
