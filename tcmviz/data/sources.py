"""The sources an experiment can name: small frozen values that know their size without loading anything."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tcmviz.data.dataset import Dataset, Origin
from tcmviz.data.distributions import Distribution, LineDistribution, PlaneMixture
from tcmviz.data.synthetic import RECIPES, letters
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.support.limits import MAX_FEATURES, MAX_ROWS, require_between, require_whole
from tcmviz.text.wording import listed, quoted

MAX_DRAWN_LABELS = 5
MAX_DRAWN_KNOTS = 33
DRAWN_SPREADS = (0.03, 0.4)
MAX_POINTS = 15
MAX_POINT_LABELS = 3


@dataclass(frozen=True)
class Facts:
    title: str
    features: int
    rows: int | None = None
    """None for a distribution, which has as many as are wanted."""
    images: bool = False
    description: str = ""
    labels: int | None = field(default=None, compare=False)
    """How many there are. A table saved in format 1 does not say."""
    repeats: int = field(default=0, compare=False)
    """How many rows have the object of an earlier row."""
    model_outputs: bool = False
    """Whether the objects are a trained model's probabilities."""
    by_hand: bool = False
    time_name: str = ""
    """The name of the column that says when each row came, if there is one."""
    in_time_order: bool = False
    """Whether the user has asked for that column, so that a run follows it unless told otherwise."""
    label_times: bool = False
    """Whether the data says when each label came, so that its teacher can be replayed."""
    text_only: bool = False
    """Whether the rows are free text, which only a user's model can use. The objects are its lengths."""
    models: tuple[str, ...] = field(default=(), compare=False)
    """The names of the models, if the source holds the outputs of several for the same rows."""
    model: str = field(default="", compare=False)
    """The one of those that is in use."""


PUBLIC_DATA = {
    "digits": Facts("Small digits", 64, 1797, True, "Handwritten digits of 8 × 8 pixels.", 10),
    "usps": Facts("USPS digits", 256, 9298, True, "The paper's 16 × 16 digits, downloaded on first use.", 10),
    "iris": Facts("Iris", 4, 150, False, "Three species of iris, by the size of their flowers.", 3),
    "wine": Facts("Wine", 13, 178, False, "Three cultivars, by chemical analysis.", 3),
    "breast-cancer": Facts("Breast cancer", 30, 569, False, "Benign or malignant, by cell nuclei.", 2),
}


class _Source(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="kind"):
    pass


class Synthetic(_Source, frozen=True, tag="synthetic"):
    name: str
    noise: float | None = None
    """The recipe's overlap or noise; None for its default."""

    def __post_init__(self) -> None:
        if self.name not in RECIPES:
            raise Refusal(f"No synthetic source is named {self.name!r}: choose from {', '.join(RECIPES)}.")
        noise_parameter = RECIPES[self.name].noise_parameter
        if self.noise is not None:
            if noise_parameter is None:
                raise Refusal(f"{self.name} has no noise to adjust: leave --noise out.")
            require_between(
                f"The {noise_parameter.name.lower()} of {self.name}",
                self.noise,
                noise_parameter.low,
                noise_parameter.high,
            )

    @property
    def noise_in_force(self) -> float:
        noise_parameter = RECIPES[self.name].noise_parameter
        default = noise_parameter.default if noise_parameter else 0.0
        return default if self.noise is None else self.noise

    def with_noise(self, noise: float | None) -> "Synthetic":
        """The default has one spelling, so that equal sources compare equal."""
        usual, given = Synthetic(self.name), Synthetic(self.name, noise)
        return usual if noise == usual.noise_in_force else given

    def distribution(self) -> Distribution:
        return RECIPES[self.name].build(self.noise_in_force)

    @property
    def facts(self) -> Facts:
        return _facts_of(self, RECIPES[self.name].title, RECIPES[self.name].description)


