#!/usr/bin/env python3
"""Checks the pages in a directory against gst-inspect-1.0: elements, properties, defaults, choices and raw formats.

A table that starts `| Property | Default |` applies to the elements in the nearest enclosing heading that names any.
If there is no such heading, each row applies to all elements that have the property.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# GStreamer's base classes define these properties, and its manual documents them.
INHERITED_PROPERTIES = {
    "async",
    "async-handling",
    "auto-header-extension",
    "automatic-eos",
    "automatic-request-sync-point-flags",
    "automatic-request-sync-points",
    "blocksize",
    "disable-passthrough",
    "discard-corrupted-frames",
    "do-timestamp",
    "emit-signals",
    "enable-last-sample",
    "extensions",
    "last-sample",
    "latency",
    "max-bitrate",
    "max-errors",
    "max-lateness",
    "max-ptime",
    "max-reorder",
    "message-forward",
    "min-force-key-unit-interval",
    "min-ptime",
    "min-upstream-latency",
    "mtu",
    "name",
    "num-buffers",
    "onvif-no-rate-control",
    "parent",
    "perfect-rtptime",
    "processing-deadline",
    "pt",
    "ptime-multiple",
    "qos",
    "render-delay",
    "scale-rtptime",
    "seqnum",
    "seqnum-offset",
    "source-info",
    "ssrc",
    "start-time",
    "start-time-selection",
    "stats",
    "sync",
    "throttle-time",
    "timestamp",
    "timestamp-offset",
    "ts-offset",
    "typefind",
}
# The pages that have the table of formats of elements other than the encoder and the decoder.
FORMAT_PAGES = {"cudadxtenc": "dxt.md", "cudaimagesrc": "image-source.md"}
# The pages of elements that a build option can omit, with one of those elements.
OPTIONAL_PAGES = {"image-source.md": "cudaimagesrc", "mxf.md": "j2kmxfmux", "packages.md": "dcpsink"}


@dataclass
class Property:
    default: str | None
    choices: list[str]


@dataclass
class PropertyRow:
    page: str
    elements: list[str]
    name: str
    default: str
    text: str


def run_gst_inspect(plugin_or_element: str) -> str:
    return subprocess.check_output(["gst-inspect-1.0", plugin_or_element], text=True, env=os.environ | {"LC_ALL": "C"})


def find_code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)


def normalize_default(default: str) -> str:
    """Converts a default value from the manual or from gst-inspect-1.0 to a common notation."""
    word = default.split(",")[0].strip('`" ').replace(" ", "")
    if power := re.fullmatch(r"2\^(\d+)", word):
        return str(2 ** int(power[1]))
    return "unset" if word == "null" else word


def parse_properties(report: str) -> dict[str, Property]:
    section = re.split(r"^\S", report.split("Element Properties:")[1], flags=re.MULTILINE)[0]
    parts = re.split(r"^  ([a-z][\w-]*) *: ", section, flags=re.MULTILINE)
    properties = {}
    for name, text in zip(parts[1::2], parts[2::2]):
        default = re.search(r'Default: (?:\d+, )?("[^"]*"|\S+)', text)
        choices = re.findall(r"\(-?\d+\): (\S+)", text)
        properties[name] = Property(normalize_default(default[1]) if default else None, choices)
    return properties


def read_property_rows(page: Path, elements: list[str]) -> Iterator[PropertyRow]:
    headings: dict[int, list[str]] = {}
    in_table = False
    for line in re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL).splitlines():
        if heading := re.match(r"#+ ", line):
            headings = {level: names for level, names in headings.items() if level < heading.end()}
            if heading_elements := [element for element in elements if element in line]:
                headings[heading.end()] = heading_elements
        in_table = line.startswith("| Property | Default |") or (in_table and line.startswith("|"))
        if in_table:
            names, default = line.split("|")[1:3]
            row_elements = headings[max(headings)] if headings else []
            for name in find_code_spans(names):
                yield PropertyRow(page.name, row_elements, name, normalize_default(default.strip()), line)


def find_property_errors(actual: dict[str, dict[str, Property]], rows: list[PropertyRow]) -> Iterator[str]:
    undocumented = {(element, name) for element in actual for name in actual[element].keys() - INHERITED_PROPERTIES}
    for row in rows:
        owners = row.elements or [element for element in actual if row.name in actual[element]]
        if not owners or any(row.name not in actual[element] for element in owners):
            yield f"{row.page}: property {row.name} does not exist"
            continue
        for element in owners:
            undocumented.discard((element, row.name))
            actual_property = actual[element][row.name]
            if actual_property.default not in (None, row.default):
                yield f"{row.page}: {element}'s {row.name} is {actual_property.default} by default, not {row.default}"
            for choice in set(actual_property.choices) - set(find_code_spans(row.text)):
                yield f"{row.page}: {element}'s {row.name} has the undocumented value {choice}"
    for element, name in sorted(undocumented):
        yield f"no page describes {element}'s {name}"


def read_documented_formats(page: Path) -> set[str]:
    table = page.read_text().split("| Colour model |")[1].split("\n\n")[0]
    formats: set[str] = set()
    for group in re.split(r"[|;]", table):
        names = [word for word in find_code_spans(group) if not word.startswith("_")]
        suffixes = [word for word in find_code_spans(group) if word.startswith("_")]
        formats |= {name + suffix for name in names for suffix in ["", *suffixes]}
    return formats


def find_format_errors(element: str, report: str, documented: set[str]) -> Iterator[str]:
    format_lists = re.findall(r"format: \{(.*?)\}", report)
    actual = set(re.findall(r"\(string\)(\w+)", " ".join(format_lists)))
    for name in sorted(actual ^ documented) if format_lists else []:
        yield f"only {element if name in actual else 'the table of formats'} has {name}"


def main(docs_directory: Path) -> int:
    names = re.findall(r"^  (\w+): ", run_gst_inspect("cudaj2k"), flags=re.MULTILINE)
    reports = {name: report for name in names if "Element Properties:" in (report := run_gst_inspect(name))}
    rows = [row for page in sorted(docs_directory.glob("*.md")) for row in read_property_rows(page, list(reports))]
    rows = [row for row in rows if row.page not in OPTIONAL_PAGES or OPTIONAL_PAGES[row.page] in reports]
    errors = list(find_property_errors({name: parse_properties(report) for name, report in reports.items()}, rows))
    formats = read_documented_formats(docs_directory / "elements.md")
    for name, report in reports.items():
        if "video/x-raw" not in report:
            continue
        expected_formats = read_documented_formats(docs_directory / FORMAT_PAGES.get(name, "elements.md"))
        errors += find_format_errors(name, report, expected_formats)
    print(f"{len(reports)} elements, {len(rows)} rows of properties, {len(formats)} formats", *errors, sep="\n")
    return 1 if errors or not rows else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
