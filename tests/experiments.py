"""Experiments from option names, for tests."""

from tcmviz.engine.replay import run
from tcmviz.options.building import build_experiment


def experiment(**options):
    return build_experiment(options)


def trace_of(**options):
    return run(experiment(**options))
