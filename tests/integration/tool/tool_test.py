#!/usr/bin/env python3
"""Runs the commands dcp, imf, encode, decode and transcode as a user does. FFmpeg is the reference.

    tool_test.py CUDAJ2K [TEST...]
"""

import json
import math
import os
import pty
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

CUDAJ2K = os.path.abspath(sys.argv.pop(1))
FFMPEG = os.environ.get("CUDAJ2K_FFMPEG", "")
AWKWARD_NAME = "a \"b\" ! c=d, 100% \\ 'é夜'"
TITLE = "<b> & \"Ночь\" '夜'"
# The luma of frame N is 16 + 4 N.
NUMBERED_FRAMES = "nullsrc=s=32x32:r={rate},format=yuv422p,geq=16+4*N:128:128,trim=end_frame={count}"


def run_cudaj2k(*arguments: str, expected_status: int = 0, before_start: Callable[[], None] | None = None) -> str:
    """Returns the messages."""
    result = subprocess.run(
        [CUDAJ2K, *arguments], capture_output=True, encoding="utf-8", check=False, preexec_fn=before_start, timeout=250
    )
    assert result.returncode == expected_status, f"status {result.returncode}:\n{result.stderr}"
    assert "CRITICAL" not in result.stderr and "WARNING" not in result.stderr, result.stderr
    return result.stdout + result.stderr


def run_ffmpeg(arguments: str) -> bytes:
    return subprocess.run([FFMPEG, "-v", "error", *arguments.split()], stdout=subprocess.PIPE, check=True).stdout


def generate_file(name: str, *graphs: str, options: str = "") -> None:
    run_ffmpeg("".join(f"-f lavfi -i {graph} " for graph in graphs) + f"{options} {name}")


def probe_file(path: str) -> Any:
    command = [str(Path(FFMPEG).with_name("ffprobe")), "-v", "error", "-of", "json", "-show_format", "-show_streams"]
    return json.loads(subprocess.run([*command, "-count_packets", path], stdout=subprocess.PIPE, check=True).stdout)


def find_tracks(directory: str) -> dict[str, tuple[str, Any]]:
    """Returns the path and FFmpeg's description of a package's "video" and "audio" tracks."""
    tracks = [(str(path), probe_file(str(path))["streams"][0]) for path in Path(directory).glob("*.mxf")]
    return {stream["codec_type"]: (path, stream) for path, stream in tracks}


def read_frames(path: str, pixel_format: str) -> bytes:
    return run_ffmpeg(f"-i {path} -an -fps_mode passthrough -pix_fmt {pixel_format} -f rawvideo -")


def read_frame_numbers(path: str) -> list[int]:
    return [(luma - 16) // 4 for luma in read_frames(path, "yuv422p")[:: 32 * 32 * 2]]


def read_channels(path: str, channel_count: int) -> list[list[int]]:
    """Returns 24-bit samples."""
    samples = array("i", run_ffmpeg(f"-i {path} -vn -f s32le -"))
    return [[sample >> 8 for sample in samples[channel::channel_count]] for channel in range(channel_count)]


def make_constant_sound(levels: list[int], layout: str, duration: float = 0.2) -> str:
    """Each level is in units of 2^16 of a 24-bit sample."""
    return f"aevalsrc={'|'.join(f'{level}/128' for level in levels)}:c={layout}:s=48000:d={duration}"


def overwrite_bytes(path: str, offset: int, data: bytes) -> None:
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


class ToolTest(unittest.TestCase):
    def setUp(self) -> None:
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))

    def expect_failure(self, expected_text: str, *arguments: str, status: int = 1, **options: Any) -> None:
        """Also checks that the command leaves no file."""
        names = sorted(os.listdir())
        self.assertIn(expected_text, run_cudaj2k(*arguments, expected_status=status, **options))
        self.assertEqual(sorted(os.listdir()), names)


