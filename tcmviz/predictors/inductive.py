"""The inductive TCM of Vovk (2002): a model is fitted on the known examples, and later ones calibrate it."""

import math
from typing import Any, ClassVar, Literal, Self

from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.fixed.models import Fitter
from tcmviz.predictors.fixed.scores import SCORE, Probabilistic
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.support.limits import MAX_ROWS, require_between, require_choice, require_whole
from tcmviz.text.wording import number

ModelName = Literal["logistic", "forest", "boosting"]

_MODELS = {"logistic": "logistic regression", "forest": "random forest", "boosting": "gradient boosting"}
_FIT_SECONDS = {"logistic": (5e-3, 2e-6, 3e-7), "forest": (0.2, 1e-4, 1e-6), "boosting": (0.04, 9e-5, 3e-6)}
"""For a fit, for each of its examples, and for each of their features."""
_USUAL_GROWTH = 2.0
# Enough to calibrate a model: this many examples, or this share of a small table.
_ENOUGH, _ENOUGH_SHARE = 200, 0.2
_TRAIN = Parameter(
    "train",
    "First fit at",
    "The model is first fitted when this many labels are known. Until then all scores are equal.",
    most=10_000,
    least=2,
)
_EMPTIES = "Each fit uses all known labels, and empties the bag of calibration scores."
_REFIT = Parameter(
    "refit",
    "Refit",
    "When the model is fitted again.",
    choices=(
        *((f"Refit at {growth:g}× the labels", growth, _EMPTIES) for growth in (1.5, 2.0, 4.0)),
        ("Fit once: split conformal", False, "Every later label calibrates the one model."),
    ),
)


class Inductive(Probabilistic, frozen=True, kw_only=True, tag="inductive"):
    model: ModelName = "logistic"
    train: int = 50
    refit: float | bool = _USUAL_GROWTH
    """The growth in known labels from one fit to the next, or False to fit once."""

    parameters: ClassVar = (_TRAIN, _REFIT, SCORE)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("The model", self.model, ModelName)
        require_whole("The number of labels at the first fit", self.train, 2, MAX_ROWS)
        if self.refit is not False:
            require_between("The growth from one fit to the next", self.refit, 1.1, 1000)

    @property
    def model_name(self) -> str:
        return _MODELS[self.model]

    @property
    def name(self) -> str:
        fits = f" ×{number(self.refit)}" * (self.refit != _USUAL_GROWTH) if self.refit else " only"
        is_usual = not fits and self.train == Inductive().train
        return f"{self.model_name}, {self.score}" + f", fit at {self.train:,}{fits}" * (not is_usual)

    def title(self, universal: bool) -> str:
        return f"{'inductive TCM' if self.refit else 'split conformal'}, {self.name}"

    def measure(self, data: MeasureData) -> Measure:
        from tcmviz.predictors.fixed.measure import FixedScores

        return FixedScores(self, self._fitter(data))

    def _fitter(self, data: MeasureData) -> Fitter:
        return Fitter(data, self.model_name, self._estimator, self.model)

    def _estimator(self, seed: int) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if self.model == "forest":
            return RandomForestClassifier(100, random_state=seed)
        if self.model == "boosting":  # Stopping early needs two examples of every label.
            return HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
        return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))

    def fit_sizes(self, known: int) -> list[int]:
        sizes, size = [], float(self.train)
        while (whole := math.ceil(size - 1e-9)) <= known:
            sizes.append(whole)
            size *= self.refit or known + 1
        return sorted(set(sizes))

    def for_new_objects(self, known: int) -> Self:
        """A fit near the end leaves too few examples to be ranked among, so an earlier model is kept."""
        sizes = self.fit_sizes(known)
        early = [size for size in sizes if known - size >= min(_ENOUGH, _ENOUGH_SHARE * known)] or sizes[:1]
        return self if early == sizes else self.but(train=early[-1], refit=False)

    @classmethod
    def menu(cls) -> list[tuple[str, str, dict[str, Any]]]:
        about = (
            "The inductive TCM: scikit-learn's model is fitted on early labels, and later ones calibrate it."
        )
        return [(f"Model: {title}", about, {"model": name}) for name, title in _MODELS.items()]

    def seconds_a_trial(self, features: int, known: int) -> float:
        return 2e-6 if self.model == "logistic" else 3e-5

    def seconds_fitting(self, facts: Facts, known: int) -> float:
        a_fit, an_example, a_feature = _FIT_SECONDS[self.model]
        labels = facts.labels or 2
        times = labels if self.model == "boosting" and labels > 2 else 1  # It grows trees for each label.
        an_example += a_feature * facts.features
        return times * sum(a_fit + an_example * size for size in self.fit_sizes(known))

    def alternatives(self) -> dict[str, Predictor]:
        return {name: self.with_options({"model": name}) for name in _MODELS}

    @classmethod
    def option_names(cls) -> tuple[str, ...]:
        return "model", *super().option_names()

    def with_options(self, options: dict[str, Any]) -> Predictor:
        settings = {
            each.field: options.get(each.field, getattr(self, each.field)) for each in self.parameters
        }
        if settings["refit"] is True:
            settings["refit"] = _USUAL_GROWTH
        if (model := options.get("model")) is None:
            return self.but(**settings)
        fresh = (
            Inductive().but(model=model) if isinstance(model, str) else OwnModel(estimator=Estimator(model))
        )
        return fresh.but(**settings).replacing(self)

    def options(self) -> dict[str, Any]:
        return {"model": self.model} | super().options()


class Estimator:
    """A copy of a user's scikit-learn estimator. It equals another of the same one, if that is unchanged."""

    def __init__(self, original: Any) -> None:
        from sklearn.base import clone

        if isinstance(original, type) or not (
            hasattr(original, "fit") and hasattr(original, "predict_proba")
        ):
            raise Refusal(
                f"model cannot be {original!r}: give an estimator that has fit and predict_proba, such as "
                f"SVC(probability=True), or one of {', '.join(_MODELS)}."
            )
        self._original, self._copy = original, clone(original, safe=False)
        self._parameters = original.get_params() if hasattr(original, "get_params") else {}
        self._key = id(original), repr(self._parameters or vars(original))
        self.name = type(original[-1] if hasattr(original, "steps") else original).__name__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimator) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def picks_columns(self) -> bool:
        return any(hasattr(step, "transformers") for step in self._parameters.values())

    def seeded(self, seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(self._copy, safe=False)
        unset = [name for name, value in self._parameters.items() if value is None]
        seeds = {name: seed for name in unset if name.endswith("random_state")}
        return estimator.set_params(**seeds) if seeds else estimator


class OwnModel(Inductive, frozen=True, kw_only=True, tag="own-model"):
    estimator: Estimator

    python_object: ClassVar = "model"

    @property
    def model_name(self) -> str:
        return self.estimator.name

    def _fitter(self, data: MeasureData) -> Fitter:
        by_name = self.estimator.picks_columns and data.frame is not None
        return Fitter(data, self.model_name, self.estimator.seeded, self.estimator, by_name)

    def seconds_a_trial(self, features: int, known: int) -> float:
        return 5e-4

    def seconds_fitting(self, facts: Facts, known: int) -> float:
        return Inductive(model="forest", train=self.train, refit=self.refit).seconds_fitting(facts, known)
