"""Every option. `--k-growth` on the command line is `k_growth` in Python and in lesson files."""

from msgspec import Struct

from tcmviz.experiment import Order, PredictorKind, Scale


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """None leaves a setting as it is."""

    data: str | None = None
    noise: float | None = None
    drawing: tuple[tuple[float, ...], ...] | None = None
    n: int | None = None
    seed: int | None = None
    order: Order | None = None
    scale: Scale | None = None
    shift_objects: int | None = None
    shift_labels: int | None = None

    label: str | int | None = None
    features: tuple[str | int, ...] | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    keep_case: bool | None = None
    images: bool | None = None

    predictor: PredictorKind | None = None
    k: int | None = None
    k_growth: tuple[float, ...] | None = None
    interleave: bool | None = None
    by_label: bool | None = None
    deterministic: bool | None = None

    lag: int | None = None
    lag_growth: float | None = None
    lag_random: int | None = None
    every: int | None = None
    probability: float | None = None
    sparse: str | None = None
    stop_after: int | None = None


TABLE_OPTIONS = ("label", "features", "header", "separator", "decimal", "sheet", "keep_case", "images")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
