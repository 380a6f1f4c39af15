"""Opening a table of 1,000,000 rows, against duckdb's bare read of the same file into arrays."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np

from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.reader import forget_latest_table, read_table
from tcmviz.support.progress import Progress
from tests.benchmarks.timing import best_seconds, report

NUMBERS = ", ".join(f"round(100 * random(), 4) AS x{column}" for column in range(5))
LABEL = "['yes', 'no'][1 + (random() < 0.3)::INT] AS label"
TABLES = {
    "five numbers and a label": f"{NUMBERS}, {LABEL}",
    "with an identifier, a category and gaps": f"""
        'case-' || i AS name, {NUMBERS}, CASE WHEN random() < 0.9 THEN round(random(), 3) END AS gappy,
        ['red', 'green', 'blue'][1 + i % 3] AS colour, {LABEL}""",
}


def measure(name, path):
    def bare():
        with duckdb.connect() as database:
            database.read_csv(str(path)).fetchnumpy()

    def open_anew():
        forget_latest_table()
        read_table(path, ImportChoices(), Progress())

    def choose_again():
        read_table(path, ImportChoices(features=("x0", "x1")), Progress())

    bare_seconds, seconds, again_seconds = best_seconds(bare, open_anew, choose_again)
    report(name, seconds, "duckdb", bare_seconds, "at most 3")
    report("  choosing other features", again_seconds, "opening", seconds, "well under 1")


def measure_wide(path):
    """Timed once, as it takes seconds."""
    seconds = best_seconds(
        lambda: duckdb.connect().read_csv(str(path)).fetchnumpy(),
        lambda: read_table(path, ImportChoices(), Progress()),
        repeats=1,
    )
    report("50 rows of 10,000 numbers", seconds[1], "duckdb", seconds[0], "at most 3")


def main():
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        path = Path(folder, "table.csv")
        database.execute("SELECT setseed(0)").fetchall()
        for name, columns in TABLES.items():
            database.sql(f"SELECT {columns} FROM range(1000000) AS rows(i)").write_csv(str(path))
            measure(name, path)
        cells = np.random.default_rng(0).normal(size=(50, 10_000))
        np.savetxt(path, np.column_stack([cells, np.arange(50) % 2]), "%.4g", ",")
        measure_wide(path)


if __name__ == "__main__":
    main()
