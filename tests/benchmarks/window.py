"""Frames and launch against bare pyqtgraph. Needs a display of at least 1600×900, such as Xvfb."""

import os
import subprocess
import sys
import tempfile
from itertools import count
from statistics import median
from time import perf_counter, thread_time

import numpy as np

from tcmviz.gui.startup import create_application
from tests.benchmarks.timing import report
from tests.settling import wait_until_idle
from tests.shared_files import use_shared_usps

SIZE, PLOTS, FRAMES = (1600, 900), 5, 60

# Both print as soon as a plot has been painted, and leave at once.
LAUNCH = """
import os, sys
{prepare}
def painted(*arguments, paint=Item.paint):
    paint(*arguments)
    if getattr(arguments[0], "marks", True):
        print(flush=True)
        os._exit(0)
Item.paint = painted
{start}
"""
BARE = LAUNCH.format(
    prepare="from PySide6 import QtWidgets; import pyqtgraph as pg; Item = pg.PlotCurveItem",
    start="pg.mkQApp(); w = pg.PlotWidget(); w.resize(1600, 900); w.plot([1, 3, 2]); w.show(); pg.exec()",
)
OURS = LAUNCH.format(
    prepare="from tcmviz.cli.main import main; from tcmviz.gui.plotting.surface import Canvas as Item",
    start="main([])",
)


