from threading import Event
from time import sleep

import numpy as np
import pytest

from tcmviz.errors import Refusal
from tcmviz.formats.session import Display, Session
from tcmviz.workbench import runner
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.playback import SECONDS_A_PHASE, Phase
from tcmviz.workbench.worker import LatestJobWorker
from tests.experiments import experiment, trace_of
from tests.settling import wait_until_idle


@pytest.fixture
def bench():
    bench = Workbench(Session(experiment(n=500), trial=200))
    wait_until_idle(bench)
    yield bench
    bench.close()


def drain(worker):
    while worker.busy:
        worker.collect()


def test_the_latest_request_wins_and_a_stale_failure_is_dropped():
    failures, started, release = [], Event(), Event()
    worker = LatestJobWorker("test", failures.append)

    def slow(progress):
        started.set()
        release.wait()
        raise ValueError("stale")

    worker.request("slow", slow)
    started.wait()
    worker.request("skipped", lambda progress: pytest.fail("a superseded job ran"))
    worker.request("last", lambda progress: [1, 2, 3])
    release.set()
    drain(worker)
    worker.close()
    assert (worker.value_for("last"), worker.value_for("slow"), failures) == (3, None, [])


def test_delta_and_the_playhead_run_no_predictor(bench):
    shown = bench.view.trace
    bench.set_delta(0.3)
    bench.seek(400)
    bench.tick()
    assert bench.idle
    assert (bench.view.trace, bench.view.trial) == (shown, 400)


def test_the_old_run_stays_until_the_new_one_reaches_the_playhead(bench, monkeypatch):
    real, started, release = runner.run_in_steps, Event(), Event()

    def held_back(wanted, progress):
        steps = real(wanted, progress)
        yield next(steps)
        started.set()
        release.wait()
        yield from steps

    monkeypatch.setattr(runner, "run_in_steps", held_back)
    bench.change(experiment(n=500, lag=9))
    bench.tick()
    started.wait()
    bench.tick()
    assert bench.view.experiment == experiment(n=500)
    release.set()
    wait_until_idle(bench)
    assert bench.view.trial == 200
    assert np.array_equal(bench.view.trace.p_values, trace_of(n=500, lag=9).p_values)


def test_a_first_run_fills_in_on_its_way_to_the_playhead(monkeypatch):
    def until_a_part_is_seen(wanted, progress, real=runner.run_in_steps):
        for trace in real(wanted, progress):
            yield trace
            if len(trace):
                assert part_seen.wait(10)

    part_seen = Event()
    monkeypatch.setattr(runner, "run_in_steps", until_a_part_is_seen)
    monkeypatch.setattr(runner, "_SECONDS_BETWEEN_PARTS", 0)
    monkeypatch.setattr(runner, "monotonic", lambda: 0.0)  # On a busy machine, parts would be passed over.
    bench = Workbench(Session(experiment(n=50_000), trial=50_000))
    while not bench.idle:
        bench.tick()
        if 0 < bench.trial < 50_000:
            part_seen.set()
        sleep(0.002)
    bench.close()
    assert part_seen.is_set() and bench.trial == 50_000


def test_shortening_and_lengthening_a_run_keeps_the_playhead(bench):
    for length, trial in ((50, 50), (800, 200)):
        bench.change(bench.wanted.with_length(length))
        wait_until_idle(bench)
        assert bench.view.trial == trial


def test_one_gesture_is_one_step_of_undo(bench):
    gesture = object()
    for lag in (1, 2, 3):
        bench.change(experiment(n=500, lag=lag), gesture)
    bench.pin()
    bench.undo()
    assert (bench.pins, bench.wanted) == ((), experiment(n=500, lag=3))
    bench.undo()
    assert (bench.wanted, bench.history.can_undo) == (experiment(n=500), False)
    bench.redo()
    assert bench.wanted == experiment(n=500, lag=3)


@pytest.mark.parametrize("fault", [Refusal("No such data."), MemoryError(), KeyError()])
def test_a_failed_run_is_reported_and_the_controls_return(bench, monkeypatch, fault):
    def fail(wanted, progress):
        raise fault

    monkeypatch.setattr(runner, "run_in_steps", fail)
    bench.change(experiment(n=900))
    wait_until_idle(bench)
    assert bench.wanted == bench.view.experiment == experiment(n=500)
    assert bench.notice.cause is fault
    assert bool(bench.notice.details) == isinstance(fault, KeyError)
    assert not bench.history.can_undo


def test_pins_and_the_ideal_teacher_share_the_random_numbers(bench):
    for k in range(1, 9):
        bench.change(experiment(n=500, k=k))
        bench.pin()
    bench.change(experiment(n=700, seed=4, k=50, every=2))
    bench.display = Display(ideal_behind=True)
    wait_until_idle(bench)
    view = bench.view
    assert [other.title for other in view.comparisons[:2]] == ["ideal teacher", "① K = 1, ideal teacher"]
    assert len(view.comparisons) == 7
    assert all(np.array_equal(other.run_counts.trace.tau, view.trace.tau) for other in view.comparisons)


def test_playback_keeps_its_speed_stops_at_the_end_and_starts_again(bench):
    bench.play_or_pause()
    bench.tick(0.2)
    assert bench.trial == 206
    bench.playback.speed = -3
    for _ in range(10):
        bench.tick(0.2)
    assert (bench.trial, bench.playback.playing) == (500, False)
    bench.play_or_pause()
    assert (bench.trial, bench.playback.playing) == (0, True)


def test_a_slow_step_passes_through_every_phase(bench):
    bench.slow_step()
    seen = []
    while bench.playback.slow_phase:
        seen.append((bench.view.phase, bench.view.scored))
        bench.tick(SECONDS_A_PHASE / 10)
    assert list(dict.fromkeys(seen)) == list(zip(Phase, (200, 200, 200, 201, 201), strict=True))
