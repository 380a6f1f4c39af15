"""The long random walk and the long playback: `walk [ACTIONS] [SEED]` or `play [MINUTES]`. Linux only."""

import faulthandler
import os
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from time import monotonic

from tests.shared_files import use_shared_usps

HANG_SECONDS = 180


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def take_walk(window, folder, actions=20_000, seed=1):
    from tests.gui.walk import Walk

    walk = Walk(window, folder, seed)
    for done in range(1, actions + 1):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        walk.step()
        if done % 200 == 0:
            walk.check_at_rest()
        if done % 1000 == 0:
            yield f"{done:,} actions"
    print("Used:", ", ".join(f"{name} ({times})" for name, times in sorted(walk.used.items())))


def keep_playing(window, folder, minutes=30):
    from PySide6.QtCore import QEventLoop, QTimer

    from tests.experiments import experiment

    bench, loop = window.bench, QEventLoop()
    sources = cycle(["three-bands", "digits", "blobs"])

    def go_round():
        if not bench.playback.playing:
            bench.change(experiment(data=next(sources), seed=bench.wanted.seed + 1, lag=5))
            bench.seek(0)
            bench.playback.playing, bench.playback.speed = True, 300

    window.bridge.ticked.connect(go_round)
    for minute in range(1, minutes + 1):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        QTimer.singleShot(60_000, loop.quit)
        loop.exec()
        assert not bench.notice, bench.notice.details
        yield f"{minute} minutes, {bench.wanted.seed} runs"


def main(kind, *numbers):
    from PySide6.QtWidgets import QApplication

    from tcmviz.gui.app import create_window, interactive
    from tcmviz.gui.startup import create_application
    from tests.gui.walk import worker_threads

    with tempfile.TemporaryDirectory() as folder:
        os.environ["TCMVIZ_CONFIG_DIR"] = folder
        create_application(offscreen=True)
        window, start = create_window(), monotonic()
        window.resize(1280, 720)
        with interactive(window):
            window.show()
            try:
                for stage in {"walk": take_walk, "play": keep_playing}[kind](
                    window, Path(folder), *map(int, numbers)
                ):
                    state = f"{resident_megabytes()} MB, {len(worker_threads())} threads"
                    print(
                        f"{stage}, {monotonic() - start:.0f} s: {state}, "
                        f"{len(QApplication.allWidgets())} widgets",
                        flush=True,
                    )
            finally:
                window.close()
    assert not worker_threads()
    print("Closed with no thread left.")


if __name__ == "__main__":
    faulthandler.enable()
    use_shared_usps()
    main(*sys.argv[1:])
