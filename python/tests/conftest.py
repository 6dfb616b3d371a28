"""The tests hold the installed package to the binary that cargo builds. HEXPEER names it."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("HEXPEER", ROOT / "target/debug/hexpeer")).absolute()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def small():
    """Settings for `default`: four servers, of which a crowd overloads some."""
    return {
        "players.count": 200,
        "time": {"duration_s": 8, "warmup_s": 1, "tick_hz": 4},
        "mobility": "Hotspots(count: 1, at: [(0.2, 0.2)], spread_m: 40, drift_mps: 15)",
        "world.cell_radius_m": 25,
        "architecture": "Zoned(servers: Fixed(4))",
        "hardware.server.up_mbps": 2,
    }


@pytest.fixture
def small_flags():
    """The same, written apart, for the command."""
    settings = [
        "players.count=200",
        "time=(duration_s: 8, warmup_s: 1, tick_hz: 4)",
        "mobility=Hotspots(count: 1, at: [(0.2, 0.2)], spread_m: 40, drift_mps: 15)",
        "world.cell_radius_m=25",
        "architecture=Zoned(servers: Fixed(4))",
        "hardware.server.up_mbps=2",
    ]
    return [f"--set={setting}" for setting in settings]


@pytest.fixture
def command():
    def run(*arguments, status=0, program=BINARY):
        ended = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert ended.returncode == status, ended.stderr
        return ended

    return run
