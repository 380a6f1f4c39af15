"""Bring the JSON of an older saved experiment up to date, a version at a time."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct, convert


class _Outline(Struct):
    """Enough of a session to reach its runs' sources and predictors."""

    class Run(Struct):
        source: dict[str, Any]
        predictor: dict[str, Any] = {}

    experiment: Run
    pins: tuple[Run, ...] = ()


def runs_in(session: Any) -> list[dict[str, Any]]:
    """Return the experiment and its pins. Raise `ValidationError` if the JSON has no such shape."""
    convert(session, _Outline)
    return [session["experiment"], *session.get("pins", ())]


def _from_version_1(session: Any) -> None:
    """A predictor had every kind's fields, and a table's `keep_case` was the opposite of `merge_case`."""
    for run in runs_in(session):
        predictor = run.setdefault("predictor", {})
        kind, k = predictor.setdefault("kind", "universal"), predictor.pop("neighbours", 1)
        if kind != "universal":
            predictor.pop("schedule", None)
            predictor.pop("interleaved", None)
        if kind == "ratio":
            predictor["k"] = k
        if isinstance(choices := run["source"].get("choices"), dict):
            choices["keep_case"] = choices.pop("merge_case", True) is False


def _from_version_2(session: Any) -> None:
    """Tables were read by other rules, which used every row of a subject and knew fewer kinds of cell."""
    for run in runs_in(session):
        if isinstance(choices := run["source"].get("choices"), dict):
            choices["earlier_rules"] = True


_MIGRATIONS: tuple[Callable[[Any], None], ...] = (_from_version_1, _from_version_2)
"""Add one for each new version."""
VERSION = len(_MIGRATIONS) + 1


def migrate(session: Any, version: int) -> None:
    for migration in _MIGRATIONS[version - 1 :]:
        migration(session)
