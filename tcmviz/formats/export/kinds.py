"""The kinds of export, and how each is known for tcmviz's own when it is about to be replaced."""

from tcmviz.formats.destination import FileKind, begins_with

SIGNATURE = "tcmviz"
"""What a picture names as its maker."""


def _csv(name: str, first_columns: bytes) -> FileKind:
    suffixes = (".csv", ".tsv", ".txt", ".dat", ".data")
    return FileKind(name, suffixes, begins_with(rb"(\xef\xbb\xbf)?" + first_columns))


TRIALS = _csv("a table of trials", b"trial,row,label,sigma,tau,k,revealed_at,")
LISTED_TRIALS = _csv("a list of trials", b"trial,row,label,region,outcome,confidence,credibility")
PREDICTIONS = _csv("a table of regions", b"row,region,confidence,credibility,")
CURVES = _csv("a table of curves", b"panel,plot,series,mark,")
SWEEP = _csv("a sweep's table", rb"\w+,n,delta,seeds,error,")

# A PNG saved by version 0.1.0 has no signature, but its caption has a header that only Qt writes.
PNG = FileKind(
    "a PNG picture",
    (".png",),
    begins_with(rb"\x89PNG.*(tEXtSoftwaretcmviz|iTXtDescription\x01UTF-8Description)"),
)
PDF = FileKind("a PDF figure", (".pdf",), begins_with(rb"%PDF.*/Creator \((\xfe\xff)?tcmviz\)"))
SVG = FileKind("an SVG figure", (".svg",), begins_with(rb"<\?xml.*<title>tcmviz</title>"))
GIF = FileKind("an animation", (".gif",), begins_with(rb"GIF.*!\xfe\x06tcmviz"))

HANDOUT = FileKind(
    "a handout", (".html", ".htm"), begins_with(rb'<!doctype html>.*<meta name="generator" content="tcmviz')
)

BY_SUFFIX = {kind.suffixes[0]: kind for kind in (PNG, PDF, SVG, GIF, CURVES)}
"""What a page or a panel can be saved as."""
