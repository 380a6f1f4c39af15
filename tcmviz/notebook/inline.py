"""The HTML that a notebook shows when a trace or a study is the value of a cell.

Showing a value must run nothing and must not load Qt, so the small charts are written directly as SVG.
"""

from base64 import b64encode
from html import escape

import numpy as np

from tcmviz.analysis.calibration.model import model_verdict
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts
from tcmviz.captions import caption
from tcmviz.engine.trace import Trace
from tcmviz.experiment import DEFAULT_DELTA
from tcmviz.support.colours import EMPTY_VIOLET, ERROR_RED, UNCERTAIN_AMBER
from tcmviz.sweep.advice import caveats, recommendation
from tcmviz.sweep.criteria import EMPTY, UNCERTAIN
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.tables import basis, overview
from tcmviz.text.wording import level, number, percent, round_up, shortened
from tcmviz.theory.promises import calibration

_LEVELS = (0.01, DEFAULT_DELTA, 0.1, 0.2)
_MOST_ROWS = 20
_INK, _RULE = "#1c2430", "#c9d0da"
_WIDTH, _HEIGHT, _LINE, _LETTER = 340, 150, 17, 7
_MOST_POINTS = 200


def trace_html(trace: Trace) -> str:
    columns = {"δ": [level(delta) for delta in _LEVELS]}
    for heading, happened in (
        ("errors", trace.errors),
        ("uncertain", trace.uncertain),
        ("empty", trace.empty),
    ):
        columns[heading] = [percent(happened(delta).mean()) for delta in _LEVELS]
    columns["mean region size"] = [f"{trace.sizes(delta).mean():.2f}" for delta in _LEVELS]
    picture = _image(_rates_chart(trace, DEFAULT_DELTA), "Errors, uncertain and empty regions against n")
    note = f"The curves are shares so far, at δ = {level(DEFAULT_DELTA)}."
    note += f" {calibration(trace.experiment).text}."
    if model := model_verdict(CalibrationStats(RunCounts(trace)), DEFAULT_DELTA, len(trace)):
        note += f" {model}"
    return _block(caption(trace.experiment), _table(columns) + picture, note)


def result_html(result: SweepResult) -> str:
    """Return the advice, a table and a chart. A long study shows only its best settings."""
    count = len(result.plan.settings)
    places = sorted(result.ranking.order[:_MOST_ROWS])
    columns = {heading: [texts[place] for place in places] for heading, texts in overview(result).items()}
    picture = _image(_intervals_chart(result, places), f"The {result.criterion.title} of each setting")
    notes = [f"{basis(result)}.", *caveats(result), f"Best run: {caption(result.best.experiment)}."]
    if count > _MOST_ROWS:
        notes.append(f"These are the best {_MOST_ROWS} of {count}: to_frame() has all.")
    return _block(recommendation(result), _table(columns) + picture, " ".join(notes))


def _escaped(text: str) -> str:
    """Escape HTML, and part the dollar signs, between which a notebook would typeset mathematics."""
    return escape(text).replace("$", "<span>$</span>")


def _block(title: str, body: str, note: str) -> str:
    row = f'<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:center">{body}</div>'
    return f"<div><p><b>{_escaped(title)}</b></p>{row}<p><small>{_escaped(note)}</small></p></div>"


def _table(columns: dict[str, list[str]]) -> str:
    head = "".join(f"<th>{_escaped(heading)}</th>" for heading in columns)
    rows = (
        "".join(f"<td>{_escaped(text)}</td>" for text in row) for row in zip(*columns.values(), strict=True)
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody></table>"


def _image(svg: str, description: str) -> str:
    """Wrap the SVG in an image, since a notebook that is not yet trusted drops inline SVG."""
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def _text(words: str, x: float, y: float, anchor: str = "start", colour: str = _INK) -> str:
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def _line(x: object, y: object, colour: str, *, dashed: bool = False) -> str:
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in np.broadcast(np.asarray(x), np.asarray(y)))
    dashes = ' stroke-dasharray="4 3"' if dashed else ""
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"{dashes}/>'


