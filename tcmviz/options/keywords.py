"""Checking options that come from Python or a lesson file."""

import os
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from reprlib import repr as brief
from typing import Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from tcmviz.errors import Refusal
from tcmviz.options.table import Given, all_options, alternatives

_KINDS = {int: "a whole number", float: "a number", bool: "True or False", str: "a string"}


def checked_options(keywords: Mapping[str, object]) -> Given:
    """Check options from Python or a lesson, and convert each to its type. None means not given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name in all_options():
        if type(given.get(f"no_{name}")) is bool:  # no_refit=True means refit=False, as --no-refit does.
            given.setdefault(name, not given.pop(f"no_{name}"))
    return {name: _converted(name, value) for name, value in given.items()}


def _converted(name: str, value: object) -> Any:
    if name not in all_options():
        raise Refusal(f"There is no option {name}: {_mend(name)}")
    try:
        return _plain(msgspec.convert(_plain(value), all_options()[name].type))
    except msgspec.ValidationError:
        kinds = " or ".join(map(_described, alternatives(all_options()[name].type)))
        raise Refusal(f"{name} cannot be {brief(value)}: give {kinds}.") from None


def _mend(name: str) -> str:
    """Return advice for someone who has given an option that does not exist."""
    if name in ("delta", "significance"):
        return "one run serves every δ, so give δ to summary, show, a trace's methods or as significances."
    if name == "group":
        return "one run serves every grouping, so give group to summary, show or save."
    if name == "X":
        return "give the arrays first and unnamed, as in run(X, y)."
    close = get_close_matches(name.lower(), all_options(), n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(all_options())}."


def _plain(value: object) -> object:
    """Convert paths and numpy's values to Python's own types, and lists to tuples."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return tuple(map(_plain, value)) if isinstance(value, list | tuple | range) else value


def _described(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(map(repr, get_args(kind)))
    if get_origin(kind) is Sequence:
        item = get_args(kind)[0]
        return "a list of " + {float: "numbers", Sequence[float]: "lists of numbers"}.get(item, "columns")
    return _KINDS.get(kind, f"a {kind.__name__}")
