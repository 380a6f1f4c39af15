"""Frames while δ is dragged, at the adaptive level against the fixed one. Needs a display of 1600×900."""

from time import thread_time

from tcmviz.gui.startup import create_application
from tests.benchmarks.timing import report
from tests.benchmarks.window import live_frames, median_frames
from tests.settling import settle


def main():
    application = create_application()
    for n in (5_000, 50_000, 1_000_000):
        made = {adapt: live_frames(n=n, predictor="bayes", lag=96, adapt=adapt) for adapt in (False, True)}
        for tab, page in (("live", "overview"), ("calibration", "errors")):
            for window, _, _ in made.values():
                window.bench.go_to(tab, page)
                window.show()
                settle(window.bridge)
            cases = {adapt: (window, drag) for adapt, (window, _, drag) in made.items()}
            seconds = median_frames(application, cases, thread_time)
            report(f"adaptive, {page}, n = {n:,}", seconds[True], "fixed", seconds[False], "≤ 2")
        for window, _, _ in made.values():
            window.close()


if __name__ == "__main__":
    main()
