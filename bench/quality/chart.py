#!/usr/bin/env python3
"""Draws the JSON lines of `./run bench --quality` as the chart of docs/quality.md."""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

# The values of a curve by bits per pixel. The photographs share a curve, so each rate has a list.
Curve = dict[float, list[float]]

METRICS = {"psnr_db": "PSNR, dB", "ms_ssim_db": "MS-SSIM, dB", "generation_loss_db": "Loss after ten generations, dB"}
# The label, colour and dash pattern of each codec.
CODECS = {
    "openjpeg": ("OpenJPEG", "#56b4e9", "5 3"),
    "p1": ("Part 1", "#0050a0", "none"),
    "openjph": ("OpenJPH, fixed step", "#e69f00", "5 3"),
    "ht": ("HT", "#c03000", "none"),
    "ht-visual": ("HT, tune=visual", "#009e73", "2 2"),
}
LEFT, TOP, COLUMN_PITCH, ROW_PITCH, PANEL_WIDTH, PANEL_HEIGHT = 130, 60, 250, 112, 200, 84


def draw_text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'


def draw_line(points: list[tuple[float, float]], color: str, dashes: str = "none", width: float = 1.5) -> str:
    coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = f'fill="none" stroke="{color}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    return f'<polyline points="{coordinates}" {style}/>'


def draw_panel(left: float, top: float, curves: dict[str, Curve], tick_unit: float) -> Iterator[str]:
    """Both ends of the vertical axis are multiples of `tick_unit`. The horizontal axis is logarithmic."""
    values = [mean(samples) for curve in curves.values() for samples in curve.values()]
    rates = sorted({rate for curve in curves.values() for rate in curve})
    low = tick_unit * math.floor(round(min(values), 1) / tick_unit)
    high = max(tick_unit * math.ceil(max(values) / tick_unit), low + tick_unit)

    def get_x(rate: float) -> float:
        return left + PANEL_WIDTH * math.log(rate / rates[0]) / math.log(rates[-1] / rates[0])

    def get_y(value: float) -> float:
        return top + PANEL_HEIGHT * (high - value) / (high - low)

    for tick in (low, (low + high) / 2, high):
        yield draw_line([(left, get_y(tick)), (left + PANEL_WIDTH, get_y(tick))], "#ccc", width=0.7)
        yield draw_text(left - 5, get_y(tick) + 4, f"{tick:g}", "end")
    for rate in rates:
        yield draw_text(get_x(rate), top + PANEL_HEIGHT + 14, f"{rate:g}")
    for codec, curve in curves.items():
        points = [(get_x(rate), get_y(mean(samples))) for rate, samples in sorted(curve.items())]
        yield draw_line(points, *CODECS[codec][1:])


def draw_chart(lines: list[str]) -> Iterator[str]:
    panels: dict[tuple[str, str], dict[str, Curve]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for point in map(json.loads, lines):
        content = "photographs" if point["picture"].startswith("photograph") else point["picture"]
        for metric in METRICS if point["codec"] in CODECS else ():
            panels[content, metric][point["codec"]][point["bits_per_pixel"]].append(point[metric])
    contents = list(dict.fromkeys(content for content, _ in panels))
    width, height = LEFT + COLUMN_PITCH * len(METRICS) - 30, TOP + ROW_PITCH * len(contents) + 15
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"'
    yield f' font-size="11"><rect width="{width}" height="{height}" fill="white"/>'
    for index, (label, color, dashes) in enumerate(CODECS.values()):
        yield draw_line([(20 + 165 * index, 16), (45 + 165 * index, 16)], color, dashes)
        yield draw_text(50 + 165 * index, 20, label, "start")
    for row, content in enumerate(contents):
        yield draw_text(10, TOP + ROW_PITCH * row + PANEL_HEIGHT / 2 + 4, content, "start")
    for column, (metric, title) in enumerate(METRICS.items()):
        left = LEFT + COLUMN_PITCH * column
        yield draw_text(left + PANEL_WIDTH / 2, TOP - 14, title)
        yield draw_text(left + PANEL_WIDTH / 2, height - 10, "Bits per pixel")
        for row, content in enumerate(contents):
            tick_unit = 0.5 if metric == "generation_loss_db" else 2
            yield from draw_panel(left, TOP + ROW_PITCH * row, panels[content, metric], tick_unit)
    yield "</svg>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that --json wrote")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    arguments.chart.write_text("\n".join(draw_chart(arguments.results.read_text().splitlines())))


if __name__ == "__main__":
    main()