class UsageTest(ToolTest):
    def test_each_command_has_help(self) -> None:
        options = {"dcp": "--right-eye", "imf": "--coder", "encode": "PROPERTY=VALUE", "decode": "PROPERTY=VALUE"}
        for command, option in options.items():
            self.assertIn(f"  {command} ", run_cudaj2k("--help"))
            self.assertIn(option, run_cudaj2k(command, "--help"))

    def test_wrong_calls_exit_with_2(self) -> None:
        generate_file("in.png", "color=s=32x32", options="-frames:v 1")
        for expected_text, call in {
            "Commands:": "",
            "unknown command 'transmit'": "transmit",
            "takes INPUT DIRECTORY": "dcp in.png",
            "--colour": "dcp in.png out --colour",
            "flat scope full": "dcp in.png out --container wide",
            "24 25 30 48 50 60": "dcp in.png out --frame-rate 23.976",
            "--bitrate is '1.5M'": "imf in.png out --bitrate 1.5M",
            ".mxf, .j2c": "encode in.png out.avi",
            "property 'qualty'": "encode in.png out.j2c qualty=80",
            "'500' is not a valid value of quality": "encode in.png out.j2c quality=500",
            "coder=classic, not ht": "encode in.png out.jp2 coder=ht",
            "'strict' is not PROPERTY=VALUE": "decode in.png out.tif strict",
        }.items():
            with self.subTest(call):
                self.expect_failure(expected_text, *call.split(), status=2)

    def test_terminal_shows_a_progress_bar(self) -> None:
        generate_file("%d.png", "color=s=32x32", options="-frames:v 4")
        reader, terminal = pty.openpty()
        subprocess.run([CUDAJ2K, "encode", "%d.png", "%d.j2c"], stderr=terminal, check=True)
        self.assertIn("\rEncoding [#####---------------] 1/4 frames", os.read(reader, 4096).decode())
        self.assertNotIn("Encoding", run_cudaj2k("encode", "%d.png", "%d.jph"))


class DcpTest(ToolTest):
    def test_movie_becomes_a_dcp(self) -> None:
        # 4:3 pixels make the picture 2.67:1. The sound is silent for half a second of the movie.
        picture = "color=white:s=64x32:r=24000/1001,setsar=4/3,trim=end_frame=24"
        sound = r"aevalsrc=gte(t\,0.5005)/4:c=mono:s=44100:d=1"
        generate_file("in.mov", picture, sound, options="-c:v libx264 -c:a pcm_s16le")
        os.rename("in.mov", AWKWARD_NAME)
        run_cudaj2k("dcp", AWKWARD_NAME, f"new/{AWKWARD_NAME}", "--title", TITLE)
        self.assertEqual(os.listdir("new"), [AWKWARD_NAME])
        os.rename(f"new/{AWKWARD_NAME}", "out")

        playlist = ElementTree.parse(next(Path("out").glob("CPL_*")))
        self.assertEqual(playlist.findtext("{*}ContentTitleText"), TITLE)
        tracks = find_tracks("out")
        picture_path, stream = tracks["video"]
        self.assertEqual(
            [stream[key] for key in ("width", "height", "r_frame_rate", "nb_read_packets")], [2048, 858, "24/1", "24"]
        )
        pixels = array("H", run_ffmpeg(f"-lowres 3 -i {picture_path} -frames:v 1 -f rawvideo -"))
        # The black bars have 45 rows, and white is X'Y'Z' 3883, 3960, 4092.
        for row, expected_color in ((2, (0, 0, 0)), (9, (3883, 3960, 4092)), (105, (0, 0, 0))):
            for component, expected in enumerate(expected_color):
                self.assertAlmostEqual(pixels[3 * 256 * row + component] >> 4, expected, delta=8)

        channels = read_channels(tracks["audio"][0], 6)
        self.assertEqual([any(channel) for channel in channels], [False, False, True, False, False, False])
        self.assertEqual(len(channels[2]), 48000)
        self.assertAlmostEqual(next(i for i, sample in enumerate(channels[2]) if sample > 2**20), 24000, delta=2)

    def test_unsuitable_inputs_are_refused(self) -> None:
        picture = "color=s=32x32:r={}:d=0.1"
        generate_file("hdr.mov", picture.format(24) + ",setparams=color_trc=smpte2084:color_primaries=bt2020")
        generate_file("50.mov", picture.format(50))
        generate_file("120.mov", picture.format(120))
        generate_file("sound.wav", make_constant_sound([1] * 7, "6.1"))
        self.expect_failure("is HDR", "dcp", "hdr.mov", "out")
        self.expect_failure("4K DCP", "dcp", "50.mov", "out", "--resolution", "4k")
        self.expect_failure("pass --frame-rate", "dcp", "120.mov", "out")
        self.expect_failure("right eye has 120", "dcp", "50.mov", "out", "--right-eye", "120.mov")
        self.expect_failure("has no picture", "dcp", "sound.wav", "out")
        self.expect_failure("has no sound", "dcp", "50.mov", "out", "--audio", "120.mov")
        self.expect_failure("7 channels", "imf", "50.mov", "out", "--audio", "sound.wav")


