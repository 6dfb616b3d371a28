"""Threads, signals, workers, and the command that the package brings."""

import multiprocessing
import os
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from pathlib import Path

import pytest

import hexpeer

SCRIPT = Path(sysconfig.get_path("scripts"), "hexpeer")
ENDLESS = {"time.duration_s": 10**6, "players.count": 300}


@pytest.fixture(autouse=True)
def hearing_ctrl_c():
    """A shell's background job starts with the signal ignored, and the endless runs would never stop."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt(share, doing):
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize(
    "start",
    [
        hexpeer.run,
        lambda **options: hexpeer.verify("default", **options),
        lambda **options: hexpeer.capacity("default", require="splits<=1", **options),
        lambda **options: hexpeer.calibrate("game_server", "tests.csv", **options),
    ],
    ids=["run", "verify", "capacity", "calibrate"],
)
def test_ctrl_c_stops_the_engine(start):
    Path("tests.csv").write_text("players.count,server_cpu_share\n" + "".join(f"{n}0,0.0{n}\n" for n in range(1, 9)))
    sent = []

    def interrupt_once(share, doing):
        if not sent:
            sent.append(True)
            interrupt(share, doing)

    with pytest.raises(KeyboardInterrupt):
        start(set=ENDLESS, progress=interrupt_once)


def test_an_interrupted_sweep_keeps_its_finished_runs():
    def stop_after_the_first(share, doing):
        if doing == "1 of 2 runs":
            raise KeyboardInterrupt

    def hold_up_the_second(view):
        time.sleep(0.05 * (view.seed == 2))

    settings = {"players.count": 30, "time.duration_s": 100, "time.tick_hz": 1}
    with pytest.raises(KeyboardInterrupt):
        hexpeer.sweep(
            "default",
            set=settings,
            seeds=2,
            policy=hold_up_the_second,
            threads=1,
            out="o",
            progress=stop_after_the_first,
        )
    assert [path.suffix for path in Path("o/runs").iterdir() if path.name != ".lock"] == [""]
    with pytest.raises(hexpeer.ScenarioError, match="interrupted"):
        hexpeer.load("o")


def test_other_threads_run_during_a_step():
    simulation, refusals = hexpeer.Simulation(set={"players.count": 20_000}, threads=1), []

    def look():
        try:
            while not simulation.is_done:
                time.sleep(0)
        except hexpeer.RunError as error:
            refusals.append(str(error))

    (watcher := threading.Thread(target=look)).start()
    while watcher.is_alive():
        simulation.step()
    assert refusals == ["the simulation is in the middle of a step"]


def test_progress_is_shown_in_a_notebook_and_then_cleared(small, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    hexpeer.run(set=small, policy=lambda view: time.sleep(0.2))
    *_, last, blank, end = capsys.readouterr().err.split("\r")
    assert "of 32 ticks, about" in last and (blank.strip(), end) == ("", "")


inherited = None


def work(settings):
    if inherited is not None:
        assert inherited.run().state_hash == hexpeer.run(set=settings).state_hash
    return hexpeer.run(set=settings, threads=2), hexpeer.Simulation(set=settings).run()


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_workers_run_the_engine_after_their_parent_has_and_send_results_back(small, method, monkeypatch):
    ours = hexpeer.run(set=small)
    monkeypatch.setitem(globals(), "inherited", hexpeer.Simulation(set=small, threads=2))
    inherited.step()
    with multiprocessing.get_context(method).Pool(1) as pool:
        theirs, stepped = pool.apply_async(work, [small]).get(120)
        with pytest.raises(hexpeer.ScenarioError):
            pool.apply_async(hexpeer.run, ["absent"]).get(120)
    assert theirs.state_hash == stepped.state_hash == inherited.run().state_hash
    assert theirs.ticks.equals(ours.ticks) and "<svg" in theirs.report() and "<svg" in ours.report()


def test_the_packages_command_is_the_binary(command, small_flags):
    for arguments, status in [(["--help"], 0), (["show", *small_flags], 0), (["run", "absent"], 2), (["what"], 2)]:
        ours, theirs = command(*arguments, status=status, program=SCRIPT), command(*arguments, status=status)
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert command("-m", "hexpeer", "--version", program=sys.executable).stdout == f"hexpeer {hexpeer.__version__}\n"
    command("capacity", "default", *small_flags, "--require=players_mean<=1", "--max=4", status=1, program=SCRIPT)


def test_runs_whose_cost_is_checked_get_a_process_of_their_own(command):
    Path("cost.ron").write_text(
        """Experiment(set: {"time.duration_s": 6}, vary: [Values(key: "players.count", values: [20, 40])],
            expect: [Cost(bytes_per_player: 1000)])"""
    )
    command("sweep", "cost.ron", "--out=script", program=SCRIPT)
    hexpeer.sweep("cost.ron", out="function")
    for folder in ("script", "function"):
        summary, _ = Path(folder).glob("runs/*/summary.json")
        assert hexpeer.load(summary.parent).timing["peak_memory_bytes"] > 0


def test_ctrl_c_ends_the_packages_command():
    with subprocess.Popen([SCRIPT, "run", "--set=time.duration_s=1e6", "--set=players.count=300", "--out=o"]) as run:
        try:
            while run.poll() is None and not Path("o/ticks.csv").exists():
                time.sleep(0.02)
            run.send_signal(signal.SIGINT)
            assert run.wait(60) == -signal.SIGINT
        finally:
            run.kill()
