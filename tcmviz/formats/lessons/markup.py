"""A lesson's words as HTML. Only paragraphs, emphasis and lists come of them: all else stays text."""

import html


def from_markdown(text: str) -> str:
    from markdown_it import MarkdownIt  # Not at launch, which it would slow.

    # The "zero" preset has no rule for HTML, links or pictures.
    rendered: str = MarkdownIt("zero").enable(["emphasis", "list", "escape"]).render(text)
    return rendered


def from_plain(text: str) -> str:
    paragraphs = (html.escape(paragraph).replace("\n", "<br>") for paragraph in text.split("\n\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
