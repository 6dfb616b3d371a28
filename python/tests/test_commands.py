"""Each function against its command."""

import gc
import html
import io
import json
import re
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hexpeer


def assert_same_files(*names):
    for name in names:
        assert Path("ours", name).read_bytes() == Path("theirs", name).read_bytes(), name


def test_a_run_writes_the_commands_files_and_reads_them_exactly(command, small, small_flags):
    command("run", *small_flags, "--seed=7", "--out=theirs", "--positions=theirs.csv")
    result = hexpeer.run(set=small, seed=7, out="ours", positions="ours.csv", threads=3)
    assert_same_files("summary.json", "ticks.csv", "scenario.ron", "hosts.csv", "replay.json")
    assert Path("ours.csv").read_bytes() == Path("theirs.csv").read_bytes()
    summary = json.loads(Path("theirs/summary.json").read_text())
    assert (result.data, result.metrics, result.state_hash) == (summary, summary["metrics"], summary["state_hash"])

    header, *rows = (line.split(",") for line in Path("theirs/ticks.csv").read_text().splitlines())
    assert list(result.ticks) == header
    written = np.array([[float(cell or "nan") for cell in row] for row in rows])
    np.testing.assert_array_equal(result.ticks.astype("float64").to_numpy(), written)
    types = result.ticks.dtypes
    assert (types["deliveries"], types["players_mean"], types["server_tick_ms_mean"]) == ("Int64", "float64", "float64")
    assert result.metrics["server_tick_ms_mean"] is None and result.ticks["server_tick_ms_mean"].isna().all()
    assert "FAILS its players" in repr(hexpeer.run(set=small | {"hardware.server.up_mbps": 0.2}))


def test_python_values_mean_what_their_ron_does(small):
    values = {
        "players.count": np.float64(3e2) / 2,
        "name": "two words",
        "mobility": "RandomWaypoint",
        "mobility.speed_mps": (Fraction(1, 2), np.int32(3)),
        "hosting.replicate_to_clone": np.False_,
        "hardware.server_scales": np.array([1, 0.5]),
        "hosting.failures": ["At(host: 1, fail_s: 2)"],
        "balancer": None,
    }
    text = """(name: "two words", players: (count: 150, sessions: Exponential(mean_s: 1800), crash_share: 0.1),
        mobility: RandomWaypoint(speed_mps: (0.5, 3)), time: (duration_s: 8, warmup_s: 1, tick_hz: 4),
        world: (size: PerPlayer(area_m2: 450), cell_radius_m: 25), architecture: Zoned(servers: Fixed(4)),
        updates: (payload_bytes: 64, send: DeadReckoning(order: 1, threshold_m: 1, heartbeat_s: 1)),
        hardware: (server: (up_mbps: 2), server_scales: [1, 0.5]), interest: Radius(radius_m: 50),
        hosting: (replicate_to_clone: false, failures: [At(host: 1, fail_s: 2)]))"""
    assert hexpeer.Simulation(set=small | values).scenario == hexpeer.Simulation(text).scenario


