// Runs OpenJPEG on in-memory codestreams, for the tests and the benchmark.
#pragma once

#include <openjpeg.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "codec/api/image_info.h"

namespace j2k::openjpeg {

using Image = std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)>;

// Returns the whole image, ignoring `settings.region`, or null on failure. `on_message` receives warnings and errors.
Image decode(std::span<const uint8_t> stream, const DecoderSettings& settings, int thread_count,
             opj_msg_callback on_message = nullptr, OPJ_CODEC_FORMAT format = OPJ_CODEC_J2K);

// Returns nullopt if OpenJPEG rejects `parameters` or `options`.
std::optional<std::vector<uint8_t>> encode(const Image& image, opj_cparameters_t parameters, int thread_count,
                                           std::vector<const char*> options = {});

}  // namespace j2k::openjpeg
