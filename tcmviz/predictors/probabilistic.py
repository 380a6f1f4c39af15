"""The predictors that score each example by probabilities: given, true, or from a model that is fitted."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from tcmviz.data.probabilities import HELD_OUT
from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.base import MenuEntry, Predictor
from tcmviz.predictors.fixed.models import Estimator, Fitter, Model
from tcmviz.predictors.fixed.scores import Score
from tcmviz.predictors.measure import NO_EXAMPLES, Measure, MeasureData
from tcmviz.support.limits import MAX_ROWS, require_between, require_choice
from tcmviz.support.progress import Progress
from tcmviz.support.value import Parameter, round_stops
from tcmviz.text.wording import number

_MEANINGS = (
    (
        "lac",
        "1 − probability",
        "One minus the label's probability. It gives the smallest regions on average.",
    ),
    ("aps", "adaptive", "The probability of all likelier labels, plus a random share σ of its own."),
    ("margin", "margin", "The largest probability of another label, less its own."),
    (
        "paper",
        "the paper's",
        "The largest probability, negated for the likeliest label: Vovk's equation (11).",
    ),
)
_SCORE = Parameter(
    "Score",
    "How the probabilities become a label's strangeness α: lac by default, and paper for bayes.",
    choices=tuple((f"Score: {words} ({name})", name, meaning) for name, words, meaning in _MEANINGS),
)


class Probabilistic(Predictor, frozen=True, kw_only=True):
    """A predictor that scores each example by a model's probabilities."""

    score: Annotated[Score, _SCORE] = "lac"

    has_fixed_scores: ClassVar = True

    def variants(self, facts: Facts) -> list[Predictor]:
        """Return a variant for each score. With two labels, margin and paper would only repeat lac."""
        return [self.but(score=score) for score in get_args(Score)[: 2 if facts.labels == 2 else None]]

    def _scores_of(self, model: Model | Fitter) -> Measure:
        from tcmviz.predictors.fixed.measure import FixedScores

        if isinstance(model, Fitter):
            return FixedScores(model(NO_EXAMPLES, Progress()), self.score, self.deterministic, model)
        return FixedScores(model, self.score, self.deterministic)


class GivenOutputs(Probabilistic, frozen=True, tag="outputs"):
    """Scores examples by the probabilities in the user's table, which a trained model has given."""

    menu: ClassVar = (MenuEntry("Your model's probabilities", HELD_OUT),)

    @property
    def name(self) -> str:
        return f"given probabilities, {self.score}"

    def measure(self, data: MeasureData) -> Measure:
        return self._scores_of(Model("Your model", lambda probabilities: probabilities))

    def check(self, facts: Facts) -> None:
        if not facts.model_outputs:
            raise Refusal("The outputs predictor needs a model's probabilities: give --model-outputs.")


class Bayes(Probabilistic, frozen=True, kw_only=True, tag="bayes"):
    """Scores examples by the true P(y | x). It shows the best that any learning could reach.

    It is not told of a shift, so it then stands for a perfect model that has gone out of date.
    """

    score: Annotated[Score, _SCORE] = "paper"

    knows_distribution: ClassVar = True
    menu: ClassVar = (MenuEntry("Bayes: knows P", "Uses the true P(y | x): the floor for learning."),)

    @property
    def name(self) -> str:
        return "Bayes TCM" if self.score == "paper" else f"Bayes TCM, {self.score}"

    @property
    def name_among_kinds(self) -> str:
        return f"Bayes (knows P), {self.score}"

    def measure(self, data: MeasureData) -> Measure:
        return self._scores_of(Model("The true P(y | x)", data.posterior))

    def check(self, facts: Facts) -> None:
        if facts.rows is not None:
            raise Refusal("The Bayes predictor needs a known distribution: choose a synthetic source.")


ModelName = Literal["logistic", "forest", "boosting"]

_MODELS = {"logistic": "logistic regression", "forest": "random forest", "boosting": "gradient boosting"}
_USUAL_GROWTH = 2.0
# With fewer calibration examples, δ = 5% would seldom leave out any label.
_FEWEST_TO_CALIBRATE = 20