@pytest.mark.parametrize(
    ("scenario", "key", "value"),
    [
        ("default", "players.cont", "5"),
        ("default", "players.count", "-5"),
        ("default", "balancer", "Central("),
        ("default", "time.tick_hz", "NaN"),
        ("default", "mobility", 'Trace(path: "absent.csv")'),
        ("absent.ron", "seed", "1"),
        ("experiments/arena", "seed", "1"),
    ],
)
def test_bad_input_raises_the_commands_message(command, scenario, key, value):
    said = command("run", scenario, f"--set={key}={value}", status=2).stderr
    for start in (hexpeer.run, hexpeer.Simulation, hexpeer.BalanceEnv):
        with pytest.raises(hexpeer.ScenarioError) as raised:
            start(scenario, set={key: value})
        assert f"error: {raised.value}\n" == said and isinstance(raised.value, ValueError)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: hexpeer.run(set={"players.count": object()}), "players.count: a object"),
        (lambda: hexpeer.run(set=["players.count=5"]), "set: expected a dict"),
        (lambda: hexpeer.run(threads=0), "threads: is 0"),
        (lambda: hexpeer.run(seed=-1), "seed"),
        (lambda: hexpeer.run(memory="lots"), "memory: expected"),
        (lambda: hexpeer.run(set={"players.count": 10**7}, memory="50M"), "memory budget is 50 MB"),
        (lambda: hexpeer.Simulation(set={"players.count": 10**7}, memory=5e7), "memory budget is 50 MB"),
        (lambda: hexpeer.run(policy="KdTree"), "'balancer'"),
        (lambda: hexpeer.run(players=[1, 2]), "players: expected a data frame"),
        (lambda: hexpeer.run(None), "scenario: expected"),
        (lambda: hexpeer.sweep("default", vary={"players.count": 5}), "needs a list"),
        (lambda: hexpeer.sweep("default", vary={"players.count": []}), "no values"),
        (lambda: hexpeer.sweep("default", seeds=1.5), "seeds: is 1.5"),
        (lambda: hexpeer.capacity("default", require="speed<=3"), "in `speed<=3`"),
        (lambda: hexpeer.capacity("default", require=[]), "at least one"),
        (lambda: hexpeer.compare("default", policies=["Static", lambda _: None, lambda _: None]), "two policies"),
        (lambda: hexpeer.capacity("default", require="splits<=1", precision="fine"), "precision: is 'fine'"),
        (lambda: hexpeer.tune("default", policy=print, budget=9), "a built-in one's name"),
        (lambda: hexpeer.BalanceEnv(reward=5), "reward: expected a function"),
        (lambda: hexpeer.BalanceEnv(most_regions=10**12), "most_regions: is"),
        (lambda: hexpeer.load("."), "holds no results"),
        (lambda: hexpeer.load("absent"), "is not a folder"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(call, words):
    with pytest.raises(hexpeer.ScenarioError, match=re.escape(words)):
        call()
    assert not list(Path().iterdir())


def test_a_tilde_stands_for_the_home_folder(small, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    first = hexpeer.run(set=small, out="~/kept", positions="~/walk.csv")
    assert hexpeer.run("~/kept").state_hash == hexpeer.load("~/kept").state_hash == first.state_hash
    assert len(hexpeer.Simulation(players="~/walk.csv").ids) == 200
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept", "walk.csv"]


def test_a_misspelt_argument_is_not_ignored():
    with pytest.raises(TypeError, match="sead"):
        hexpeer.run(sead=3)


def test_a_result_is_replaced_only_on_request_and_the_old_object_stays_true(small):
    first = hexpeer.run(set=small, out="kept")
    with pytest.raises(hexpeer.ScenarioError, match="overwrite=True"):
        hexpeer.run(set=small, seed=2, out="kept")
    hexpeer.run(set=small | {"time.duration_s": 2}, out="kept", overwrite=True)
    assert (len(first.ticks), len(hexpeer.load("kept").ticks)) == (32, 8)
    with pytest.raises(hexpeer.ScenarioError, match="no longer holds"):
        first.report()


def test_a_notebook_gets_the_commands_report_and_a_name_stays_text(command, small):
    result = hexpeer.run(set=small | {"name": '</iframe><b onclick="x">'})
    shutil.copytree(result.folder, "copy")
    command("report", "copy")
    (page,) = re.fullmatch('<iframe [^>]*srcdoc="([^"<>]*)"></iframe>', result._repr_html_()).groups()
    assert html.unescape(page) == Path("copy/report.html").read_text() and "<b onclick" not in html.unescape(page)
    folder = result.folder
    del result
    gc.collect()
    assert not folder.exists()


def test_a_sweep_gives_the_commands_tables_and_resumes_its_folder(command, small, small_flags):
    vary = ["--vary=updates.payload_bytes=50,1e2", "--vary=balancer=None,Central(target: 0.7)"]
    command("sweep", "default", *small_flags, *vary, "--seeds=2", "--out=theirs")
    command("sweep", "default", *small_flags, *vary, "--seeds=1", "--out=ours")
    before = {file: file.stat().st_mtime_ns for file in Path("ours/runs").glob("*/summary.json")}
    values = {"updates.payload_bytes": "50..100:x2", "balancer": [None, "Central(target: 0.7)"]}
    runs = hexpeer.sweep("default", set=small, vary=values, seeds=2, out="ours")
    assert_same_files("runs.csv", "points.csv")
    assert len(before) == 4 and before == {file: file.stat().st_mtime_ns for file in before}
    assert runs["updates.payload_bytes"].tolist() == [50] * 4 + [100] * 4
    assert runs["balancer"].tolist()[1:3] == ["None", "Central(target: 0.7)"]
    assert hexpeer.load("ours").points["passes"].dtype == bool
    pd.testing.assert_frame_equal(hexpeer.sweep("theirs"), runs)


def test_zipped_and_sampled_sweeps_are_the_commands(command, small, small_flags):
    vary = ["--vary=updates.payload_bytes=20,40", "--vary=interest.radius_m=5,9"]
    command("sweep", "default", *small_flags, *vary, "--zip=updates.payload_bytes,interest.radius_m", "--out=zipped")
    runs = hexpeer.sweep(
        "default", set=small, vary={("updates.payload_bytes", "interest.radius_m"): [(20, 5), (40, 9)]}
    )
    pd.testing.assert_frame_equal(runs, hexpeer.load("zipped").runs)
    command("sweep", "default", *small_flags, "--vary=updates.payload_bytes=10..50", "--sample=8", "--out=sampled")
    runs = hexpeer.sweep("default", set=small, vary={"updates.payload_bytes": "10..50"}, sample=8)
    pd.testing.assert_frame_equal(runs, hexpeer.load("sampled").runs)


def test_text_that_looks_like_something_else_stays_text(small):
    names = ["=1+1", "NA", "a;-b", "it's", "x,y"]
    hexpeer.sweep("default", set=small | {"players.count": 5}, vary={"name": [f'"{it}"' for it in names]}, out="o")
    table = Path("o/runs.csv")
    table.write_text(re.sub(",ok,[0-9a-f]{16},", ",ok,0012345678901e02,", table.read_text()))
    runs = hexpeer.load("o").runs
    assert runs["name"].tolist() == names and set(runs["world_hash"]) == {"0012345678901e02"}


def test_a_failed_run_is_announced_and_has_no_figures(small):
    failures = ["[]", "[At(host: 500, fail_s: 1)]"]
    with pytest.warns(RuntimeWarning, match="1 of 2 runs failed.*host 500"):
        runs = hexpeer.sweep("default", set=small | {"architecture": "Hybrid"}, vary={"hosting.failures": failures})
    assert runs["status"].tolist() == ["ok", "failed"] and runs["deliveries"].isna().tolist() == [False, True]


def test_a_comparison_is_the_commands(command, small, small_flags):
    command("compare", "default", *small_flags, "--policies=Static,KdTree", "--seeds=2", "--yardstick", "--out=theirs")
    result = hexpeer.compare("default", set=small, policies=["Static", "KdTree"], seeds=2, yardstick=True, out="ours")
    assert_same_files("runs.csv", "leaderboard.csv", "yardstick.json")
    assert set(result.leaderboard["policy"]) == {"Static", "KdTree"}
    assert result.report() == Path("ours/report.html").read_text()


def test_a_tuning_is_the_commands(command, small, small_flags):
    said = command("tune", "default", *small_flags, "--policy=Threshold", "--budget=12", "--out=theirs").stdout
    result = hexpeer.tune("default", set=small, policy="Threshold", budget=12, out="ours")
    assert_same_files("tuning.json", "best.ron", "leaderboard.csv")
    assert f"training cases: {result.best}\n" in said and result.best in set(result.leaderboard["policy"])
    assert hexpeer.load("theirs").best == result.best and result.report() == Path("ours/report.html").read_text()


def test_a_capacity_is_the_commands(command, small, small_flags):
    bound = "utilisation_peak<=0.5"
    command("capacity", "default", *small_flags, "--require", bound, "--seeds=2", "--precision=0.2", "--out=theirs")
    result = hexpeer.capacity("default", set=small, require=bound, seeds=2, precision=0.2, out="ours")
    assert_same_files("capacity.json", "runs.csv")
    assert 2 < result.players < 200 and result.limited_by == "server_uplink"


def test_a_verification_is_the_commands(command, small, small_flags):
    command("verify", "default", *small_flags, "--set=hardware.server.up_mbps=100", "--seeds=2", "--out=theirs")
    result = hexpeer.verify("default", set=small | {"hardware.server.up_mbps": 100}, seeds=2, out="ours")
    assert_same_files("verify.json")
    stored = json.loads(Path("theirs/verify.json").read_text())["metrics"]["delay_p99_ms"]
    assert result.agrees and result.metrics.loc["delay_p99_ms", "packets"] == stored["packets"]


def test_a_calibration_from_frames_is_the_commands_from_files(command):
    Path("server.ron").write_text(
        """(time: (duration_s: 2, warmup_s: 1), world: (size: Fixed(width_m: 500, height_m: 500)),
            architecture: ClientServer, network: (forwarding: Loop(tick_hz: 20, state: Simulated)))"""
    )
    tests = "bots,server_cpu_share\n20,0.002\n40,0.004\n60,0.008\n80,0.013\n100,0.019\n120,0.028\n"
    Path("tests.csv").write_text(tests)
    Path("planned.csv").write_text("bots\n200\n")
    key = "network.forwarding.cost.sent_us"
    options = ["--predict=planned.csv", "--column=bots=players.count", f"--fit={key}", "--out=theirs"]
    command("calibrate", "server.ron", "tests.csv", *options)
    frames = {"measurements": pd.read_csv(io.StringIO(tests)), "predict": pd.DataFrame({"bots": [200]})}
    result = hexpeer.calibrate("server.ron", **frames, columns={"bots": "players.count"}, fit=key, out="ours")
    assert_same_files("fit.csv", "predictions.csv", "scenario.ron")
    low, value, high = result.fitted.loc[key, ["low", "value", "high"]]
    assert low < value < high and result.predictions["server_cpu_share"].item() > 0.028
    assert result.report() == Path("ours/report.html").read_text()


def test_the_first_releases_folders_load_and_are_left_as_they_were(root):
    stored = root / "tests/fixtures/format-1"
    before = sorted(stored.rglob("*"))
    kinds = {"run": "Run", "overlay-run": "Run", "sweep": "Sweep", "baseline": "Sweep", "capacity": "Capacity"}
    for name, kind in (kinds | {"comparison": "Comparison", "program": "Comparison"}).items():
        result = hexpeer.load(stored / name)
        assert type(result).__name__ == kind and "<svg" in result.report() and kind in repr(result)
        for table in result.tables:
            assert len(result.table(table)) == len((stored / name / f"{table}.csv").read_text().splitlines()) - 1
    assert hexpeer.load(stored / "sweep").runs["state_hash"][0] == "b4326d3c541818a1"
    assert sorted(stored.rglob("*")) == before


def test_a_later_format_is_refused(root):
    shutil.copytree(root / "tests/fixtures/format-1/run", "later")
    summary = Path("later/summary.json")
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"format": 99}))
    with pytest.raises(hexpeer.ScenarioError, match="newer hexpeer"):
        hexpeer.load("later")


