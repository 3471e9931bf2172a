"""No operator of MXNet 1.9.1 is overlooked, and none goes untested."""

import ctypes
import re

import pytest

from conformance.judge import mx
from conformance.operators import DRAWERS, MODULES
from harness.compiler import run_tool


def read_registry():
    """The names of the forward operators. Aliases have the same handle."""
    library, count = mx.base._LIB, ctypes.c_uint()
    names = ctypes.POINTER(ctypes.c_char_p)()
    mx.base.check_call(
        library.MXListAllOpNames(ctypes.byref(count), ctypes.byref(names))
    )
    handles = {}
    for name in names[: count.value]:
        handle = ctypes.c_void_p()
        mx.base.check_call(library.NNGetOpHandle(name, ctypes.byref(handle)))
        if b"backward" not in name.lower():
            handles[name.decode()] = handle.value
    return handles


def names_in(text):
    return re.findall(r"`(\w+)`", text)


@pytest.fixture(scope="module")
def listed():
    """The names of each converter, and the names that have none."""
    page = run_tool("dlc", "--list-operators").stdout
    supported, missing = page.split("## Supported")[1].split("## Missing")
    entries = re.findall(r"`\w+`(?: \([^)]*\))?", supported)
    first_cells = re.findall(r"^\|[^|]*", missing, re.MULTILINE)
    return [names_in(entry) for entry in entries], set(names_in("".join(first_cells)))


def test_every_operator_is_converted_or_has_a_reason(listed):
    converters, missing = listed
    converted = {name for names in converters for name in names}
    assert sorted(converted & missing) == []
    overlooked = sorted(read_registry().keys() - converted - missing)
    assert not overlooked, " ".join(overlooked)


def test_every_converted_operator_is_judged(listed):
    registry = read_registry()
    judged = {name.partition("/")[0] for name in DRAWERS}
    for module in MODULES:
        judged |= getattr(module, "JUDGED_ELSEWHERE", set())
    # One converter may serve several of MXNet's operators, and each needs a test.
    covered = {registry.get(name, name) for name in judged}
    untested = [
        name
        for names in listed[0]
        for name in names
        if (name in registry or name == names[0])
        and registry.get(name, name) not in covered
    ]
    assert not untested, " ".join(untested)