class WrappingTest(ToolTest):
    def test_cinema_frames_are_wrapped_for_two_eyes_and_one_second(self) -> None:
        for eye, color in (("left", "red"), ("right", "blue")):
            generate_file(f"{eye}.png", f"color={color}:s=1998x1080", options="-frames:v 1")
            run_cudaj2k("encode", f"{eye}.png", f"{eye}%06d.j2c", "profile=dci", "eyes=2")
        generate_file("mix.wav", make_constant_sound([1, 2], "stereo", 2), options="-c:a pcm_s24le")
        messages = run_cudaj2k("dcp", "left%06d.j2c", "out", "--right-eye", "right%06d.j2c", "--audio", "mix.wav")
        self.assertIn("wrapped without recoding", messages)

        tracks = find_tracks("out")
        track = Path(tracks["video"][0]).read_bytes()
        left, right = Path("left000000.j2c").read_bytes(), Path("right000000.j2c").read_bytes()
        self.assertEqual([track.count(left), track.count(right)], [24, 24])
        self.assertLess(track.index(left), track.index(right))
        self.assertEqual(read_channels(tracks["audio"][0], 6), [[level << 16] * 48000 for level in (1, 2, 0, 0, 0, 0)])

    def test_imf_frames_are_wrapped_only_if_all_conform_and_decode(self) -> None:
        generate_file("in.nut", "testsrc2=s=128x96:r=25:d=0.12,format=yuv422p", options="-c:v rawvideo")
        run_ffmpeg("-i in.nut -c:v ffv1 in.mkv")
        run_cudaj2k("encode", "in.mkv", "%d.j2c", "profile=imf")
        self.assertIn("wrapped without recoding", run_cudaj2k("imf", "%d.j2c", "wrapped", "--frame-rate", "25"))
        track = run_ffmpeg(f"-i {find_tracks('wrapped')['video'][0]} -c copy -f rawvideo -")
        self.assertEqual(track, b"".join(Path(f"{i}.j2c").read_bytes() for i in range(3)))

        run_cudaj2k("encode", "in.mkv", "plain%d.j2c")
        overwrite_bytes("2.j2c", 1000, bytes(2048))
        self.expect_failure("frame 2", "imf", "%d.j2c", "damaged", "--frame-rate", "25")
        os.rename("plain2.j2c", "2.j2c")
        self.assertIn("recoding, because of frame 2", run_cudaj2k("imf", "%d.j2c", "recoded", "--frame-rate", "25"))
        self.assertEqual(read_frames(find_tracks("recoded")["video"][0], "yuv422p"), read_frames("in.nut", "yuv422p"))