class DrawnLine(_Source, frozen=True, tag="drawn-line"):
    """P(y | x) in proportion to `heights[y]`, joined by straight lines over evenly spaced x."""

    heights: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        require_whole("The number of drawn labels", len(self.heights), 2, MAX_DRAWN_LABELS)
        require_whole("The number of control points", len(self.heights[0]), 2, MAX_DRAWN_KNOTS)
        if any(len(row) != len(self.heights[0]) for row in self.heights):
            raise Refusal("Drawn labels differ in their number of control points: give each the same.")
        for column in zip(*self.heights, strict=True):
            for height in column:
                require_between("A drawn probability", height, 0, 1)
            require_between(
                "The sum of the drawn probabilities at one x", sum(column), 0.01, MAX_DRAWN_LABELS
            )

    def distribution(self) -> Distribution:
        knots = np.linspace(0, 1, len(self.heights[0]))
        return LineDistribution(
            letters(len(self.heights)), lambda x: np.stack([np.interp(x, knots, row) for row in self.heights])
        )

    @property
    def facts(self) -> Facts:
        return _facts_of(self, "Drawn on a line", "Your own P(y | x), edited in the Theory tab.")


class DrawnPlane(_Source, frozen=True, tag="drawn-plane"):
    """Equally likely Gaussian classes, each as (x₁, x₂, spread)."""

    classes: tuple[tuple[float, float, float], ...]

    def __post_init__(self) -> None:
        require_whole("The number of drawn classes", len(self.classes), 2, MAX_DRAWN_LABELS)
        for across, up, spread in self.classes:
            require_between("A drawn class's x₁", across, 0, 1)
            require_between("A drawn class's x₂", up, 0, 1)
            require_between("A drawn class's spread", spread, *DRAWN_SPREADS)

    def distribution(self) -> Distribution:
        table = np.array(self.classes, dtype=float)
        return PlaneMixture(letters(len(table)), table[:, :2], table[:, 2], np.arange(len(table)))

    @property
    def facts(self) -> Facts:
        return _facts_of(self, "Drawn in the plane", "Your own classes, edited in the Theory tab.")


class PlacedPoints(_Source, frozen=True, tag="points"):
    """A few examples placed by hand, in the order of their trials. Each is x, or x₁ and x₂, and a label."""

    points: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        require_whole("The number of points", len(self.points), 1, MAX_POINTS)
        if {len(point) for point in self.points} not in ({2}, {3}):
            raise Refusal("Points take x and a label, or x₁, x₂ and a label: give each the same.")
        for *position, label in self.points:
            require_whole("A point's label", label, 0, MAX_POINT_LABELS - 1)
            for value in position:
                require_whole("A point's position", value, 0, self.farthest)

    @property
    def farthest(self) -> int:
        return 12 if len(self.points[0]) == 2 else 8

    @property
    def dataset(self) -> Dataset:
        table = np.array(self.points)
        names = letters(max(int(table[:, -1].max()) + 1, 2))
        axes = ("x",) if table.shape[1] == 2 else ("x₁", "x₂")
        return Dataset(table[:, :-1].astype(float), table[:, -1], names, axes, np.arange(1, len(table) + 1))

    @property
    def facts(self) -> Facts:
        features, about = len(self.points[0]) - 1, "A few points to drag, small enough to work out on paper."
        title = f"By hand, {'on a line' if features == 1 else 'in the plane'}"
        return Facts(title, features, len(self.points), description=about, by_hand=True)


class PublicData(_Source, frozen=True, tag="public"):
    name: str

    def __post_init__(self) -> None:
        if self.name not in PUBLIC_DATA:
            raise Refusal(f"No public data set is named {self.name!r}: choose from {', '.join(PUBLIC_DATA)}.")

    @property
    def facts(self) -> Facts:
        return PUBLIC_DATA[self.name]


class Table(_Source, frozen=True, tag="table"):
    """A user's file, by its contents and how they were understood."""

    path: str
    sha256: str
    choices: ImportChoices
    rows: int
    features: int
    images: bool = False
    labels: int | None = None
    repeats: int = 0
    time_name: str = ""
    label_sha256: str = ""
    """The digest of the label file, if there is one."""
    model: str = ""
    """The name of the model in use, if it is not the first. Set it with `with_model`."""

    def __post_init__(self) -> None:
        _require_model(self.model, self.facts.models)
        require_whole("A table's number of rows", self.rows, 1, MAX_ROWS)
        require_whole("A table's number of features", self.features, 1, MAX_FEATURES)

    @property
    def facts(self) -> Facts:
        title, description = Path(self.path).name, "Your own table."
        contents = (self.labels, self.repeats, bool(self.choices.model_outputs))
        more: dict[str, Any] = {"time_name": self.time_name, "in_time_order": bool(self.choices.time)}
        more["label_times"] = bool(self.choices.label_time)
        others = [each.name for each in self.choices.versus or ()]
        more |= _models((self.choices.model_name or "", *others) if others else (), self.model)
        return Facts(title, self.features, self.rows, self.images, description, *contents, **more)

    @property
    def model_paths(self) -> list[Path]:
        """Where the files of any other models are."""
        files = (each.file for each in self.choices.versus or () if each.file)
        return [Path(os.path.normpath(Path(self.path).parent / file)) for file in files]

    @property
    def label_path(self) -> Path | None:
        """Where the label file is, if there is one."""
        name = self.choices.label_file
        return Path(os.path.normpath(Path(self.path).parent / name)) if name else None


