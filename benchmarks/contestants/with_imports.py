import subprocess
import sys


def whole_process():
    return lambda: subprocess.run([sys.executable, "-c", "import numpy, scipy.special"], check=True), 1
