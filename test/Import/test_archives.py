"""A folder or an archive in place of the symbol file."""

import gzip
import json
import tarfile

import pytest

from harness.accuracy import assert_outputs_match
from harness.archives import as_tar, as_zip
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run, run_tool
from harness.graph import data, op


def in_two_streams(content):
    return gzip.compress(content[:700]) + gzip.compress(content[700:])


def files_of(model, prefix="model"):
    return {
        f"{prefix}-symbol.json": model.symbol.read_bytes(),
        f"{prefix}-0000.params": model.params.read_bytes(),
    }


@pytest.fixture
def save(tmp_path):
    """Writes a file into a folder that holds nothing else."""

    def write(content):
        path = tmp_path / "packed" / "model.tar.gz"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    return write


LONG = "a" * 90 + "/" + "b" * 60
PACKINGS = {
    "sagemaker": ("model", lambda files: gzip.compress(as_tar(files))),
    "two_streams": ("./model", lambda files: in_two_streams(as_tar(files))),
    "absolute": ("/opt/ml/model/net", as_tar),
    "pax": (LONG, as_tar),
    "gnu": (LONG, lambda files: as_tar(files, tarfile.GNU_FORMAT)),
    "ustar": (LONG, lambda files: as_tar(files, tarfile.USTAR_FORMAT)),
    "mar": ("squeezenet", as_zip),
    "windows": ("export\\net", as_zip),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_each_kind_of_archive(packing, model, save, emit):
    prefix, pack = PACKINGS[packing]
    others = {"MAR-INF/MANIFEST.json": b"{}", "hyperparams.json": b"{}"}
    others |= {"._model-symbol.json": b"macOS", "code/main.py": b""}
    archive = save(pack(others | files_of(model, prefix)))
    _, _, graph = emit("sym", archive).partition("\n")
    assert graph == emit("sym", model.symbol).partition("\n")[2]


def test_the_same_results_from_a_folder_an_archive_and_its_ir(model, save, tmp_path):
    [expected] = compile_and_run(model.symbol, [model.inputs])
    [from_folder] = compile_and_run(tmp_path, [model.inputs])
    archive = save(gzip.compress(as_tar(files_of(model))))
    model.params.unlink()
    [from_archive] = compile_and_run(archive, [model.inputs])
    text = tmp_path / "model.mlir"
    assert run_tool("dlc", archive, "--emit", "pack", "-o", text).returncode == 0
    [resumed] = compile_and_run(text, [model.inputs])
    for actual in (from_folder, from_archive, resumed):
        assert_outputs_match(actual, expected, 0)
    assert list(archive.parent.iterdir()) == [archive]


def test_paths_lead_into_an_archive(model, save, emit, refusal):
    files = files_of(model, "a") | files_of(model, "b") | {"a-0001.params": b"new"}
    archive = save(as_tar(files))
    assert f"name one, as in '{archive}/a-symbol.json'" in refusal(archive)
    assert "b-0000.params" in emit("sym", archive / "b-symbol.json")
    assert "a-0001.params" in refusal(archive / "a-symbol.json")
    older = ["--params", archive / "a-0000.params"]
    assert "a-0000.params" in emit("sym", archive / "a-symbol.json", *older)
    assert "holds no such file" in refusal(archive / "c-symbol.json")
    assert "name a file in it" in refusal(model.symbol, "--params", archive)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("net-shapes.json", [{"name": "data", "shape": [8, 3, 5]}]),
        ("model-shapes.json", [{"name": "data ", "shape": [8.0, "3", 5]}]),
        (
            "signature.json",
            {"inputs": [{"data_name": "data", "data_shape": [0, 3, 5]}]},
        ),
    ],
)
def test_recorded_shapes_give_the_rank(name, content, save, tmp_path, emit):
    files = files_of(save_checkpoint(tmp_path, op.relu(data(1))), "net")
    archive = save(as_tar(files | {name: json.dumps(content).encode()}))
    assert "<[N, C, L], f32>" in emit("nn", archive)


def test_nothing_outside_is_read_or_written(model, save, tmp_path, refusal):
    archive = save(as_tar(files_of(model, "../escaped") | {"notes.txt": b""}))
    assert "no symbol file, such as model-symbol.json, only 'notes.txt'" in refusal(
        archive
    )
    assert not list(tmp_path.rglob("escaped*"))
    archive = save(as_tar(files_of(model) | {"model-0000.params": str(model.params)}))
    assert "holds only a link" in refusal(archive)


def flip(content, position):
    changed = bytearray(content)
    changed[position] ^= 1
    return changed


DAMAGES = {
    "an entry needs": lambda files: as_tar(files)[:600],
    "compressed data ends early": lambda files: gzip.compress(as_tar(files))[:-20],
    "compressed data is damaged": lambda files: flip(gzip.compress(as_tar(files)), -6),
    "header does not match": lambda files: flip(as_tar(files), 0),
    "has no directory": lambda files: as_zip(files)[:-10],
    "holds no tar archive": lambda files: gzip.compress(files["model-symbol.json"]),
    "not a .tar.gz, .tar or zip": lambda files: b"BZh91AY",
}


@pytest.mark.parametrize("cause", DAMAGES)
def test_damaged_archive(cause, model, save, refusal):
    assert cause in refusal(save(DAMAGES[cause](files_of(model))))
