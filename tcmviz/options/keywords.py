"""From Python's keyword arguments to options."""

from collections.abc import Mapping
from difflib import get_close_matches
from reprlib import repr as brief
from typing import Any, Literal, get_args, get_origin

import msgspec
import numpy as np

from tcmviz.errors import Refusal
from tcmviz.options.names import Options
from tcmviz.schedules import Schedule

_TYPES = {field.name: field.type for field in msgspec.structs.fields(Options)}
_KINDS = {int: "a whole number", float: "a number", bool: "True or False", str: "a string"}


def options_from_keywords(keywords: Mapping[str, object]) -> Options:
    return Options(**{name: _converted(name, value) for name, value in keywords.items()})


def _converted(name: str, value: object) -> Any:
    if name not in _TYPES:
        raise Refusal(f"There is no option {name}: {_mend(name)}")
    try:
        return msgspec.convert(_plain(value), _TYPES[name])
    except msgspec.ValidationError:
        kinds = " or ".join(_described(kind) for kind in get_args(_TYPES[name]) if kind is not type(None))
        raise Refusal(f"{name} cannot be {brief(value)}: give {kinds}.") from None


def _mend(name: str) -> str:
    if name in ("delta", "significance"):
        return "one run serves every δ, so give δ to summary, show or the trace's methods."
    if name == "X":
        return "give the arrays first and unnamed, as in run(X, y)."
    close = get_close_matches(name.lower(), _TYPES, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(_TYPES)}."


def _plain(value: object) -> object:
    if isinstance(value, Schedule):
        return value.scale, value.power, value.log_power
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return [_plain(each) for each in value] if isinstance(value, list | tuple | range) else value


def _described(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(map(repr, get_args(kind)))
    if get_origin(kind) is tuple:
        item = get_args(kind)[0]
        return "a list of " + (
            "numbers" if item is float else "lists of numbers" if get_origin(item) is tuple else "columns"
        )
    return _KINDS[kind]
