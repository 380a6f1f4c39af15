"""Reads the values of options from a command's words or Python's keywords, and writes them as words."""

import csv
import io
import os
import shlex
import sys
from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from reprlib import repr as brief
from typing import Any, Literal, get_args, get_origin

import msgspec
import mslex
import numpy as np

from tcmviz.errors import Refusal
from tcmviz.options.table import Given, all_options, alternatives, flag
from tcmviz.predictors.registry import PREDICTORS

_SEPARATOR_WORDS = {"\t": "tab", " ": "space"}


def whole(text: str) -> int:
    """Read a whole number that is written as 5000, 5,000 or 5e3."""
    grouped = len(text) > 4 and all(len(part) == 3 for part in text.split(",")[1:])
    value = number(text.replace(",", "") if grouped else text)
    if not value.is_integer():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(value)


def number(text: str) -> float:
    """Read a number that is written as 0.05 or 5%."""
    try:
        return float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number such as 5 or 0.05") from None


def list_of(item: Callable[[str], object], separator: str = ",") -> Callable[[str], tuple[object, ...]]:
    """Return a function that reads a list, given one that reads an item."""
    return lambda text: tuple(item(part.strip()) for part in text.split(separator) if part.strip())


def _columns(text: str) -> tuple[str, ...]:
    return tuple(next(csv.reader([text], skipinitialspace=True)))


def _separator(text: str) -> str:
    return {"\\t": "\t", "tab": "\t", "space": " "}.get(text, text)


_READERS: dict[Any, Callable[[str], object]] = {
    str: str,
    int: whole,
    float: number,
    Sequence[float]: list_of(number),
    Sequence[Sequence[float]]: list_of(list_of(number), ";"),
    Sequence[str | int]: _columns,
}


def can_be_turned_off(name: str) -> bool:
    """Say whether an option that takes a value can also be False, by a flag such as --no-refit."""
    return bool in alternatives(all_options()[name].type)[1:]


def flag_settings(name: str) -> dict[str, Any]:
    """Return the keywords with which argparse's `add_argument` declares an option."""
    kind, option = alternatives(all_options()[name].type)[0], all_options()[name]
    option = replace(option, help=option.help.replace("%", "%%"))
    if kind is bool:
        return {"action": BooleanOptionalAction, "help": option.help}
    if get_origin(kind) is Literal or name == "predictor":
        return {"choices": get_args(kind) or list(PREDICTORS), "help": option.help}
    reader = _separator if name == "separator" else _READERS[kind]
    return {"type": reader, "metavar": option.metavar, "help": option.help}


def as_words(options: Given) -> list[str]:
    """Write options as the words of a command, before any quoting for a shell."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            text = _SEPARATOR_WORDS.get(value, str(value)) if name == "separator" else _text(value)
            words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return words


def for_shell(words: Sequence[str]) -> str:
    """Join the words of a command, quoted for cmd on Windows and for a POSIX shell elsewhere."""
    return mslex.join(list(words)) if is_windows() else shlex.join(words)


def is_windows() -> bool:
    return sys.platform == "win32"


def _text(value: object) -> str:
    if not isinstance(value, tuple):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    if value and isinstance(value[0], tuple):
        return ";".join(map(_text, value))
    line = io.StringIO()
    csv.writer(line).writerow(map(_text, value))
    return line.getvalue().removesuffix("\r\n")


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
