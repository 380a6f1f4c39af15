"""A lesson's words as HTML. Only paragraphs, emphasis and lists come of them: all else stays text."""

import html

from markdown_it import MarkdownIt

# The "zero" preset has no rule for HTML, links or pictures.
_MARKDOWN = MarkdownIt("zero").enable(["emphasis", "list", "escape"])


def from_markdown(text: str) -> str:
    rendered: str = _MARKDOWN.render(text)
    return rendered


def from_plain(text: str) -> str:
    paragraphs = (html.escape(paragraph).replace("\n", "<br>") for paragraph in text.split("\n\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
