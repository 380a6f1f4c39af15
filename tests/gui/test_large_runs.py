"""A large run is freed as soon as another replaces it, whichever pages have shown it."""

import weakref

from tcmviz import make_experiment
from tcmviz.engine import trace
from tcmviz.formats.session import Session
from tcmviz.gui.tabs.layout import tab_named
from tests.experiments import invented_outputs
from tests.settling import settle


def test_a_large_run_is_freed_once_it_is_replaced(open_window, monkeypatch):
    monkeypatch.setattr(trace, "_MOST_P_VALUES_OF_A_SMALL_RUN", 0)
    window = open_window(Session(invented_outputs(30), trial=350))
    bench = window.bench

    def visit(*place):
        bench.go_to(*place)
        settle(window.bridge)

    for tab in ("live", "calibration", "theory", "tuning"):
        for each in tab_named(tab).pages:
            visit(tab, each.key)
    for page, change in [(("live", "overview"), {"lag": 1}), (("calibration", "model"), {"seed": 1})]:
        visit(*page)
        p_values = weakref.ref(bench.view.trace.p_values.base)
        bench.change(make_experiment(bench.wanted, **change))
        if "seed" in change:  # Other examples need the room before their run starts.
            window.bridge.frame()
            assert (p_values(), bench.progress) == (None, None)
        settle(window.bridge)
        assert p_values() is None
        assert (bench.view.experiment, bench.view.trial) == (bench.wanted, 350)

    visit("calibration", "trials")
    assert len(window.panel_area.panel("trial-list").trials) == 350
