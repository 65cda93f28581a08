"""Prior families, one to a file, and the text that names them."""

import re
from dataclasses import fields

from liftwise.errors import InputError, suggestion
from liftwise.inference.priors.base import FAMILIES, Prior
from liftwise.inference.priors.beta import Beta
from liftwise.inference.priors.cauchy import Cauchy
from liftwise.inference.priors.flat import Flat
from liftwise.inference.priors.gamma import Gamma
from liftwise.inference.priors.inverse_gamma import InverseGamma
from liftwise.inference.priors.normal import Normal
from liftwise.inference.priors.student_t import StudentT
from liftwise.inference.priors.uniform import Uniform

__all__ = [
    "Beta",
    "Cauchy",
    "Flat",
    "Gamma",
    "InverseGamma",
    "Normal",
    "Prior",
    "StudentT",
    "Uniform",
    "parse_prior",
]


def parse_prior(text: str | Prior) -> Prior:
    """Read a prior such as `normal(0,0.05)`, in any letter case and spacing. A prior passes through."""
    if isinstance(text, Prior):
        return text
    match = re.fullmatch(r"(\w+) *(?:\((.*)\))?", str(text).strip().lower().replace("−", "-"))
    if match is None or match[1] not in FAMILIES:
        nearest = suggestion(match[1], FAMILIES) if match else ""
        usages = ", ".join(family.usage() for family in FAMILIES.values())
        raise InputError(f"Cannot read the prior {text!r}.{nearest} A prior is one of {usages}.")
    family = FAMILIES[match[1]]
    try:
        numbers = [float(argument) for argument in match[2].split(",")] if match[2] else []
    except ValueError:
        numbers = None
    if numbers is None or len(numbers) != len(fields(family)):
        raise InputError(
            f"Cannot read the prior {text!r}. Write it as {family.usage()}, with plain numbers such as 0.05."
        )
    return family(*numbers)