def test_players_from_a_frame_are_those_of_its_file_and_the_folder_can_be_rerun(command):
    random, times = np.random.default_rng(1), np.repeat(np.arange(8.0), 30)
    frame = pd.DataFrame({"time": times, "id": [f"p{n}" for n in range(30)] * 8})
    frame[["x", "y"]] = random.uniform(-50, 200, (240, 2))
    Path("walk.csv").write_text("time,id,x,y\n" + "".join(f"{t},{n},{x!r},{y!r}\n" for t, n, x, y in frame.values))
    command("run", '--set=mobility=Trace(path: "walk.csv")', "--out=theirs")
    expected = hexpeer.load("theirs").state_hash
    indexed = frame.assign(time=pd.to_timedelta(times, unit="s")).set_index(["time", "id"])
    for players in (frame, indexed, "walk.csv"):
        assert hexpeer.run(players=players).state_hash == expected
    assert hexpeer.sweep("default", players=frame, out='a "b"')["state_hash"].item() == expected
    command("sweep", 'a "b"', "--out=again")
    assert hexpeer.load("again").runs["state_hash"].item() == expected

    simulation = hexpeer.Simulation(players=frame)
    np.testing.assert_allclose(simulation.positions, frame[:30].set_index("id").loc[simulation.names, ["x", "y"]])
    with pytest.raises(hexpeer.ScenarioError):
        hexpeer.run(players=frame.drop(columns="x"), out="refused")
    assert not Path("refused").exists()
