#include "gst/common/codestream_box.h"

namespace j2k {
namespace {

constexpr gsize kBoxTypeOffset = 4;
constexpr char kCodestreamBox[4] = {'j', 'p', '2', 'c'};

}  // namespace

void prepend_box_header(GstBuffer* codestream) {
  const std::vector<uint8_t> header = write_codestream_box_header(gst_buffer_get_size(codestream));
  gst_buffer_prepend_memory(codestream, gst_allocator_alloc(nullptr, header.size(), nullptr));
  gst_buffer_fill(codestream, 0, header.data(), header.size());
}

guint get_data_memory_index(GstBuffer* buffer) {
  const bool has_header = gst_buffer_n_memory(buffer) > 1 &&
                          gst_buffer_peek_memory(buffer, 0)->size == kBoxHeaderBytes &&
                          gst_buffer_memcmp(buffer, kBoxTypeOffset, kCodestreamBox, sizeof kCodestreamBox) == 0;
  return has_header ? 1 : 0;
}

}  // namespace j2k
