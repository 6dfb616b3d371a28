"""The guide is followed word for word, and the examples run on a small scale."""

import inspect
import re
import shlex
import sys
from pathlib import Path

import pytest

import hexpeer


def test_the_guides_code_runs_and_gives_the_commands_hash(root, command):
    guide, names = (root / "docs/python.md").read_text(), {}
    for block in re.findall(r"```python\n(.*?)```", guide, re.DOTALL):
        exec(block, names)  # noqa: S102
    (line,) = re.findall(r"^hexpeer (run .*)", guide, re.MULTILINE)
    command(*shlex.split(line))
    assert f'"state_hash": "{names["result"].state_hash}"' in Path("out/same/summary.json").read_text()
    assert names["meeting"].metrics["deliveries"] > 0 and not names["simulation"].hosts_working.all()
    assert "relieve" in set(names["ranking"].leaderboard["policy"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("plot_delay.py --players=50,100 --seeds=1", "ClientServer"),
        ("shed_load.py --duration-s=32 --seeds=1", " shed "),
        ("tune_with_optuna.py --trials=2 --duration-s=32 --seeds=1", "Central(overloaded: "),
        ("learn_to_balance.py --generations=1 --population=2 --duration-s=32 --seeds=1", " agent "),
    ],
)
def test_an_example_runs(root, command, arguments, words):
    script, *options = arguments.split()
    assert words in command(root / "examples/python" / script, *options, program=sys.executable).stdout


def test_whatever_is_public_has_a_docstring():
    for name in hexpeer.__all__:
        thing = getattr(hexpeer, name)
        if inspect.isfunction(thing) or (inspect.isclass(thing) and thing.__module__.startswith("hexpeer")):
            members = [(f"{name}.{key}", it) for key, it in vars(thing).items() if not key.startswith("_")]
            for label, it in [(name, thing), *members]:
                assert it.__doc__ or not (callable(it) or isinstance(it, property)), label
