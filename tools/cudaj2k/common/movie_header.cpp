#include "tools/cudaj2k/common/movie_header.h"

#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <string_view>
#include <vector>

#include "codec/api/runtime.h"
#include "gst/common/gst_ptr.h"

namespace j2k::tool {
namespace {

// The payload of a box is the bytes [begin, end).
struct QuickTimeBox {
  std::string type;
  uint64_t begin = 0, end = 0;
};

// Bytes beyond the end of the file read as zeros.
class MovieFile {
 public:
  explicit MovieFile(const std::filesystem::path& path)
      : file_(path, std::ios::binary), size_(std::filesystem::file_size(path)) {}

  uint64_t get_size() const { return size_; }

  std::string read_text(uint64_t offset, size_t byte_count) {
    std::string bytes(byte_count, '\0');
    file_.clear();
    if (offset < size_) file_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

  uint64_t read_big_endian(uint64_t offset, size_t byte_count) {
    uint64_t value = 0;
    for (const char byte : read_text(offset, byte_count)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  // The last box may extend beyond `parent`.
  std::vector<QuickTimeBox> list_boxes(const QuickTimeBox& parent) {
    constexpr size_t kMaxBoxCount = 1 << 20;
    std::vector<QuickTimeBox> boxes;
    const uint64_t end = std::min(parent.end, size_);
    for (uint64_t offset = parent.begin; offset < end && end - offset >= 8 && boxes.size() < kMaxBoxCount;) {
      const uint64_t size_field = read_big_endian(offset, 4), header_size = size_field == 1 ? 16 : 8;
      const uint64_t size = size_field == 1 ? read_big_endian(offset + 8, 8) : size_field;
      if (size < header_size || size > UINT64_MAX - offset) break;
      boxes.push_back({read_text(offset + 4, 4), offset + header_size, offset + size});
      offset += size;
    }
    return boxes;
  }

  // Returns the first box of each type in `path`, each inside the previous one, or an empty box.
  QuickTimeBox find_box(QuickTimeBox box, std::initializer_list<std::string_view> path) {
    for (const std::string_view type : path) {
      const std::vector<QuickTimeBox> children = list_boxes(box);
      const auto child = std::ranges::find(children, type, &QuickTimeBox::type);
      box = child == children.end() ? QuickTimeBox{} : *child;
    }
    return box;
  }

  // Returns an empty box unless the file is QuickTime or MP4.
  QuickTimeBox get_root_box() {
    constexpr std::array<std::string_view, 6> kFirstTypes = {"ftyp", "moov", "mdat", "wide", "free", "jP  "};
    return std::ranges::count(kFirstTypes, read_text(4, 4)) > 0 ? QuickTimeBox{"", 0, size_} : QuickTimeBox{};
  }

  // Returns the `stbl` box of each track.
  std::vector<QuickTimeBox> list_sample_tables() {
    std::vector<QuickTimeBox> tables;
    for (const QuickTimeBox& box : list_boxes(find_box(get_root_box(), {"moov"}))) {
      if (box.type == "trak") tables.push_back(find_box(box, {"mdia", "minf", "stbl"}));
    }
    return tables;
  }

  QuickTimeBox find_first_sample_entry(const QuickTimeBox& sample_table) {
    QuickTimeBox descriptions = find_box(sample_table, {"stsd"});
    descriptions.begin += 8;  // The version, the flags and the entry count.
    const std::vector<QuickTimeBox> entries = list_boxes(descriptions);
    return entries.empty() ? QuickTimeBox{} : entries[0];
  }

 private:
  std::ifstream file_;
  uint64_t size_;
};

// Returns the end of the EBML element at `offset`, or 0 if its size is unknown. Its ID has 4 bytes.
uint64_t read_ebml_element_end(MovieFile& file, uint64_t offset) {
  const size_t length = std::min(8, std::countl_zero(static_cast<uint8_t>(file.read_big_endian(offset + 4, 1))) + 1);
  const uint64_t mask = (uint64_t{1} << (7 * length)) - 1, size = file.read_big_endian(offset + 4, length) & mask;
  return size == mask ? 0 : offset + 4 + length + size;
}

// Returns 0 if the header does not declare it.
uint64_t read_min_file_size(MovieFile& file) {
  const std::string signature = file.read_text(0, 4);
  if (signature == "\x1A\x45\xDF\xA3") return read_ebml_element_end(file, read_ebml_element_end(file, 0));
  if (signature == "RIFF") {
    // A writer that cannot seek leaves a value near 2^31 or 2^32. Some writers count the first 8 bytes, and some do
    // not.
    const uint32_t size = std::byteswap(static_cast<uint32_t>(file.read_big_endian(4, 4)));
    return size < 0x7FFF0000 ? size : 0;
  }
  if (signature == "\x06\x0E\x2B\x34") {
    // The offset of the footer, in the header partition pack after its BER length (ST 377-1).
    const uint64_t length_byte = file.read_big_endian(16, 1);
    return file.read_big_endian(17 + (length_byte > 0x80 ? length_byte - 0x80 : 0) + 24, 8);
  }
  // Some cameras append data that is not a box.
  const std::vector<QuickTimeBox> boxes = file.list_boxes(file.get_root_box());
  return !boxes.empty() && (boxes.back().type == "mdat" || boxes.back().type.starts_with("moo")) ? boxes.back().end : 0;
}

}  // namespace

void require_complete_movie(const std::filesystem::path& path) {
  MovieFile file(path);
  if (const uint64_t min_size = read_min_file_size(file); file.get_size() < min_size) {
    throw Error(ErrorCode::truncated, path.string(), " is truncated: it has ", file.get_size(),
                " bytes, but its header declares at least ", min_size);
  }
}

// QuickTime File Format, "Timecode Sample Description". The track's first sample is a frame count.
std::optional<std::string> read_quicktime_timecode(const std::filesystem::path& path) {
  MovieFile file(path);
  for (const QuickTimeBox& table : file.list_sample_tables()) {
    const QuickTimeBox entry = file.find_first_sample_entry(table);
    const QuickTimeBox offsets = file.find_box(table, {"stco"}), long_offsets = file.find_box(table, {"co64"});
    if (entry.type != "tmcd" || (offsets.type.empty() && long_offsets.type.empty())) continue;
    const bool is_drop_frame = (file.read_big_endian(entry.begin + 12, 4) & 1) != 0;
    const auto frames_per_second = static_cast<guint>(file.read_big_endian(entry.begin + 24, 1));
    if (frames_per_second == 0 || (is_drop_frame && frames_per_second != 30 && frames_per_second != 60)) continue;
    const uint64_t sample_offset = offsets.type.empty() ? file.read_big_endian(long_offsets.begin + 8, 8)
                                                        : file.read_big_endian(offsets.begin + 8, 4);
    const Handle<GstVideoTimeCode, gst_video_time_code_free> timecode(gst_video_time_code_new(
        is_drop_frame ? frames_per_second * 1000 : frames_per_second, is_drop_frame ? 1001 : 1, nullptr,
        is_drop_frame ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : GST_VIDEO_TIME_CODE_FLAGS_NONE, 0, 0, 0, 0, 0));
    gst_video_time_code_add_frames(timecode.get(), static_cast<gint64>(file.read_big_endian(sample_offset, 4)));
    return StringPtr(gst_video_time_code_to_string(timecode.get())).get();
  }
  return std::nullopt;
}

// Apple Technical Note TN2162. qtdemux knows only the values 9 and 14.
std::optional<std::string> read_quicktime_field_order(const std::filesystem::path& path) {
  constexpr uint64_t kVisualSampleEntryBytes = 78;
  MovieFile file(path);
  for (const QuickTimeBox& table : file.list_sample_tables()) {
    QuickTimeBox entry = file.find_first_sample_entry(table);
    entry.begin += kVisualSampleEntryBytes;
    const QuickTimeBox box = file.find_box(entry, {"fiel"});
    const uint64_t value = box.type.empty() ? 0 : file.read_big_endian(box.begin, 2);
    if (value == 0x0201 || value == 0x0209) return "top-field-first";
    if (value == 0x0206 || value == 0x020E) return "bottom-field-first";
  }
  return std::nullopt;
}

void replace_quicktime_surround_tags(std::span<uint8_t> bytes) {
  // The box type, the version and flags, the layout tag and the bitmap.
  constexpr std::string_view kTaggedLayout("chan\0\0\0\0\0\x79\0\x06\0\0\0\0", 16),
      kBitmapLayout("chan\0\0\0\0\0\x01\0\0\0\0\0\x3F", 16);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.size() < 8 || text.substr(4, 4) != "moov") return;
  for (size_t offset = text.find(kTaggedLayout); offset != std::string_view::npos;
       offset = text.find(kTaggedLayout, offset))
    std::ranges::copy(kBitmapLayout, &bytes[offset]);
}

}  // namespace j2k::tool
