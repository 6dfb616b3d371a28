"""The `hexpeer` command: the binary's own code, started from Python."""

import os
import signal
import sys

from . import native


def main(program: str | None = None) -> int:
    """`program` is the file that starts this command again, for Slurm's tasks. By default it is the running script."""
    # Python's handler would only take note, and the engine would run on.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return native.main(["hexpeer", *sys.argv[1:]], program or os.path.abspath(sys.argv[0]))
