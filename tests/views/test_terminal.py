"""The command in a shell: completion, NO_COLOR and pipes."""

import os
import re
import subprocess
import sys

import pytest

COLOUR = re.compile(r"\x1b\[[\d;]*\b(3[0-8]|9[0-7])[;m]")
_FORCING = ("FORCE_COLOR", "PY_COLORS", "GITHUB_ACTIONS", "NO_COLOR")


def printed(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in _FORCING}
    command = [sys.executable, "-m", "liftwise", *arguments]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True).stdout


def test_the_shell_completes_options():
    asked = {"_LIFTWISE_COMPLETE": "complete_bash", "COMP_WORDS": "liftwise analyze --rep", "COMP_CWORD": "2"}
    assert printed(**asked).split() == ["--report"]


@pytest.mark.parametrize("arguments", [["--help"], ["compare", "120/1000", "150/1000"]])
def test_a_pipe_gets_plain_text(arguments):
    out = printed(*arguments)
    assert out
    assert "\x1b" not in out


def test_no_color_is_respected_where_help_has_colour():
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm"}
    assert COLOUR.search(printed("--help", **terminal))
    assert not COLOUR.search(printed("--help", NO_COLOR="1", **terminal))
