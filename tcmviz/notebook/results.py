"""The classes that `tcmviz.run` and the sweeps return. Qt, Pillow and pandas load only when they are used."""

import os
import threading
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tcmviz.analysis.groups import groups_of
from tcmviz.data.groups import Groups
from tcmviz.engine import trace as engine
from tcmviz.engine.regions import in_region
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA
from tcmviz.formats.destination import require_destination, tables_of, writing
from tcmviz.formats.export.kinds import PICTURE_SIZES, REPORT, SVG, is_picture_size
from tcmviz.formats.export.view_options import ViewOptions
from tcmviz.formats.session import Session
from tcmviz.notebook.inline import result_html, trace_html
from tcmviz.options.objects import groups_of_array
from tcmviz.support.limits import require_delta
from tcmviz.support.progress import Progress
from tcmviz.sweep import results as sweep
from tcmviz.sweep.plan import landscape_cells
from tcmviz.sweep.tables import sheet_by_trial, sheet_of

if TYPE_CHECKING:
    from PIL.Image import Image

    from tcmviz.workbench.bench import Workbench

Size = tuple[int, int] | None
_Subclass = TypeVar("_Subclass")


def as_subclass(subclass: type[_Subclass], value: Any) -> _Subclass:
    """Return the dataclass `value` as an instance of one of the classes below. No array is copied."""
    return subclass(**{field.name: getattr(value, field.name) for field in fields(value)})


class SvgFigure(str):
    """The text of an SVG picture. A notebook shows it as the picture."""

    def save(self, path: str | os.PathLike[str]) -> None:
        with writing(Path(path).expanduser(), SVG) as file:
            file.write(self.encode())

    def _repr_svg_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return f"<SvgFigure of {len(self):,} characters>"


