import numpy as np


def simulated_aa():
    """Each test estimates P(better) from 100,000 draws of each arm's posterior."""
    rng = np.random.default_rng(0)

    def run():
        for successes in rng.binomial(48_347, 0.1, (50, 2)):
            control, treated = (rng.beta(10 + k, 90 + 48_347 - k, 100_000) for k in successes)
            (treated > control).mean()

    return run, 50 / 10_000
