"""The examples in the README and the manual run, and print what the pages show."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from helpers import run

import liftwise as lw

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lw.demo_data().write_csv("visitors.csv")
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False).failed
            names = example.globs
            continue
        for call in block.replace("\\\n", " ").split("$ liftwise ")[1:]:
            command, _, shown = call.partition("\n")
            _, out, error = run(capsys, *shlex.split(command))
            assert doctest.OutputChecker().check_output(shown, out + error, FLAGS), out + error
