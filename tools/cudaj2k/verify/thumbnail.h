// Small JPEG pictures of damaged frames.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "codec/api/picture_metadata.h"
#include "codec/api/runtime.h"

namespace j2k::tool {

// Returns what the decoder recovers of `codestream`, or nothing if it has no picture that can be shown as RGB.
std::vector<u8> make_thumbnail(const std::shared_ptr<Device>& device, std::span<const u8> codestream,
                               const ExternalLabels& labels);

}  // namespace j2k::tool
