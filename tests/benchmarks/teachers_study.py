"""Real teachers: the bank's table, the speed of one who looks, the tests of blindness, and batches.

python -m tests.benchmarks.teachers_study [bank] [speed] [blindness] [band]
"""

import sys
from contextlib import redirect_stderr
from io import StringIO
from time import thread_time

import numpy as np
import pandas as pd

import tcmviz
from tcmviz.analysis.band import error_band
from tcmviz.analysis.teacher_bias import teacher_bias
from tests.logs import BLIND, LOOKING, log_of, run_of
from tests.shared_files import SHARED

BANK = {
    "all": ({}, (0.050, 0.158, 1)),
    "uncertain": ({"ask": "uncertain"}, (0.073, 0.085, 0.085)),
    "those and 10%": ({"ask": "uncertain", "ask_besides": 0.1}, (0.067, 0.099, 0.189)),
    "a random 15%": ({"probability": 0.15}, (0.057, 0.169, 0.15)),
    "errors": ({"ask": "errors"}, (0.002, 0.959, 0.002)),
    "only yes": ({"ask": "label=yes"}, (0.008, 0.692, 0.114)),
    "yes late": ({"lag_label": "yes=1000"}, (0.092, 0.048, 1)),
    "yes late, by label": ({"lag_label": "yes=1000", "by_label": True}, (0.049, 0.685, 1)),
}


def bank(shuffles=30):
    from sklearn.linear_model import LogisticRegression

    table = pd.read_csv(next(SHARED.glob("data/**/bank.csv")), sep=";")
    labels, objects = table.pop("y").to_numpy(), pd.get_dummies(table).to_numpy(float)
    objects = (objects - objects.mean(axis=0)) / objects.std(axis=0)
    found = {name: [] for name in BANK}
    for seed in range(shuffles):
        fitted, rest = np.split(np.random.default_rng(seed).permutation(len(labels)), [1000])
        outputs = (
            LogisticRegression(max_iter=1000)
            .fit(objects[fitted], labels[fitted])
            .predict_proba(objects[rest])
        )
        for name, (options, _) in BANK.items():
            trace = tcmviz.run(model_outputs=outputs, y=labels[rest], seed=seed, **options)
            found[name].append(
                [trace.errors().mean(), trace.uncertain().mean(), teacher_bias(trace).share_revealed]
            )
    for name, (_, reference) in BANK.items():
        means, noise = np.mean(found[name], axis=0), np.std(found[name], axis=0) / np.sqrt(10)
        cells = (
            f"{m:.3f} (reference {r:.3f} ± {s:.3f})" for m, r, s in zip(means, reference, noise, strict=True)
        )
        print(f"{name:20}", *cells)


def speed():
    rng = np.random.default_rng(0)
    for labels in (2, 10):
        outputs = rng.dirichlet([0.3] * labels, 50_000)
        truth = (rng.random((50_000, 1)) > outputs.cumsum(axis=1)[:, :-1]).sum(axis=1)
        for ask in ("uncertain", "errors"):
            experiment = tcmviz.make_experiment(model_outputs=outputs, y=truth, ask=ask)
            tcmviz.run(experiment.with_length(100))
            began = thread_time()
            tcmviz.run(experiment)
            print(f"50,000 rows, {labels} labels, --ask {ask}: {thread_time() - began:.2f} s (target ≤ 3)")


def blindness(count=2000):
    for teachers, runs in ((BLIND, 200), (LOOKING, 50)):
        for name, teacher in teachers.items():
            shares = []
            for drifts in (False, True):
                logs = (log_of(teacher, count, seed, drifts=drifts) for seed in range(runs))
                found = [teacher_bias(run_of(log)) for log in logs]
                shares += [np.mean([not each.is_blind for each in found])]
            only = np.mean([each.only_at_labels for each in found])
            print(f"{name:28} {shares[0]:.1%} i.i.d., {shares[1]:.1%} drifting; only at labels {only:.0%}")


def band(count=3000, runs=400):
    for size in (10, 100, 500, 1000):
        inside = []
        for seed in range(runs):
            trace = run_of(
                log_of(lambda rows, rng, size=size: (rows.time // size + 1) * size - 0.5, count, seed)
            )
            for delta in (0.05, 0.2):
                low, high = error_band(trace.timetable, delta, count)
                inside.append(low <= trace.errors(delta).sum() <= high)
        print(f"batches of {size}: inside the band at 5% and 20%:", np.reshape(inside, (-1, 2)).mean(axis=0))


if __name__ == "__main__":
    for study in sys.argv[1:] or ["bank", "speed", "blindness", "band"]:
        with redirect_stderr(StringIO()):
            globals()[study]()
