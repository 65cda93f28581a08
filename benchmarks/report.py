"""Time and size of reports, against importing Matplotlib's pyplot.

Each run is a fresh process. The report's time starts after pyplot's import and the analysis, and includes
importing Jinja2, compiling the templates and fitting the slider's priors.

    .venv/bin/python benchmarks/report.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

RUNS = 7


def once(metrics: int, arms: int) -> dict[str, float]:
    # First of all, so that the import is timed as `python -c "import matplotlib.pyplot"` would pay it.
    start = time.perf_counter()
    import_module("matplotlib.pyplot")
    pyplot = time.perf_counter() - start

    import polars as pl

    import liftwise as lw

    data, names = lw.demo_data(), ["purchased", "revenue", "load_seconds"]
    if arms > 2:
        data = data.with_columns(arm=pl.col("visitor") % arms)
    result = lw.analyze(data, variant="arm", metrics={f"metric {i}": names[i % 3] for i in range(metrics)})
    repr(result)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        path = result.report(Path(folder, "report.html"))
        return {"pyplot": pyplot, "report": time.perf_counter() - start, "kB": path.stat().st_size / 1000}


def main() -> None:
    for metrics, arms in ((3, 2), (3, 3), (20, 5)):
        command = [sys.executable, __file__, str(metrics), str(arms)]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(RUNS)]
        pyplot, report, size = (statistics.median(run[key] for run in runs) for key in runs[0])
        print(
            f"{metrics} metrics, {arms} arms: {size:.0f} kB in {report:.2f} s, {report / pyplot:.2f} "
            f"times pyplot's {pyplot:.2f} s"
        )


if __name__ == "__main__":
    print(json.dumps(once(*map(int, sys.argv[1:])))) if sys.argv[1:] else main()
