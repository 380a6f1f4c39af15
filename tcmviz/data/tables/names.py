"""The names of columns, and what they say of a column's purpose."""

import re
from collections.abc import Sequence

SURE_LABEL_NAME = re.compile(r"(class|label|target)(e?s)?([ ._-]?(label|name|id|class))?", re.IGNORECASE)
LIKELY_LABEL_NAME = re.compile(r"y|outcome|diagnosis|species|variety|digit|response|survived", re.IGNORECASE)
DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])", re.IGNORECASE)
_SUBJECT = "sample|case|record|serial|patient|subject|participant|student|customer|user"
IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ ._-])?(id|no\.?|nr\.?|idx)|id[ ._-].*|index|row[ ._]?(names?|num(ber)?|index|id)?|#"
    rf"|unnamed: 0(\.\d+)*|({_SUBJECT})([ ._-]?(code )?(number|id|index))?)|.*[a-z]I[dD]"
)


def unique_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, given in enumerate(header, 1):
        name = given or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)
