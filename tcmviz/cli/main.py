"""Choose a command and run it. A refusal becomes one line on standard error, and exit status 2."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from threading import current_thread, main_thread

from tcmviz import __version__
from tcmviz.errors import OUT_OF_MEMORY, CheckFailed, Refusal, is_out_of_memory

# Each command is a module of this package, with `add_arguments(parser)` and `execute(arguments)`.
_COMMANDS = {
    "run": "run an experiment and print its figures",
    "report": "save the audit of a model or a table as a web page, for a colleague",
    "predict": "give regions for rows that have no label",
    "sweep": "compare values of K, or predictors, over many seeds",
    "figure": "save a tab or a panel as a picture, with no display",
    "lessons": "list the course, or open a lesson by its number",
    "handout": "save a lesson, or the whole course, as web pages",
}
_CHECK_FAILED, _REFUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def main(words: Sequence[str] | None = None) -> int:
    """Run a command line, which is the process's own by default, and return the exit status."""
    with _ended_by_ctrl_c():
        from tcmviz.cli.terminal import is_closed_pipe, prepare_streams, stop_printing

    prepare_streams()
    try:
        _execute(list(sys.argv[1:] if words is None else words))
    except CheckFailed as failure:
        print(f"tcmviz: {failure}", file=sys.stderr)
        return _CHECK_FAILED
    except Exception as failure:
        if is_closed_pipe(failure):
            stop_printing()
            return _PIPE_CLOSED
        if not (is_out_of_memory(failure) or isinstance(failure, Refusal | OSError)):
            raise
        cause = OUT_OF_MEMORY if is_out_of_memory(failure) else " ".join(str(failure).splitlines())
        print(f"tcmviz: {cause}", file=sys.stderr)
        if isinstance(failure, OSError):
            stop_printing()
        return _REFUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _execute(words: list[str]) -> None:
    name = words.pop(0) if words and words[0] in _COMMANDS else ""
    with _ended_by_ctrl_c():
        from tcmviz.cli.arguments import Parser

        command = import_module(f"tcmviz.cli.{name or 'window'}")
    parser = Parser(f"tcmviz {name}".strip(), _description(name))
    parser.add_argument("--version", action="version", version=f"tcmviz {__version__}")
    command.add_arguments(parser)
    try:
        command.execute(parser.parse_args(words))
    finally:
        print(end="", flush=True)  # A full disk or a closed pipe must be met here, and not at exit.


def _description(name: str) -> str:
    if name:
        return f"{_COMMANDS[name][0].upper()}{_COMMANDS[name][1:]}."
    others = "\n".join(f"  tcmviz {each:<7} {purpose}" for each, purpose in _COMMANDS.items())
    return f"Open the window. These need no display:\n\n{others}"


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Let Ctrl+C end the process outright. A library that is interrupted as it loads prints a traceback."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        yield
        return
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
