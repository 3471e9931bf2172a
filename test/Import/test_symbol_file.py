"""Symbol files of every age, as editors save them, and broken."""

import json

import pytest

from harness.checkpoint import save_checkpoint
from harness.graph import data, op

DATA = {"op": "null", "name": "data", "inputs": []}


def node(operator, name, *inputs, **fields):
    edges = [[index, 0] for index in inputs]
    return {"op": operator, "name": name, "inputs": edges, **fields}


def write(folder, nodes, **fields):
    path = folder / "net.json"
    graph = {"nodes": nodes, "heads": [[len(nodes) - 1, 0]], **fields}
    path.write_text(json.dumps(graph))
    return path


def version(number):
    return {"attrs": {"mxnet_version": ["int", number]}}


@pytest.mark.parametrize("key", ["param", "attr", "attrs"])
def test_attributes_under_each_key(key, tmp_path, emit):
    nodes = [DATA, node("softmax", "s", 0, **{key: {"axis": "1"}})]
    assert '"softmax"(%data) {axis = "1"}' in emit("sym", write(tmp_path, nodes))


def test_notes_for_the_trainer_are_dropped(tmp_path, emit):
    notes = {"ctx_group": "a", "weight_lr_mult": "2", "__profiler_scope__": "b"}
    nodes = [DATA, node("softmax", "s", 0, param={"axis": "1"}, attr=notes)]
    assert '"softmax"(%data) {axis = "1"}' in emit("sym", write(tmp_path, nodes))


def test_old_batch_norm_gains_its_statistics(tmp_path, emit):
    nodes = [
        DATA,
        node("null", "g"),
        node("null", "b"),
        node("BatchNorm", "bn", 0, 1, 2),
    ]
    text = emit("sym", write(tmp_path, nodes))
    assert "(%data, %g, %b, %bn_moving_mean, %bn_moving_var)" in text
    assert 'weight "bn_moving_var"' in text


@pytest.mark.parametrize(("release", "has_axis"), [(904, False), (905, True)])
def test_old_argmax_loses_its_axis(release, has_axis, tmp_path, emit):
    nodes = [DATA, node("argmax", "a", 0, attr={"axis": "-1"})]
    text = emit("sym", write(tmp_path, nodes, **version(release)))
    assert ("axis" in text) == has_axis


@pytest.mark.parametrize(("release", "size"), [(10901, 2), (20000, 6)])
def test_group_norm_scales_channels_in_mxnet_2(release, size, tmp_path, emit):
    norm = node("GroupNorm", "n", 0, 1, 2, attrs={"num_groups": "2"})
    nodes = [DATA, node("null", "g"), node("null", "b"), norm]
    text = emit(
        "nn", write(tmp_path, nodes, **version(release)), "--input", "data=1x6x3"
    )
    assert f'nn.weight "g" : <[{size}], f32>' in text


@pytest.mark.parametrize(
    "axes",
    ["(1,0)", "[1, 0]", " ( 1L , 0L, ) ", "(-1, +0)", [1, 0], ["1", "0"], [-1.0, 0.0]],
    ids=str,
)
def test_spellings_of_a_tuple(axes, tmp_path, emit):
    nodes = [DATA, node("transpose", "t", 0, attrs={"axes": axes})]
    assert "<[3, 2], f32>" in emit("nn", write(tmp_path, nodes), "--input", "data=2x3")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_as_windows_saves_it(encoding, model, emit):
    expected = emit("sym", model.symbol)
    text = model.symbol.read_text().replace("\n", "\r\n")
    model.symbol.write_bytes(text.encode(encoding))
    assert emit("sym", model.symbol) == expected


@pytest.mark.parametrize(
    ("has_numpy_shapes", "declared"),
    [(0, "(0, 3)"), (0, "()"), (1, "(-1, 3)"), (1, "None")],
)
def test_unknown_extents_of_a_weight(has_numpy_shapes, declared, tmp_path, emit):
    matrix = node("null", "w", attrs={"__shape__": declared})
    dense = node("FullyConnected", "f", 0, 1, attrs={"num_hidden": 4, "no_bias": True})
    mode = {"is_np_shape": ["int", has_numpy_shapes]}
    path = write(tmp_path, [DATA, matrix, dense], attrs=mode)
    assert '"w" : <[4, 3], f32>' in emit("nn", path, "--input", "data=2x3")


