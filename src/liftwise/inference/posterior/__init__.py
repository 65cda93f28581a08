"""The posterior of a batch of experiments, in each of its forms."""

from liftwise.inference.posterior.base import Posterior
from liftwise.inference.posterior.integrated import EffectPosterior, IndependentPosterior
from liftwise.inference.posterior.prior_only import PriorOnly
from liftwise.inference.posterior.shared_sigma import SharedSigma

__all__ = ["EffectPosterior", "IndependentPosterior", "Posterior", "PriorOnly", "SharedSigma"]
