#include "tools/cudaj2k/convert/frame_files.h"

#include <gst/video/video.h>
#include <png.h>
#include <tiffio.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <deque>
#include <future>

#include "codec/api/picture_metadata.h"
#include "codec/pixel/icc_writer.h"
#include "gst/common/memory/buffer_map.h"
#include "image/file_sequence.h"
#include "tools/cudaj2k/common/input.h"

namespace j2k::tool {
namespace {

[[noreturn]] void throw_write_error(const std::filesystem::path& path) {
  throw Error(ErrorCode::device_failure, "cannot write ", path.filename().string(), ": ", std::strerror(errno));
}

using OutputFile = Handle<std::FILE, std::fclose>;

OutputFile create_file(const std::filesystem::path& path) {
  OutputFile file(std::fopen(path.c_str(), "wb"));
  if (!file) throw_write_error(path);
  return file;
}

void close_file(OutputFile file, const std::filesystem::path& path) {
  if (std::ferror(file.get()) != 0 || std::fclose(file.release()) != 0) throw_write_error(path);
}

// The rows of a frame, with the components of each pixel in order.
class InterleavedRows {
 public:
  InterleavedRows(GstBuffer* buffer, const GstCaps* caps) {
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps) || !gst_video_frame_map(&frame_, &info, buffer, GST_MAP_READ))
      throw Error(ErrorCode::internal, "a decoded frame cannot be mapped");
    row_.resize(size_t{get_width()} * get_component_count() * get_depth() / 8);
  }
  ~InterleavedRows() { gst_video_frame_unmap(&frame_); }
  InterleavedRows(const InterleavedRows&) = delete;
  InterleavedRows& operator=(const InterleavedRows&) = delete;

  uint32_t get_width() const { return frame_.info.width; }
  uint32_t get_height() const { return frame_.info.height; }
  uint32_t get_depth() const { return GST_VIDEO_FRAME_COMP_DEPTH(&frame_, 0); }
  uint32_t get_component_count() const { return GST_VIDEO_FRAME_N_COMPONENTS(&frame_); }

  // Returns the H.273 codes of a picture that is not sRGB, which readers assume.
  std::optional<PictureMetadata> find_color_codes() const {
    const GstVideoColorimetry& colorimetry = frame_.info.colorimetry;
    PictureMetadata codes{.primaries = static_cast<uint16_t>(gst_video_color_primaries_to_iso(colorimetry.primaries)),
                          .transfer = static_cast<uint16_t>(gst_video_transfer_function_to_iso(colorimetry.transfer))};
    if (codes.primaries == kUnspecifiedCode || codes.transfer == kUnspecifiedCode) return std::nullopt;
    if (codes.primaries == kPrimariesBt709 && codes.transfer == kTransferSrgb) return std::nullopt;
    return codes;
  }

  bool has_power_curve() const {
    const GstVideoTransferFunction transfer = frame_.info.colorimetry.transfer;
    return transfer != GST_VIDEO_TRANSFER_SMPTE2084 && transfer != GST_VIDEO_TRANSFER_ARIB_STD_B67 &&
           transfer != GST_VIDEO_TRANSFER_LOG100 && transfer != GST_VIDEO_TRANSFER_LOG316;
  }

  // The result is valid until the next call.
  uint8_t* read_row(uint32_t y) {
    get_depth() == 8 ? copy_row<1>(y) : copy_row<2>(y);
    return row_.data();
  }

 private:
  template <size_t kSampleBytes>
  void copy_row(size_t y) {
    const size_t width = get_width(), component_count = get_component_count();
    for (size_t component = 0; component < component_count; ++component) {
      const uint8_t* source =
          GST_VIDEO_FRAME_COMP_DATA(&frame_, component) + y * GST_VIDEO_FRAME_COMP_STRIDE(&frame_, component);
      const size_t pixel_stride = GST_VIDEO_FRAME_COMP_PSTRIDE(&frame_, component);
      uint8_t* target = row_.data() + component * kSampleBytes;
      for (size_t x = 0; x < width; ++x)
        std::memcpy(target + x * component_count * kSampleBytes, source + x * pixel_stride, kSampleBytes);
    }
  }

  GstVideoFrame frame_{};
  std::vector<uint8_t> row_;
};

