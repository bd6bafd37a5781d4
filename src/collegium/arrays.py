"""Array types, and the decorator that compiles a loop over them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Tickets = NDArray[np.uint64]
Texts = NDArray[np.object_]
Sparse: TypeAlias = "csr_array[np.float32, tuple[int, int]]"

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with Numba, which checks no bounds: callers size and validate the arrays.

    A cached kernel does not notice a change in another file, so kernels that call each other
    share a file.
    """
    import numba

    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)(function)
    return cast(Function, compiled)


def as_sparse(entries: Any, shape: tuple[int, int] | None = None) -> Sparse:
    """Rows of single-precision numbers, from anything that SciPy's `csr_array` takes."""
    from scipy.sparse import csr_array

    return cast(Sparse, csr_array(entries, shape, np.float32))


def item_counts(choices: Ints, n_items: int) -> Ints:
    """[2, item] first choices and mentions, from [list, rank] items padded with -1."""
    parts = choices[:, 0], choices
    return np.array([np.bincount(one[one >= 0], minlength=n_items) for one in parts])


def lowest_whole(reached: Callable[[Floats], Flags], low: Floats, high: Floats) -> Floats:
    """For each element, by bisection, the lowest whole number in [low, high] that has `reached`."""
    while (low < high).any():
        middle = np.floor((low + high) / 2)
        there = reached(middle) | (low >= high)
        low, high = np.where(there, low, middle + 1), np.where(there, middle, high)
    return low


def positions(owner: Ints) -> Ints:
    """0, 1, 2, ... within each run of a sorted array."""
    sizes = np.bincount(owner)
    return np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]


def scrambled(keys: Tickets | Ints) -> Tickets:
    """SplitMix64's one-to-one mixing function (Steele, Lea and Flood 2014). A ticket that is made
    with it depends on its holder and the draw alone, and not on who else takes part."""
    mixed = keys.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))
