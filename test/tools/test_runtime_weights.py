"""Libraries that load their weights at run time."""

import json
import platform
import shutil
import subprocess

import numpy as np
import pytest

import dlc
from harness.compiler import ROOT, compile_model, run_tool
from harness.corpus import corpus_model
from harness.emulation import launch_guarded, llvm_tool
from harness.params import read_params, write_params
from harness.reference import output_of
from harness.seeded import seeded_array

MODEL = ROOT / "examples" / "digits" / "digits-symbol.json"
PARAMS = MODEL.with_name("digits-0030.params")
SHAPE = ["--input", "data=Nx1x8x8"]
DATA = seeded_array("data", (3, 1, 8, 8))


def bits(model):
    return [output.tobytes() for output in model(DATA).values()]


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """Compiled where no weights file lies."""
    folder = tmp_path_factory.mktemp("bare")
    library = folder / "bare.so"
    report = ["--report", folder / "report.json"]
    printed = output_of(
        "dlc", shutil.copy(MODEL, folder), *SHAPE, "-o", library, *report
    )
    (folder / "printed").write_text(printed)
    return library


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return compile_model(MODEL, tmp_path_factory.mktemp("stored"), *SHAPE)


def test_everything_says_what_it_needs(bare):
    printed = bare.with_name("printed").read_text()
    assert "loaded at run time" in printed
    assert "no weights file" in printed
    line = "conv1_weight: float32 (16, 1, 3, 3)"
    assert f"//   {line}" in bare.with_suffix(".h").read_text()
    assert f"weight {line}" in output_of("dlc-run", bare, "--info")

    expected = {key[4:]: array.shape for key, array in read_params(PARAMS).items()}
    assert {info.name: info.shape for info in dlc.load(bare).weights} == expected
    report = json.loads(bare.with_name("report.json").read_text())
    assert {weight["name"] for weight in report["runtime_weights"]} == set(expected)


def test_a_run_before_loading_is_an_error(bare):
    with pytest.raises(dlc.WeightsError, match="params=FILE"):
        dlc.load(bare)(DATA)
    result = run_tool("dlc-run", bare)
    assert result.returncode == 1
    assert "--params" in result.stderr
    host = launch_guarded(bare, {"data": DATA})
    assert host.returncode == 1
    assert b"call load_weights" in host.stderr


def test_sets_of_weights_live_side_by_side(bare, stored, tmp_path):
    other = tmp_path / "other.params"
    write_params(other, {k: v * 1.25 for k, v in read_params(PARAMS).items()})
    expected = bits(dlc.load(compile_model(MODEL, tmp_path, *SHAPE, "--params", other)))
    first, second = (dlc.load(bare, params=path) for path in (PARAMS, other))
    other.write_bytes(b"")
    assert bits(first) == bits(dlc.load(stored))
    assert bits(second) == expected != bits(first)


@pytest.mark.parametrize("options", ["--precision=bf16", "--cpu=x86-64-v2"])
def test_the_same_bits_as_with_weights_compiled_in(options, tmp_path):
    if "x86" in options and platform.machine() != "x86_64":
        pytest.skip("this machine is no x86-64")
    stored = compile_model(MODEL, tmp_path, *SHAPE, options)
    loading = compile_model(MODEL, tmp_path, *SHAPE, options, "--runtime-weights")
    assert bits(dlc.load(loading, params=PARAMS)) == bits(dlc.load(stored))


def test_dlc_run_takes_params(bare, stored, tmp_path):
    np.savez(tmp_path / "in.npz", data=DATA)
    assert output_of(
        "dlc-run", bare, tmp_path / "in.npz", "--params", PARAMS
    ) == output_of("dlc-run", stored, tmp_path / "in.npz")
    result = run_tool("dlc-run", bare, "--params", MODEL)
    assert result.returncode == 1
    assert f"cannot load '{MODEL}': it is not a .params" in result.stderr


def test_compiled_in_weights_come_without_the_reader(bare, stored):
    def symbols(library):
        return subprocess.check_output([llvm_tool("llvm-nm"), library], text=True)

    for name in ("dlcParseParams", "pread"):
        assert name in symbols(bare)
        assert name not in symbols(stored)
    assert dlc.load(stored).weights == ()
    with pytest.raises(dlc.WeightsError, match="--runtime-weights"):
        dlc.load(stored, params=PARAMS)
    assert "--runtime-weights" in run_tool("dlc-run", stored, "--params", PARAMS).stderr


@pytest.mark.parametrize("name", ["mxnet-save-000800", "ncf"])
def test_a_published_graph_shows_the_inputs_that_it_needs(name, tmp_path):
    model = corpus_model(name)
    refusal = run_tool("dlc", model.symbol, "-o", tmp_path / "model.so").stderr
    for key in model.shapes:
        assert f"--input {key}=" in refusal
    assert dlc.load(compile_model(model.symbol, tmp_path, shapes=model.shapes)).weights
