"""Prior families, one to a file, and the text that names them."""

from liftwise.inference.priors.base import Prior
from liftwise.inference.priors.beta import Beta
from liftwise.inference.priors.cauchy import Cauchy
from liftwise.inference.priors.flat import Flat
from liftwise.inference.priors.gamma import Gamma
from liftwise.inference.priors.inverse_gamma import InverseGamma
from liftwise.inference.priors.mixture import Mixture, Point
from liftwise.inference.priors.normal import Normal
from liftwise.inference.priors.parse import parse_prior
from liftwise.inference.priors.per_arm import PerArm
from liftwise.inference.priors.sentences import lift_between, rate_worth
from liftwise.inference.priors.student_t import StudentT
from liftwise.inference.priors.uniform import Uniform

__all__ = [
    "Beta",
    "Cauchy",
    "Flat",
    "Gamma",
    "InverseGamma",
    "Mixture",
    "Normal",
    "PerArm",
    "Point",
    "Prior",
    "StudentT",
    "Uniform",
    "lift_between",
    "parse_prior",
    "rate_worth",
]
