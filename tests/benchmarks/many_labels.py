"""Peak memory and frames with 50,000 rows of 1,000 outputs: `window` or `summary`. Linux only."""

import os
import resource
import sys
import tempfile
from time import perf_counter, thread_time

import numpy as np

from tests.experiments import invented_outputs

ROWS, LABELS, FRAMES = 50_000, 1_000, 15


def peak():
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:,} MB"


def summary(wanted):
    import tcmviz

    start = perf_counter()
    tcmviz.summary(tcmviz.run(wanted))
    print(f"summary: {perf_counter() - start:.1f} s, {peak()} (target < 2,048)")


def window(wanted):
    from tcmviz import make_experiment
    from tcmviz.formats.session import Session
    from tcmviz.gui.app import create_window, interactive
    from tcmviz.gui.startup import create_application
    from tcmviz.gui.tabs.layout import tab_named
    from tests.settling import settle

    application, first = create_application(offscreen=True), ROWS * 4 // 5
    shown = create_window(Session(wanted, trial=first))
    bench = shown.bench

    def median_frame(playing):
        seconds = []
        for step in range(FRAMES):
            start, bench.playback.playing = thread_time(), playing
            if playing:
                bench.playback.seek(first + 10 * step)
            else:
                bench.set_significance(0.03 + step / 400)
            shown.bridge.frame()
            application.processEvents()
            seconds.append(thread_time() - start)
        return f"{1000 * np.median(seconds):.0f} ms"

    with interactive(shown):
        shown.resize(1600, 900)
        shown.show()
        for tab in ("live", "calibration"):
            for page in tab_named(tab).pages:
                bench.go_to(tab, page.key)
                settle(shown.bridge)
                print(f"{page.key}: playing {median_frame(True)}, dragging δ {median_frame(False)}, {peak()}")
        bench.go_to("live", "overview")
        for lag in (1, 2, 3):
            bench.change(make_experiment(wanted, lag=lag))
            settle(shown.bridge)
        print(f"after three changes of teacher: {peak()} (target < 2,048)")
        shown.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TCMVIZ_CONFIG_DIR"] = folder
        {"window": window, "summary": summary}[sys.argv[1]](invented_outputs(LABELS, ROWS))
