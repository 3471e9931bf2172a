"""Names that repeat, or that are no C identifiers, all the way to the tools."""

import subprocess

import numpy as np

from harness.checkpoint import save_checkpoint
from harness.compiler import compile_model, run_library, run_tool
from harness.graph import data, op, weight

INPUTS = ["in put:0", "in.put/0", "1st=größe"]
NODES = ['a "b" */ %s\\', "line\nbreak??/", "层", "层", "int", ""]


def test_header_outputs_and_profile(tmp_path):
    total = op.add_n(*(data(2, 3, name=name) for name in INPUTS), num_args=3)
    total = op.elemwise_mul(total, weight(2, 3, name="w/{0} é"))
    heads = [
        op._mul_scalar(total, scalar=factor, name=name or "unnamed")
        for factor, name in enumerate(NODES, 2)
    ]
    model = save_checkpoint(tmp_path, *heads)
    model.symbol.write_text(model.symbol.read_text().replace("unnamed", ""))
    library = compile_model(model.symbol, tmp_path, shapes=model.fixed_shapes)

    names = [f"{name}_output" for name in NODES]
    names[3] += "_1"
    outputs = run_library(library, model.inputs)
    assert list(outputs) == names
    for factor, name in enumerate(names, 2):
        np.testing.assert_allclose(2 * outputs[name], factor * outputs[names[0]], 1e-6)

    for language in ("c", "c++"):
        options = ["-fsyntax-only", "-trigraphs", "-Wall", "-Werror", "-x", language]
        subprocess.run(["clang-22", *options, library.with_suffix(".h")], check=True)

    np.savez(tmp_path / "in.npz", **model.inputs)
    arguments = [library, tmp_path / "in.npz", "-o", tmp_path / "out.npz", "--profile"]
    result = run_tool("dlc-run", *arguments)
    assert result.returncode == 0, result.stderr
    assert NODES[0] in result.stdout
    with np.load(tmp_path / "out.npz") as saved:
        for name in names:
            np.testing.assert_array_equal(saved[name], outputs[name])

    # The IR quotes them all, so that its text can be read back.
    text = tmp_path / "model.mlir"
    assert run_tool("dlc", model.symbol, "--emit", "plan", "-o", text).returncode == 0
    resumed = run_library(compile_model(text, tmp_path), model.inputs)
    np.testing.assert_equal(resumed, outputs)