def _svg(marks: list[str], left: float, right: float, bottom: float) -> str:
    """Put marks, placed from the plot's top left, on white, so that they read in a dark notebook too."""
    width, height = left + right, bottom + _LINE
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        f'font-size="12"><rect width="{width}" height="{height}" fill="white"/>'
        f'<g transform="translate({left} {_LINE})">{"".join(marks)}</g></svg>'
    )


def _rates_chart(trace: Trace, delta: float) -> str:
    """Draw the shares of errors, uncertain regions and empty regions so far, against n."""
    trials = np.unique(np.linspace(1, len(trace), _MOST_POINTS).round().astype(int))
    x, at_delta = _WIDTH * trials / len(trace), _HEIGHT * (1 - delta)
    marks = [_line([0, 0, _WIDTH], [0, _HEIGHT, _HEIGHT], _RULE)]
    marks += [_text(level(share), -5, _HEIGHT * (1 - share), "end") for share in (0, 0.5, 1)]
    marks += [
        _text(words, place, _HEIGHT + 12, "middle") for words, place in (("0", 0), ("trials n", _WIDTH / 2))
    ]
    marks += [_text(f"{len(trace):,}", _WIDTH, _HEIGHT + 12, "end")]
    marks += [_line([0, _WIDTH], at_delta, _INK, dashed=True)]
    curves = [
        (_HEIGHT * (1 - happened.cumsum()[trials - 1] / trials), name, colour)
        for happened, name, colour in (
            (trace.empty(delta), "empty", EMPTY_VIOLET),
            (trace.errors(delta), "errors; δ is dashed", ERROR_RED),
            (trace.uncertain(delta), "uncertain", UNCERTAIN_AMBER),
        )
    ]
    lowest = float(_HEIGHT)
    for y, name, colour in sorted(curves, key=lambda curve: -curve[0][-1]):
        lowest = min(lowest, y[-1])
        marks += [_line(x, y, colour), _text(name, _WIDTH + 5, lowest, colour=colour)]
        lowest -= 13
    return _svg(marks, 42, _WIDTH + 125, _HEIGHT + 24)


def _intervals_chart(result: SweepResult, places: list[int]) -> str:
    """Draw the criterion, with its interval, for the settings at these places in the plan."""
    criterion, estimate = result.criterion, result.judged.estimate(result.criterion)
    colour = {UNCERTAIN: UNCERTAIN_AMBER, EMPTY: EMPTY_VIOLET}.get(criterion, _INK)
    names = [shortened(result.plan.settings[place].name, 40) for place in places]
    top = min(round_up(np.fmax(estimate.high, estimate.mean)[places].max()), criterion.ceiling)
    bottom, written = _LINE * len(places), level if criterion.is_share else number
    marks = [_line([0, 0, _WIDTH], [-8, bottom, bottom], _RULE)]
    marks += [_text(written(top * share), _WIDTH * share, bottom + 12, "middle") for share in (0, 0.5, 1)]
    title = f"{criterion.title}, held out" if result.held_out else criterion.title
    marks += [_text(title, _WIDTH / 2, bottom + 28, "middle")]
    for row, (place, name) in enumerate(zip(places, names, strict=True)):
        mean, *ends = (_WIDTH * each[place] / top for each in (estimate.mean, estimate.low, estimate.high))
        radius = 5 if place == result.ranking.best else 3
        marks += [_text(name, -6, _LINE * row, "end")]
        marks += [_line(ends, _LINE * row, colour)] if result.study.seeds > 1 else []
        marks += [f'<circle cx="{mean:.1f}" cy="{_LINE * row}" r="{radius}" fill="{colour}"/>']
    return _svg(marks, 12 + _LETTER * max(map(len, names)), _WIDTH + 24, bottom + 40)
