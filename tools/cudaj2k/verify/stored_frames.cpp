#include "tools/cudaj2k/verify/stored_frames.h"

#include <algorithm>
#include <system_error>

#include "codec/api/stream_splitter.h"
#include "container/mxf/probe.h"

namespace j2k::tool {
namespace {

constexpr u16 kDefaultTimecodeRate = 24;

mxf::Timecode make_zero_timecode(FrameRate rate) {
  const u64 rounded_rate = (u64{rate.numerator} + rate.denominator / 2) / rate.denominator;
  return {.rounded_rate = rate.numerator == 0 ? kDefaultTimecodeRate : static_cast<u16>(rounded_rate)};
}

// Returns a part for each codestream of the file. A part without bytes stands for other data.
std::vector<mxf::Essence> split_codestream_file(const std::filesystem::path& path) {
  GError* raw_error = nullptr;
  GMappedFile* file = g_mapped_file_new(path.c_str(), FALSE, &raw_error);
  if (!file) throw Error(ErrorCode::invalid_argument, Handle<GError, g_error_free>(raw_error)->message);
  const std::span bytes(reinterpret_cast<u8*>(g_mapped_file_get_contents(file)), g_mapped_file_get_length(file));
  const std::shared_ptr<u8[]> storage(bytes.data(), [file](u8* /*data*/) { g_mapped_file_unref(file); });
  std::vector<mxf::Essence> parts;
  StreamSplitter splitter;
  splitter.push(bytes, true);
  while (const auto range = splitter.read_frame()) {
    const bool is_frame = range->kind == RangeKind::frame;
    parts.push_back({storage, bytes.subspan(range->offset, is_frame ? range->bytes.size() : 0)});
  }
  if (parts.empty()) parts.emplace_back();
  return parts;
}

StoredFrame make_codestream_frame(std::vector<mxf::Essence> parts) {
  StoredFrame frame;
  frame.has_trailing_data = parts.size() > 1 && parts.back().bytes.empty();
  if (frame.has_trailing_data) parts.pop_back();
  if (std::erase_if(parts, [](const mxf::Essence& part) { return part.bytes.empty(); }) != 0) {
    frame.error = Error(ErrorCode::malformed, parts.empty() ? "the data is not a JPEG 2000 codestream"
                                                            : "the file has other data before a codestream");
  }
  frame.parts = std::move(parts);
  return frame;
}

}  // namespace

StoredFrame StoredFrames::read_frame(u64 frame_index) const {
  StoredFrame frame;
  try {
    frame = load_frame(frame_index);
  } catch (const Error& error) {
    frame.error = error;
  } catch (const std::system_error& error) {
    frame.error = Error(ErrorCode::truncated, error.what());
  }
  return frame;
}

StoredFrames get_track_frames(const mxf::Reader& reader, size_t track_index, const std::string& name) {
  const mxf::FileDescription& file = reader.get_description();
  const mxf::Track& track = file.tracks[track_index];
  const FrameRate rate = to_frame_rate(track.frame_rate);
  const bool has_timecode = file.timecode && file.timecode->rounded_rate == make_zero_timecode(rate).rounded_rate;
  StoredFrames frames{name, reader.get_frame_count(track_index), rate,
                      has_timecode ? *file.timecode : make_zero_timecode(rate)};
  if (track.picture) {
    frames.is_stereoscopic = track.picture->is_stereoscopic;
    frames.labels = {.overrides = {}, .container = track.picture->metadata, .is_still_file = false};
  }
  frames.load_frame = [&reader, track_index](u64 index) { return StoredFrame{reader.read_frame(track_index, index)}; };
  return frames;
}

StoredFrames open_codestream_files(const Input& input, FrameRate frame_rate) {
  StoredFrames frames{input.location, input.files.size(), frame_rate, make_zero_timecode(frame_rate)};
  if (input.files.front() != input.location) {
    frames.load_frame = [&input](u64 index) {
      return make_codestream_frame(split_codestream_file(input.files[index]));
    };
    frames.get_file_name = [&input](u64 index) { return input.files[index].string(); };
    return frames;
  }
  std::vector<mxf::Essence> parts = split_codestream_file(input.location);
  if (parts.size() == 2 && parts[1].bytes.empty()) {
    frames.load_frame = [frame = make_codestream_frame(std::move(parts))](u64 /*index*/) { return frame; };
    return frames;
  }
  frames.frame_count = parts.size();
  frames.load_frame = [parts = std::move(parts)](u64 index) { return make_codestream_frame({parts[index]}); };
  return frames;
}

mxf::Reader open_mxf_input(const Input& input, const mxf::KeyMap& keys) {
  const auto source = mxf::open_file(input.files.front());
  std::vector<u8> start(std::min<u64>(source->get_size(), mxf::kProbeBytes));
  source->read(0, start);
  if (mxf::probe(start) == mxf::ProbeResult::not_mxf)
    throw Error(ErrorCode::unsupported, "the input is not a DCP, an IMF package, an MXF file or a JPEG 2000 file");
  return mxf::Reader(source, keys);
}

}  // namespace j2k::tool
