"""A small made-up table of trees, and the version 1 experiment that refers to it."""

import shutil
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def grove_in(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(FIXTURES / "grove.csv", folder))


def saved_grove_in(folder):
    """The experiment's path, and the table's."""
    table = grove_in(folder)
    return Path(shutil.copy(FIXTURES / "version-1-table.json", folder)), table


def add_a_tree(table):
    table.write_text(table.read_text() + "P999;14,5;1,10;clay;elm\n")
