import runpy
from pathlib import Path

import nutpie


def shared_sigma():
    """The sampler alone, on a model compiled beforehand for these very rows."""
    compiled = nutpie.compile_pymc_model(runpy.run_path(Path(__file__).with_name("with_pymc.py"))["model"]())
    return lambda: nutpie.sample(compiled, chains=4, draws=1000, seed=1, progress_bar=False), 1
