"""Classes that describe NumPy records, which compiled code passes around as plain pointers."""

from typing import Any, ClassVar, Self, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def array(kind: object, *shape: int) -> Any:
    """Declares a field that is an array. Any other field is a 64-bit integer."""
    return np.dtype((cast(Any, kind), shape))


class Record:
    dtype: ClassVar[np.dtype[Any]]
    one: ClassVar[Any]
    """Its type, for a kernel's signature."""
    many: ClassVar[Any]
    """The type of an array of them."""

    def __init_subclass__(cls) -> None:
        fields = [(name, vars(cls).get(name, np.int64)) for name in cls.__annotations__]
        cls.dtype = np.dtype((np.record, np.dtype(fields, align=True)))
        cls.one = numba.from_dtype(cls.dtype)
        cls.many = cls.one[::1]

    @classmethod
    def zeros(cls, count: int) -> Array:
        return np.zeros(count, cls.dtype)

    @classmethod
    def new(cls) -> Self:
        return cast(Self, cls.zeros(1)[0])
