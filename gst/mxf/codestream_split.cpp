#include "gst/mxf/codestream_split.h"

#include "codec/api/stream_splitter.h"
#include "container/mxf/writer.h"
#include "gst/common/memory/buffer_map.h"

namespace j2k {
namespace {

// The encoder and the demuxer put each field in a memory of its own, and a map of the whole buffer would copy both.
bool has_codestream_per_memory(GstBuffer* buffer) {
  for (guint index = 0; index < gst_buffer_n_memory(buffer); ++index) {
    const BufferMap map(buffer, GST_MAP_READ, index, 1);
    if (!starts_with_soc(map.get_bytes()) || !starts_frame(map.get_bytes())) return false;
  }
  return true;
}

}  // namespace

std::vector<BufferPtr> split_codestreams(GstBuffer* buffer) {
  std::vector<BufferPtr> codestreams;
  const bool is_split = has_codestream_per_memory(buffer);
  for (guint index = 0; index < (is_split ? gst_buffer_n_memory(buffer) : 1); ++index) {
    const BufferPtr chunk(gst_buffer_new());
    gst_buffer_append_memory(chunk.get(), gst_buffer_get_memory_range(buffer, index, is_split ? 1 : -1));
    const BufferMap map(chunk.get(), GST_MAP_READ);
    StreamSplitter splitter;
    splitter.push(map.get_bytes(), true);
    while (const auto frame = splitter.read_frame()) {
      if (frame->kind != RangeKind::frame) continue;
      const std::span<const u8> codestream = mxf::find_codestream(frame->bytes);
      const u64 offset = frame->offset + (codestream.data() - frame->bytes.data());
      codestreams.emplace_back(gst_buffer_copy_region(chunk.get(), GST_BUFFER_COPY_MEMORY, offset, codestream.size()));
    }
  }
  return codestreams;
}

}  // namespace j2k
