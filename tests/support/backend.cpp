#include "tests/support/backend.h"

#include <glib.h>

#include <algorithm>
#include <deque>

#include "codec/decoder/decode_worker.h"
#include "tests/support/poisoned_device.h"

namespace j2k::test {
namespace {

constexpr u8 kPoison = 0xA5;

// If CUDAJ2K_SEEDS names a directory, saves a small `stream` there as a seed for the fuzzers.
void save_fuzz_seed(const Bytes& stream) {
  const char* seed_directory = g_getenv("CUDAJ2K_SEEDS");
  if (seed_directory == nullptr || stream.size() > 4096) return;
  const g_autofree gchar* name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, stream.data(), stream.size());
  const g_autofree gchar* path = g_build_filename(seed_directory, name, nullptr);
  g_assert_true(g_file_set_contents_full(path, reinterpret_cast<const gchar*>(stream.data()),
                                         static_cast<gssize>(stream.size()), G_FILE_SET_CONTENTS_NONE, 0644, nullptr));
}

}  // namespace

std::shared_ptr<Device>& get_test_device() {
  static std::shared_ptr<Device> device;
  return device;
}

std::vector<u32> get_seeds(u32 first, u32 end) {
  const char* step_text = g_getenv("CUDAJ2K_SEED_STEP");
  guint64 seed_step = 1;
  g_assert_true(step_text == nullptr || g_ascii_string_to_unsigned(step_text, 10, 1, G_MAXUINT16, &seed_step, nullptr));
  std::vector<u32> seed_list;
  for (u32 seed = first; seed < end; seed += seed_step) seed_list.push_back(seed);
  return seed_list;
}

PlaneLayout PlaneLayout::make_random(Random& random) {
  PlaneLayout plane_layout{.on_device = !random.one_in(4)};
  if (random.one_in(2)) return plane_layout;
  return {random.next_int(0, 19), random.pick({0U, random.next_int(0, 70)}), random.pick({1U, 2U, 4U, 16U}),
          plane_layout.on_device};
}

TestPicture::TestPicture(Device& device, const PictureFormat& format, const PlaneLayout& plane_layout)
    : device_(device), format_(format), offset_(plane_layout.offset) {
  picture_.memory = plane_layout.on_device && !device.is_host() ? Memory::device : Memory::host;
  for (const auto& [row_bytes, row_count] : format.get_plane_sizes()) {
    const size_t pitch = round_up(row_bytes + plane_layout.padding, plane_layout.alignment);
    const size_t size = pitch * (row_count - 1) + row_bytes;
    u8* data = host_planes_.emplace_back(offset_ + size, kPoison).data();
    if (picture_.memory == Memory::device) data = device_planes_.emplace_back(device.allocate(offset_ + size)).get();
    picture_.planes.push_back({data + offset_, static_cast<ptrdiff_t>(pitch), size});
  }
  copy_planes(CopyKind::to_device);
}

u32 TestPicture::SampleWord::get_value() const {
  u32 value = 0;
  for (u32 index = 0; index < byte_count; ++index) value |= u32{get_byte(index)} << 8 * index;
  return value;
}

TestPicture::SampleWord TestPicture::locate_word(const ComponentFormat& component, u32 x, u32 y) {
  u8* row = &host_planes_[component.plane_index][offset_ + y * picture_.planes[component.plane_index].pitch];
  const size_t sample_offset = size_t{x} * component.sample_stride + component.offset;
  const auto [slots_per_word, is_big_endian, shift] = format_.packing;
  if (!format_.is_packed()) return {row + sample_offset, component.word_bytes, component.shift, is_big_endian};
  return {row + sample_offset / slots_per_word * 4, 4, static_cast<u32>(sample_offset % slots_per_word * 10 + shift),
          is_big_endian};
}

void TestPicture::copy_planes(CopyKind direction) {
  Stats stats;
  const auto stream = device_.make_stream(stats);
  for (size_t plane = 0; plane < device_planes_.size(); ++plane) {
    u8* destination = device_planes_[plane].get();
    u8* source = host_planes_[plane].data();
    if (direction == CopyKind::to_host) std::swap(destination, source);
    stream->copy({.direction = direction, .to = destination, .from = source, .bytes = host_planes_[plane].size()});
  }
  stream->synchronize(true);
}

void TestPicture::write_image(const Image& image) {
  for (size_t c = 0; c < image.size(); ++c) {
    const ComponentFormat& component_format = format_.components[c];
    const u32 field_bits = format_.is_packed() ? format_.get_slot_bits(component_format)
                                               : 8 * component_format.word_bytes - component_format.shift;
    const u32 field_mask = (1U << field_bits) - 1;
    for (u32 i = 0; i < image[c].samples.size(); ++i) {
      const SampleWord word = locate_word(component_format, i % image[c].width, i / image[c].width);
      const u32 bits =
          static_cast<u32>(image[c].samples[i]) - (component_format.is_signed ? 1U << (component_format.depth - 1) : 0);
      const u32 value = (word.get_value() & ~(field_mask << word.shift)) | (bits & field_mask) << word.shift;
      for (u32 index = 0; index < word.byte_count; ++index) word.get_byte(index) = value >> 8 * index;
    }
  }
  copy_planes(CopyKind::to_device);
}

