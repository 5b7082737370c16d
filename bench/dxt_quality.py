#!/usr/bin/env python3
"""Prints the quality table of docs/dxt.md: cudadxtenc against NVIDIA Texture Tools, both decoded by Pillow.

Requires numpy, Pillow, nvcompress, and gst-launch-1.0 with the plugin in GST_PLUGIN_PATH.
"""

import argparse
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 3840, 2160


def load_centre_crop(path: Path) -> Image.Image:
    picture = Image.open(path).convert("RGB")
    left, top = (picture.width - WIDTH) // 2, (picture.height - HEIGHT) // 2
    if left < 0 or top < 0:
        raise SystemExit(f"{path} is {picture.width}x{picture.height}, expected at least {WIDTH}x{HEIGHT}")
    return picture.crop((left, top, left + WIDTH, top + HEIGHT))


def compute_psnr(source: Image.Image, dds_path: Path) -> float:
    """Returns the PSNR in dB of the alpha channel if `source` has one, and otherwise of R, G and B."""
    channels = slice(3, 4) if source.mode == "RGBA" else slice(0, 3)
    errors = np.asarray(Image.open(dds_path).convert(source.mode), np.int32) - np.asarray(source)
    mean_squared_error = float(np.square(errors[..., channels]).mean())
    return 10 * math.log10(255**2 / mean_squared_error) if mean_squared_error else math.inf


def measure_encoders(source: Image.Image, output_directory: Path) -> list[float]:
    """Returns the PSNR of nvcompress with and without -fast, then of cudadxtenc with effort=fast and effort=best.

    An RGB `source` is encoded as DXT1, and an RGBA one as DXT5.
    """
    dxt_version = 5 if source.mode == "RGBA" else 1
    source.save(output_directory / "in.tga")
    (output_directory / "in.raw").write_bytes(source.tobytes())
    nvtt_command = f"nvcompress -nomips -nocuda -bc{3 if dxt_version == 5 else 1} {{}} in.tga out.dds"
    cudadxtenc_command = (
        f"gst-launch-1.0 filesrc location=in.raw ! rawvideoparse format={source.mode.lower()} width={WIDTH} "
        f"height={HEIGHT} ! cudadxtenc format=dxt{dxt_version} effort={{}} ! filesink location=out.dds"
    )
    psnr_values = []
    for command in (
        nvtt_command.format("-fast"),
        nvtt_command.format(""),
        cudadxtenc_command.format("fast"),
        cudadxtenc_command.format("best"),
    ):
        subprocess.run(command.split(), cwd=output_directory, check=True, stdout=subprocess.DEVNULL)
        psnr_values.append(compute_psnr(source, output_directory / "out.dds"))
        (output_directory / "out.dds").unlink()
    return psnr_values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path, help=f"image files of at least {WIDTH}x{HEIGHT}")
    pictures = parser.parse_args().pictures
    print("| Picture | Channels | NVTT `-fast` | NVTT | `fast` | `best` |\n| --- | --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as output_directory:
        for channels in ("DXT1 colour", "DXT5 alpha"):
            for path in pictures:
                source = load_centre_crop(path)
                if channels == "DXT5 alpha":
                    source.putalpha(source.getchannel("G"))
                psnr_columns = " | ".join(f"{psnr:.2f}" for psnr in measure_encoders(source, Path(output_directory)))
                print(f"| {path.stem} | {channels} | {psnr_columns} |", flush=True)


if __name__ == "__main__":
    main()
