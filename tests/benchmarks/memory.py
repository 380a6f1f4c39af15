"""Peak memory of the window, through five changes of teacher and the heaviest pages. Linux only."""

import os
import resource
import subprocess
import sys
import tempfile

import numpy as np

from tests.shared_files import use_shared_usps

TARGETS = {"USPS": 700, "10⁶ trials": 700, "100,000 rows of 20 features": 1500}


def experiment_named(name):
    from tcmviz import make_experiment

    if name == "USPS":
        return make_experiment("usps")
    if name == "10⁶ trials":
        return make_experiment("three-bands", n=10**6)
    objects = np.random.default_rng(0).normal(size=(100_000, 20))
    return make_experiment(objects, objects[:, 0] + objects[:, 1] > 0)


def measure(name):
    from tcmviz import make_experiment
    from tcmviz.formats.session import Session
    from tcmviz.gui.app import create_window, interactive
    from tcmviz.gui.startup import create_application
    from tests.settling import settle

    create_application(offscreen=True)
    wanted = experiment_named(name)
    window = create_window(Session(wanted, trial=wanted.length))
    with interactive(window):
        window.show()
        for lag in range(6):
            window.bench.change(make_experiment(wanted, lag=lag))
            settle(window.bridge)
        for page in (("calibration", "errors"), ("live", "why")):
            window.bench.go_to(*page)
            settle(window.bridge)
        window.close()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{name}: {peak} MB (target < {TARGETS[name]:,})")


if __name__ == "__main__":
    use_shared_usps()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TCMVIZ_CONFIG_DIR"] = folder
        if sys.argv[1:]:
            measure(sys.argv[1])
        else:
            for each in TARGETS:
                subprocess.run([sys.executable, "-m", "tests.benchmarks.memory", each], check=True)
