"""Questions that are answered with a number. The handout's script reads a guess in the same way."""

import math
import re
from dataclasses import dataclass

from tcmviz.errors import Refusal

_NUMBER = re.compile(r"([-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:/(\d*\.?\d+))?(%?)")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")
_ROUNDING = 1e-12


def read_number(typed: str) -> float:
    """Takes 0.375, 0,375, 3/8, 37.5% and 1,000."""
    text = _GROUPED.sub(lambda found: found[0].replace(",", ""), "".join(typed.lower().split()))
    if (found := _NUMBER.fullmatch(text.replace(",", ".").replace("−", "-"))) and float(found[2] or 1):
        value = float(found[1]) / float(found[2] or 1) / (100 if found[3] else 1)
        if math.isfinite(value):
            return value
    raise Refusal(f"{typed!r} is not a number such as 0.375, 3/8 or 37.5%.")


@dataclass(frozen=True)
class NumericAnswer:
    written: str
    low: float
    high: float

    @classmethod
    def of(cls, answer: float | str, tolerance: float | str | None) -> "NumericAnswer":
        """With no tolerance, a whole number must be exact, and any other right to two figures."""
        value = read_number(str(answer))
        if tolerance is not None:
            margin = abs(read_number(str(tolerance)))
        else:
            margin = 0 if value.is_integer() else 0.05 * 10.0 ** math.floor(math.log10(abs(value)))
        margin += _ROUNDING * abs(value)
        return cls(str(answer).strip(), value - margin, value + margin)

    def accepts(self, typed: str) -> bool:
        """Where the answer is a percentage, a guess may leave the sign out."""
        guess, may_lack_sign = read_number(typed), "%" in self.written and "%" not in typed
        return self.low <= guess <= self.high or (may_lack_sign and self.low <= guess / 100 <= self.high)