# The commands dcp and imf share this logic, and IMF allows small pictures.
class TimingTest(ToolTest):
    def make_package(self, *arguments: str) -> dict[str, tuple[str, Any]]:
        directory = tempfile.mkdtemp(dir=".") + "/out"
        run_cudaj2k("imf", arguments[0], directory, *arguments[1:])
        return find_tracks(directory)

    def test_conforming_keeps_every_frame_and_resamples_the_sound(self) -> None:
        sound = "aevalsrc=sin(2*PI*1000*t)/2:c=mono:s=48000:d=1"
        generate_file("in.mov", NUMBERED_FRAMES.format(rate=25, count=25), sound, options="-qp 0 -c:a pcm_s24le")
        tracks = self.make_package("in.mov", "--frame-rate", "24")
        self.assertEqual(read_frame_numbers(tracks["video"][0]), list(range(25)))
        left, right = read_channels(tracks["audio"][0], 2)
        self.assertEqual((len(left), left), (50000, right))
        errors = [abs(left[i] - 2**22 * math.sin(2 * math.pi * 960 * i / 48000)) for i in range(1000, 49000)]
        # This is the error of a delay by a tenth of a sample.
        self.assertLess(max(errors), 2**22 * 2 * math.pi * 960 / 48000 / 10)

    def test_another_rate_drops_frames_only_on_request(self) -> None:
        generate_file("in.mov", NUMBERED_FRAMES.format(rate=50, count=8), options="-qp 0")
        self.assertEqual(read_frame_numbers(self.make_package("in.mov")["video"][0]), list(range(8)))
        tracks = self.make_package("in.mov", "--frame-rate", "25")
        self.assertEqual(read_frame_numbers(tracks["video"][0]), [0, 2, 4, 6])
        self.assertEqual(read_channels(tracks["audio"][0], 2), [[0] * 7680] * 2)

    def test_variable_rate_keeps_every_frame_at_its_time(self) -> None:
        frames = NUMBERED_FRAMES.format(rate=50, count=14) + r",select=not(between(n\,8\,9)+eq(n\,11))"
        generate_file("in.mp4", frames, options="-qp 0 -fps_mode vfr")
        path, stream = self.make_package("in.mp4")["video"]
        self.assertEqual(stream["r_frame_rate"], "50/1")
        self.assertEqual(read_frame_numbers(path), [0, 1, 2, 3, 4, 5, 6, 7, 7, 7, 10, 10, 12, 13])

    def test_movie_that_was_cut_without_recoding_keeps_its_rate_and_sync(self) -> None:
        sound = "aevalsrc=(n+1)/2^23:c=mono:s=48000:d=2"
        generate_file("whole.mov", NUMBERED_FRAMES.format(rate=25, count=50), sound, options="-crf 1 -c:a pcm_s24le")
        run_ffmpeg("-ss 0.5 -i whole.mov -c copy in.mov")
        tracks = self.make_package("in.mov")
        self.assertEqual(tracks["video"][1]["r_frame_rate"], "25/1")
        # The cut is in the middle of frame 12, and frame 13 starts at sample 13 * 1920.
        self.assertEqual(read_frame_numbers(tracks["video"][0]), list(range(12, 50)))
        self.assertEqual(read_channels(tracks["audio"][0], 2)[0][1920], 13 * 1920 + 1)

    def test_sound_that_starts_late_or_early_stays_in_sync(self) -> None:
        generate_file("picture.mkv", NUMBERED_FRAMES.format(rate=25, count=5), options="-c:v ffv1")
        generate_file("sound.wav", "aevalsrc=(n+1)/32768:c=mono:s=48000:d=0.4")
        run_ffmpeg("-i picture.mkv -itsoffset 0.08 -i sound.wav -c copy late.mkv")
        run_ffmpeg("-itsoffset 0.08 -i picture.mkv -i sound.wav -c copy early.mkv")
        for name, first_index in (("late.mkv", -3840), ("early.mkv", 3840)):
            tracks = self.make_package(name)
            self.assertEqual(read_frame_numbers(tracks["video"][0]), list(range(5)))
            expected = [max(0, first_index + i + 1) << 8 for i in range(9600)]
            self.assertEqual(read_channels(tracks["audio"][0], 2)[0], expected)

    def test_surround_sound_keeps_its_channels(self) -> None:
        picture, levels = NUMBERED_FRAMES.format(rate=25, count=5), [1, 2, 3, 4, 5, 6]
        generate_file("one.mkv", picture, make_constant_sound(levels, "5.1(side)"), options="-c:a flac")
        maps = " ".join(f"-map {i}" for i in range(7))
        mono_tracks = [make_constant_sound([level], "mono") for level in levels]
        generate_file("six.mov", picture, *mono_tracks, options=f"{maps} -c:a pcm_s24le")
        generate_file("one.mov", picture, make_constant_sound(levels, "5.1(side)"), options="-c:a pcm_s24le")
        for name in ("one.mkv", "one.mov", "six.mov"):
            channels = read_channels(self.make_package(name)["audio"][0], 6)
            self.assertEqual(channels, [[level << 16] * 9600 for level in levels])

    def test_7_1_sound_keeps_its_side_and_rear_pairs(self) -> None:
        sound = make_constant_sound(list(range(1, 9)), "7.1")
        generate_file("in.mov", NUMBERED_FRAMES.format(rate=25, count=5), sound, options="-c:a pcm_s24le")
        self.assertEqual(read_channels(self.make_package("in.mov")["audio"][0], 8), read_channels("in.mov", 8))


