"""Figures for docs/simulations.md: `python -m tests.benchmarks.new_rows_study DATA [SECTION ...]`.

DATA is a folder with `tables/` and `outputs/`, as that page describes. Every run is seeded.
"""

import sys
import warnings
from pathlib import Path
from time import process_time

import numpy as np
from scipy.special import softmax

import tcmviz
from tcmviz.analysis.calibration.file_order import check_file_order
from tcmviz.data.loading import load
from tcmviz.engine.novelty import far_objects, unlike_features
from tcmviz.engine.stream import scaling_of
from tcmviz.support.progress import Progress

TABLES = {
    "bank.csv": "y",
    "german.data": 21,
    "agaricus-lepiota.data": 1,
    "pima.txt": "diabetes",
    "spam.data": 58,
    "framingham.csv": "TenYearCHD",
    "wdbc.csv": "diagnosis",
    "vote.arff": None,
    "electricity.csv.gz": "class",
}
OUTPUTS = ("agnews_gpt2", "cifar10_vgg19_bn", "cifar100_resnet-20")


def missed_with_rare_features(runs=200, delta=0.1):
    """The share of new rows that the ratio measure misses, with 40 known rows of 400 rare ticks."""
    missed = []
    for seed in range(runs):
        generator = np.random.default_rng(seed)
        labels = np.arange(140) % 2
        objects = (
            generator.random((140, 400)) < 0.004 + 0.02 * (np.arange(400) % 2 == labels[:, None])
        ) * 1.0
        known = tcmviz.run(objects[:40], labels[:40], predictor="ratio", seed=seed, images=False)
        p_values = tcmviz.predict(known, objects[40:]).p_values
        missed.append(np.mean(p_values[np.arange(100), labels[40:]] <= delta))
    return np.mean(missed)


def datasets(folder):
    for name, label in TABLES.items():
        options = {} if label is None else {"label": label}
        yield name, load(tcmviz.make_experiment(folder / "tables" / name, **options).source, Progress())


def batches(folder, splits=400):
    print(f"{splits} splits flagged, with 1, 5 or 50 new rows, half, or all but 50; far rows × (n + 1)")
    generator, tables = np.random.default_rng(0), {name: each.objects for name, each in datasets(folder)}
    scaled = {name: scaling_of(each).apply(each.objects) for name, each in datasets(folder)}
    for name in OUTPUTS:
        outputs = softmax(np.load(folder / "outputs" / name / "scores.npy").astype(float), axis=1)
        tables[name] = np.column_stack([outputs, outputs.max(axis=1)])
    for name, objects in tables.items():
        flagged, objects = np.zeros(5), generator.permutation(objects)[:10_000]
        for _ in range(splits):
            columns = np.ascontiguousarray(generator.permutation(objects).T)
            for place, new in enumerate((1, 5, 50, len(objects) // 2, len(objects) - 50)):
                flagged[place] += bool(unlike_features([(c[new:], c[:new]) for c in columns], Progress()))
        halves = (np.array_split(generator.permutation(scaled[name]), 2) for _ in range(20) if name in scaled)
        far = [far_objects(known, new, Progress()).mean() * (len(known) + 1) for known, new in halves]
        print(
            name,
            *(f"{each / splits:.1%}" for each in flagged),
            f"{np.mean(far):.1f}" if far else "",
            sep=" | ",
        )


def file_order(folder, runs=400):
    print(f"{runs} i.i.d. tables of 1,000 rows whose order rings an alarm, by the user's predictor")
    for options in ({}, {"predictor": "ratio"}, {"model": "logistic"}):
        alarms = 0
        for seed in range(runs):
            generator = np.random.default_rng(seed)
            labels = generator.integers(2, size=1000)
            trace = tcmviz.run(
                generator.normal(size=(1000, 3)) + labels[:, None], labels, seed=seed, **options
            )
            alarms += check_file_order(trace, Progress()).suspect
        print(options, f"{alarms / runs:.1%}")


def speed(folder, count=100_000):
    print(f"Seconds for {count:,} known and as many new rows: the run, the check of its order, predicting")
    generator = np.random.default_rng(0)
    for features, options in ((1, {}), (20, {}), (20, {"model": "logistic"}), (20, {"model": "forest"})):
        labels = generator.integers(2, size=2 * count)
        objects = generator.normal(size=(2 * count, features)) + 0.3 * labels[:, None]
        times = [process_time()]
        trace = tcmviz.run(objects[:count], labels[:count], **options)
        times.append(process_time())
        check_file_order(trace, Progress())
        times.append(process_time())
        tcmviz.predict(trace, objects[count:])
        print(features, options, *np.diff([*times, process_time()]).round(1), flush=True)


def scaling(folder):
    print(f"Missed at δ = 10% with rare features: {missed_with_rare_features():.1%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sections = {each.__name__: each for each in (batches, scaling, file_order, speed)}
    for section in sys.argv[2:] or sections:
        sections[section](Path(sys.argv[1]))
