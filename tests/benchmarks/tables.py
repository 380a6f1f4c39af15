"""Opening long tables, against duckdb's bare read into arrays, and the peak memory of a wide one (Linux)."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import duckdb
import numpy as np

from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.reader import TableFile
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
    file = TableFile(path)

    def bare():
        with duckdb.connect() as database:
            database.sql(f"FROM '{path}'").fetchnumpy()

    def open_anew():
        file.forget()
        file.read(ImportChoices(), Progress())

    def choose_again():
        file.read(ImportChoices(features=("x0", "x1")), Progress())

    bare_seconds, seconds, again_seconds = best_seconds(bare, open_anew, choose_again)
    report(name, seconds, "duckdb", bare_seconds, "at most 3")
    report("  choosing other features", again_seconds, "opening", seconds, "well under 1")


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure_memory(path):
    """In a process of its own. The program's own memory is its peak after a table of two rows."""
    path.with_name("small.csv").write_text("x,label\n1.5,a\n2.5,b\n")
    TableFile(path.with_name("small.csv")).read(ImportChoices(), Progress())
    own, start = peak_bytes(), perf_counter()
    objects = TableFile(path).read(ImportChoices(), Progress()).dataset.objects
    print(
        f"2,000 × 10,000 in {path.stat().st_size / 1e6:.0f} MB of text: {perf_counter() - start:.1f} s; "
        f"{(peak_bytes() - own) / objects.nbytes:.2f} times its float64 size (target under 4) "
        f"beyond the program's {own / 1e6:.0f} MB"
    )


def main():
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        path = Path(folder, "table.csv")
        database.execute("SELECT setseed(0)").fetchall()
        for name, columns in TABLES.items():
            database.sql(f"SELECT {columns} FROM range(1000000) AS rows(i)").write_csv(str(path))
            measure(name, path)
        cells = np.column_stack([np.random.default_rng(0).normal(size=(2_000, 10_000)), np.arange(2_000) % 2])
        for digits in ("%.4g", "%.17g"):
            np.savetxt(path, cells, digits, ",")
            subprocess.run([sys.executable, "-m", "tests.benchmarks.tables", path], check=True)


if __name__ == "__main__":
    measure_memory(Path(sys.argv[1])) if sys.argv[1:] else main()
