"""dlc.h in ctypes."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

import numpy as np

from dlc._errors import (
    Error,
    InputError,
    OutOfMemoryError,
    UnsupportedCpuError,
    WeightsError,
)

OLDEST_API_VERSION = 1
MAX_RANK = 16
MESSAGE_SIZE = 512
RUNTIME_EXTENT = -1
TENSOR_FLATTENED = 1
FORWARD = 0
SYSTEM_ERROR = 5
BAD_WEIGHTS = 6
OPERATOR_FAILED = 7

# By dlc_dtype.
DTYPES = [
    np.dtype(name)
    for name in (
        "float32",
        "float64",
        "float16",
        "uint8",
        "int32",
        "int8",
        "int64",
        "bool",
    )
]

# By dlc_status.
_EXCEPTIONS = {
    1: InputError,
    2: InputError,
    3: OutOfMemoryError,
    4: UnsupportedCpuError,
    BAD_WEIGHTS: WeightsError,
}


def decode(text: bytes) -> str:
    """Names in a model may be any bytes."""
    return text.decode(errors="surrogateescape")


class ErrorMessage(Structure):
    _fields_ = (("message", c_char * MESSAGE_SIZE),)

    def check(self, status: int) -> None:
        if status:
            exception = _EXCEPTIONS.get(status, Error)
            raise exception(self.message.decode(errors="replace"))


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
    )


class TensorInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
        ("extents", POINTER(c_char_p)),
        ("flags", c_uint32),
    )


class EntryInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("num_inputs", c_int32),
        ("num_outputs", c_int32),
        ("inputs", POINTER(POINTER(TensorInfo))),
        ("outputs", POINTER(POINTER(TensorInfo))),
    )


class Attribute(Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class NodeInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("op_type", c_char_p),
        ("num_inputs", c_int32),
        ("num_outputs", c_int32),
        ("num_attributes", c_int32),
        ("attributes", POINTER(Attribute)),
    )


OperatorFunction = CFUNCTYPE(
    c_int, c_void_p, POINTER(NodeInfo), POINTER(Tensor), POINTER(Tensor), c_void_p
)


class Library(Structure):
    """dlc_library. Calls through it release the interpreter's lock."""

    # ctypes converts untyped pointers fastest.
    _fields_ = (
        ("api_version", c_uint32),
        ("num_entries", c_int32),
        ("name", c_char_p),
        ("cpu", c_char_p),
        ("precision", c_char_p),
        ("entries", POINTER(POINTER(EntryInfo))),
        ("create_weights", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("destroy_weights", CFUNCTYPE(None, c_void_p)),
        ("create_context", CFUNCTYPE(c_int, c_void_p, c_int32, c_void_p, c_void_p)),
        ("destroy_context", CFUNCTYPE(None, c_void_p)),
        ("query", CFUNCTYPE(c_int, c_void_p, c_int32, *[c_void_p] * 4)),
        ("set_workspace", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p)),
        ("run", CFUNCTYPE(c_int, c_void_p, c_int32, *[c_void_p] * 3)),
        ("set_profiling", c_void_p),
        ("get_profile", c_void_p),
        # The table of version 1 ends here.
        ("set_seed", CFUNCTYPE(c_int, c_void_p, c_uint64, c_void_p)),
        ("num_weights", c_int32),
        ("weights", POINTER(POINTER(TensorInfo))),
        ("load_weights", CFUNCTYPE(c_int, c_char_p, c_void_p, c_void_p)),
        (
            "load_weights_from_memory",
            CFUNCTYPE(c_int, c_void_p, c_size_t, c_void_p, c_void_p),
        ),
        ("num_operators", c_int32),
        ("operators", POINTER(c_char_p)),
        (
            "register_operator",
            CFUNCTYPE(c_int, c_void_p, c_char_p, OperatorFunction, c_void_p, c_void_p),
        ),
    )
