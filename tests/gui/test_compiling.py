"""The window says when it is waiting for the compiler."""

from threading import Event

from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.support import progress
from tests.experiments import experiment
from tests.gui.user import words_in
from tests.settling import settle


def says_so(window):
    window.bridge.frame()
    return "Compiling" in words_in(window.panel_area)


def test_the_panels_say_so_only_while_their_run_waits(open_window, monkeypatch):
    window, ready, start = open_window(), Event(), RatioMeasure.learner
    monkeypatch.setattr(RatioMeasure, "learner", lambda *arguments: ready.wait(60) and start(*arguments))
    monkeypatch.setattr(progress, "kernels_being_compiled", {"a kernel"})
    assert not says_so(window)
    window.bench.change(experiment(n=600, predictor="ratio"))
    assert says_so(window)
    ready.set()
    settle(window.bridge)
    assert not says_so(window)
