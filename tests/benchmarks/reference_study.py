"""How often the estimate's interval holds the exact curves, and how wide it is. It prints Markdown.

python -m tests.benchmarks.reference_study [--rows 150 1000] [--seeds 200]
"""

import argparse

import numpy as np

from tcmviz.data.synthetic import RECIPES
from tests.theory.samples import SPARSE, estimated_curves, exact_curves, holds

FIGURES = {
    "S(5%)": lambda curves: float(curves.success(0.05)),
    "S(1%)": lambda curves: float(curves.success(0.01)),
    "δ₀": lambda curves: curves.critical_delta,
    "C(30%)": lambda curves: float(curves.complementary(0.3)),
}


def measured(name, rows, seeds):
    """Means over the samples: the exact and estimated S(5%), its interval's width, and each coverage."""
    exact, success = exact_curves(name), FIGURES["S(5%)"]
    results = []
    for seed in range(seeds):
        curves = estimated_curves(name, rows, seed)
        optimistic, pessimistic = curves.interval
        held = [
            holds((figure(optimistic), figure(pessimistic)), figure(exact)) for figure in FIGURES.values()
        ]
        results.append([success(exact), success(curves), success(pessimistic) - success(optimistic), *held])
    return np.mean(results, axis=0)


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def report(rows, seeds):
    def show(name, shares):
        row(name, *(f"{share:.1%}" for share in shares))
        return shares

    headings = [f"{rows:,} rows", "Exact S(5%)", "Estimate", "Width", *(f"Holds {name}" for name in FIGURES)]
    print()
    row(*headings)
    row(*["---"] * len(headings))
    show("All of these", np.mean([show(name, measured(name, rows, seeds)) for name in RECIPES], axis=0))
    show(SPARSE, measured(SPARSE, rows, seeds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, nargs="+", default=[150, 1000])
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    for rows in arguments.rows:
        report(rows, arguments.seeds)
