// The mapped codestream of a frame, or those of its fields.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "codec/api/image_info.h"
#include "gst/common/codestream_box.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/decoder/field_pairer.h"

namespace j2k {

struct CodedFrame {
  explicit CodedFrame(GstBuffer* input) : buffer(gst_buffer_ref(input)), fields(FieldPair::from_buffer(input)) {
    if (fields) {
      for (const guint field_index : {0, 1}) maps[field_index].emplace(input, GST_MAP_READ, field_index, 1);
    } else {
      maps[0].emplace(input, GST_MAP_READ, get_data_memory_index(input));
    }
  }

  std::span<const uint8_t> get_codestream(int field_index = 0) const { return maps[field_index]->get_bytes(); }
  // Returns how many more resolutions all of its codestreams allow to discard.
  uint32_t count_discardable_levels(const DecoderSettings& settings) const {
    const uint32_t count = j2k::count_discardable_levels(get_codestream(), settings);
    return fields ? std::min(count, j2k::count_discardable_levels(get_codestream(1), settings)) : count;
  }
  // Returns nullopt for a frame that is one codestream.
  std::optional<GstVideoFieldOrder> get_flagged_field_order() const {
    return fields ? std::optional(fields->flagged_order) : std::nullopt;
  }

  BufferPtr buffer;
  bool is_replacement = false;  // This is an earlier frame, which is decoded again for one that is lost.
  std::optional<FieldPair> fields;
  std::array<std::optional<BufferMap>, 2> maps;
};

}  // namespace j2k