def launch_seconds(script):
    with tempfile.TemporaryDirectory() as folder:
        start = perf_counter()
        environment = {**os.environ, "TCMVIZ_CONFIG_DIR": folder}
        with subprocess.Popen(
            [sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment
        ) as child:
            assert child.stdout.readline()
            return perf_counter() - start


def bare_frame():
    import pyqtgraph as pg
    from PySide6.QtWidgets import QGridLayout, QWidget

    window, curves, x, step = QWidget(), [], np.linspace(0, 1, 300), count()
    grid = QGridLayout(window)
    for place in range(PLOTS):
        plot = pg.PlotWidget(background="w")
        plot.setRange(xRange=(0, 1), yRange=(-1, 1))
        curves.append(plot.plot(pen="k"))
        grid.addWidget(plot, *[(0, 0), (0, 1), (1, 0, 1, 2), (2, 0), (2, 1)][place])

    def frame():
        y = np.sin(6 * x + next(step) / 20)
        for curve in curves:
            curve.setData(x, y)

    return window, frame


def live_frames(**options):
    from tcmviz.formats.session import Session
    from tcmviz.gui.app import create_window
    from tests.experiments import experiment
    from tests.settling import settle

    wanted, step = experiment(**options), count()
    window = create_window(Session(wanted, trial=wanted.length * 3 // 5))
    window.resize(*SIZE)
    window.show()
    settle(window.bridge)
    window.bridge.timer.stop()
    bench = window.bench

    def play():
        bench.playback.playing = True
        bench.playback.seek(wanted.length * 3 // 5 + next(step) % 500 * max(wanted.length // 5000, 1))
        window.bridge.frame()

    def drag():
        bench.playback.playing = False
        bench.set_delta(0.03 + next(step) % 160 / 4000)
        window.bridge.frame()

    return window, play, drag


def questioned_frames(window, play):
    """Frames of playback with each way of questioning the cumulative plot, and with none."""
    from tcmviz.formats.session import Display, PlotView
    from tests.gui.user import hover

    bench, plot, step = window.bench, window.panel_area.panel("cumulative").plot, count()
    n, errors_alone = bench.wanted.length, {"cumulative": PlotView(hidden=("uncertain", "empty"))}

    def showing(display):
        def frame():
            bench.display, plot.canvas.pointer = display, None
            play()

        return frame

    def hovered():
        bench.display = Display()
        hover(plot, plot.frame.point(n * (0.1 + next(step) % 100 / 250), 0), read=False)
        play()

    def panned():
        bench.playback.playing, plot.canvas.pointer = False, None
        start = n * (0.1 + next(step) % 300 / 1000)
        bench.display = Display(n_range=(start, start + n / 10))
        window.bridge.frame()

    return {
        "plain": showing(Display()),
        "zoomed": showing(Display(n_range=(0.55 * n, 0.72 * n))),
        "zoomed to 20 trials": showing(Display(n_range=(n / 2, n / 2 + 20), plots=errors_alone)),
        "on a log axis": showing(Display(log_n=True)),
        "hovered": hovered,
        "paused and panned": panned,
    }


def report_questioning(application, name, window, play):
    frames = questioned_frames(window, play)
    seconds = median_frames(
        application, {kind: (window, frame) for kind, frame in frames.items()}, thread_time
    )
    for kind in list(frames)[1:]:
        report(f"a frame {kind}, {name}", seconds[kind], "a plain one", seconds["plain"], "≤ 1.3")
    frames["plain"]()
    window.hide()


def median_frames(application, cases, clock=perf_counter):
    """The cases take turns, so that all meet the same load."""
    seconds = {name: [] for name in cases}
    for _ in range(4):
        for name, (window, frame) in cases.items():
            for other, _ in cases.values():
                other.setVisible(other is window)
            window.resize(*SIZE)
            for index in range(FRAMES + 15):
                start = clock()
                frame()
                application.processEvents()
                application.processEvents()
                if index >= 15:
                    seconds[name].append(clock() - start)
    return {name: median(each) for name, each in seconds.items()}


def frame_gap(window, rerun):
    """The 95th percentile of the time between frames on the window's own timer, while it plays."""
    from PySide6.QtCore import QEventLoop, QTimer

    from tcmviz.teachers.lags import FixedLag
    from tcmviz.teachers.teacher import Teacher

    bench, times, loop = window.bench, [], QEventLoop()

    def ticked():
        times.append(perf_counter())
        if rerun and not bench.progress:
            bench.change(bench.wanted.but(teacher=Teacher(FixedLag(len(times)))))

    window.show()
    bench.playback.playing, bench.playback.speed = True, 100
    window.bridge.ticked.connect(ticked)
    window.bridge.timer.start()
    QTimer.singleShot(6000, loop.quit)
    loop.exec()
    window.bridge.timer.stop()
    window.bridge.ticked.disconnect(ticked)
    wait_until_idle(bench)
    window.hide()
    return float(np.percentile(np.diff(times[20:]), 95))


def main():
    launches = np.array([[launch_seconds(script) for script in (OURS, BARE)] for _ in range(7)])
    ours, bare = np.median(launches[1:], axis=0)
    report("launch to the first plot", ours, "a bare window", bare, "≤ 2")
    application = create_application()
    from tcmviz.gui.app import interactive

    runs = {"n = 5,000": {}, "n = 10⁶": {"n": 10**6}, "USPS": {"data": "usps"}, "blobs": {"data": "blobs"}}
    windows = {name: live_frames(**options) for name, options in runs.items()}
    cases = {"bare": bare_frame()}
    for name, (window, play, drag) in windows.items():
        cases |= {f"playing, {name}": (window, play), f"dragging δ, {name}": (window, drag)}
    with interactive(windows["USPS"][0]):
        seconds = median_frames(application, cases)
        for name in list(cases)[1:]:
            against, target = (name.replace("10⁶", "5,000"), "≤ 1.5") if "10⁶" in name else ("bare", "≤ 2.5")
            report(f"a frame {name}", seconds[name], against, seconds[against], target)
        for window, _, _ in windows.values():
            window.hide()
        for name in ("n = 5,000", "n = 10⁶"):
            report_questioning(application, name, *windows[name][:2])
        for name, (window, _, _) in windows.items():
            idle, busy = frame_gap(window, False), frame_gap(window, True)
            report(f"95th-percentile frame gap during reruns, {name}", busy, "with none", idle, "≤ 1.5")
            window.close()


if __name__ == "__main__":
    use_shared_usps()
    main()
