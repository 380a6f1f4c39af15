"""What a trace or a study shows when it is a cell's value. Nothing is run for it."""

from base64 import b64encode
from html import escape

from tcmviz.engine.trace import Trace
from tcmviz.experiment import DEFAULT_SIGNIFICANCE
from tcmviz.notebook.charts import intervals_chart, rates_chart
from tcmviz.sweep.overview import basis, overview
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.verdict import caveats, recommendation
from tcmviz.text.captions import caption
from tcmviz.text.wording import level, percent
from tcmviz.theory.promises import calibration

_LEVELS = (0.01, DEFAULT_SIGNIFICANCE, 0.1, 0.2)
_MOST_ROWS = 20


def trace_html(trace: Trace) -> str:
    columns = {"δ": [level(delta) for delta in _LEVELS]}
    for heading, happened in (
        ("errors", trace.errors),
        ("uncertain", trace.uncertain),
        ("empty", trace.empty),
    ):
        columns[heading] = [percent(happened(delta).mean()) for delta in _LEVELS]
    columns["mean region size"] = [f"{trace.sizes(delta).mean():.2f}" for delta in _LEVELS]
    picture = _image(
        rates_chart(trace, DEFAULT_SIGNIFICANCE), "Errors, uncertain and empty regions against n"
    )
    note = f"The curves are shares so far, at δ = {level(DEFAULT_SIGNIFICANCE)}."
    note += f" {calibration(trace.experiment).text}."
    return _block(caption(trace.experiment), _table(columns) + picture, note)


def reading_html(reading: SweepResult) -> str:
    """Of a long study, only the best settings."""
    count = len(reading.plan.settings)
    places = sorted(reading.ranking.order[:_MOST_ROWS])
    columns = {heading: [texts[place] for place in places] for heading, texts in overview(reading).items()}
    picture = _image(intervals_chart(reading, places), f"The {reading.criterion.title} of each setting")
    notes = [f"{basis(reading)}.", *caveats(reading), f"Best run: {caption(reading.best.experiment)}."]
    if count > _MOST_ROWS:
        notes.append(f"These are the best {_MOST_ROWS} of {count}: to_frame() has all.")
    return _block(recommendation(reading), _table(columns) + picture, " ".join(notes))


def _escaped(text: str) -> str:
    """A notebook would typeset whatever stands between two dollar signs in one element."""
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
    """As an image, since a notebook that is not yet trusted drops inline SVG."""
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
