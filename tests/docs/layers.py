#!/usr/bin/env python3
"""Checks the include directions and the directory sizes that docs/architecture.md specifies.

    layers.py SOURCE_ROOT
"""

import re
import sys
from collections import Counter
from pathlib import Path

API = "codec/api"
API_SOURCES = "codec/api/*.cpp"  # They implement the API with the layers below.
# A file may include its own directory, and every earlier entry. Directories in one entry must not include each other.
LAYERS = [
    ["codec/runtime"],
    [API],
    ["codec/syntax"],
    ["codec/layout"],
    ["codec/pixel"],
    ["codec/dwt", "codec/tier2"],
    ["codec/tier1"],
    ["codec/ht", "codec/part1"],
    ["codec/encoder", "codec/decoder", "codec/dxt", "codec/transcoder"],
    [API_SOURCES],
    ["cuda", "image", "container/mxf", "container/rtp"],
    ["container/package"],
    ["gst/common"],
    ["gst/encoder", "gst/decoder", "gst/dxt", "gst/autoplug", "gst/image_source", "gst/mxf", "gst/rtp",
     "gst/transcoder"],
    ["gst/package"],
    ["gst", "lib"],
]
RANKS = {directory: rank for rank, directories in enumerate(LAYERS) for directory in directories}
SOURCE_SUFFIXES = {".c", ".cpp", ".cu", ".cuh", ".h", ".py"}
MAX_FILES_PER_DIRECTORY = 25


def find_layer(path: Path) -> str | None:
    """Returns the innermost listed directory that contains `path`."""
    if path.match(API_SOURCES):
        return API_SOURCES
    return next((parent.as_posix() for parent in path.parents if parent.as_posix() in RANKS), None)


def is_include_allowed(source: Path, header: Path) -> bool:
    source_layer, header_layer = find_layer(source), find_layer(header)
    if source_layer is None or header_layer is None:
        return False
    if header_layer == "image":
        return source_layer in ("image", "gst/image_source")
    if source_layer == "image":
        return header_layer == API
    if source.parts[0] == "container" and header.parts[0] == "codec":
        return header_layer in (API, "codec/runtime", "codec/syntax")
    if source.parts[0] in ("gst", "lib") and header.parts[0] != source.parts[0]:
        return header_layer in (API, "cuda") or (source.parts[0], header.parts[0]) == ("gst", "container")
    return source_layer == header_layer or RANKS[header_layer] < RANKS[source_layer]


def list_sources(root: Path, directories: list[str]) -> list[Path]:
    paths = (path for directory in directories for path in (root / directory).rglob("*"))
    return sorted(path.relative_to(root) for path in paths if path.suffix in SOURCE_SUFFIXES)


def find_violations(root: Path) -> list[str]:
    violations = []
    for source in list_sources(root, ["codec", "container", "cuda", "gst", "image", "lib"]):
        text = (root / source).read_text(encoding="utf-8")
        for header in re.findall(r'^#include "(.+/.+)"', text, re.MULTILINE):
            if not is_include_allowed(source, Path(header)):
                violations.append(f"{source} includes {header}")
        if source.parts[0] in ("codec", "container", "image") and re.search(r"^#include <(cuda|gst|glib)", text, re.MULTILINE):
            violations.append(f"{source} includes a CUDA or GStreamer header")
    sources = list_sources(root, ["bench", "codec", "container", "cuda", "gst", "image", "lib", "tests", "tools"])
    for directory, file_count in Counter(source.parent for source in sources).items():
        if file_count > MAX_FILES_PER_DIRECTORY:
            violations.append(f"{directory} has {file_count} source files, more than {MAX_FILES_PER_DIRECTORY}")
    return violations


if __name__ == "__main__":
    sys.exit("\n".join(find_violations(Path(sys.argv[1]))) or 0)
