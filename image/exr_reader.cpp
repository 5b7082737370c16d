// Reads the first part of an OpenEXR file with OpenEXRCore, as 16-bit linear samples.
#include <openexr.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

#include "image/color_labels.h"
#include "image/format_reader.h"

namespace j2k {
namespace {

// Writes `values` as 16-bit samples, `sample_stride` bytes apart. Negative values and NaN become 0.
Clipping quantise_exr_values(std::span<const float> values, u8* target, size_t sample_stride) {
  u32 clipped_count = 0;
  for (const float value : values) {
    clipped_count += value > 1 ? 1 : 0;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): the value is not negative, and the sum is exact.
    const auto sample = static_cast<u16>(std::min(std::max(0.0F, value), 1.0F) * 65535.0 + 0.5);
    std::memcpy(target, &sample, sizeof(sample));
    target += sample_stride;
  }
  return clipped_count > 0 ? Clipping::clipped : Clipping::none;
}

// A rectangle in the file's pixel coordinates. The ends are exclusive.
struct ExrWindow {
  i64 x = 0, y = 0, end_x = 0, end_y = 0;

  bool is_empty() const { return x >= end_x || y >= end_y; }
  ExrWindow intersect(const ExrWindow& other) const {
    return {std::max(x, other.x), std::max(y, other.y), std::min(end_x, other.end_x), std::min(end_y, other.end_y)};
  }
  bool operator==(const ExrWindow&) const = default;
};

class ExrReader final : public FormatReader {
 public:
  explicit ExrReader(InputFile& file) : file_(file) {
    open_file();
    check_result(exr_get_storage(handles_.context, 0, &storage_));
    if (storage_ != EXR_STORAGE_SCANLINE && storage_ != EXR_STORAGE_TILED)
      throw Error(ErrorCode::unsupported, "unsupported OpenEXR file: it has deep data");
    data_window_ = read_window(exr_get_data_window);
    display_window_ = read_window(exr_get_display_window);
    select_channels();
    const FrameSize size(display_window_.end_x - display_window_.x, display_window_.end_y - display_window_.y);
    const u32 channel_count = channel_names_.size();
    // These layouts are those of raw video formats.
    header_.format =
        channel_count == 4 ? make_interleaved_format(size, 4, 4, 16) : make_planar_format(size, channel_count, 16);
    header_.has_premultiplied_alpha = has_alpha(header_.format);
    read_labels();
    float aspect_ratio = 1;
    check_result(exr_get_pixel_aspect_ratio(handles_.context, 0, &aspect_ratio));
    if (std::isnormal(aspect_ratio) && aspect_ratio > 0) header_.pixel_aspect_ratio = aspect_ratio;
  }

  Clipping read_samples(const Picture& target) override {
    if (data_window_.intersect(display_window_) != display_window_) clear_picture(target);
    i32 chunk_width = data_window_.end_x - data_window_.x, chunk_height = 0;
    const bool is_tiled = storage_ == EXR_STORAGE_TILED;
    check_result(is_tiled ? exr_get_tile_sizes(handles_.context, 0, 0, 0, &chunk_width, &chunk_height)
                          : exr_get_scanlines_per_chunk(handles_.context, 0, &chunk_height));
    check_image_size(chunk_width, chunk_height);
    for (i64 y = data_window_.y, tile_y = 0; y < data_window_.end_y; y += chunk_height, ++tile_y) {
      for (i64 x = data_window_.x, tile_x = 0; x < data_window_.end_x; x += chunk_width, ++tile_x) {
        if (ExrWindow{x, y, x + chunk_width, y + chunk_height}.intersect(display_window_).is_empty()) continue;
        exr_chunk_info_t chunk{};
        check_result(is_tiled ? exr_read_tile_chunk_info(handles_.context, 0, tile_x, tile_y, 0, 0, &chunk)
                              : exr_read_scanline_chunk_info(handles_.context, 0, y, &chunk));
        decode_chunk(chunk);
        store_chunk({x, y, x + chunk.width, y + chunk.height}, target);
      }
    }
    return clipping_;
  }

