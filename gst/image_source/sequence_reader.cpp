#include "gst/image_source/sequence_reader.h"

#include <algorithm>
#include <utility>

#include "gst/common/caps/raw_caps.h"
#include "gst/image_source/image_caps.h"
#include "image/image_file.h"

namespace j2k {
namespace {

// More frames than cores keep the cores busy while some frames wait for the disk, the GPU or their turn.
unsigned choose_read_ahead_count(size_t frame_bytes) {
  constexpr size_t kMaxReadAheadBytes = size_t{1} << 31;
  const unsigned core_count = g_get_num_processors();
  return std::clamp<size_t>(kMaxReadAheadBytes / frame_bytes, 1, core_count + ceil_div(core_count, 2));
}

std::string describe_color_codes(const PictureMetadata& metadata) {
  return concatenate("primaries ", metadata.primaries, ", transfer function ", metadata.transfer, " and ",
                     metadata.range == ColorRange::limited ? "limited" : "full", " range");
}

void check_matches_sequence(const ImageHeader& header, const std::string& path, const ImageSequence& sequence) {
  const auto throw_mismatch = [&](const char* subject, const auto& actual, const auto& expected) {
    throw Error(ErrorCode::unsupported, path, ": ", subject, actual, ", but that of ", sequence.files.get_path(0),
                " is ", expected, ". It must not change within a sequence");
  };
  const ImageHeader& first = sequence.header;
  if (header.format != first.format) {
    const std::string actual = describe_image_format(header.format), expected = describe_image_format(first.format);
    throw_mismatch("the format is ", actual + (actual == expected ? " in another sample layout" : ""), expected);
  }
  const PictureMetadata metadata = resolve_image_metadata(header, sequence.overrides, path);
  if (metadata.primaries != sequence.metadata.primaries || metadata.transfer != sequence.metadata.transfer ||
      metadata.range != sequence.metadata.range) {
    throw_mismatch("the H.273 colorimetry is ", describe_color_codes(metadata),
                   describe_color_codes(sequence.metadata));
  }
  if (header.pixel_aspect_ratio != first.pixel_aspect_ratio)
    throw_mismatch("the pixel aspect ratio is ", header.pixel_aspect_ratio, first.pixel_aspect_ratio);
  if (header.has_premultiplied_alpha != first.has_premultiplied_alpha) {
    const auto get_name = [](const ImageHeader& h) { return h.has_premultiplied_alpha ? "premultiplied" : "straight"; };
    throw_mismatch("the alpha mode is ", get_name(header), get_name(first));
  }
}

}  // namespace

ImageSequence::ImageSequence(FileSequence file_sequence, const PictureMetadata& color_overrides)
    : files(std::move(file_sequence)),
      overrides(color_overrides),
      header(ImageFile(files.get_path(0)).get_header()),
      metadata(resolve_image_metadata(header, overrides, files.get_path(0))) {}

SequenceReader::SequenceReader(const ImageSequence& sequence, const Backend& backend, const GstCaps* caps,
                               unsigned max_frames_in_flight)
    : sequence_(sequence), backend_(backend) {
  const PictureFormat& image = sequence.header.format;
  gst_video_info_from_caps(&video_.info, caps);
  video_.format = to_picture_format(GST_VIDEO_INFO_FORMAT(&video_.info), image.width, image.height);
  const bool is_host = !has_cuda_memory_feature(caps);
  size_t host_bytes = is_host ? video_.info.size : 0;
  if (!is_host || video_.format != image) {
    // The range selects how gray of 10 or 12 bits is extended to 16. No colour is converted.
    const PictureMetadata metadata{.range = sequence.metadata.range};
    converter_.emplace(backend.get_device(), PictureDescription{image, metadata},
                       PictureDescription{video_.format, metadata});
    host_bytes += get_contiguous_picture_bytes(image);
  }
  const unsigned count = max_frames_in_flight != 0 ? max_frames_in_flight : choose_read_ahead_count(host_bytes);
  staging_memory_.resize(std::min<u64>(count, sequence.files.get_frame_count()));
}

GstFlowReturn SequenceReader::start_reads(const FrameRange& range, GstBufferPool* pool) {
  const auto get_frame_number = [&](size_t index) { return range.next + static_cast<i64>(index) * range.step; };
  if (stop_source_.stop_requested() || (!pending_reads_.empty() && (pending_reads_.front().frame_number != range.next ||
                                                                    pending_reads_.back().frame_number !=
                                                                        get_frame_number(pending_reads_.size() - 1)))) {
    discard_pending_reads();
  }
  while (pending_reads_.size() < std::min<u64>(range.frame_count, get_max_frames_in_flight())) {
    // Waiting for a buffer would withhold the frames that are being read.
    GstBufferPoolAcquireParams params{};
    if (!pending_reads_.empty()) params.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT;
    GstBuffer* buffer = nullptr;
    const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(pool, &buffer, &params);
    if (flow != GST_FLOW_OK) return pending_reads_.empty() ? flow : GST_FLOW_OK;
    const i64 frame_number = get_frame_number(pending_reads_.size());
    pending_reads_.push_back({frame_number, std::async(std::launch::async, &SequenceReader::read_frame, this,
                                                       frame_number, BufferPtr(buffer), stop_source_.get_token())});
  }
  return GST_FLOW_OK;
}

ImageFrame SequenceReader::finish_read(const std::stop_token& stop_token) {
  const std::stop_callback cancel_reads(stop_token, [this] { stop_source_.request_stop(); });
  std::future<ImageFrame> frame = std::move(pending_reads_.front().frame);
  pending_reads_.pop_front();
  return frame.get();
}

void SequenceReader::discard_pending_reads() {
  stop_source_.request_stop();
  pending_reads_.clear();  // The destructor of each future waits for its thread.
  stop_source_ = {};
}

ImageFrame SequenceReader::read_frame(i64 frame_number, BufferPtr buffer, const std::stop_token& stop_token) {
  const std::string path = sequence_.files.get_path(frame_number);
  ImageFile file(path, stop_token);
  check_matches_sequence(file.get_header(), path, sequence_);
  if (!converter_) {
    const Clipping clipping =
        file.read_samples(MappedPicture(buffer.get(), video_, GST_MAP_WRITE, nullptr, stats_).get_picture());
    return {std::move(buffer), clipping};
  }
  const PictureFormat& format = sequence_.header.format;
  Allocation& memory = staging_memory_[frame_number % staging_memory_.size()];
  if (!memory) memory = backend_.get_device()->allocate_pinned(get_contiguous_picture_bytes(format));
  const Picture source = make_contiguous_picture(format, memory.get());
  const Clipping clipping = file.read_samples(source);
  const MappedPicture target(buffer.get(), video_, GST_MAP_WRITE, backend_.get_cuda_context(), stats_);
  converter_->submit(source, target.get_picture()).get();
  return {std::move(buffer), clipping};
}

}  // namespace j2k
