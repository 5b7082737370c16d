#!/usr/bin/env python3
"""Prints the benchmark's JSON as the Markdown tables of docs/performance.md, and draws its chart."""

import argparse
import json
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypedDict


class Stage(TypedDict):
    """The field names of this class, Run and CaseResult are the benchmark's JSON keys."""

    lone_us: float
    loaded_us: float


class Run(TypedDict):
    fps: float
    latency_ms: float | None
    cores: float | None
    device_mib: float | None
    bus_gb_s: float
    fault: str
    tuning: str
    psnr: list[float | None]
    stages: dict[str, Stage]


class CaseResult(TypedDict):
    mode: str
    workload: str
    direction: str
    machine: str
    rival: str
    runs: dict[str, Run]
    absences: dict[str, str]
    figures: dict[str, float | None]


Column = tuple[str, Callable[[CaseResult], str]]
DIRECTION_TITLES = {
    "encode": "Encoding at a fixed step, or lossless",
    "encode-rate": "Encoding with a size limit",
    "decode": "Decoding",
}


def format_number(value: float | None, decimal_count: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimal_count}f}"


def find_valid_run(result: CaseResult, name: str) -> Run | None:
    run = result["runs"].get(name)
    return run if run and not run["fault"] else None


def compute_speedup(result: CaseResult, name: str = "element") -> float | None:
    run, baseline_run = find_valid_run(result, name), find_valid_run(result, "rival")
    return run["fps"] / baseline_run["fps"] if run and baseline_run else None


def format_speedup(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}"


def get_target_speedup(result: CaseResult) -> int:
    return 5 if result["workload"].startswith("p1") and result["direction"] != "encode-rate" else 2


def make_fps_formatter(name: str) -> Callable[[CaseResult], str]:
    def format_fps(result: CaseResult) -> str:
        if run := result["runs"].get(name):
            return "wrong" if run["fault"] else format_number(run["fps"], 1 if run["fps"] < 100 else 0)
        return result["absences"].get(name, "").partition(":")[0].lower()

    return format_fps


def make_run_formatter(
    get_value: Callable[[Run], float | None], decimal_count: int, *names: str
) -> Callable[[CaseResult], str]:
    return lambda result: " / ".join(
        format_number(get_value(run), decimal_count) for name in names if (run := find_valid_run(result, name))
    )


def make_metric_formatter(name: str, decimal_count: int = 0, scale: float = 1) -> Callable[[CaseResult], str]:
    return lambda result: (
        "" if (value := result["figures"].get(name)) is None else format_number(value * scale, decimal_count)
    )


def format_table(title: str, results: Iterable[CaseResult], columns: list[Column], label_count: int = 1) -> str:
    """Left-aligns the first `label_count` columns and omits empty ones. Returns "" if there are no rows."""
    rows = [[formatter(result) for _, formatter in columns] for result in results]
    column_indices = [i for i in range(len(columns)) if any(row[i] for row in rows)]
    alignments = ["---" if i < label_count else "---:" for i in range(len(columns))]
    lines = [
        "| " + " | ".join(row[i] for i in column_indices) + " |"
        for row in [[name for name, _ in columns], alignments, *rows]
    ]
    return f"### {title}\n\n" + "\n".join(lines) + "\n" if rows else ""


WORKLOAD: Column = ("Workload", lambda result: f"`{result['workload']}`")
DIRECTION: Column = ("Direction", lambda result: result["direction"])
LATENCY: Column = ("Latency, ms", make_run_formatter(lambda run: run["latency_ms"], 2, "element", "rival"))
CORES: Column = ("Cores", make_run_formatter(lambda run: run["cores"], 1, "element", "rival"))
MEMORY: Column = ("GiB", make_run_formatter(lambda run: (run["device_mib"] or 0) / 1024, 1, "element"))
PCIE: list[Column] = [
    ("PCIe, GB/s", make_metric_formatter("bus_gb_s", 1)),
    ("% of copy bandwidth", make_metric_formatter("bus_share", 0, 100)),
]


def make_speed_columns(results: list[CaseResult]) -> list[Column]:
    return [
        ("Element", make_fps_formatter("element")),
        (results[0]["rival"].split()[0], make_fps_formatter("rival")),
        ("Ratio", lambda result: f"**{format_speedup(value)}**" if (value := compute_speedup(result)) else ""),
        ("Library", make_fps_formatter("library")),
    ]