_INDUCTIVE = "The inductive TCM: scikit-learn's model is fitted on early labels, and later ones calibrate it."
_MODEL = Parameter("", f"{_INDUCTIVE} In Python it can be any estimator.", type=ModelName | Any)
_TRAIN = Parameter(
    "First fit at",
    "The model is first fitted when this many labels are known (50). Until then all scores are equal.",
    low=2,
    high=MAX_ROWS,
    stops=round_stops(2, 10_000),
    metavar="M",
)
_EMPTIES = "Each fit uses all known labels, and empties the bag of calibration scores."
_REFIT = Parameter(
    "Refit",
    "The model is fitted again when the labels have grown G-fold (2), or never: that is split conformal.",
    metavar="G",
    choices=(
        *((f"Refit at {growth:g}× the labels", growth, _EMPTIES) for growth in (1.5, 2.0, 4.0)),
        ("Fit once: split conformal", False, "Every later label calibrates the one model."),
    ),
)


class Inductive(Probabilistic, frozen=True, kw_only=True, tag="inductive"):
    """The inductive TCM of Vovk (2002): early examples fit a model, and later ones calibrate it."""

    model: Annotated[ModelName, _MODEL] = "logistic"
    train: Annotated[int, _TRAIN] = 50
    refit: Annotated[float | bool, _REFIT] = _USUAL_GROWTH

    menu: ClassVar = tuple(
        MenuEntry(f"Model: {title}", _INDUCTIVE, {"model": name}) for name, title in _MODELS.items()
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("The model", self.model, ModelName)
        if self.refit is not False:
            require_between("The growth from one fit to the next", self.refit, 1.1, 1000)

    @property
    def model_name(self) -> str:
        return _MODELS[self.model]

    @property
    def name(self) -> str:
        name = f"{self.model_name}, {self.score}"
        if self.refit == _USUAL_GROWTH:
            return name if self.train == Inductive().train else f"{name}, fit at {self.train:,}"
        return f"{name}, fit at {self.train:,} " + (f"×{number(self.refit)}" if self.refit else "only")

    def title(self, universal: bool) -> str:
        return f"{'inductive TCM' if self.refit else 'split conformal'}, {self.name}"

    def measure(self, data: MeasureData) -> Measure:
        return self._scores_of(self._fitter(data))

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
        """Fit once on three quarters of the known examples, unless the user has chosen the split."""
        if not self.refit:
            return self
        calibrating = max(known // 4, min(known // 2, _FEWEST_TO_CALIBRATE))
        return self.but(train=max(known - calibrating, 2), refit=False)

    def with_options(self, options: dict[str, Any]) -> Predictor:
        settings = {name: options.get(name, getattr(self, name)) for name in ("train", "refit", "score")}
        if settings["refit"] is True:
            settings["refit"] = _USUAL_GROWTH
        if (model := options.get("model")) is None:
            return self.but(**settings)
        if isinstance(model, str):
            return Inductive().but(model=model, **settings).replacing(self)
        estimator = Estimator(model)
        if not estimator.is_prefit:
            return OwnModel(estimator=estimator).but(**settings).replacing(self)
        if options.keys() & {"train", "refit"}:
            raise Refusal("With prefit=True the model is never fitted: leave train and refit out.")
        return PrefitModel(estimator=estimator, score=settings["score"]).replacing(self)

    def options(self) -> dict[str, Any]:
        return {"model": self.model} | super().options()


class OwnModel(Inductive, frozen=True, kw_only=True, tag="own-model"):
    """The inductive TCM with a user's scikit-learn estimator, which it fits."""

    estimator: Estimator

    python_object: ClassVar = "model"

    @property
    def model_name(self) -> str:
        return self.estimator.name

    def _fitter(self, data: MeasureData) -> Fitter:
        own = self.estimator
        return Fitter(data, own.name, own.seeded, own, own.columns_from(data), own.settings)


class PrefitModel(Probabilistic, frozen=True, kw_only=True, tag="prefit-model"):
    """Conformal prediction on a user's estimator that was fitted on other data, and is used as it is."""

    estimator: Estimator

    python_object: ClassVar = "model"
    proviso: ClassVar = "the model has not seen these rows"

    @property
    def name(self) -> str:
        return f"your fitted {self.estimator.name}, {self.score}"

    def measure(self, data: MeasureData) -> Measure:
        own = self.estimator
        fitter = Fitter(data, own.name, own.seeded, own, own.columns_from(data), own.settings)
        return self._scores_of(fitter.as_it_is(own.copy))
