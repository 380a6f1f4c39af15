"""Peak memory and frames with 50,000 rows of 1,000 logits in a float32 .npy file. Linux only.

The argument is `window`, `summary`, `run` or `report`.
"""

import os
import resource
import sys
import tempfile
from contextlib import chdir
from time import perf_counter, sleep, thread_time

import numpy as np

import tcmviz

ROWS, LABELS, FRAMES = 50_000, 1_000, 15
CHANGES = [
    (("live", "overview"), {"lag": 1}),
    (("calibration", "model"), {"lag": 2}),
    (("calibration", "trials"), {"lag": 3}),
    (("calibration", "model"), {"seed": 1}),
]


def peak():
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:,} MB"


def save_logits():
    rng = np.random.default_rng(0)
    labels, ease = rng.integers(LABELS, size=ROWS), rng.normal(8, 1, LABELS)
    logits = 1.6 * rng.standard_normal((ROWS, LABELS), dtype=np.float32)
    logits[np.arange(ROWS), labels] += ease[labels] + rng.normal(0, 2.2, ROWS)
    np.save("logits.npy", logits)
    np.save("labels.npy", labels)


def saved_logits():
    return tcmviz.make_experiment("logits.npy", label_file="labels.npy")


def summary():
    tcmviz.summary(tcmviz.run(saved_logits()))


def command(*words):
    from tcmviz.cli.main import main

    main([*words, "--data", "logits.npy", "--label-file", "labels.npy"])


def window():
    from tcmviz.formats.session import Session
    from tcmviz.gui.app import create_window, interactive
    from tcmviz.gui.startup import create_application
    from tcmviz.gui.tabs.layout import tab_named

    application, first = create_application(offscreen=True), ROWS * 4 // 5
    shown = create_window(Session(saved_logits(), trial=first))
    bench = shown.bench

    def settle():
        """Draw every frame while waiting, as a live window does, since what is drawn decides what is kept."""
        quiet = 0
        while quiet < 3:
            shown.bridge.frame()
            application.processEvents()
            sleep(0.016)
            quiet = quiet + 1 if bench.idle else 0

    def median_frame(playing):
        seconds = []
        for step in range(FRAMES):
            start, bench.playback.playing = thread_time(), playing
            if playing:
                bench.playback.seek(first + 10 * step)
            else:
                bench.set_delta(0.03 + step / 400)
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
                settle()
                print(f"{page.key}: playing {median_frame(True)}, dragging δ {median_frame(False)}, {peak()}")
        for place, change in CHANGES:
            bench.go_to(*place)
            settle()
            bench.change(tcmviz.make_experiment(bench.wanted, **change))
            settle()
            print(f"{change} on {place[1]}: {peak()}")
        shown.close()


if __name__ == "__main__":
    jobs = {
        "window": window,
        "summary": summary,
        "run": lambda: command("run"),
        "report": lambda: command("report", "-o", "report.html"),
    }
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["TCMVIZ_CONFIG_DIR"] = folder
        save_logits()
        start = perf_counter()
        jobs[sys.argv[1]]()
        print(f"{sys.argv[1]}: {perf_counter() - start:.1f} s, {peak()} (target < 2,048)")
