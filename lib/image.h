// The object that cudaj2k_inspect returns.
#pragma once

#include <vector>

#include "codec/api/image_info.h"
#include "lib/arguments.h"
#include "lib/cudaj2k.h"

namespace j2k::lib {

// The caller receives a pointer to the cudaj2k_image base, whose fields point to the private members.
class Image : public cudaj2k_image {
 public:
  Image(std::span<const uint8_t> bytes, const DecoderOptions& options);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  const ImageInfo& get_info() const { return info_; }
  uint64_t get_max_device_memory() const { return options_.max_device_memory; }
  DecoderSettings make_decoder_settings(const Format& output) const;

 private:
  DecoderOptions options_;
  ImageInfo info_;
  uint32_t discardable_level_count_;
  PictureMetadata metadata_;
  cudaj2k_metadata c_metadata_;
  std::vector<cudaj2k_component> components_;
  std::vector<cudaj2k_size> sizes_;
  cudaj2k_format format_{};
};

}  // namespace j2k::lib
