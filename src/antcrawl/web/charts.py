"""The geometry of the charts, in percent of their box."""

import math
from collections.abc import Sequence
from typing import Any

_ASPECT = 1.7  # about that of the treemap's box, so that tiles come out near square


def rate_chart(rates: Sequence[float]) -> dict[str, Any]:
    """The top of the scale, and the points of the line."""
    peak = max([*rates, 1.0])
    unit = 10 ** math.floor(math.log10(peak))
    top = next(unit * factor for factor in (1, 2, 4, 6, 8, 10) if unit * factor >= peak)
    heights = [100 - 100 * rate / top for rate in (rates if len(rates) > 1 else [*rates, *rates])]
    points = " ".join(f"{100 * at / (len(heights) - 1):.2f},{height:.2f}" for at, height in enumerate(heights))
    return {"top": top, "points": points}


def treemap(sizes: Sequence[float]) -> list[tuple[float, float, float, float]]:
    """A box (x, y, width, height) for each size; sizes are positive and in descending order.

    Squarified: a strip along the shorter side takes tiles for as long as that makes its worst tile squarer.
    """
    x, y, width, height = 0.0, 0.0, 100 * _ASPECT, 100.0
    areas = [size * width * height / sum(sizes) for size in sizes]
    boxes = []
    while areas:
        side, count = min(width, height), 1
        while count < len(areas) and _worst(areas[: count + 1], side) <= _worst(areas[:count], side):
            count += 1
        strip, areas = areas[:count], areas[count:]
        depth, along, upright = sum(strip) / side, 0.0, width >= height
        for area in strip:
            length = area / depth
            boxes.append((x, y + along, depth, length) if upright else (x + along, y, length, depth))
            along += length
        x, y, width, height = (
            (x + depth, y, width - depth, height) if upright else (x, y + depth, width, height - depth)
        )
    return [(round(x / _ASPECT, 3), round(y, 3), round(w / _ASPECT, 3), round(h, 3)) for x, y, w, h in boxes]


def _worst(strip: Sequence[float], side: float) -> float:
    squared_depth = (sum(strip) / side) ** 2
    return max(strip[0] / squared_depth, squared_depth / strip[-1])
