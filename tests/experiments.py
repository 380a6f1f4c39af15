"""Experiments from option names, for tests."""

import shlex
import sys

import mslex

from tcmviz.engine.replay import run
from tcmviz.options.building import build_experiment


def experiment(**options):
    return build_experiment(options)


def trace_of(**options):
    return run(experiment(**options))


def arguments_of(command):
    """The words of a copied command, without those that start the program."""
    words = (mslex if sys.platform == "win32" else shlex).split(command)
    return words[words.index("run") :]
