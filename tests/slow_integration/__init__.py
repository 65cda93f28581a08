"""A slow reference integration of liftwise's models that shares no code with the engine.

`solve` answers one case. `python -m slow_integration`, run from `tests/`, rewrites `sweep.json`.
"""

from .figures import solve

__all__ = ["solve"]
