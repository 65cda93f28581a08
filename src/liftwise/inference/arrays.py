"""Array types, and the floating-point policy of the engine."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
Real = float | Array

# Log densities run to −∞ at the edge of a support and overflow far out in a tail. Both mean "no mass
# here", and the integrators read them so. Functions that evaluate densities carry this decorator.
quiet = np.errstate(all="ignore")

# Once a block this large has been freed, glibc stops handing smaller ones back to the system, which
# faults every temporary array in afresh and costs a third of the time. The block is never touched.
np.empty(31 * 2**20, dtype=np.uint8)


def some(mask: Mask | np.bool_) -> bool:
    """`mask.any()`, at a quarter of the cost on the small arrays of a single experiment."""
    return bool(np.count_nonzero(mask))


def every(mask: Mask) -> bool:
    """`mask.all()`, likewise."""
    return bool(np.count_nonzero(mask) == mask.size)
