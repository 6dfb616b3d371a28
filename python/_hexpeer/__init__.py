"""The engine behind the package `hexpeer`, and its command."""
