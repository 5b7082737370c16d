// Writes each frame to a file of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "tools/cudaj2k/common/pipeline.h"
#include "tools/cudaj2k/convert/staged_output.h"

namespace j2k::tool {

// Several calls run concurrently. It throws on failure.
using FrameWriter = std::function<void(GstBuffer* frame, const GstCaps* caps, const std::filesystem::path& path)>;

// Returns a sink that writes into `output`. `location` is a sequence that starts at `first_index`, or else one file,
// for which a second frame is an error.
GstElement* add_file_sink(Pipeline& pipeline, const StagedOutput& output, const std::string& location,
                          uint32_t first_index, const FrameWriter& write_frame);

// These are FrameWriters. The image writers take 8-bit or little-endian 16-bit grey, RGB or RGBA, and store the
// colorimetry as far as the file format can.
void write_buffer_file(GstBuffer* frame, const GstCaps* caps, const std::filesystem::path& path);
void write_png_file(GstBuffer* frame, const GstCaps* caps, const std::filesystem::path& path);
void write_tiff_file(GstBuffer* frame, const GstCaps* caps, const std::filesystem::path& path);

}  // namespace j2k::tool