@pytest.mark.parametrize(
    ("name", "declared", "inferred"),
    [("data", "(-1, 3)", "[N, C]"), ("data", "()", "[]"), ("a_bias", "(0,)", "[0]")],
)
def test_numpy_shapes_of_a_variable(name, declared, inferred, tmp_path, emit):
    nodes = [node("null", name, attrs={"__shape__": declared}), node("relu", "r", 0)]
    path = write(tmp_path, nodes, attrs={"is_np_shape": ["int", 1]})
    assert f"<{inferred}, f32>" in emit("nn", path)


def test_indices_written_with_a_point(tmp_path, emit):
    path = write(tmp_path, [DATA, node("relu", "r", 0.0)], heads=[[1.0, 0.0]])
    assert '"relu"(%data)' in emit("sym", path)


def test_punctuation_in_strings_counts_towards_no_limit(tmp_path, emit):
    path = write(tmp_path, [DATA, node("relu", '\\"' + "[" * 300, 0)])
    assert '"relu"(%data)' in emit("sym", path)


def test_nodes_in_any_order(tmp_path, emit):
    path = write(tmp_path, [node("relu", "r", 1), DATA], heads=[[0, 0]])
    assert '"relu"(%data)' in emit("sym", path)


def test_repeated_names(tmp_path, emit):
    nodes = [DATA, DATA, node("relu", "act", 0), node("tanh", "act", 1)]
    text = emit("sym", write(tmp_path, nodes, heads=[[2, 0], [3, 0]]))
    assert text.count("sym.variable") == 1
    assert '["act_output", "act_output_1"]' in text


def test_a_long_chain_does_not_overflow_the_stack(tmp_path, emit):
    x = data(1)
    for _ in range(100_000):
        x = op.identity(x)
    # The rank has to travel back through the whole chain.
    model = save_checkpoint(tmp_path, op.transpose(x, axes=(1, 0)))
    assert "<[C, N], f32>" in emit("nn", model.symbol)


BROKEN_TEXTS = {
    "": "the file is empty",
    '{"nodes": [{"op": "nu': "the file is truncated",
    '{"nodes": [,]}': "not valid JSON: at line 1, column 12",
    '{"nodes": [], "nodes": []}': 'the key "nodes" appears twice',
    "[1, 2]": "not an MXNet symbol",
    '{"nodes": [7]}': 'entry 0 of "nodes" has no string "op"',
    "[" * 257: "nested past the limit of 256",
    "version https://git-lfs.github.com/spec/v1": "Git LFS pointer",
}


@pytest.mark.parametrize(("text", "cause"), BROKEN_TEXTS.items(), ids=lambda s: s[:20])
def test_broken_text(text, cause, tmp_path, refusal):
    path = tmp_path / "net.json"
    path.write_text(text)
    assert cause in refusal(path)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (node("relu", "r", 1), "node 'r': the graph has a cycle"),
        (node("relu", "r", 2), "node 'r': an input refers to node 2"),
        (node("relu", "r", -1), "node 'r': \"inputs\" holds [-1,0]"),
        (node("relu", "r\0", 0), "a NUL character in its name"),
        (node("null", "v", 0), "node 'v': a variable cannot have inputs"),
        ({**node("relu", "r"), "inputs": [[0, 1]]}, "its output 1 is used"),
        (node("relu", "r", 0, param={"a": "1"}, attr={"a": "2"}), "both '1' and '2'"),
    ],
)
def test_broken_graph(last, cause, tmp_path, refusal):
    assert cause in refusal(write(tmp_path, [DATA, last]))


def test_missing_file(tmp_path, refusal):
    assert "No such file" in refusal(tmp_path / "absent.json")


def test_weights_in_place_of_the_symbol(model, refusal):
    assert "the file holds weights" in refusal(model.params)


def test_file_past_the_size_limit(tmp_path, refusal):
    path = tmp_path / "net.json"
    with path.open("w") as file:
        file.truncate(256 * 2**20 + 1)
    assert "limit of 256 MiB" in refusal(path)
