// Runs OpenJPEG on one frame at a time, with its internal threads. The functions throw Error on failure.
#pragma once

#include "bench/machine.h"

namespace j2k::bench {

// Encodes a Part 1 codestream with OpenJPEG's rate control.
EncodedFrame encode_with_openjpeg(const Samples& samples, const PictureFormat& format, const Workload& workload,
                                  int thread_count);

// The returned frame refers to OpenJPEG's output planes, which have 32 bits per sample.
Frame decode_with_openjpeg(const EncodedFrame& codestream, const DecoderSettings& settings, int thread_count);

}  // namespace j2k::bench
