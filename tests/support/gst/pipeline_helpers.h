// Support for the tests that use GStreamer's standard elements and FFmpeg.
#pragma once

#include <string>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {

// Skips the program unless all of these space-separated elements are installed.
void require_elements(const std::string& names);

// Skips the program unless FFmpeg 7 or later, which decodes HT, is installed. CUDAJ2K_FFMPEG overrides its path.
void require_ffmpeg();

// Changes to a new temporary directory, which is removed at exit unless a test has failed.
void enter_temporary_directory();

// These fail the test on an error.
void run_pipeline(const std::string& description);
PipelineResult play_frames(const std::string& description, size_t expected_frame_count);
void run_ffmpeg(const std::string& arguments);
Bytes read_file(const char* path);

}  // namespace j2k::test