class FilesTest(ToolTest):
    def test_interlaced_v210_with_sound_and_timecode_is_exact_in_mxf(self) -> None:
        labels = "setparams=field_mode=bff:color_primaries=bt709:color_trc=bt709:colorspace=bt709:range=tv"
        picture = f"testsrc2=s=96x64:r=30000/1001,trim=end_frame=5,format=yuv422p10,{labels}"
        sound = "anoisesrc=r=48000:seed=1,atrim=end_sample=8008"
        options = "-c:v v210 -c:a pcm_s24le -ac 2 -timecode 10:11:12;13"
        generate_file("in.mov", picture, sound, options=options)
        run_cudaj2k("encode", "in.mov", "out.mxf")
        run_cudaj2k("encode", "out.mxf", "again.mxf", "coder=classic")
        source = probe_file("in.mov")["streams"][0]
        for name in ("out.mxf", "again.mxf"):
            self.assertEqual(read_frames(name, "yuv422p10le"), read_frames("in.mov", "yuv422p10le"))
            self.assertEqual(read_channels(name, 2), read_channels("in.mov", 2))
            result = probe_file(name)
            self.assertEqual(result["format"]["tags"]["timecode"], "10:11:12;13")
            self.assertIn(result["streams"][0]["field_order"], ("bb", "bt"))
            self.assertEqual(result["streams"][0]["color_range"], "tv")
            for key in ("pix_fmt", "r_frame_rate", "color_space", "color_transfer", "color_primaries"):
                self.assertEqual(result["streams"][0][key], source[key], key)

    def test_images_are_exact_at_full_depth_and_keep_their_numbers(self) -> None:
        for pixel_format in ("rgb48be", "rgba", "gray16be"):
            os.mkdir(pixel_format)
            picture = f"testsrc2=s=66x34,scale=33:17,format={pixel_format}"
            generate_file(f"{pixel_format}/%03d.png", picture, options="-frames:v 2 -start_number 3")
            run_cudaj2k("encode", f"{pixel_format}/%03d.png", f"100% {pixel_format}/%d.jph")
            self.assertEqual(sorted(os.listdir(f"100% {pixel_format}")), ["3.jph", "4.jph"])
            for extension in ("png", "tif"):
                output = f"{pixel_format}/out%d.{extension}"
                run_cudaj2k("decode", f"100% {pixel_format}/%d.jph", output)
                self.assertEqual(read_frames(output, pixel_format), read_frames(f"{pixel_format}/%03d.png", pixel_format))

    def test_dpx_of_both_byte_orders_is_exact(self) -> None:
        for pixel_format in ("gbrp10le", "gbrp10be", "rgb48le"):
            pattern = f"{pixel_format}.%07d.dpx"
            generate_file(pattern, f"testsrc2=s=64x32,format={pixel_format}", options="-frames:v 2")
            run_cudaj2k("encode", pattern, f"{pixel_format}.mxf")
            self.assertEqual(read_frames(f"{pixel_format}.mxf", pixel_format), read_frames(pattern, pixel_format))

    def test_rotated_movie_becomes_upright(self) -> None:
        generate_file("plain.mov", "testsrc2=s=64x32:r=25:d=0.08", options="-qp 0")
        run_ffmpeg("-display_rotation 90 -i plain.mov -c copy in.mov")
        run_cudaj2k("encode", "in.mov", "%d.j2c")
        self.assertEqual(probe_file("0.j2c")["streams"][0]["height"], 64)
        self.assertEqual(read_frames("%d.j2c", "yuv420p"), read_frames("in.mov", "yuv420p"))

    def test_package_becomes_a_proxy_movie_with_sound(self) -> None:
        picture = "color=0x4080C0:s=64x48:r=25:d=0.2,format=rgb24,scale=out_color_matrix=bt709,format=yuv420p"
        picture += ",setparams=color_primaries=bt709:color_trc=bt709"
        generate_file("in.mov", picture, make_constant_sound([1, 2], "stereo"), options="-c:a pcm_s24le")
        run_cudaj2k("imf", "in.mov", "package", "--coder", "ht")
        for name in ("proxy.mov", "proxy.mkv"):
            run_cudaj2k("decode", "package", name)
            pixels = read_frames(name, "rgb24")
            self.assertEqual(len(pixels), 5 * 64 * 48 * 3)
            # sYCC has the sRGB curve, and the source has a gamma of 2.4.
            for actual, source in zip(pixels, (0x40, 0x80, 0xC0)):
                self.assertAlmostEqual(actual, 255 * (1.055 * source / 255 - 0.055), delta=4)
            self.assertEqual(read_channels(name, 2), [[1 << 16] * 9600, [2 << 16] * 9600])


