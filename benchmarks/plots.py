"""Line charts as small SVG files that read well on a light or a dark page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

Curve = Sequence[tuple[float, float]]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # told apart by the colour-blind
_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM, _RIGHT = 330, 290, 52, 56, 46, 18


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Curve]


def write_chart(path: Path, panels: Sequence[Panel], bounds: Sequence[str] = ()) -> None:
    """Panels side by side under one legend. The curves named in `bounds` are limits, drawn dashed and grey."""
    names = list(dict.fromkeys(name for panel in panels for name in panel.curves))
    styles = {
        name: 'stroke="#666" stroke-dasharray="5 4"' if name in bounds else f'stroke="{_COLOURS[index]}"'
        for index, name in enumerate(sorted(names, key=lambda name: name in bounds))
    }
    width = _WIDTH * len(panels)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {_HEIGHT}" width="{width}" '
        f'font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect width="{width}" height="{_HEIGHT}" fill="#fff"/>',
    ]
    x = _LEFT
    for name, style in styles.items():
        parts.append(f'<path d="M{x} 16h22" {style} stroke-width="2"/>{_text(x + 27, 20, name, "start")}')
        x += 48 + 7 * len(name)
    for index, panel in enumerate(panels):
        parts += [f'<g transform="translate({index * _WIDTH})">', *_draw(panel, styles), "</g>"]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*parts, "</svg>", ""]))


def _draw(panel: Panel, styles: Mapping[str, str]) -> list[str]:
    xs, ys = (_ticks(max(point[axis] for curve in panel.curves.values() for point in curve)) for axis in (0, 1))
    right, bottom = _WIDTH - _RIGHT, _HEIGHT - _BOTTOM

    def across(x: float) -> float:
        return _LEFT + x / xs[-1] * (right - _LEFT)

    def up(y: float) -> float:
        return bottom - y / ys[-1] * (bottom - _TOP)

    parts = [
        f'<g font-weight="bold">{_text((_LEFT + right) / 2, _TOP - 10, panel.title)}</g>',
        _text((_LEFT + right) / 2, _HEIGHT - 10, panel.x_label),
        f'<g transform="rotate(-90)">{_text(-(_TOP + bottom) / 2, 16, panel.y_label)}</g>',
    ]
    for y in ys:
        parts.append(f'<path d="M{_LEFT} {up(y):.0f}H{right}" stroke="#e2e2e2"/>')
        parts.append(_text(_LEFT - 6, up(y) + 4, f"{y:g}", "end"))
    parts += [_text(across(x), bottom + 17, f"{x:g}") for x in xs]
    for name, curve in panel.curves.items():
        points = " ".join(f"{across(x):.1f},{up(y):.1f}" for x, y in curve)
        parts.append(f'<polyline points="{points}" fill="none" {styles[name]} stroke-width="1.8"/>')
    return parts


def _ticks(largest: float) -> list[float]:
    largest *= 0.999
    unit = 10 ** math.floor(math.log10(largest / 5))
    step = next(unit * size for size in (1, 2, 2.5, 5, 10) if unit * size * 6 >= largest)
    return [step * count for count in range(math.ceil(largest / step) + 1)]


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'
