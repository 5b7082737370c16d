// The benchmark's workloads. Generated codestreams have kDwtLevelCount decomposition levels.
#pragma once

#include <gst/video/video.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codec/api/dxt_settings.h"
#include "codec/api/image_info.h"

namespace j2k::bench {

enum class Mode : uint8_t { main, extended, live, cpu, jobs, quality };
enum class Coder : uint8_t { ht, part1 };
enum class Content : uint8_t { pictures, noise, flat };
enum class HostMemory : uint8_t { pinned, pageable };

// A case of the RFC 9828 elements. Video has 59.94 frames or fields per second.
struct RtpLink {
  bool uses_udp = true;     // Otherwise the payloader and the depayloader are linked directly, and run at full speed.
  bool is_paced = true;     // Otherwise each frame is one burst.
  bool is_batched = false;  // udpbatchsink and udpbatchsrc replace udpsink and udpsrc.
  bool has_sound = false;   // Both streams then pass through rtpbin.
  uint32_t mtu = 1400;
  const char* colorimetry = "bt709";
  const char* field_order = nullptr;  // Null for progressive video.
};

struct Workload {
  std::string name;
  GstVideoFormat format = GST_VIDEO_FORMAT_UNKNOWN;
  uint32_t width = 0, height = 0;
  Coder coder = Coder::ht;
  uint32_t block_width = 0, block_height = 0;
  size_t frame_bytes = 0;  // Target size of a lossy frame; 0 means lossless.
  // Direction::encode_rate uses the DCI profile, which has six decomposition levels at 4K.
  bool uses_dci_profile = false;
  bool is_transcoded = false;  // Adds Direction::to_ht and Direction::to_part1.

  Content content = Content::pictures;
  bool has_half_floats = false;  // Only the library codes them. `format` has 16-bit planes.
  uint32_t repeat_count = 1;     // The frame repeats its picture this many times in x and y.
  uint32_t tile_size = 0, precinct_size = 0;
  // If nonzero, cudaj2k writes this many quality layers, and Direction::encode_rate is measured in any mode.
  uint32_t encoded_layer_count = 0;
  bool is_short_run = false;            // Selects fewer pictures, a short baseline sweep and no latency run.
  std::string reference_workload = {};  // Name of the workload that the cost per pixel is compared with.

  // If set, the workload encodes DXT textures, and has no decoding run and no baseline.
  std::optional<DxtSettings> dxt = {};

  // If nonzero, this many encoder and decoder pairs run in real time, instead of separate measurements.
  size_t live_pair_count = 0;
  // If nonzero, one pair processes this many frames at full speed while its memory use is recorded.
  size_t soak_frame_count = 0;
  bool is_startup = false;  // Measures only the time to the first frame.
  std::optional<RtpLink> rtp = {};

  // A non-default value in any of the following members makes the workload decode-only.
  bool bypass = false;
  uint32_t layer_count = 1;
  std::string codestream_path = {};    // If set, this file also determines `format` and the frame size.
  bool has_horizontal_levels = false;  // Part 2's DFS, lossless. `format` has three 8-bit planes.
  uint32_t reduce = 0;
  bool decodes_region = false;  // Decodes the central quarter of the frame area.
  HostMemory codestream_memory = HostMemory::pinned;

  bool is_lossless() const { return frame_bytes == 0 && !dxt; }
  bool has_baseline() const { return !has_half_floats && !has_horizontal_levels; }
  bool needs_openjpeg() const { return bypass || layer_count > 1; }
  bool is_decode_only() const {
    return needs_openjpeg() || !codestream_path.empty() || has_horizontal_levels || reduce > 0 || decodes_region ||
           codestream_memory == HostMemory::pageable;
  }
  DecoderSettings make_decoder_settings() const;
  // Returns a copy with `width` and `height` divided by `divisor`, at the same bits per pixel.
  Workload make_downscaled(uint32_t divisor) const;
};

inline constexpr uint32_t kDwtLevelCount = 5;
inline constexpr int kFrameRate = 24;

// `vector_directory` contains codestreams from other encoders. It may be an empty string.
std::vector<Workload> make_workloads(Mode mode, const std::string& vector_directory);

}  // namespace j2k::bench
