#include "tests/support/gst/frames.h"

#include <random>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

// GstVideoFormatInfo has no component offsets for these formats, so their samples are accessed with its pack and unpack
// functions.
bool needs_unpacking(const GstVideoInfo& info) {
  const GstVideoFormatInfo& format = *info.finfo;
  return format.n_planes == 1 && format.n_components > 1 && format.poffset[0] == format.poffset[1];
}

// Visits the samples in unpacked rows of four 16-bit words per pixel. The v210 width is rounded up to a 6-pixel group.
template <class Visit>
void for_each_unpacked_sample(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags access, Visit visit) {
  GstVideoFrame frame;
  fail_unless(gst_video_frame_map(&frame, &info, buffer, access));
  const GstVideoFormatInfo* format = info.finfo;
  const int width = format->format == GST_VIDEO_FORMAT_v210 ? (info.width + 5) / 6 * 6 : info.width;
  for (int y = 0; y < info.height; ++y) {
    std::vector<guint16> row(4 * (width + 1));
    if (access == GST_MAP_READ)
      format->unpack_func(format, GST_VIDEO_PACK_FLAG_TRUNCATE_RANGE, row.data(), frame.data, frame.info.stride, 0, y,
                          width);
    for (guint c = 0; c < format->n_components; ++c) {
      for (int x = 0; x < info.width; x += 1 << format->w_sub[c]) {
        visit(c, reinterpret_cast<guint8*>(&row[4 * x + (c + 1) % 4]), true, 16 - format->depth[c]);
      }
    }
    if (access == GST_MAP_WRITE)
      format->pack_func(format, GST_VIDEO_PACK_FLAG_NONE, row.data(), 0, frame.data, frame.info.stride,
                        GST_VIDEO_CHROMA_SITE_UNKNOWN, y, width);
  }
  gst_video_frame_unmap(&frame);
}

// Calls `visit(component, address, is_16bit, shift)` for each sample, in the order of Samples.
template <class Visit>
void for_each_sample(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags access, Visit visit) {
  if (needs_unpacking(info)) return for_each_unpacked_sample(buffer, info, access, visit);
  GstVideoFrame frame;
  fail_unless(gst_video_frame_map(&frame, &info, buffer, access));
  const bool is_big_endian = g_str_has_suffix(info.finfo->name, "BE");
  for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS(&frame); ++c) {
    // GstVideoFormatInfo gives Cr an offset of one byte in P010 and related formats, but the actual offset is one word.
    const int offset_correction = info.finfo->depth[c] > 8 && info.finfo->poffset[c] == 1 ? 1 : 0;
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&frame, c); ++y) {
      guint8* row =
          GST_VIDEO_FRAME_COMP_DATA(&frame, c) + offset_correction + y * GST_VIDEO_FRAME_COMP_STRIDE(&frame, c);
      for (int x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH(&frame, c); ++x) {
        guint8* address = row + x * GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, c);
        if (!is_big_endian) {
          visit(c, address, info.finfo->depth[c] > 8, info.finfo->shift[c]);
          continue;
        }
        guint8 swapped[] = {address[1], address[0]};
        visit(c, swapped, true, info.finfo->shift[c]);
        if (access == GST_MAP_WRITE) GST_WRITE_UINT16_BE(address, GST_READ_UINT16_LE(swapped));
      }
    }
  }
  gst_video_frame_unmap(&frame);
}

}  // namespace

GstVideoInfo make_video_info(GstVideoFormat format, int width, int height) {
  GstVideoInfo info;
  fail_unless(gst_video_info_set_format(&info, format, width, height));
  info.fps_n = GST_SECOND / kFrameDuration;
  return info;
}

CapsPtr make_video_caps(const GstVideoInfo& info) { return CapsPtr(gst_video_info_to_caps(&info)); }

GstVideoInfo make_padded_info(GstVideoInfo info) {
  info.size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info); ++plane) {
    gint components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(info.finfo, plane, components);
    info.offset[plane] = info.size + 3;
    info.stride[plane] += 5 + 2 * plane;
    info.size = info.offset[plane] + info.stride[plane] * GST_VIDEO_INFO_COMP_HEIGHT(&info, components[0]);
  }
  return info;
}

void add_video_meta(GstBuffer* buffer, GstVideoInfo layout) {
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&layout), layout.width,
                                 layout.height, GST_VIDEO_INFO_N_PLANES(&layout), layout.offset, layout.stride);
}

Samples make_noise(const GstVideoInfo& info, int frame_index) {
  std::mt19937 random(frame_index);
  Samples samples(GST_VIDEO_INFO_N_COMPONENTS(&info));
  for (size_t c = 0; c < samples.size(); ++c) {
    samples[c].resize(GST_VIDEO_INFO_COMP_WIDTH(&info, c) * GST_VIDEO_INFO_COMP_HEIGHT(&info, c));
    for (int& sample : samples[c]) sample = random() >> (32 - GST_VIDEO_INFO_COMP_DEPTH(&info, c));
  }
  return samples;
}

void write_samples(GstBuffer* buffer, const GstVideoInfo& info, const Samples& samples) {
  std::vector<size_t> next_indices(samples.size());
  for_each_sample(buffer, info, GST_MAP_WRITE, [&](guint c, guint8* address, bool is_16bit, guint shift) {
    const int word = samples[c][next_indices[c]++] << shift;
    address[0] = word;
    if (is_16bit) address[1] = word >> 8;
  });
}

Samples read_samples(GstBuffer* buffer, const GstVideoInfo& info) {
  Samples samples(GST_VIDEO_INFO_N_COMPONENTS(&info));
  for_each_sample(buffer, info, GST_MAP_READ, [&](guint c, const guint8* address, bool is_16bit, guint shift) {
    samples[c].push_back((address[0] | (is_16bit ? address[1] << 8 : 0)) >> shift);
  });
  return samples;
}

BufferPtr make_frame(const GstVideoInfo& info, int frame_index) {
  BufferPtr buffer = make_buffer(Bytes(info.size, kPoison));
  write_samples(buffer.get(), info, make_noise(info, frame_index));
  set_timestamps(buffer.get(), frame_index);
  return buffer;
}

void set_timestamps(GstBuffer* buffer, int frame_index) {
  GST_BUFFER_PTS(buffer) = frame_index * kFrameDuration;
  GST_BUFFER_DURATION(buffer) = kFrameDuration;
}

Bytes copy_buffer_bytes(GstBuffer* buffer) {
  Bytes bytes(gst_buffer_get_size(buffer));
  gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  return bytes;
}

BufferPtr make_buffer(const Bytes& bytes) {
  return BufferPtr(bytes.empty() ? gst_buffer_new() : gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

}  // namespace j2k::test