def format_stage_times(result: CaseResult) -> str:
    """Uses single-frame times, because the stages of different batches overlap in a saturated run."""
    run = find_valid_run(result, "library")
    sorted_stages = (
        sorted(((stage["lone_us"], name) for name, stage in run["stages"].items()), reverse=True) if run else []
    )
    return ", ".join(
        f"{name} {time_us:,.0f}" for time_us, name in sorted_stages if time_us >= 0.02 * sorted_stages[0][0]
    )


def make_psnr_column(picture_index: int) -> Column:
    return (
        f"Picture {picture_index + 1}",
        make_run_formatter(lambda run: run["psnr"][picture_index], 2, "element", "rival"),
    )


def format_transcoding_table(results: list[CaseResult]) -> str:
    columns: list[Column] = [
        WORKLOAD,
        DIRECTION,
        ("Element", make_fps_formatter("element")),
        ("Library", make_fps_formatter("library")),
        ("Part 1 alone", make_fps_formatter("part1")),
        ("% of its speed", make_metric_formatter("speed_ratio", 0, 100)),
        ("% of the Part 1 size", make_metric_formatter("size_ratio", 1, 100)),
        MEMORY,
    ]
    transcoded = (result for result in results if result["direction"] not in DIRECTION_TITLES)
    return format_table("Transcoding", transcoded, columns, 2)


def format_main_tables(results: list[CaseResult]) -> Iterator[str]:
    for direction, title in DIRECTION_TITLES.items():
        columns = [
            WORKLOAD,
            *make_speed_columns(results),
            ("Pageable", make_fps_formatter("pageable")),
            LATENCY,
            CORES,
            MEMORY,
        ]
        yield format_table(title, (result for result in results if result["direction"] == direction), columns)
    yield format_transcoding_table(results)
    yield format_table(
        "Time per stage", results, [WORKLOAD, DIRECTION, ("Single-frame stage times, µs", format_stage_times), *PCIE], 3
    )
    size_limited = [result for result in results if result["direction"] == "encode-rate"]
    picture_count = max(
        (len(run["psnr"]) for result in size_limited if (run := find_valid_run(result, "element"))), default=0
    )
    yield format_table("Quality", size_limited, [WORKLOAD, *map(make_psnr_column, range(picture_count))])


def format_extended_tables(results: list[CaseResult]) -> Iterator[str]:
    """Yields a table with one row per case, which shows both directions."""
    by_name = {(result["workload"], result["direction"]): result for result in results}

    def uses_system_memory(result: CaseResult) -> bool:
        run = find_valid_run(result, "element")
        return bool(run and run["tuning"])

    def format_label(result: CaseResult) -> str:
        return WORKLOAD[1](result) + (" †" if uses_system_memory(result) else "")

    def format_device_speedup(result: CaseResult) -> str:
        value = compute_speedup(result, "library" if uses_system_memory(result) else "element")
        return format_speedup(value) if value else ""

    def format_both_fps(result: CaseResult) -> str:
        return " / ".join(make_fps_formatter(name)(result) for name in ("element", "library"))

    def format_relative_cost(result: CaseResult) -> str:
        return " / ".join(
            filter(None, (make_metric_formatter(name, 2)(result) for name in ("relative_time", "relative_memory")))
        )

    def make_direction_formatter(direction: str, formatter: Callable[[CaseResult], str]) -> Callable[[CaseResult], str]:
        return lambda result: formatter(match) if (match := by_name.get((result["workload"], direction))) else ""

    columns: list[Column] = [("Case", format_label)]
    for direction in ("encode", "decode"):
        columns += [
            (direction.capitalize(), make_direction_formatter(direction, format_both_fps)),
            ("Ratio", make_direction_formatter(direction, format_device_speedup)),
            ("Relative", make_direction_formatter(direction, format_relative_cost)),
        ]
    yield format_table("Other inputs", {result["workload"]: result for result in results}.values(), columns)
    yield format_transcoding_table(results)


