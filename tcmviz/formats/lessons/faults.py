"""Say where a lesson file is at fault, by step and line, and in its author's terms.

tomllib keeps no positions, so a key's line is found by searching the text.
"""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from tcmviz.formats.lessons.format import LessonFile, Step

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*''', re.S
)
_STEP_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*steps[ \t]*\]\]", re.M)
_TYPES = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list in [ ]",
    "object": "a table in { }",
}
_PLAINER = (
    (r"Object missing required field (`.*`)", r"\1 is missing"),
    (r"Invalid enum value (.*)", r"{key} cannot be \1"),
    (r"Expected `\w+` of length >= 1$", "{key} cannot be empty"),
    (r"Expected `str` of length <= (\d+)", r"{key} is longer than \1 characters"),
    (r"Expected `array` of length <= (\d+)", r"{key} has more than \1 entries"),
    (r"Expected `array` of length (\d+).*", r"{key} needs \1 entries"),
    (r"Expected `\w+` >= (.*)", r"{key} must be at least \1"),
    (r"Expected `str` matching regex.*", '{key} must be a code such as "en" or "pt-BR"'),
)


def place_in(text: str, step: int | None, keys: Sequence[str] = ()) -> str:
    """Return words such as "step 2, line 14". The line is that of the innermost of `keys` that is found."""
    bare = _STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    edges = [0, *(header.start() for header in _STEP_HEADER.finditer(bare)), len(bare)]
    if step and step + 1 >= len(edges):  # The steps are written as one list.
        return f"step {step}"
    start, end = edges[step or 0], edges[(step or 0) + 1]
    is_found = bool(step)
    for key in keys:
        if found := re.compile(rf"(?<![\w-]){re.escape(key)}(?=[ \t]*[=.\]])").search(bare, start, end):
            start, is_found = found.start(), True
    line = bare.count("\n", 0, start) + 1
    return ", ".join([*([f"step {step}"] if step else []), *([f"line {line}"] if is_found else [])])


def syntax_fault(text: str, message: str) -> str:
    """Reword a complaint of tomllib."""
    found = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", message, re.S)
    if not found:
        return message
    before = "\n".join(text.split("\n")[: int(found[2]) - 1])
    step = len(_STEP_HEADER.findall(_STRING_OR_COMMENT.sub("", before)))
    where = f"step {step}, line {found[2]}" if step else f"line {found[2]}"
    return f"{where} is not valid TOML ({found[1]}, at column {found[3]})"


def field_fault(text: str, message: str) -> str:
    """Reword a complaint of msgspec, such as "Expected `float`, got `str` - at `$.steps[1].delta`"."""
    cause, path = message.rsplit(" - at `$", 1) if " - at `$" in message else (message, "")
    in_step = re.match(r"\.steps\[(\d+)\]", path)
    keys = re.findall(r"\.(\w+)", path[in_step.end() :] if in_step else path)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.S):
        known = (Step if in_step else LessonFile).__struct_fields__ if keys in ([], ["reveal"]) else ()
        close = [each for each in get_close_matches(unknown[1], known, n=1) if each != unknown[1]]
        cause = f"`{unknown[1]}` is not a key here" + (f" (did you mean `{close[0]}`?)" if close else "")
        keys.append(unknown[1])
    else:
        cause = _plainer(cause, f"`{keys[-1]}`" if keys else "the step")
    place = place_in(text, int(in_step[1]) + 1 if in_step else None, keys)
    return f"in {place}, {cause}" if place else cause


def _plainer(cause: str, key: str) -> str:
    if wrong := re.fullmatch(r"Expected `([\w |]+)`, got `(\w+)`", cause):
        wanted = " or ".join(_TYPES[each] for each in wrong[1].split(" | ") if each in _TYPES)
        return f"{key} must be {wanted}, not {_TYPES.get(wrong[2], 'a date or time')}"
    for pattern, words in _PLAINER:
        if found := re.match(pattern, cause):
            return found.expand(words.replace("{key}", key))
    return cause
