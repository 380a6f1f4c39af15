"""Whole commands, timed as processes, since that is what a user waits for.

python -m tests.benchmarks.commands
"""

import subprocess
import sys
from functools import partial

import tcmviz
from tests.benchmarks.timing import best_seconds, report
from tests.shared_files import SHARED

CIFAR = SHARED / "data" / "outputs" / "cifar100_resnet-20"
CREPES = """
import sys
import numpy as np
from crepes import ConformalClassifier
from scipy.special import softmax

outputs, labels = softmax(np.load(sys.argv[1]), axis=1), np.load(sys.argv[2])
online = ConformalClassifier().fit(np.empty(0))
p_values = online.predict_p_online(1 - outputs, np.arange(outputs.shape[1]), labels)
print((p_values[np.arange(len(labels)), labels] <= 0.05).mean(), (p_values > 0.05).sum(axis=1).mean())
"""


def python(*words):
    return partial(subprocess.run, [sys.executable, *map(str, words)], check=True, capture_output=True)


def command(*words):
    return python("-m", "tcmviz", "run", *words)


def main():
    peer = python("-c", CREPES, CIFAR / "scores.npy", CIFAR / "targets.npy")
    ours, theirs = best_seconds(command(CIFAR / "scores.npy"), peer, repeats=3)
    report("A script with crepes on CIFAR-100", theirs, "tcmviz run", ours, "at least 8")

    table, plain = command(SHARED / "data" / "tables" / "bank.csv"), command("--data", "ramp", "--n", 1000)
    table_seconds, plain_seconds = best_seconds(table, plain)
    report("run bank.csv", table_seconds, "1,000 trials of ramp", plain_seconds, "at most 2.5")

    digits = tcmviz.run("usps").stream.objects
    whole, start, product = best_seconds(
        command("--data", "usps"), command("--data", "usps", "--n", 200), lambda: digits @ digits.T
    )
    report("run on USPS, less 200 trials of it", whole - start, "X @ X.T", product, "at most 2")


if __name__ == "__main__":
    main()