def format_live_tables(results: list[CaseResult]) -> Iterator[str]:
    def filter_by_metric(name: str) -> list[CaseResult]:
        return [result for result in results if name in result["figures"]]

    counts = [(name.capitalize(), make_metric_formatter(name)) for name in ("pairs", "frames", "dropped", "late")]
    latencies = [
        ("Median, ms", make_metric_formatter("median_ms", 2)),
        ("99th percentile, ms", make_metric_formatter("p99_ms", 2)),
    ]
    costs = [("Cores", make_metric_formatter("cores", 1)), ("GiB", make_metric_formatter("device_mib", 1, 1 / 1024))]
    yield format_table("Live pairs", filter_by_metric("pairs"), [WORKLOAD, *counts, *latencies, *costs])
    rates = [("RFC 9828", make_metric_formatter("scl_fps")), ("Stock", make_metric_formatter("stock_fps"))]
    speedup = ("Ratio", make_metric_formatter("speedup", 1))
    yield format_table("RTP elements", filter_by_metric("speedup"), [WORKLOAD, *rates, speedup])
    packets = [("Packets", make_metric_formatter("packets")), ("Lost", make_metric_formatter("lost_packets"))]
    yield format_table("RTP over loopback", filter_by_metric("lost_packets"), [WORKLOAD, *packets, *latencies])
    yield format_table(
        "System memory",
        filter_by_metric("bus_share"),
        [WORKLOAD, DIRECTION, ("Element", make_fps_formatter("element")), *PCIE],
        2,
    )
    memory = [
        (f"{memory_kind.capitalize()} MiB, {checkpoint}", make_metric_formatter(f"{memory_kind}_mib_{checkpoint}"))
        for memory_kind in ("host", "device")
        for checkpoint in ("tenth", "half", "end")
    ]
    yield format_table(
        "Soak test", filter_by_metric("host_mib_end"), [WORKLOAD, ("Frames", make_metric_formatter("frames")), *memory]
    )

    startup: list[Column] = [
        ("Loading creates a context", lambda result: "yes" if result["figures"]["context_on_load"] else "no"),
        ("First frame, ms", make_metric_formatter("first_frame_ms")),
    ]
    yield format_table("Start-up", filter_by_metric("first_frame_ms"), [WORKLOAD, DIRECTION, *startup], 3)


def format_cpu_tables(results: list[CaseResult]) -> Iterator[str]:
    yield format_table(
        "The CPU backend", results, [WORKLOAD, DIRECTION, *make_speed_columns(results), LATENCY, CORES], 2
    )


def format_job_tables(results: list[CaseResult]) -> Iterator[str]:
    def format_limit_name(result: CaseResult) -> str:
        return run["tuning"] if (run := result["runs"].get("limit")) else ""

    def format_causes(result: CaseResult) -> str:
        causes = {name: run["fault"] for name, run in result["runs"].items() if run["fault"]} | result["absences"]
        return "; ".join(dict.fromkeys(causes.values())).replace("|", "\\|")

    columns: list[Column] = [
        ("Job", WORKLOAD[1]),
        ("Limited by", format_limit_name),
        ("Recipe", make_fps_formatter("element")),
        ("Limit", make_fps_formatter("limit")),
        ("% of limit", make_metric_formatter("limit_share", 0, 100)),
        ("Old recipe", make_fps_formatter("old")),
        ("Speed-up", make_metric_formatter("speedup", 1)),
        ("Start-up, s", make_metric_formatter("startup_s", 2)),
        ("Cores", make_run_formatter(lambda run: run["cores"], 1, "element")),
        ("Device MiB", make_run_formatter(lambda run: run["device_mib"], 0, "element")),
    ]
    yield format_table("Whole jobs", results, columns, 2)
    yield format_table("Missing runs", filter(format_causes, results), [columns[0], ("Cause", format_causes)], 2)


def format_dxt_table(results: list[CaseResult]) -> str:
    def format_psnr(result: CaseResult) -> str:
        run = find_valid_run(result, "element")
        return ", ".join(format_number(value, 2) for value in run["psnr"]) if run else ""

    columns = [
        WORKLOAD,
        ("Element", make_fps_formatter("element")),
        ("Library", make_fps_formatter("library")),
        LATENCY,
        CORES,
        *PCIE,
    ]
    return format_table(
        "DXT textures",
        results,
        [*columns, ("Single-frame stage times, µs", format_stage_times), ("PSNR, dB", format_psnr)],
    )


