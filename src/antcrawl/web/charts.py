"""The geometry of the charts, in percent of their box."""

import math
from collections.abc import Sequence
from typing import Any


def rate_chart(rates: Sequence[float]) -> dict[str, Any]:
    """The top of the scale, and the points of the line."""
    peak = max([*rates, 1.0])
    unit = 10 ** math.floor(math.log10(peak))
    top = next(unit * factor for factor in (1, 2, 4, 6, 8, 10) if unit * factor >= peak)
    heights = [100 - 100 * rate / top for rate in (rates if len(rates) > 1 else [*rates, *rates])]
    points = " ".join(f"{100 * at / (len(heights) - 1):.2f},{height:.2f}" for at, height in enumerate(heights))
    return {"top": top, "points": points}


def trend_bars(counts: Sequence[int], slots: int) -> list[tuple[float, float, float]]:
    """The left edge, width and height of a bar for each count. A count of 0 still shows."""
    step, peak = 100 / max(slots, len(counts)), max([*counts, 1])
    return [
        (round(at * step, 2), round(step * 0.72, 2), round(6 + 94 * count / peak, 1)) for at, count in enumerate(counts)
    ]
