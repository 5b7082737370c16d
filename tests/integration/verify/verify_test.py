#!/usr/bin/env python3
"""Runs `cudaj2k verify` and `cudaj2k info` on packages and frames that it generates and then damages.

    verify_test.py CUDAJ2K [TEST...]
"""

import base64
import hashlib
import json
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

CUDAJ2K = sys.argv.pop(1)
TITLE = "<script>alert(1)</script> & \"Ночь\" '夜' &amp;"
FRAME_COUNT = 5
SECTOR_BYTES = 512
SOC_AND_SIZ = b"\xff\x4f\xff\x51"
CINEMA_LIMIT_BYTES = 1302083  # 250 Mbit/s at 24 frames a second.


def run_cudaj2k(*arguments: str | Path, expected_status: int = 0) -> str:
    result = subprocess.run([CUDAJ2K, *arguments], capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == expected_status, f"status {result.returncode}:\n{result.stdout}{result.stderr}"
    assert "CRITICAL" not in result.stderr, result.stderr
    return result.stdout


def verify_input(*arguments: str | Path, expected_status: int = 1) -> Any:
    result = json.loads(run_cudaj2k("verify", "--json", *arguments, expected_status=expected_status))
    assert result["valid"] == (expected_status == 0)
    return result


def list_errors(result: Any) -> list[tuple[str, str, int | None, int | None]]:
    """Returns the check, the file name and the frame range of each error."""
    errors = [finding for finding in result["findings"] if finding["severity"] == "error"]
    return [(e["check"], Path(e["file"]).name, e.get("first_frame"), e.get("last_frame")) for e in errors]


def write_png(path: Path, width: int, rows: list[bytes]) -> None:
    def make_chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = make_chunk(b"IHDR" + struct.pack(">IIBBBBB", width, len(rows), 8, 2, 0, 0, 0))
    pixels = make_chunk(b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + make_chunk(b"IEND"))


def compute_hash(data: bytes) -> bytes:
    return base64.b64encode(hashlib.sha1(data).digest())


def find_picture_track(package: Path) -> Path:
    return next(path for path in package.glob("*.mxf") if SOC_AND_SIZ in path.read_bytes())


def find_playlist(package: Path) -> Path:
    return next(path for path in package.glob("*.xml") if b"<IntrinsicDuration>" in path.read_bytes())


def locate_frames(track_bytes: bytes) -> list[range]:
    """Returns the byte range of each codestream, whose KLV length has 3 bytes."""
    frames = []
    start = -1
    while (start := track_bytes.find(SOC_AND_SIZ, start + 1)) >= 0:
        frames.append(range(start, start + int.from_bytes(track_bytes[start - 3 : start], "big")))
    return frames


def zero_sector(track: Path, offset: int) -> None:
    with track.open("r+b") as file:
        file.seek(offset // SECTOR_BYTES * SECTOR_BYTES)
        file.write(bytes(SECTOR_BYTES))


def update_hashes(package: Path, old_bytes: bytes, new_bytes: bytes) -> None:
    """Replaces a file's hash in the XML files, and then the hashes of those that changed."""
    for path in package.glob("*.xml"):
        old_xml = path.read_bytes()
        new_xml = old_xml.replace(compute_hash(old_bytes), compute_hash(new_bytes))
        if new_xml != old_xml:
            path.write_bytes(new_xml)
            update_hashes(package, old_xml, new_xml)


def pad_codestream(codestream: bytes, byte_count: int) -> bytes:
    """Adds binary COM segments to the main header, so that the result has `byte_count` bytes."""
    segment_count = 30
    padding_bytes = byte_count - len(codestream)
    sizes = [padding_bytes // segment_count + (index < padding_bytes % segment_count) for index in range(segment_count)]
    segments = b"".join(b"\xff\x64" + struct.pack(">H", size - 2) + bytes(size - 4) for size in sizes)
    first_sot = codestream.index(b"\xff\x90\x00\x0a")
    return codestream[:first_sot] + segments + codestream[first_sot:]


class Report(HTMLParser):
    """The elements of an HTML file, each with its attributes and the text that follows its start tag."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.elements: list[dict[str, str]] = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append({"tag": tag, "text": ""} | {name: value or "" for name, value in attrs})

    def handle_data(self, data: str) -> None:
        if self.elements:
            self.elements[-1]["text"] += data.strip()

    def list_values(self, tag: str, attribute: str = "text") -> list[str]:
        return [element[attribute] for element in self.elements if element["tag"] == tag]


class VerifyTest(unittest.TestCase):
    fixtures: Path
    cinema_frame: bytes

    @classmethod
    def setUpClass(cls) -> None:
        cls.fixtures = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        generator = random.Random(1)
        for index in range(FRAME_COUNT):
            write_png(cls.fixtures / f"noise{index}.png", 128, [generator.randbytes(3 * 128) for _ in range(128)])
        for coder in ("classic", "ht"):
            run_cudaj2k("imf", cls.fixtures / "noise%d.png", cls.fixtures / coder, "--coder", coder, "--title", TITLE)
        write_png(cls.fixtures / "flat.png", 2048, [b"\x60" * 3 * 2048] * 858)
        run_cudaj2k("encode", cls.fixtures / "flat.png", cls.fixtures / "flat.j2c", "profile=dci")
        cls.cinema_frame = (cls.fixtures / "flat.j2c").read_bytes()

    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def copy_package(self, coder: str = "classic") -> tuple[Path, Path]:
        """Returns the directory and the picture track of a new copy."""
        package = Path(shutil.copytree(self.fixtures / coder, tempfile.mkdtemp(dir=self.directory), dirs_exist_ok=True))
        return package, find_picture_track(package)

    def write_frames(self, frames: list[bytes]) -> Path:
        for index, frame in enumerate(frames):
            (self.directory / f"frame{index}.j2c").write_bytes(frame)
        return self.directory / "frame%d.j2c"

    def read_small_frame(self) -> bytes:
        track_bytes = find_picture_track(self.fixtures / "ht").read_bytes()
        frame = locate_frames(track_bytes)[0]
        return track_bytes[frame.start : frame.stop]

    def test_dcp_is_valid(self) -> None:
        package = self.directory / "dcp"
        run_cudaj2k("dcp", self.write_frames([self.cinema_frame] * 24), package, "--title", TITLE)
        result = verify_input(package, expected_status=0)
        self.assertEqual(result["findings"], [])
        self.assertEqual(result["hashed_file_count"], 3)
        (picture,) = result["pictures"]
        self.assertEqual((picture["frame_count"], picture["profile"]), (24, "Cinema 2K"))
        self.assertAlmostEqual(picture["limit_mbit_s"], 250, places=2)
        self.assertAlmostEqual(picture["mean_mbit_s"], len(self.cinema_frame) * 8 * 24e-6)

        info = json.loads(run_cudaj2k("info", package, "--json"))
        self.assertEqual(info["type"], "SMPTE DCP")
        self.assertEqual([(cpl["title"], cpl["frame_count"]) for cpl in info["compositions"]], [(TITLE, 24)])
        picture, sound = (file["tracks"][0] for file in info["track_files"])
        self.assertEqual([picture[key] for key in ("width", "height", "bit_depth", "color_model")], [2048, 858, 12, "X'Y'Z'"])
        self.assertEqual((sound["sample_count"], sound["bit_depth"]), (48000, 24))

    def test_imf_packages_and_their_tracks_are_valid(self) -> None:
        for coder in ("classic", "ht"):
            with self.subTest(coder):
                result = verify_input(self.fixtures / coder, expected_status=0)
                self.assertEqual(result["findings"], [])
                self.assertEqual([picture["frame_count"] for picture in result["pictures"]], [FRAME_COUNT])
                track = find_picture_track(self.fixtures / coder)
                self.assertIn("Hashes, which only a package has", verify_input(track, expected_status=0)["not_checked"])
                self.assertIn(f"coder: {coder}\n", run_cudaj2k("info", track))

    def test_zeroed_sector_is_located_with_or_without_matching_hashes(self) -> None:
        for coder in ("classic", "ht"):
            with self.subTest(coder):
                package, track = self.copy_package(coder)
                intact_bytes = track.read_bytes()
                frame = locate_frames(intact_bytes)[3]
                zero_sector(track, frame[len(frame) // 2])
                self.assertEqual(list_errors(verify_input(package)), [("damage", track.name, 3, 3), ("hash", track.name, None, None)])
                update_hashes(package, intact_bytes, track.read_bytes())
                self.assertEqual(list_errors(verify_input(package)), [("damage", track.name, 3, 3)])
                self.assertIn(f"error: {track.name}: frame 3 (00:00:00:03): ", run_cudaj2k("verify", package, expected_status=1))

    def test_every_zeroed_sector_of_a_frame_is_found(self) -> None:
        for coder in ("classic", "ht"):
            with self.subTest(coder):
                track_bytes = find_picture_track(self.fixtures / coder).read_bytes()
                frame = locate_frames(track_bytes)[0]
                intact = track_bytes[frame.start : frame.stop]
                offsets = range(SECTOR_BYTES, len(intact) - SECTOR_BYTES, 5 * SECTOR_BYTES)
                frames = [intact[:offset] + bytes(SECTOR_BYTES) + intact[offset + SECTOR_BYTES :] for offset in offsets]
                (self.directory / "stream.j2c").write_bytes(b"".join([intact, *frames]))
                errors = list_errors(verify_input(self.directory / "stream.j2c"))
                self.assertEqual(errors, [("damage", "stream.j2c", 1, len(frames))])

    def test_truncated_track(self) -> None:
        package, track = self.copy_package()
        track_bytes = track.read_bytes()
        track.write_bytes(track_bytes[: locate_frames(track_bytes)[3][100]])
        self.assertIn(("structure", track.name, 3, 4), list_errors(verify_input(track)))
        errors = list_errors(verify_input(package))
        self.assertEqual({(check, name) for check, name, _, _ in errors}, {(check, track.name) for check in ("file", "structure", "hash")})

    def test_wrong_hash(self) -> None:
        package, track = self.copy_package()
        update_hashes(package, track.read_bytes(), b"other bytes")
        result = verify_input(package)
        self.assertEqual(list_errors(result), [("hash", track.name, None, None)])
        self.assertIn(compute_hash(track.read_bytes()).decode(), result["findings"][0]["message"])

    def test_converted_line_ends_are_named(self) -> None:
        package, _ = self.copy_package()
        playlist = find_playlist(package)
        update_hashes(package, playlist.read_bytes(), playlist.read_bytes().replace(b"\n", b"\r\n"))
        (finding,) = verify_input(package)["findings"]
        self.assertIn("from CR LF to LF", finding["message"])

    def test_each_missing_file(self) -> None:
        for path in (self.fixtures / "classic").iterdir():
            if path.name == "ASSETMAP.xml":
                continue
            with self.subTest(path.name):
                package, _ = self.copy_package()
                (package / path.name).unlink()
                self.assertEqual(list_errors(verify_input(package)), [("file", path.name, None, None)])

    def test_playlist_that_disagrees_with_its_track(self) -> None:
        package, track = self.copy_package()
        playlist = find_playlist(package)
        old_xml = playlist.read_bytes()
        playlist.write_bytes(old_xml.replace(b"<IntrinsicDuration>5<", b"<IntrinsicDuration>6<"))
        update_hashes(package, old_xml, playlist.read_bytes())
        self.assertIn(("structure", track.name, None, None), list_errors(verify_input(package)))

    def test_oversized_frame(self) -> None:
        frames = [pad_codestream(self.cinema_frame, size) for size in (CINEMA_LIMIT_BYTES, CINEMA_LIMIT_BYTES + 1)]
        sequence = self.write_frames(frames)
        result = verify_input(sequence, "--report", self.directory / "report.html")
        self.assertEqual(list_errors(result), [("profile", "frame1.j2c", 1, 1)])
        self.assertIn("at most 1302083 bytes, not 1302084", result["findings"][0]["message"])
        self.assertIn("Limit 250.0 Mbit/s", Report(self.directory / "report.html").list_values("text"))
        self.assertEqual(list_errors(verify_input(sequence, "--frame-rate", "48")), [("profile", "frame0.j2c", 0, 1)])

    def test_each_violation_of_a_declared_profile_is_listed(self) -> None:
        frame = bytearray(self.read_small_frame())
        frame[6:8] = b"\x00\x03"  # Rsiz of Cinema 2K.
        result = verify_input(self.write_frames([bytes(frame)]))
        messages = "\n".join(finding["message"] for finding in result["findings"])
        for requirement in ("12 bits", "the Part 1 coder", "the 9/7 wavelet", "code-blocks of 32x32, not 64x64"):
            self.assertIn(requirement, messages)

    def test_title_stays_text_and_damage_has_a_thumbnail(self) -> None:
        package, track = self.copy_package()
        frame = locate_frames(track.read_bytes())[1]
        zero_sector(track, frame[len(frame) // 2])
        self.assertEqual(verify_input(package, "--report", self.directory / "report.html")["titles"], [TITLE])
        report = Report(self.directory / "report.html")
        self.assertEqual(report.list_values("title") + report.list_values("h1"), [TITLE, TITLE])
        self.assertEqual(report.list_values("script"), [])
        self.assertEqual(report.list_values("figcaption"), ["Frame 1, 00:00:00:01"])
        (source,) = report.list_values("img", "src")
        self.assertEqual(base64.b64decode(source.removeprefix("data:image/jpeg;base64,"))[:3], b"\xff\xd8\xff")

    def test_output_is_bounded_for_many_damaged_frames(self) -> None:
        write_png(self.directory / "small.png", 16, [random.Random(row).randbytes(48) for row in range(16)])
        run_cudaj2k("encode", self.directory / "small.png", self.directory / "small.j2c")
        intact = (self.directory / "small.j2c").read_bytes()
        (self.directory / "stream.j2c").write_bytes((intact + intact[:-100]) * 1010)
        result = verify_input(self.directory / "stream.j2c", "--report", self.directory / "report.html")
        self.assertEqual((result["error_count"], len(result["findings"])), (1010, 1000))
        self.assertEqual(result["findings"][-1]["first_timecode"], "00:01:23:07")  # Frame 1999.
        self.assertEqual(len(Report(self.directory / "report.html").list_values("figure")), 24)
        self.assertLess((self.directory / "report.html").stat().st_size, 1_000_000)

    def test_unusable_input_is_a_fault_and_a_wrong_call_is_not(self) -> None:
        self.assertEqual(list_errors(verify_input(self.directory / "absent.mxf")), [("file", "absent.mxf", None, None)])
        self.assertEqual(list_errors(verify_input(self.fixtures / "flat.png")), [("file", "flat.png", None, None)])
        run_cudaj2k("info", self.fixtures / "flat.png", expected_status=1)
        run_cudaj2k("verify", expected_status=2)
        for option in (["--keys", "123"], ["--report", "track.mxf"], ["--frame-rate", "0"]):
            run_cudaj2k("verify", self.fixtures / "classic", *option, expected_status=2)


if __name__ == "__main__":
    unittest.main()
