#!/usr/bin/env python3
"""Encodes RGB frames losslessly from Python, decodes them, and verifies the result. Needs PyGObject."""

# mypy: disable-error-code="import-not-found, import-untyped"
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

WIDTH, HEIGHT = 320, 180


def run_pipeline(description: str, inputs: list[bytes]) -> list[bytes]:
    """Pushes each input into a pipeline as a buffer, and returns the output buffers."""
    pipeline = Gst.parse_launch(f"appsrc name=source ! {description} ! appsink name=sink sync=false")
    source, sink = pipeline.get_by_name("source"), pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for data in inputs:
            source.emit("push-buffer", Gst.Buffer.new_wrapped(data))
        outputs: list[bytes] = []
        while len(outputs) < len(inputs):
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                buffer = sample.get_buffer()
                outputs.append(buffer.extract_dup(0, buffer.get_size()))
            elif message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                raise RuntimeError(message.parse_error()[0].message)
        return outputs
    finally:
        pipeline.set_state(Gst.State.NULL)


def main() -> int:
    Gst.init([])
    frames = [bytes((i // 7 + 9 * n) % 256 for i in range(3 * WIDTH * HEIGHT)) for n in range(4)]
    raw_caps = f"video/x-raw,format=RGB,width={WIDTH},height={HEIGHT},framerate=24/1"
    codestreams = run_pipeline(f"{raw_caps} ! cudaj2kenc ! image/x-jpc", frames)
    is_exact = run_pipeline("cudaj2kdec strict=true ! video/x-raw,format=RGB", codestreams) == frames
    print(f"{len(frames)} frames in {sum(map(len, codestreams))} bytes: {'exact' if is_exact else 'WRONG'}")
    return 0 if is_exact else 1


if __name__ == "__main__":
    sys.exit(main())