Image TestPicture::read_image() {
  copy_planes(CopyKind::to_host);
  const auto read_component = [&](const ComponentFormat& component_format) {
    Component component{ceil_div(format_.width, component_format.sub_x),
                        ceil_div(format_.height, component_format.sub_y),
                        component_format.depth,
                        {}};
    for (u32 i = 0; i < component.width * component.height; ++i) {
      const SampleWord word = locate_word(component_format, i % component.width, i / component.width);
      const u32 mask = (1U << component_format.depth) - 1;
      const u32 sign = component_format.is_signed ? 1U << (component_format.depth - 1) : 0;
      const u32 sample = (word.get_value() >> word.shift & mask) ^ sign;
      if (!format_.is_packed())
        g_assert_cmpuint(word.get_value(), ==,
                         (sample - sign) << word.shift & ((1U << 8 * component_format.word_bytes) - 1));
      component.samples.push_back(static_cast<i32>(sample));
    }
    return component;
  };
  Image image;
  for (const ComponentFormat& component_format : format_.components) image.push_back(read_component(component_format));
  if (format_.padding_component)
    g_assert_cmpint(std::ranges::min(read_component(*format_.padding_component).samples), ==, 255);
  const std::vector<PlaneSize> plane_sizes = format_.get_plane_sizes();
  for (size_t plane = 0; plane < host_planes_.size(); ++plane) {
    const auto is_unmodified = [&](size_t begin, size_t end) {
      return std::all_of(host_planes_[plane].data() + begin, host_planes_[plane].data() + end,
                         [](u8 byte) { return byte == kPoison; });
    };
    const size_t pitch = picture_.planes[plane].pitch;
    const size_t row_bytes = plane_sizes[plane].row_bytes;
    g_assert_true(is_unmodified(0, offset_));
    for (size_t row_offset = offset_; row_offset + pitch < host_planes_[plane].size(); row_offset += pitch)
      g_assert_true(is_unmodified(row_offset + row_bytes, row_offset + pitch));
  }
  return image;
}

LoggedEncoding encode_with_log(const std::shared_ptr<Device>& device, const Image& image, const PictureFormat& format,
                               const EncoderSettings& settings, RateTarget rate, const PlaneLayout& plane_layout) {
  TestPicture input(*device, format, plane_layout);
  input.write_image(image);
  LoggedEncoding encoding;
  const Logger logger{[] { return true; },
                      [&](const std::source_location&, const std::string& message) {
                        if (message.contains("encoding all blocks")) ++encoding.whole_encoding_count;
                      }};
  Encoder encoder(device, format, settings, std::make_shared<Stats>(), logger);
  encoding.stream = to_bytes(encoder.submit(input.get_picture(), rate).get());
  return encoding;
}

Bytes encode(const Image& image, const PictureFormat& format, const EncoderSettings& settings, RateTarget rate,
             const PlaneLayout& plane_layout) {
  Bytes stream = encode_with_log(get_test_device(), image, format, settings, rate, plane_layout).stream;
  if (!get_test_device()->is_host())
    g_assert_true(stream == encode_with_log(make_poisoned_cpu_device(0x5A), image, format, settings, rate).stream);
  return stream;
}

DecodedImage decode_on_device(const std::shared_ptr<Device>& device, const Bytes& stream, const PictureFormat& format,
                              const PlaneLayout& plane_layout, const DecoderSettings& settings) {
  TestPicture output(*device, format, plane_layout);
  const DecodeResult result =
      Decoder(device, read_image_info(stream, settings), format, settings).submit(stream, output.get_picture()).get();
  return {output.read_image(), result.codestream_error};
}

DecodedImage decode(const Bytes& stream, const PictureFormat& format, const PlaneLayout& plane_layout,
                    const DecoderSettings& settings) {
  save_fuzz_seed(stream);
  DecodedImage result = decode_on_device(get_test_device(), stream, format, plane_layout, settings);
  if (!get_test_device()->is_host()) {
    const DecodedImage reference = decode_on_device(make_poisoned_cpu_device(0x5A), stream, format, {}, settings);
    g_assert_cmpint(compute_peak_error(result.image, reference.image), ==, 0);
    g_assert_true(result.codestream_error.has_value() == reference.codestream_error.has_value());
  }
  return result;
}

Image decode(const Bytes& stream, const DecoderSettings& settings) {
  const ImageInfo info = read_image_info(stream, settings);
  DecodedImage result = decode(stream, make_planar_format(info), {}, settings);
  if (result.codestream_error) g_error("%s", result.codestream_error->what());
  for (size_t c = 0; c < info.components.size(); ++c) {
    result.image[c] = crop_component(result.image[c], {{0, info.components[c].width}, {0, info.components[c].height}});
  }
  return result.image;
}

void expect_batch_decodes(const std::vector<Image>& images, const std::vector<Bytes>& streams,
                          size_t sub_batch_frames) {
  const ImageInfo info = read_image_info(streams[0]);
  const DecoderConfig config(info, make_planar_format(info), {});
  std::deque<TestPicture> pictures;
  std::vector<DecodeWorker::Task> batch;
  batch.reserve(streams.size());
  for (const Bytes& stream : streams)
    batch.push_back(
        {.request = {stream, pictures.emplace_back(*get_test_device(), config.format, PlaneLayout{}).get_picture()}});
  Stats stats;
  PeakCapacities peak_capacities;
  SharedBufferPool coefficient_pool(*get_test_device(), 1);
  DecodeWorker(*get_test_device(), stats, config, peak_capacities, coefficient_pool, sub_batch_frames)
      .run(batch, false);
  g_assert_cmpuint(stats.damaged_frame_count, ==, 0);
  for (size_t frame = 0; frame < images.size(); ++frame)
    g_assert_cmpint(compute_peak_error(pictures[frame].read_image(), images[frame]), ==, 0);
}

void expect_error(ErrorCode code, const std::string& substring, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.get_code() == code && std::string(error.what()).contains(substring)) return;
    g_error("expected '%s', got '%s' (code %d)", substring.c_str(), error.what(), static_cast<int>(error.get_code()));
  }
  g_error("expected '%s', got no error", substring.c_str());
}

}  // namespace j2k::test