// libpng reports errors with longjmp, so no object here has a destructor.
bool encode_png(png_structp png, png_infop info, std::FILE* file, InterleavedRows& rows) {
  if (setjmp(png_jmpbuf(png))) return false;  // NOLINT(modernize-avoid-setjmp-longjmp)
  png_init_io(png, file);
  png_set_compression_level(png, 1);
  const uint32_t component_count = rows.get_component_count();
  const int color_type = component_count == 1   ? PNG_COLOR_TYPE_GRAY
                         : component_count == 3 ? PNG_COLOR_TYPE_RGB
                                                : PNG_COLOR_TYPE_RGBA;
  png_set_IHDR(png, info, rows.get_width(), rows.get_height(), static_cast<int>(rows.get_depth()), color_type,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  if (const std::optional<PictureMetadata> codes = rows.find_color_codes()) {
    const std::array<png_byte, 4> chunk = {static_cast<png_byte>(codes->primaries),
                                           static_cast<png_byte>(codes->transfer), kMatrixIdentity,
                                           1};  // The last is the full-range flag.
    png_write_chunk(png, reinterpret_cast<png_const_bytep>("cICP"), chunk.data(), chunk.size());
  }
  png_set_swap(png);
  for (uint32_t y = 0; y < rows.get_height(); ++y) png_write_row(png, rows.read_row(y));
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

GstElement* add_file_sink(Pipeline& pipeline, const StagedOutput& output, const std::string& location,
                          uint32_t first_index, const FrameWriter& write_frame) {
  constexpr size_t kMaxThreadCount = 16;
  const size_t thread_count = std::min<size_t>(kMaxThreadCount, g_get_num_processors());
  const std::optional<std::string> pattern = to_sequence_pattern(location);
  const FileSequence sequence(pattern.value_or(escape_percent_signs(location)), first_index, first_index);
  const auto writes = std::make_shared<std::deque<std::future<void>>>();
  GstElement* sink = pipeline.add_element("fakesink", {{"enable-last-sample", "false"}});
  pipeline.add_probe(sink, "sink", GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                     [=, &output, frame_index = uint64_t{0}](GstPad* pad, GstPadProbeInfo* info) mutable {
                       const bool is_frame = GST_IS_BUFFER(info->data);
                       if (!is_frame && GST_EVENT_TYPE(info->data) != GST_EVENT_EOS) return GST_PAD_PROBE_OK;
                       while (writes->size() >= (is_frame ? thread_count : 1)) {
                         std::future<void> oldest_write = std::move(writes->front());
                         writes->pop_front();
                         oldest_write.get();
                       }
                       if (!is_frame) return GST_PAD_PROBE_OK;
                       if (!pattern && frame_index > 0) {
                         throw Error(ErrorCode::invalid_argument, "the input has several frames, but ", location,
                                     " is one file; put %06d in its name");
                       }
                       const std::filesystem::path path = sequence.get_path(frame_index++);
                       require_unused_path(path);
                       // The frame returns to its pool as soon as it is written.
                       writes->push_back(std::async(
                           std::launch::async,
                           [write_frame, path = output.get_path(path)](BufferPtr frame, CapsPtr caps) {
                             write_frame(frame.get(), caps.get(), path);
                           },
                           BufferPtr(gst_buffer_ref(GST_BUFFER(info->data))), CapsPtr(gst_pad_get_current_caps(pad))));
                       return GST_PAD_PROBE_OK;
                     });
  return sink;
}

void write_buffer_file(GstBuffer* frame, const GstCaps* /*caps*/, const std::filesystem::path& path) {
  OutputFile file = create_file(path);
  for (guint i = 0; i < gst_buffer_n_memory(frame); ++i) {
    const BufferMap map(frame, GST_MAP_READ, i, 1);
    std::fwrite(map.get_bytes().data(), 1, map.get_bytes().size(), file.get());
  }
  close_file(std::move(file), path);
}

void write_png_file(GstBuffer* frame, const GstCaps* caps, const std::filesystem::path& path) {
  InterleavedRows rows(frame, caps);
  OutputFile file = create_file(path);
  const auto on_error = [](png_structp png, png_const_charp /*message*/) { png_longjmp(png, 1); };
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, nullptr);
  png_infop info = png_create_info_struct(png);
  const bool is_written = info && encode_png(png, info, file.get(), rows);
  png_destroy_write_struct(&png, &info);
  if (!is_written) throw_write_error(path);
  close_file(std::move(file), path);
}

void write_tiff_file(GstBuffer* frame, const GstCaps* caps, const std::filesystem::path& path) {
  InterleavedRows rows(frame, caps);
  const Handle<TIFFOpenOptions, TIFFOpenOptionsFree> options(TIFFOpenOptionsAlloc());
  const auto ignore_message = [](TIFF*, void*, const char*, const char*, va_list) {
    return 1;
  };  // errno has the cause.
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), ignore_message, nullptr);
  const Handle<TIFF, TIFFClose> file(TIFFOpenExt(path.c_str(), "w", options.get()));
  if (!file) throw_write_error(path);
  TIFF* tiff = file.get();
  const uint32_t component_count = rows.get_component_count();
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, rows.get_width());
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, rows.get_height());
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, rows.get_depth());
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, component_count);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, component_count == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 64U);
  if (const uint16_t alpha_type = EXTRASAMPLE_UNASSALPHA; component_count == 4)
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha_type);
  if (const auto codes = rows.find_color_codes(); codes && component_count > 1 && rows.has_power_curve()) {
    const std::vector<uint8_t> profile = write_icc_profile(to_colorimetry(*codes));
    TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(profile.size()), profile.data());
  }
  for (uint32_t y = 0; y < rows.get_height(); ++y) {
    if (TIFFWriteScanline(tiff, rows.read_row(y), y, 0) < 0) throw_write_error(path);
  }
  if (TIFFFlush(tiff) == 0) throw_write_error(path);
}

}  // namespace j2k::tool
