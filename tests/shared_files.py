"""Reference data that sits beside the checkout and is never part of it."""

from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
