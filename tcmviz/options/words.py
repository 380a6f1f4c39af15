"""Reads the values of options from a command's words or Python's keywords, and writes them as words."""

import csv
import io
from argparse import ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args, get_origin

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


def _text(value: object) -> str:
    if not isinstance(value, tuple):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    if value and isinstance(value[0], tuple):
        return ";".join(map(_text, value))
    line = io.StringIO()
    csv.writer(line).writerow(map(_text, value))
    return line.getvalue().removesuffix("\r\n")
