"""This checkout against another, such as the last release: `python -m tests.benchmarks.release FOLDER`.

The two run side by side, each in a process of its own, so that they meet the same load. Times are processor
times. The line of each piece of work also says whether its results are the same.
"""

import hashlib
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path
from time import process_time

import numpy as np

HERE = Path(__file__).resolve()
ELECTRICITY = HERE.parents[3] / "shared" / "data" / "tables" / "electricity.csv.gz"


def table(count, seed=0):
    rng = np.random.default_rng(seed)
    objects = rng.normal(size=(count, 20))
    bands = np.floor(2 * objects[:, 0]).astype(int) % 3
    return objects, np.where(rng.random(count) < 0.7, bands, rng.integers(3, size=count))


def vote(tcmviz, count):
    objects, labels = table(count)
    return lambda: tcmviz.run(objects, y=labels, predictor="universal").p_values


def predict(tcmviz, count):
    (objects, labels), (new, _) = table(count), table(count, 1)
    return lambda: tcmviz.predict(objects, new, y=labels, predictor="universal").p_values


def sweep(tcmviz, count):
    return lambda: tcmviz.sweep_k(ELECTRICITY, n=count, seeds=4).at(0.05).estimate("uncertain").mean


def given(label_count):
    def prepare(tcmviz, count):
        rng = np.random.default_rng(0)
        outputs = rng.dirichlet(np.ones(label_count), count)
        labels = (outputs.cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
        experiment = tcmviz.make_experiment(model_outputs=outputs, y=labels)
        return lambda: tcmviz.run(experiment).p_values

    return prepare


WORKS = {
    "given probabilities, 50,000 × 10": (given(10), 50_000, 20),
    "given probabilities, 1,000,000 × 2": (given(2), 1_000_000, 5),
    "the default sweep of Electricity, four seeds": (sweep, 45_312, 1),
    "the vote on 100,000 rows of 20 features": (vote, 100_000, 1),
    "predict on as many": (predict, 100_000, 1),
}


def serve():
    """Time each piece of work that the standard input names, once a small one has loaded its kernels."""
    import tcmviz

    warnings.simplefilter("ignore")
    for line in sys.stdin:
        prepare, count, repeats = list(WORKS.values())[int(line)]
        prepare(tcmviz, 300)()
        work, seconds = prepare(tcmviz, count), []
        for _ in range(repeats):
            start, result = process_time(), work()
            seconds.append(process_time() - start)
        print(json.dumps([min(seconds), hashlib.sha256(result.tobytes()).hexdigest()]), flush=True)


def main(other):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    servers = [
        subprocess.Popen([sys.executable, "-P", HERE], env=os.environ | {"PYTHONPATH": str(root)}, **pipes)
        for root in (HERE.parents[2], other)
    ]
    for index, name in enumerate(WORKS):
        for server in servers:
            print(index, file=server.stdin, flush=True)
        (new, ours), (old, theirs) = (json.loads(server.stdout.readline()) for server in servers)
        results = "the same" if ours == theirs else "different"
        print(
            f"{name}: {new:.3f} s against {old:.3f} s; {old / new:.2f} times as fast; {results}", flush=True
        )
    for server in servers:
        server.communicate()


if __name__ == "__main__":
    main(sys.argv[1]) if sys.argv[1:] else serve()