class Arrays(_Source, frozen=True, tag="arrays"):
    """Examples handed over from Python."""

    dataset: Dataset
    """With several models, this is the first one's. `loading.load` gives that of the one in use."""
    model: str = ""
    """The name of the model in use, if it is not the first. Set it with `with_model`."""

    def __post_init__(self) -> None:
        _require_model(self.model, tuple(self.dataset.models))

    @property
    def facts(self) -> Facts:
        data, (rows, features) = self.dataset, self.dataset.objects.shape
        images, labels = data.image_side is not None, len(data.label_names)
        title, repeats = ("Model outputs", 0) if data.model_outputs else ("Arrays", data.repeats)
        origin = data.origin or Origin((), "", ())
        return Facts(
            title,
            features,
            rows,
            images,
            "Given from Python.",
            labels,
            repeats,
            data.model_outputs,
            time_name=data.time_name,
            in_time_order=bool(origin.time),
            label_times=data.label_times is not None,
            text_only=bool(origin.lengths) and origin.lengths == origin.features,
            **_models(tuple(data.models), self.model),
        )


Known = Synthetic | DrawnLine | DrawnPlane
Finite = PublicData | Table | Arrays | PlacedPoints
Editable = DrawnLine | DrawnPlane | PlacedPoints
Source = Known | Finite

STARTING_DRAWINGS: dict[str, Source] = {
    "drawn-line": DrawnLine(((0.95, 0.9, 0.6, 0.15, 0.1, 0.45, 0.9), (0.05, 0.1, 0.4, 0.85, 0.9, 0.55, 0.1))),
    "drawn-plane": DrawnPlane(((0.3, 0.35, 0.12), (0.7, 0.35, 0.12), (0.5, 0.7, 0.16))),
    "points-line": PlacedPoints(((0, 0), (1, 0), (4, 0), (7, 1), (9, 1), (10, 1), (11, 1), (3, 0))),
    "points-plane": PlacedPoints(
        ((1, 4, 0), (1, 7, 0), (3, 7, 0), (5, 5, 0), (5, 1, 1), (7, 1, 1), (7, 4, 1), (3, 4, 0))
    ),
}
BUILT_IN: dict[str, Source] = {
    **{name: Synthetic(name) for name in RECIPES},
    **STARTING_DRAWINGS,
    **{name: PublicData(name) for name in PUBLIC_DATA},
}


def _models(names: tuple[str, ...], in_use: str) -> dict[str, Any]:
    return {"models": names, "model": in_use or names[0]} if names else {}


def _require_model(name: str, names: tuple[str, ...]) -> None:
    if name and not names:
        raise Refusal("The data holds no other model to use: add one (--versus).")
    if name and name not in names:
        raise Refusal(f"No model is named {quoted(name)}: choose from {listed([*map(quoted, names)], 12)}.")


def takes_models(source: Source) -> bool:
    """Say whether the file of another model's outputs can be added to this source."""
    return isinstance(source, Table) and source.facts.model_outputs


def with_model(source: Source, name: str) -> Source:
    """Return the same rows with another of their models in use. An empty name means the first."""
    names = source.facts.models
    _require_model(name, names)
    if not isinstance(source, Table | Arrays):
        return source
    # The first model has one spelling, so that equal sources compare equal.
    return replace(source, model="" if name in names[:1] else name)


@lru_cache(maxsize=64)
def distribution_of(source: Known) -> Distribution:
    """One shared instance for each source, so that measures built on it compare equal."""
    return source.distribution()


def _facts_of(source: Known, title: str, description: str) -> Facts:
    distribution = distribution_of(source)
    features, labels = len(distribution.feature_names), len(distribution.label_names)
    return Facts(title, features, description=description, labels=labels)
