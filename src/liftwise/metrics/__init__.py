"""Each kind of metric: the sums it needs, and the summary that they give."""

from liftwise.metrics.base import Metric, Sum, Term
from liftwise.metrics.conversion import Conversion
from liftwise.metrics.log_mean import LogMean
from liftwise.metrics.mean import Mean

__all__ = ["Conversion", "LogMean", "Mean", "Metric", "Sum", "Term"]