 private:
  struct Handles {
    ~Handles() {
      if (decoder.context) exr_decoding_destroy(context, &decoder);
      if (context) exr_finish(&context);
    }

    exr_context_t context = nullptr;
    exr_decode_pipeline_t decoder{};
  };

  static void record_error(exr_const_context_t context, exr_result_t /*code*/, const char* message) {
    void* reader = nullptr;
    if (context && exr_get_user_data(context, &reader) == EXR_ERR_SUCCESS && reader)
      static_cast<ExrReader*>(reader)->error_message_ = message;
  }

  void check_result(exr_result_t result) {
    if (result != EXR_ERR_SUCCESS) {
      throw Error(ErrorCode::malformed, "invalid or truncated OpenEXR file: ",
                  error_message_.empty() ? exr_get_default_error_message(result) : error_message_);
    }
    error_message_.clear();
  }

  void open_file() {
    exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
    options.user_data = this;
    options.error_handler_fn = record_error;
    options.read_fn = [](exr_const_context_t, void* reader, void* target, u64 byte_count, u64 offset,
                         exr_stream_error_func_ptr_t) -> i64 {
      return static_cast<ExrReader*>(reader)->file_.read(offset, {static_cast<u8*>(target), byte_count});
    };
    options.size_fn = [](exr_const_context_t, void* reader) -> i64 {
      return static_cast<ExrReader*>(reader)->file_.get_size();
    };
    check_result(exr_start_read(&handles_.context, "OpenEXR", &options));
  }

  ExrWindow read_window(exr_result_t (*get_window)(exr_const_context_t, int, exr_attr_box2i_t*)) {
    exr_attr_box2i_t box{};
    check_result(get_window(handles_.context, 0, &box));
    const ExrWindow window{box.min.x, box.min.y, i64{box.max.x} + 1, i64{box.max.y} + 1};
    check_image_size(window.end_x - window.x, window.end_y - window.y);
    return window;
  }

  void select_channels() {
    const exr_attr_chlist_t* list = nullptr;
    check_result(exr_get_channels(handles_.context, 0, &list));
    const std::span channels(list->entries, list->num_channels);
    const auto get_name = [](const exr_attr_chlist_entry_t& channel) { return std::string_view(channel.name.str); };
    const auto has_channel = [&](std::string_view name) { return std::ranges::contains(channels, name, get_name); };
    if (has_channel("R") && has_channel("G") && has_channel("B")) {
      channel_names_ = {"R", "G", "B"};
    } else if (has_channel("Y") && !has_channel("RY")) {
      channel_names_ = {"Y"};
    } else {
      std::string names;
      for (const auto& channel : channels.first(std::min<size_t>(channels.size(), 16)))
        names += concatenate(names.empty() ? "" : ", ", get_name(channel));
      throw Error(ErrorCode::unsupported, "unsupported OpenEXR file: its channels are ", names,
                  "; expected R, G and B, or Y without chroma");
    }
    if (has_channel("A")) channel_names_.emplace_back("A");
    for (const std::string_view name : channel_names_) {
      const exr_attr_chlist_entry_t& channel = *std::ranges::find(channels, name, get_name);
      if (channel.pixel_type == EXR_PIXEL_UINT || channel.x_sampling != 1 || channel.y_sampling != 1) {
        throw Error(ErrorCode::unsupported, "unsupported OpenEXR file: channel ", name,
                    channel.pixel_type == EXR_PIXEL_UINT ? " has integer samples" : " is subsampled");
      }
    }
  }

  const exr_attribute_t* find_attribute(const char* name, exr_attribute_type_t type) const {
    const exr_attribute_t* attribute = nullptr;
    const bool is_found = exr_get_attribute_by_name(handles_.context, 0, name, &attribute) == EXR_ERR_SUCCESS;
    return is_found && attribute->type == type ? attribute : nullptr;
  }

