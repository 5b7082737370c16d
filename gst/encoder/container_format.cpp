#include "gst/encoder/container_format.h"

#include <algorithm>

#include "codec/api/file_header.h"
#include "gst/common/caps/coded_caps.h"
#include "gst/common/codestream_box.h"

namespace j2k {
namespace {

constexpr const char* kFileMediaType = "image/jp2";

}  // namespace

CapsPtr append_file_caps(CapsPtr caps) {
  GstStructure* file = gst_structure_copy(gst_caps_get_structure(caps.get(), 0));
  gst_structure_set_name(file, kFileMediaType);
  gst_caps_append_structure(caps.get(), file);
  return caps;
}

ContainerFormat choose_container(const GstCaps* acceptable) {
  for (guint i = 0; i < gst_caps_get_size(acceptable); ++i) {
    if (gst_structure_has_name(gst_caps_get_structure(acceptable, i), kFileMediaType)) continue;
    return has_codestream_box(CapsPtr(gst_caps_copy_nth(acceptable, i)).get()) ? ContainerFormat::box
                                                                               : ContainerFormat::bare;
  }
  return ContainerFormat::file;
}

BufferPtr make_file_header(const PictureDescription& coded, bool is_ht) {
  const std::vector<uint8_t> bytes = write_file_header(coded, is_ht);
  return BufferPtr(gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

RateTarget compute_codestream_rate(RateTarget buffer_rate, unsigned codestream_count, ContainerFormat container,
                                   GstBuffer* header, size_t reserved_bytes) {
  if (buffer_rate.max_bytes == 0) return buffer_rate;
  const uint64_t overhead_bytes = reserved_bytes + (container != ContainerFormat::bare ? kBoxHeaderBytes : 0) +
                                  (container == ContainerFormat::file ? gst_buffer_get_size(header) : 0);
  buffer_rate.max_bytes = std::max(buffer_rate.max_bytes / codestream_count, overhead_bytes + 1) - overhead_bytes;
  return buffer_rate;
}

void wrap_codestreams(GstBuffer* buffer, ContainerFormat container, GstBuffer* header) {
  if (container == ContainerFormat::bare) return;
  BufferPtr second_field;
  if (gst_buffer_n_memory(buffer) > 1) {
    second_field.reset(gst_buffer_new());
    gst_buffer_append_memory(second_field.get(), gst_buffer_get_memory(buffer, 1));
    gst_buffer_remove_memory(buffer, 1);
    prepend_box_header(second_field.get());
  }
  prepend_box_header(buffer);
  if (second_field) gst_buffer_copy_into(buffer, second_field.get(), GST_BUFFER_COPY_MEMORY, 0, -1);
  if (container == ContainerFormat::file) gst_buffer_prepend_memory(buffer, gst_buffer_get_memory(header, 0));
}

}  // namespace j2k
