"""Reference data that sits beside the checkout and is never part of it."""

import os
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"


def use_shared_usps():
    """For benchmarks: read USPS from there if it is present, rather than download it."""
    if SHARED.is_dir():
        os.environ.setdefault("TCMVIZ_DATA_DIR", str(SHARED / "data" / "usps"))