def render_chart(results: list[CaseResult]) -> str:
    """Returns an SVG with one bar chart per direction. It is transparent, with colours for light and dark pages."""
    text_colour, met_colour, missed_colour = "#7b838c", "#3b8fd9", "#d9771f"
    left, top, panel_width, gap, row_height = 130, 62, 200, 44, 24
    workloads = list(dict.fromkeys(result["workload"] for result in results))
    scale = panel_width / math.ceil(
        max(max(compute_speedup(result) or 0, get_target_speedup(result)) for result in results)
    )
    shapes = []

    def draw_text(x: float, y: float, content: str, style: str = "") -> None:
        shapes.append(f'<text x="{x:.1f}" y="{y}" {style}>{content}</text>')

    def draw_rect(x: float, y: float, width: float, height: float, colour: str) -> None:
        shapes.append(f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>')

    title = f"Frames per second through the elements, relative to {results[0]['rival']} ({results[0]['machine']})"
    draw_text(8, 20, title, 'font-weight="bold"')
    for column_index, heading in enumerate(("Encode", "Encode with a size limit", "Decode")):
        draw_text(left + column_index * (panel_width + gap), top - 12, heading, 'font-weight="bold"')
    for row_index, workload in enumerate(workloads):
        draw_text(left - 10, top + row_index * row_height + 12, workload, 'text-anchor="end"')
    for result in results:
        if (value := compute_speedup(result)) is None:
            continue
        x = left + list(DIRECTION_TITLES).index(result["direction"]) * (panel_width + gap)
        y = top + workloads.index(result["workload"]) * row_height
        draw_rect(x, y + 1, value * scale, 13, met_colour if value >= get_target_speedup(result) else missed_colour)
        draw_rect(x + get_target_speedup(result) * scale - 1, y - 3, 2, 21, text_colour)
        draw_text(x + max(value, get_target_speedup(result)) * scale + 6, y + 12, format_speedup(value))
    bottom = top + len(workloads) * row_height + 18
    legend = (
        (met_colour, 13, "meets its target"),
        (missed_colour, 13, "misses it"),
        (text_colour, 2, "the target: 2 or 5"),
    )
    for column_index, (colour, width, caption) in enumerate(legend):
        draw_rect(left + column_index * 150, bottom - 11, width, 13, colour)
        draw_text(left + column_index * 150 + width + 6, bottom, caption)
    chart_width, chart_height = left + 3 * (panel_width + gap), bottom + 12
    size = f'width="{chart_width}" height="{chart_height}" viewBox="0 0 {chart_width} {chart_height}"'
    text_style = f'font-family="sans-serif" font-size="13" fill="{text_colour}"'
    svg_tag = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {text_style}>'
    return "\n".join([svg_tag, f"<title>{title}</title>", *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="files written by --json, in any mode")
    parser.add_argument("--chart", type=Path, help="write the main mode's ratios to this SVG file")
    arguments = parser.parse_args()
    results: list[CaseResult] = [result for path in arguments.results for result in json.loads(path.read_text())]
    dxt_results = [result for result in results if result["direction"] and result["workload"].startswith("dxt")]
    j2k_results = [result for result in results if result["direction"] and result not in dxt_results]
    for mode, format_tables in (
        ("main", format_main_tables),
        ("wide", format_extended_tables),
        ("live", format_live_tables),
        ("cpu", format_cpu_tables),
        ("jobs", format_job_tables),
    ):
        if mode_results := [result for result in j2k_results if result["mode"] == mode]:
            print("\n".join(filter(None, format_tables(mode_results))))
    if dxt_results:
        print(format_dxt_table(dxt_results))
    failures = [result for result in results if not result["direction"]]
    print(
        format_table("Failures", failures, [WORKLOAD, ("Cause", lambda result: result["absences"]["element"])], 2),
        end="",
    )
    if arguments.chart:
        main_results = [
            result for result in j2k_results if result["mode"] == "main" and result["direction"] in DIRECTION_TITLES
        ]
        if not main_results:
            parser.error("--chart requires results from the main mode")
        arguments.chart.write_text(render_chart(main_results))


if __name__ == "__main__":
    main()
