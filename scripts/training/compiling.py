"""Lets Numba compile the champion's own memory and features, which are plain Python."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import literal_unroll
from numba.extending import overload, register_jitable

from unoarena.bots._champion import features, memory, odds
from unoarena.sim._records import Array

OPTIONS = {"_nrt": False, "error_model": "numpy"}


def as_records(objects: list[object]) -> Array:
    """Objects whose attributes are numbers or lists of them, as an array of records."""
    fields = {name: np.asarray(value) for name, value in vars(objects[0]).items()}
    kinds = [(name, "f8" if x.dtype == float else "i8", x.shape) for name, x in fields.items()]
    return np.array([tuple(vars(each).values()) for each in objects], np.dtype(kinds, align=True))


@overload(features.put, jit_options=OPTIONS | {"forceinline": True})
def _put(row: Any, at: Any, values: Any) -> Callable[..., int]:
    """Numba cannot assign a mixed tuple to a slice."""

    def put(row: Any, at: Any, values: Any) -> int:
        for value in literal_unroll(values):
            row[at] = value
            at += 1
        return at

    return put


for _module in (memory, odds, features):
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function is not features.put:
            register_jitable(**OPTIONS)(_function)
