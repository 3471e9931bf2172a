"""Libraries of the API's first version still run."""

import subprocess
from pathlib import Path

import pytest

import dlc
from harness.compiler import ROOT, run_tool
from harness.emulation import llvm_tool
from harness.reference import output_of
from harness.window_sum import assert_correct, build, make_inputs


def test_python_and_dlc_run(tmp_path):
    old = tmp_path / "old.so"
    source = Path(__file__).parent / "fixtures" / "Version1.c"
    command = [llvm_tool("clang"), "-shared", "-fPIC", f"-I{ROOT / 'include'}"]
    subprocess.run([*command, source, build(tmp_path), "-o", old], check=True)

    model = dlc.load(old, seed=1, operators={"unused": print})
    assert (model.weights, model.operators) == ((), ())
    assert_correct(model(**make_inputs()), make_inputs())
    with pytest.raises(dlc.WeightsError, match="loads no weights"):
        dlc.load(old, params="model.params")

    printed = output_of("dlc-run", old, "--info", "--seed=1", "--input", "data=2x5")
    assert "sums: float32 2x3" in printed
    assert "loads no weights" in run_tool("dlc-run", old, "--params=any").stderr