class SoundTest(ToolTest):
    def make_archive(self, sound: str) -> str:
        """Returns the name of an MXF file with `sound`, which lasts 0.2 s."""
        directory = tempfile.mkdtemp(dir=".")
        generate_file(f"{directory}/in.mkv", "color=s=32x32:r=25:d=0.2", sound, options="-c:v ffv1 -c:a flac")
        run_cudaj2k("encode", f"{directory}/in.mkv", f"{directory}/out.mxf")
        return f"{directory}/out.mxf"

    def read_proxy_sound(self, path: str, extension: str = "mov", channel_count: int = 2) -> list[list[int]]:
        name = f"{path}.{extension}"
        run_cudaj2k("decode", path, name)
        self.assertEqual(probe_file(name)["streams"][1]["channels"], channel_count)
        return read_channels(name, channel_count)

    def test_stereo_in_a_dcp_has_its_level_in_a_proxy(self) -> None:
        generate_file("in.png", "color=s=1998x1080", options="-frames:v 1")
        generate_file("mix.wav", make_constant_sound([10, -128], "stereo", 1), options="-c:a pcm_s24le")
        run_cudaj2k("encode", "in.png", "%d.j2c", "profile=dci")
        run_cudaj2k("dcp", "%d.j2c", "package", "--audio", "mix.wav")
        run_cudaj2k("decode", "package", "proxy.mov", "reduce=4")
        self.assertEqual(read_channels("proxy.mov", 2), [[10 << 16] * 48000, [-128 << 16] * 48000])

    def test_surround_sound_is_kept_in_mxf_and_downmixed_in_a_proxy(self) -> None:
        half_power = math.sqrt(0.5)
        # The order is L, R, C, LFE, and then the surround pairs.
        for layout, levels in (("5.1", [1, 2, 4, 64, 8, 16]), ("7.1", [1, 2, 4, 64, 8, 16, 24, 32])):
            archive = self.make_archive(make_constant_sound(levels, layout))
            stored_levels = [channel[0] >> 16 for channel in read_channels(archive, len(levels))]
            self.assertEqual(stored_levels, levels)
            for extension in ("mov", "mkv"):
                for side, channel in enumerate(self.read_proxy_sound(archive, extension)):
                    expected = levels[side] + half_power * (levels[2] + sum(levels[4 + side :: 2]))
                    self.assertEqual(channel, [channel[0]] * 9600)
                    self.assertAlmostEqual(channel[0], expected * 2**16, delta=1)

    def test_mono_is_unchanged_in_a_proxy(self) -> None:
        archive = self.make_archive(make_constant_sound([100], "mono"))
        self.assertEqual(self.read_proxy_sound(archive, channel_count=1), [[100 << 16] * 9600])

    def test_96_khz_keeps_its_pitch_and_level_in_a_proxy(self) -> None:
        for layout in ("stereo", "5.1"):
            archive = self.make_archive(f"aevalsrc=sin(2*PI*100*t)/2|0:c={layout}:s=96000:d=0.2")
            for extension, rate in (("mov", 48000), ("mkv", 96000)):
                left = self.read_proxy_sound(archive, extension)[0]
                self.assertEqual(probe_file(f"{archive}.{extension}")["streams"][1]["sample_rate"], str(rate))
                self.assertEqual(len(left), rate // 5)
                self.assertAlmostEqual(left[rate // 10 + rate // 400] / 2**23, 0.5, delta=0.001)

    def test_loud_surround_sound_is_limited_and_not_clipped(self) -> None:
        # The downmix of this tone would peak at 2.2 times full scale.
        left, right = self.read_proxy_sound(self.make_archive("aevalsrc=0.9*sin(2*PI*100*t):c=5.1:s=48000:d=0.2"))
        self.assertEqual(left, right)
        errors = [abs(left[i] / 2**23 - math.sin(2 * math.pi * 100 * i / 48000)) for i in range(120, 9600)]
        # The gain recovers by 0.35% between two peaks.
        self.assertLess(max(errors), 0.004)


class TranscodeTest(ToolTest):
    def test_mxf_keeps_its_pictures_sound_and_timecode(self) -> None:
        picture = "testsrc2=s=96x64:r=30000/1001,trim=end_frame=5,format=yuv422p10"
        sound = "anoisesrc=r=48000:seed=1,atrim=end_sample=8008"
        generate_file("in.mov", picture, sound, options="-c:v v210 -c:a pcm_s24le -ac 2 -timecode 10:11:12;13")
        run_cudaj2k("encode", "in.mov", "in.mxf", "coder=classic", "max-frame-bytes=2000")
        run_cudaj2k("transcode", "in.mxf", "ht.mxf")
        run_cudaj2k("transcode", "ht.mxf", "back.mxf", "--coder", "classic")
        for name, is_ht in (("ht.mxf", True), ("back.mxf", False)):
            self.assertEqual(read_frames(name, "yuv422p10le"), read_frames("in.mxf", "yuv422p10le"))
            self.assertEqual(read_channels(name, 2), read_channels("in.mov", 2))
            self.assertEqual(probe_file(name)["format"]["tags"]["timecode"], "10:11:12;13")
            self.assertEqual(probe_file(name)["streams"][0]["r_frame_rate"], "30000/1001")
            self.assertEqual(run_ffmpeg(f"-i {name} -an -c copy -frames:v 1 -f rawvideo -")[6] == 0x40, is_ht)

    def test_cinema_frames_return_to_a_track_file(self) -> None:
        generate_file("in.mov", "testsrc2=s=128x64:r=24,trim=end_frame=2", options="-c:v v210")
        run_cudaj2k("encode", "in.mov", "in/%02d.j2c", "profile=dci")
        run_cudaj2k("transcode", "in/%02d.j2c", "ht.mxf")
        run_cudaj2k("transcode", "ht.mxf", "track.mxf", "--coder", "classic", "flavor=dcp")
        self.assertEqual(probe_file("track.mxf")["streams"][0]["profile"], "JPEG 2000 digital cinema 2K")
        self.assertEqual(read_frames("track.mxf", "xyz12le"), read_frames("in/%02d.j2c", "xyz12le"))

    def test_files_keep_their_numbers_and_take_the_form_of_the_extension(self) -> None:
        generate_file("in%d.jp2", "testsrc2=s=64x48,format=rgb24", options="-frames:v 3 -c:v jpeg2000 -pred 1 -start_number 7")
        run_cudaj2k("transcode", "in%d.jp2", "ht/%d.jph")
        run_cudaj2k("transcode", "ht/%d.jph", "raw/%d.j2c")
        run_cudaj2k("transcode", "raw/8.j2c", "back.jp2")
        self.assertEqual(sorted(os.listdir("ht")), ["7.jph", "8.jph", "9.jph"])
        self.assertEqual(Path("ht/8.jph").read_bytes()[20:24], b"jph ")
        self.assertEqual(Path("raw/8.j2c").read_bytes()[:2], b"\xff\x4f")
        self.assertEqual(Path("back.jp2").read_bytes()[20:24], b"jp2 ")
        for name in ("ht/8.jph", "raw/8.j2c", "back.jp2"):
            pixels = run_ffmpeg(f"-f j2k_pipe -i {name} -pix_fmt rgb24 -f rawvideo -")
            self.assertEqual(pixels, read_frames("in8.jp2", "rgb24"))

        os.truncate("in9.jp2", os.path.getsize("in9.jp2") - 50)
        self.expect_failure("frame 2: truncated", "transcode", "in%d.jp2", "out%d.jph")
        self.expect_failure("coder=classic, not ht", "transcode", "in7.jp2", "out.jp2", "--coder", "ht", status=2)

    def test_other_codecs_are_refused(self) -> None:
        generate_file("in.mov", "testsrc2=s=64x48,trim=end_frame=2", options="-c:v mjpeg")
        generate_file("in.png", "color=s=32x32", options="-frames:v 1")
        for name in ("in.mov", "in.png"):
            self.expect_failure("has no JPEG 2000 pictures", "transcode", name, "out.mxf")


class FaultsTest(ToolTest):
    def generate_movie(self, name: str, options: str = "") -> int:
        """Returns the file's size."""
        generate_file(name, "testsrc2=s=128x96:r=25:d=1,noise=alls=20:allf=t:all_seed=1", options=options)
        return os.path.getsize(name)

    def test_damaged_movies_are_errors(self) -> None:
        for name, options in {"h264.mp4": "-g 5", "h264.mkv": "-g 5", "prores.mov": "-c:v prores"}.items():
            with self.subTest(name):
                overwrite_bytes(name, self.generate_movie(name, options) // 2, bytes(4096))
                self.expect_failure(name, "encode", name, "out.mxf")

    def test_truncated_movies_are_errors(self) -> None:
        for name, options in {"in.mp4": "-movflags faststart", "in.mkv": "", "in.avi": ""}.items():
            os.truncate(name, self.generate_movie(name, options) - 1000)
            self.expect_failure(f"{name} is truncated", "imf", name, "out")

    def test_missing_files_and_decoders_are_errors(self) -> None:
        self.expect_failure("absent.mov: No such file", "dcp", "absent.mov", "out")
        generate_file("%d.png", "color=s=32x32", options="-frames:v 3")
        self.expect_failure("several frames", "encode", "%d.png", "new/out.j2c")
        os.remove("2.png")
        self.expect_failure("2.png is missing", "encode", "%d.png", "out.mxf")
        generate_file("in.mov", "color=s=32x32:d=0.1", "sine=d=0.1", options="-c:v prores -c:a pcm_alaw")
        movie = Path("in.mov").read_bytes()
        for tag in (b"apcn", b"alaw"):
            Path("unknown.mov").write_bytes(movie.replace(tag, b"qqqq"))
            self.expect_failure("no GStreamer decoder is installed", "imf", "unknown.mov", "out")

    def test_unsupported_codestream_is_refused_by_name(self) -> None:
        generate_file("in.png", "color=s=32x32", options="-frames:v 1")
        run_cudaj2k("encode", "in.png", "in.j2c")
        overwrite_bytes("in.j2c", 42, b"\x8f")  # The first component becomes signed, with 16 bits.
        codestream = Path("in.j2c").read_bytes()
        nlt_segment, cod_marker = bytes.fromhex("ff76 0006 0000 8f03"), b"\xff\x52"
        Path("in.j2c").write_bytes(codestream.replace(cod_marker, nlt_segment + cod_marker, 1))
        for command, output in (("decode", "out.png"), ("encode", "out.mxf"), ("imf", "out")):
            self.expect_failure("half-float samples", command, "in.j2c", output)

    def test_existing_output_is_kept(self) -> None:
        self.generate_movie("in.mov")
        os.mkdir("out")
        for name in ("out/ASSETMAP.xml", "out.mxf", "7.j2c"):
            Path(name).write_text("kept", encoding="ascii")
        for command, output in (("dcp", "out/"), ("encode", "out.mxf"), ("encode", "%d.j2c")):
            self.expect_failure("already exists", command, "in.mov", output)
        for name in ("out/ASSETMAP.xml", "out.mxf", "7.j2c"):
            self.assertEqual(Path(name).read_text(encoding="ascii"), "kept")

    def test_failed_writes_leave_nothing(self) -> None:
        def limit_file_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

        self.generate_movie("in.mov")
        run_cudaj2k("encode", "in.mov", "in.mxf")  # This also writes GStreamer's registry, which exceeds the limit.
        for call in ("imf out", "encode out.mxf", "encode %d.j2c", "decode %d.png", "decode %d.tif", "decode out.mov"):
            with self.subTest(call):
                command, output = call.split()
                self.expect_failure("too large", command, "in.mxf", output, before_start=limit_file_size)

    def test_interrupt_leaves_nothing(self) -> None:
        generate_file("in.mov", "color=s=32x32:r=1:d=500")
        with subprocess.Popen([CUDAJ2K, "dcp", "in.mov", "out"], stderr=subprocess.PIPE, encoding="utf-8") as process:
            while process.poll() is None and not any(Path().rglob("*.mxf")):
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            self.assertIn("interrupted", process.communicate()[1])
        self.assertEqual((process.returncode, os.listdir()), (1, ["in.mov"]))


if __name__ == "__main__":
    if not FFMPEG or subprocess.run(["gst-inspect-1.0", "--exists", "avdec_h264"], check=False).returncode != 0:
        print("skipped: CUDAJ2K_FFMPEG is not set, or gst-libav is not installed")
        sys.exit(77)
    unittest.main()
