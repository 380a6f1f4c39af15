"""Choosing a command, and turning a refusal into one line and exit status 2."""

import sys
from collections.abc import Sequence
from importlib import import_module

from tcmviz.cli.arguments import Parser, add_experiment_arguments
from tcmviz.errors import Refusal

# Each is a module here with `add_arguments(parser)` and `execute(arguments)`.
_COMMANDS = {
    "run": "run an experiment and print its figures",
    "sweep": "compare values of K over many seeds",
    "figure": "save a tab or a panel as a picture, with no display",
}
_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    name = words.pop(0) if words and words[0] in _COMMANDS else ""
    try:
        command = import_module(f"tcmviz.cli.{name or 'window'}")
        parser = _parser(name)
        command.add_arguments(parser)
        add_experiment_arguments(parser)
        command.execute(parser.parse_args(words))
    except Refusal as refusal:
        print(f"tcmviz: {' '.join(str(refusal).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _parser(name: str) -> Parser:
    if name:
        return Parser(f"tcmviz {name}", f"{_COMMANDS[name][0].upper()}{_COMMANDS[name][1:]}.")
    others = "\n".join(f"  tcmviz {each:<7} {purpose}" for each, purpose in _COMMANDS.items())
    return Parser("tcmviz", f"Open the window. These need no display:\n\n{others}")
