"""dlc --check."""

import platform
import re
import shutil

import numpy as np
import pytest

from harness import nn
from harness.checkpoint import save_checkpoint
from harness.compiler import ROOT, run_tool
from harness.graph import data, op, weight
from harness.nn import H, W
from harness.reference import output_of, save

DIGITS = ROOT / "examples" / "digits" / "digits-symbol.json"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def error_of(printed, output):
    return float(re.search(rf"check +{output}: error (\S+),", printed)[1])


def test_finds_extents_and_writes_nothing(tmp_path):
    printed = output_of("dlc", DIGITS, "--check")
    assert re.search(r"on seeded inputs data=2x1x\d+x\d+\n", printed)
    assert 0 < error_of(printed, "softmax_output") < 3e-4
    assert "within 3e-04" in printed
    assert not list(tmp_path.iterdir())


def test_seeds_weights_if_there_are_none(tmp_path):
    options = ["--input", "data=Nx1x8x8", "--precision", "highest", "-o", "out.so"]
    printed = output_of("dlc", shutil.copy(DIGITS, tmp_path), "--check", *options)
    assert "data=2x1x8x8, with seeded weights" in printed
    assert 0 < error_of(printed, "softmax_output") < 2e-5
    assert "NaN" not in printed
    assert (tmp_path / "out.so").exists()


def test_seeded_weights_keep_the_signal_alive(tmp_path):
    """Were every ReLU dead, or a variance negative, there would be no error."""
    x = op.Convolution(
        data(1, 8, 5, 5), weight(8, 8, 1, 1), no_bias=True, kernel=(1, 1), num_filter=8
    )
    statistics = [weight(8, name=name) for name in ("gamma", "beta", "mean", "var")]
    y = op.BatchNorm(op._mul_scalar(x, scalar=0.1), *statistics, fix_gamma=False)
    model = save_checkpoint(tmp_path, op.relu(y, name="y"))
    model.params.unlink()
    printed = output_of("dlc", model.symbol, "--input=data=1x8x5x5", "--check")
    assert error_of(printed, "y_output") > 0
    assert "NaN" not in printed


def test_takes_inputs_from_a_file(tmp_path):
    model = save_checkpoint(tmp_path, op.sqrt(op.Flatten(data(2, 3, 4)), name="y"))
    np.savez("in.npz", **model.inputs)
    printed = output_of("dlc", model.symbol, "--check-inputs", "in.npz")
    assert "on in.npz: data=2x12" in printed
    assert "(the reference has NaNs)" in printed
    # Seeded inputs avoid those.
    assert "NaN" not in output_of("dlc", model.symbol, "--check")

    np.savez("in.npz", other=model.inputs["data"])
    result = run_tool("dlc", model.symbol, "--check-inputs", "in.npz")
    assert result.returncode == 1
    assert "no array 'data' is given" in result.stderr


@pytest.mark.parametrize("operator", ["take", "pick", "one_hot"])
def test_indices_cover_their_range(operator, tmp_path):
    """An output is NaN if the indices miss either end, or pile up at one."""
    indices = data(500, name="index")
    positions = op._arange(start=0, stop=7)
    if operator == "take":
        chosen = op.take(positions, indices)
    elif operator == "pick":
        rows = op.broadcast_to(op.Reshape(positions, shape=(1, 7)), shape=(500, 7))
        chosen = op.pick(rows, indices)
    else:
        chosen = op.dot(op.one_hot(indices, depth=7), positions)
    margins = [
        op._minus_scalar(op.max(chosen), scalar=6),
        op.negative(op.min(chosen)),
        op._rminus_scalar(
            op.abs(op._minus_scalar(op.mean(chosen), scalar=3)), scalar=1
        ),
    ]
    model = save_checkpoint(tmp_path, *map(op.sqrt, margins))
    assert "NaN" not in output_of("dlc", model.symbol, "--input=index=500", "--check")


@pytest.mark.parametrize(("area", "status"), [(2 * 37, 0), (5003, 1)])
def test_searches_for_unequal_extents(area, status, tmp_path):
    module = nn.Module()
    module.output("y", nn.apply("neg", module.input(3, H, W)))
    source = save(module, tmp_path)
    check = f'nn.check "the area" <H * W> is <{area}>\n  return'
    source.write_text(source.read_text().replace("return", check))
    result = run_tool("dlc", source, "--check")
    assert result.returncode == status, result.stderr
    if status:
        assert "give them with --input or --check-inputs" in result.stderr
    else:
        assert "x0=3x2x37" in result.stdout or "x0=3x37x2" in result.stdout


def test_names_the_first_node_that_differs(tmp_path):
    """The sine of a million times a sum turns the sum's last bit into its first."""

    def dense(x, name):
        return op.FullyConnected(
            x, weight(64, 64), weight(64), num_hidden=64, name=name
        )

    hidden = op.tanh(dense(data(8, 64), "first"))
    wave = op.sin(op._mul_scalar(dense(hidden, "second"), scalar=1e6), name="wave")
    sound = op.relu(dense(op.tanh(dense(hidden, "third")), "fourth"), name="sound")
    mixed = op.tanh(dense(op.elemwise_add(wave, sound), "fifth"), name="mixed")
    model = save_checkpoint(tmp_path, sound, mixed)
    (tmp_path / "out.so").write_text("from an earlier run")
    before = set(tmp_path.iterdir())

    result = run_tool("dlc", model.symbol, "--check", "-o", "out.so")
    assert result.returncode == 1
    assert "node 'wave': this is the first node that differs" in result.stderr
    assert error_of(result.stdout, "sound_output") < 3e-4
    assert error_of(result.stdout, "mixed_output") > 3e-4
    assert result.stdout.count("OUTSIDE") == 1
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "out.so").read_text() == "from an earlier run"


def test_refuses_code_that_cannot_run_here():
    foreign = "aarch64" if platform.machine() == "x86_64" else "x86-64-v3"
    result = run_tool("dlc", DIGITS, "--check", "--cpu", foreign)
    assert result.returncode == 1
    assert f"this machine cannot run code for {foreign}" in result.stderr
