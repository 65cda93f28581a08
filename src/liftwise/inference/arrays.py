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
