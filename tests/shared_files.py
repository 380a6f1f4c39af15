"""Where the tests' files are. The public data in `SHARED` sits beside the checkout, and is no part of it."""

import os
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
FIXTURES = Path(__file__).resolve().parent / "fixtures"
CASES = FIXTURES / "cases"
TABLE_LABELS = {
    "wdbc.csv": "diagnosis",
    "bank.csv": "y",
    "german.data": 21,
    "agaricus-lepiota.data": 1,
    "seeds.csv": 8,
    "pima.txt": "diabetes",
    "SAheart.data": "chd",
    "spam.data": 58,
}


def use_shared_usps():
    """For benchmarks: read USPS from there if it is present, rather than download it."""
    if SHARED.is_dir():
        os.environ.setdefault("TCMVIZ_DATA_DIR", str(SHARED / "data" / "usps"))