class Trace(engine.Trace):
    """The record of a run, as `tcmviz.run` returns it. It holds every p-value, so it serves every δ.

    Its arrays are read-only. The methods `errors`, `uncertain`, `empty`, `sizes`, `region` and `levels`
    take a significance level `delta`, which is 0.05 by default.

    Attributes
    ----------
    p_values
        The p-values, with a row for each trial and a column for each label.
    label_names
        The names of the labels, in the order of those columns.
    labels
        The true label of each trial, as a position in `label_names`.
    feedback
        The p-value of each revealed label when it was learned. Tests of exchangeability use these.
    experiment
        The experiment that was run.

    Examples
    --------
    >>> import tcmviz
    >>> trace = tcmviz.run("wave", n=500)
    >>> bool((trace.errors(0.1) == (trace.true_p <= 0.1)).all())
    True

    References
    ----------
    Vovk (2004), "A universal well-calibrated algorithm for on-line classification", JMLR 5, defines errors
    and uncertain and empty regions.
    """

    def to_frame(self, delta: float = DEFAULT_DELTA) -> Any:
        """Return a pandas data frame with a row for each trial: its label, region at δ and p-values."""
        pandas, names, errors = _pandas(), self.label_names, self.errors(delta)
        # Few regions are distinct, so each is written once. Packed rows sort far faster than Boolean ones.
        inside = in_region(self.p_values, self.levels(delta))
        packed = np.ascontiguousarray(np.packbits(inside, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        regions = np.fromiter((tuple(compress(names, row)) for row in inside[firsts]), object)
        columns = {
            "row": self.stream.rows[: len(self)],
            "label": pandas.Categorical.from_codes(self.labels, names),
            "region": regions[kinds],
            "size": self.sizes(delta),
            "error": errors,
            "uncertain": self.uncertain(delta),
            "empty": self.empty(delta),
            **({"level": self.levels(delta)} if self.adaptive else {}),
            "confidence": 1 - self.second_p,
            "credibility": self.largest_p,
            **{f"p_{name}": p_values for name, p_values in zip(names, self.p_values.T, strict=True)},
        }
        return pandas.DataFrame(columns, pandas.RangeIndex(1, len(self) + 1, name="trial"))

    def figure(
        self,
        view: str = "live",
        *,
        delta: float = DEFAULT_DELTA,
        trial: int | None = None,
        size: Size = None,
        dark: bool = False,
        group: str | None = None,
        rates: bool = False,
        several_levels: bool = False,
        log_n: bool = False,
        dates: bool | None = None,
        x_range: tuple[float, float] | None = None,
        caption: bool = True,
        svg: bool = False,
    ) -> "Image | SvgFigure":
        """Draw a part of the window as a Pillow image, or as SVG. This needs no display, and repeats no run.

        Parameters
        ----------
        view
            A tab, a page or a panel, named as for `tcmviz figure --view`.
        delta
            The significance level.
        trial
            The trial at which the playhead stands. By default it is the last.
        size
            The width and height in pixels.
        dark
            Whether to use the dark theme.
        group
            The column of the Groups page. It is drawn even if the experiment leaves it out.
        rates, several_levels, log_n
            Whether cumulative curves show shares of the trials, whether they are drawn for δ from 1% to 5%,
            and whether the trial number is on a logarithmic axis.
        dates
            Whether the trials of a log in time order are named by their dates.
        x_range
            The trials to show or, for a single panel, the range of its x axis.
        caption
            Whether the experiment is named under the picture.
        svg
            Whether to return an `SvgFigure`, which stays sharp at any size.
        """
        require_delta(delta)
        session = Session(self.experiment, delta, len(self))
        if group is not None:
            session = session.grouped_by(groups_of(self.stream, str(group)).column)
        options = ViewOptions(trial, rates, several_levels, log_n, dates, x_range)
        return _figure(
            session, view, options, size, lambda bench: bench.runner.remember(self), dark, caption, svg
        )

    def report(
        self, path: str | os.PathLike[str], *, delta: float = DEFAULT_DELTA, group: object = None
    ) -> Path:
        """Write the audit of this run as one web page, as `tcmviz report` does, and return its path.

        Parameters
        ----------
        path
            The file to write, such as "report.html".
        delta
            The significance level.
        group
            A column's name, or an array with each row's group, by which the errors are broken down too.
        """
        from tcmviz.formats.report.writing import report_of

        require_delta(delta)
        require_destination(path := Path(path).expanduser(), REPORT, tables_of(self.experiment))
        groups: str | Groups | None = None if group is None else str(group)
        if np.ndim(group):  # type: ignore[arg-type]
            groups = groups_of_array(group, self)
        report = report_of(self, delta, groups, Progress())
        _start_qt()
        from tcmviz.gui.export.report import write_report

        write_report(report, self, path)
        return path

    def _repr_html_(self) -> str:
        return trace_html(self)


class SweepResult(sweep.SweepResult):
    """A study's figures and ranking at one δ, as `Study.at` returns them. `best` is the recommendation."""

    def to_frame(self, *, by_n: bool = False) -> Any:
        """Return a pandas data frame with a row for each setting or, with `by_n`, for each checkpoint too."""
        header, rows = sheet_by_trial([self]) if by_n else sheet_of(self)
        rows = [[np.nan if cell is None else cell for cell in row] for row in rows]
        return _pandas().DataFrame(rows, columns=header).set_index(header[: 2 if by_n else 1])

    def figure(
        self,
        view: str | None = None,
        *,
        size: Size = None,
        dark: bool = False,
        caption: bool = True,
        svg: bool = False,
    ) -> "Image | SvgFigure":
        """Draw the study's page of the Tuning tab, without running the study again.

        The parameters are those of `Trace.figure`. A view of another tab shows the best setting's first run.
        """
        from tcmviz.workbench.tuning import Tuning

        best = self.best.experiment
        pages = ["sweep", "maps"] if self.plan.is_of_k else ["predictors"]
        if {*landscape_cells(best).values()} == {*self.plan.schedules}:
            pages.insert(0, "landscape")

        def prepare(bench: "Workbench") -> None:
            if bench.tab == "tuning" and (bench.page or "sweep") not in (*pages, "schedule"):
                raise Refusal(f"This study has no such view: choose tuning/{' or tuning/'.join(pages)}.")
            bench.part(Tuning).show(self)

        session = Session(best, self.delta, best.length, "tuning", pages[0])
        return _figure(session, view, ViewOptions(), size, prepare, dark, caption, svg)

    def _repr_html_(self) -> str:
        return result_html(self)


class Study(sweep.Study):
    """Several settings run on the same seeds, as `tcmviz.sweep_k` and `tcmviz.sweep_predictors` return them.

    Call `at(delta)` for the figures and the best setting. The other methods use the level nearest 5%.
    """

    def at(self, delta: float | None = None, criterion: str | None = None) -> SweepResult:
        return as_subclass(SweepResult, super().at(delta, criterion))

    def to_frame(self, *, by_n: bool = False) -> Any:
        """Return `at(delta).to_frame()` for the counted level that is nearest 5%."""
        return self._at_usual_level().to_frame(by_n=by_n)

    def figure(
        self,
        view: str | None = None,
        *,
        size: Size = None,
        dark: bool = False,
        caption: bool = True,
        svg: bool = False,
    ) -> "Image | SvgFigure":
        """Return `at(delta).figure()` for the counted level that is nearest 5%."""
        return self._at_usual_level().figure(view, size=size, dark=dark, caption=caption, svg=svg)

    def _repr_html_(self) -> str:
        return self._at_usual_level()._repr_html_()

    def _at_usual_level(self) -> SweepResult:
        return self.at(self.nearest_level(DEFAULT_DELTA))


def _pandas() -> Any:
    """Import pandas, which only data frames need and tcmviz therefore does not install."""
    try:
        return import_module("pandas")
    except ModuleNotFoundError:
        raise Refusal("A data frame needs pandas: run `pip install pandas`.") from None


def _figure(
    session: Session,
    view: str | None,
    options: ViewOptions,
    size: Size,
    prepare: Callable[["Workbench"], None],
    dark: bool,
    caption: bool,
    svg: bool,
) -> "Image | SvgFigure":
    """Draw a view in a hidden window. `prepare` hands that window the results that exist already."""
    if size is not None and not is_picture_size(size):
        raise Refusal(f"size cannot be {size!r}: give pixels such as (1280, 720), {PICTURE_SIZES}.")
    _start_qt()
    from tcmviz.gui.export.offscreen import picture_of_view

    picture = picture_of_view(session, view, options, size, prepare, dark=dark, captioned=caption, svg=svg)
    return SvgFigure(picture) if isinstance(picture, str) else picture


def _start_qt() -> None:
    from tcmviz.gui.startup import create_application_for_figures

    if threading.current_thread() is not threading.main_thread():
        raise Refusal("Qt draws only on the main thread: ask for the figure there.")
    create_application_for_figures()
