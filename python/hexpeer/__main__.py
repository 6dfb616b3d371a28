"""`python -m hexpeer` is the `hexpeer` command."""

import sys

from _hexpeer.command import main

from ._request import installed_command

if __name__ == "__main__":
    sys.exit(main(installed_command() or "hexpeer"))
