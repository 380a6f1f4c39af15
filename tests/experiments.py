"""Experiments from option names, for tests."""

from tcmviz.options.building import build_experiment
from tcmviz.options.names import Options
from tcmviz.replay import run


def experiment(**options):
    return build_experiment(Options(**options))


def trace_of(**options):
    return run(experiment(**options))
