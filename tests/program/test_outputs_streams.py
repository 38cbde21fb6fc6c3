"""Descriptors, pipes and devices are written to, and not replaced."""

import json
import os
import stat

import pytest
from program import ENVIRONMENT, only_error
from pytest import approx


@pytest.mark.parametrize("mode", ["a", "w"])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_json_follows_the_log(fastsbd, full_ci, name, mode):
    (fastsbd.folder / "link").symlink_to("/dev/stdout")
    with (fastsbd.folder / "all.log").open(mode) as log:
        print("earlier", file=log, flush=True)
        fastsbd.run(*full_ci.flags(fastsbd.folder), "--json", name, stdout=log, stderr=log)
        print("later", file=log)
    text = (fastsbd.folder / "all.log").read_text()
    lines, brace, rest = text.partition("{")
    assert lines.startswith("earlier\n")
    assert "Energy = " in lines
    assert rest.endswith("later\n")
    assert json.loads(brace + rest.removesuffix("later\n"))["energy"] == approx(full_ci.energies[0], abs=1e-10)


def test_outputs_share_a_descriptor_in_turn(fastsbd, cation):
    flags = [*cation.flags(fastsbd.folder), "--carryover_type", 1]
    fastsbd.run(*flags, "--carryover_adetfile", "alpha", "--carryover_bdetfile", "beta")
    with (fastsbd.folder / "both").open("w") as file:
        name = f"/dev/fd/{file.fileno()}"
        fastsbd.run(*flags, "--carryover_adetfile", name, "--carryover_bdetfile", name, pass_fds=[file.fileno()])
    alpha, beta, both = ((fastsbd.folder / name).read_text() for name in ("alpha", "beta", "both"))
    assert both == alpha + beta


def test_states_pass_through_a_pipe(fastsbd, cation, monkeypatch):
    flags, pipe = cation.flags(fastsbd.folder), fastsbd.folder / "pipe"
    os.mkfifo(pipe)
    monkeypatch.setitem(ENVIRONMENT, "TMPDIR", str(fastsbd.folder))
    with (fastsbd.folder / "s.h5").open("wb") as file:
        reader = fastsbd.start(["cat", "pipe"], stdout=file)
        try:
            fastsbd.run(*flags, "--output", pipe)
        finally:
            fastsbd.finish(reader)
    assert stat.S_ISFIFO(pipe.stat().st_mode)
    assert not list(fastsbd.folder.glob("*partial*"))
    resumed = fastsbd.solve(*flags, "--restart", "s.h5", "--sector", "start", "--block", 2)
    assert resumed["energy"] == approx(cation.energies[0], abs=1e-10)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--json /dev/fd/99", "not open for writing"), ("--output /dev/stdout --checkpoint_interval 5", "each save")],
)
def test_unusable_stream_is_refused(fastsbd, cation, flags, cause):
    assert cause in fastsbd.refusal(*cation.flags(fastsbd.folder), *flags.split())


def closed_pipe() -> int:
    reading, writing = os.pipe()
    os.close(reading)
    return writing


@pytest.mark.parametrize("cause", ["No space left", "Broken pipe"])
def test_failed_standard_output_costs_no_file(fastsbd, cation, cause):
    with os.fdopen(closed_pipe() if cause == "Broken pipe" else os.open("/dev/full", os.O_WRONLY), "w") as stdout:
        run = fastsbd.run(*cation.flags(fastsbd.folder), "--json", "result.json", stdout=stdout, status=1)
    assert f"standard output: {cause}" in only_error(run)
    assert fastsbd.result()["energy"] == approx(cation.energies[0], abs=1e-10)