  void read_labels() {
    ColorLabels& labels = header_.labels;
    labels.metadata.transfer = kTransferLinear;
    if (const exr_attribute_t* attribute = find_attribute("chromaticities", EXR_ATTR_CHROMATICITIES)) {
      const exr_attr_chromaticities_t& c = *attribute->chromaticities;
      apply_chromaticities(labels, {c.red_x, c.red_y, c.green_x, c.green_y, c.blue_x, c.blue_y, c.white_x, c.white_y});
    } else if (const exr_attribute_t* identifier = find_attribute("colorInteropID", EXR_ATTR_STRING)) {
      const std::string_view name(identifier->string->str, identifier->string->length);
      if (name.starts_with("lin_p3d65_")) {
        labels.metadata.primaries = kPrimariesDisplayP3;
      } else if (name.starts_with("lin_rec2020_")) {
        labels.metadata.primaries = kPrimariesBt2020;
      } else if (!name.starts_with("lin_rec709_") && name != "unknown" && name != "data") {
        labels.unidentified_color_space = concatenate("the colorInteropID ", name);
      }
    }
  }

  void clear_picture(const Picture& target) const {
    for (const Plane& plane : target.planes) {
      const size_t row_bytes = size_t{header_.format.width} * header_.format.components[0].sample_stride;
      for (size_t y = 0; y < header_.format.height; ++y) std::memset(get_row(plane, y), 0, row_bytes);
    }
  }

  // Fills `chunk_values_` with one plane for each selected channel.
  void decode_chunk(const exr_chunk_info_t& chunk) {
    exr_decode_pipeline_t& decoder = handles_.decoder;
    check_result(
        (decoder.context ? exr_decoding_update : exr_decoding_initialize)(handles_.context, 0, &chunk, &decoder));
    const size_t pixel_count = static_cast<size_t>(chunk.width) * chunk.height;
    chunk_values_.resize(pixel_count * channel_names_.size());
    for (exr_coding_channel_info_t& channel : std::span(decoder.channels, decoder.channel_count)) {
      const size_t index = std::ranges::find(channel_names_, channel.channel_name) - channel_names_.begin();
      channel.decode_to_ptr =
          index < channel_names_.size() ? reinterpret_cast<u8*>(&chunk_values_[index * pixel_count]) : nullptr;
      channel.user_data_type = EXR_PIXEL_FLOAT;
      channel.user_bytes_per_element = channel.user_pixel_stride = sizeof(float);
      channel.user_line_stride = chunk.width * sizeof(float);
    }
    check_result(exr_decoding_choose_default_routines(handles_.context, 0, &decoder));
    check_result(exr_decoding_run(handles_.context, 0, &decoder));
  }

  void store_chunk(const ExrWindow& chunk, const Picture& target) {
    const ExrWindow visible = chunk.intersect(display_window_);
    if (visible.is_empty()) return;
    const i64 width = chunk.end_x - chunk.x, height = chunk.end_y - chunk.y;
    for (size_t index = 0; index < channel_names_.size(); ++index) {
      const ComponentFormat& component = header_.format.components[index];
      for (i64 y = visible.y; y < visible.end_y; ++y) {
        const auto values =
            std::span(chunk_values_)
                .subspan((index * height + y - chunk.y) * width + visible.x - chunk.x, visible.end_x - visible.x);
        u8* samples = get_row(target.planes[component.plane_index], y - display_window_.y) + component.offset +
                      (visible.x - display_window_.x) * component.sample_stride;
        clipping_ = std::max(clipping_, quantise_exr_values(values, samples, component.sample_stride));
      }
    }
  }

  InputFile& file_;
  std::string error_message_;
  Handles handles_;
  exr_storage_t storage_ = EXR_STORAGE_SCANLINE;
  ExrWindow data_window_, display_window_;
  std::vector<std::string_view> channel_names_;  // In component order.
  std::vector<float> chunk_values_;
  Clipping clipping_ = Clipping::none;
};

}  // namespace

std::unique_ptr<FormatReader> make_exr_reader(InputFile& file) { return std::make_unique<ExrReader>(file); }

}  // namespace j2k
