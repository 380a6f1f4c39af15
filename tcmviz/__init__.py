"""A visualizer for the Transductive Confidence Machine (TCM), which is online conformal classification.

To use it from Python, begin with `help(tcmviz.run)`. To read the code, begin with `engine/online.py`, which
is the papers' protocol, and with `docs/architecture.md`.

Each public name is imported when it is first used, because the launcher imports this package before any
dependency is installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

_HOMES = {
    "Experiment": "experiment",
    "RatioTCM": "predictors.pairs.open_ended",
    "Refusal": "errors",
    "Schedule": "predictors.schedules",
    "Trace": "notebook.results",
    "UniversalTCM": "predictors.line.open_ended",
    "load": "api",
    "make_experiment": "api",
    "predict": "api",
    "run": "api",
    "save": "api",
    "show": "api",
    "summary": "api",
    "sweep_k": "api",
    "sweep_predictors": "api",
    "verdict": "api",
}

if TYPE_CHECKING:
    from tcmviz.api import load as load
    from tcmviz.api import make_experiment as make_experiment
    from tcmviz.api import predict as predict
    from tcmviz.api import run as run
    from tcmviz.api import save as save
    from tcmviz.api import show as show
    from tcmviz.api import summary as summary
    from tcmviz.api import sweep_k as sweep_k
    from tcmviz.api import sweep_predictors as sweep_predictors
    from tcmviz.api import verdict as verdict
    from tcmviz.errors import Refusal as Refusal
    from tcmviz.experiment import Experiment as Experiment
    from tcmviz.notebook.results import Trace as Trace
    from tcmviz.predictors.line.open_ended import UniversalTCM as UniversalTCM
    from tcmviz.predictors.pairs.open_ended import RatioTCM as RatioTCM
    from tcmviz.predictors.schedules import Schedule as Schedule
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tcmviz' has no attribute {name!r}")
        return getattr(import_module(f"tcmviz.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
