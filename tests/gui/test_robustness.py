import numpy as np
import pytest

from tcmviz import make_experiment
from tcmviz.formats.session import Session
from tcmviz.gui.tabs.layout import PURPOSES, tab_named
from tcmviz.workbench import many_runs
from tests.experiments import experiment
from tests.gui.user import control_named, layout_problems
from tests.gui.walk import Walk, worker_threads
from tests.settling import settle

STEPS = np.arange(200)
EDGES = {
    "one example": lambda: Session(experiment(n=1), trial=1),
    "one picture": lambda: Session(experiment(data="digits", n=1), trial=1),
    "trial 0 in the plane": lambda: Session(experiment(data="moons", n=200)),
    "no label ever": lambda: Session(experiment(n=200, stop_after=0), trial=200),
    "lag beyond n": lambda: Session(experiment(data="iris", lag=1000), trial=150),
    "K beyond n": lambda: Session(experiment(data="alphabet", n=200, k=5000), trial=200),
    "100 labels": lambda: Session(make_experiment(STEPS / 7, STEPS % 100), trial=200),
    "all objects equal": lambda: Session(make_experiment(np.ones((100, 2)), STEPS[:100] % 2), trial=100),
    "δ near 0": lambda: Session(experiment(n=200), 1e-4, 200),
    "δ near 1": lambda: Session(experiment(n=200, every=3), 0.9999, 200),
}


@pytest.mark.parametrize("edge", EDGES)
def test_the_edges_draw_sensibly_on_every_page(open_window, monkeypatch, edge):
    monkeypatch.setattr(many_runs, "DEFAULT_RUNS", 2)
    window, problems = open_window(EDGES[edge]()), []
    for tab in PURPOSES:
        for page in tab_named(tab).pages:
            window.bench.go_to(tab, page.key)
            settle(window.bridge)
            problems += [f"{tab}/{page.key}: {problem}" for problem in layout_problems(window)]
    assert not problems


def test_a_short_random_walk_ends_at_rest_and_leaves_no_thread(open_window, tmp_path):
    window = open_window()
    walk = Walk(window, tmp_path, seed=0)
    for _ in range(2):
        for _ in range(50):
            walk.step()
        walk.check_at_rest()
    window.bench.change(experiment(data="blobs", n=100_000))
    window.bridge.frame()
    assert window.bench.progress
    window.close()
    assert not worker_threads()
    assert walk.ledger.owed and not walk.ledger.lost()


def test_a_control_that_is_a_frame_out_of_date_changes_nothing(open_window):
    window, other = open_window(n=30, every=2), experiment(n=30, sparse="exp(sqrt(k))")
    slider, data = control_named(window, "laziness").slider, control_named(window, "data").combo
    window.bench.change(other)
    slider.setValue(5)
    assert window.bench.wanted == other
    window.bench.open(Session(other))
    data.setCurrentIndex(1)
    data.activated.emit(1)
    assert window.bench.wanted == other
