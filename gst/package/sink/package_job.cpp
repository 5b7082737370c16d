#include "gst/package/sink/package_job.h"

#include <gst/audio/audio.h>

#include <future>

#include "container/package/writer/constraints.h"
#include "gst/common/timeline.h"
#include "gst/package/package_errors.h"

namespace j2k {
namespace {

constexpr const char *kPictureFileName = "picture.mxf", *kSoundFileName = "sound.mxf";
constexpr uint32_t kDcpSampleRate = 48000;

struct JobCancelled {};

}  // namespace

PackageJob::PackageJob(Sink sink, package::PackageSettings settings, const std::filesystem::path& location)
    : sink_(sink), settings_(std::move(settings)), directory_(location) {
  sink_.picture_branch.add_file_sink(directory_.get_path() / kPictureFileName);
  sink_.sound_branch.add_file_sink(directory_.get_path() / kSoundFileName);
  finisher_ = std::thread([this] {
    try {
      finish_package();
    } catch (const JobCancelled&) {
      return;
    } catch (const std::exception& exception) {
      post_package_error(sink_.element, exception);
    }
  });
}

PackageJob::~PackageJob() {
  cancel();
  sink_.picture_branch.remove_file_sink();
  sink_.sound_branch.remove_file_sink();
}

template <class Function>
void PackageJob::update_state(Function function) {
  const std::scoped_lock lock(mutex_);
  function();
  state_changed_.notify_all();
}

// A source that fails sends EOS, so the end of the stream alone does not show that the package is whole.
template <class Predicate>
void PackageJob::wait_or_abort(Predicate is_ready) {
  std::unique_lock lock(mutex_);
  state_changed_.wait(lock, [&] { return is_cancelled_ || (is_picture_written_ && pipeline_error_) || is_ready(); });
  if (is_cancelled_) throw JobCancelled();
  if (pipeline_error_)
    throw Error(ErrorCode::truncated, directory_.get_final_path().string(),
                " was not written, because of this error: ", *pipeline_error_);
}

void PackageJob::handle_picture(GstPad* pad, GstBuffer* frame, uint32_t eye_index, uint32_t eye_count) {
  std::optional<PictureChecker>& checker = checkers_[eye_index];
  const bool is_first = !checker;
  if (is_first) {
    const CapsPtr caps(gst_pad_get_current_caps(pad));
    if (!caps) throw NegotiationError("the picture has no caps");
    checker.emplace(settings_.standard, eye_count, caps.get(), frame);
  }
  checker->check_frame(frame);
  if (eye_index != 0) return;
  const FrameRate rate = checker->get_frame_rate();
  const std::optional<GstClockTime> start = get_running_time(pad, frame);
  if (is_first) {
    g_object_set(sink_.sound_branch.get_muxer(), "origin", static_cast<gint64>(start.value_or(0)), "framerate",
                 rate.numerator, rate.denominator, nullptr);
  }
  update_state([&] {
    if (is_first) origin_ = start.value_or(0);
    picture_end_ = start.value_or(picture_end_.value_or(0)) + FrameTimeline{rate}.get_timestamp(1);
  });
}

bool PackageJob::hold_sound(GstPad* pad, GstBuffer* buffer) {
  const CapsPtr caps(gst_pad_get_current_caps(pad));
  GstAudioInfo format;
  if (!caps || !gst_audio_info_from_caps(&format, caps.get())) {
    update_state([&] { sample_rate_ = 0; });
    return false;
  }
  if (settings_.standard != package::Standard::imf && format.rate != kDcpSampleRate) {
    throw Error(ErrorCode::invalid_argument, "the sample rate is ", format.rate, " Hz, but a DCP must have ",
                kDcpSampleRate, " Hz; add audioresample");
  }
  const std::optional<GstClockTime> start = buffer ? get_running_time(pad, buffer) : std::nullopt;
  std::unique_lock lock(mutex_);
  if (!std::exchange(sample_rate_, format.rate)) state_changed_.notify_all();
  const GstClockTime duration =
      buffer ? gst_util_uint64_scale_ceil(gst_buffer_get_size(buffer) / format.bpf, GST_SECOND, format.rate) : 0;
  const auto get_end = [&] { return start.value_or(sound_end_.value_or(origin_)) + duration; };
  // The margin covers the jitter that the muxer tolerates in timestamps.
  const auto is_released = [&] {
    return is_cancelled_ || is_sound_flushing_ || has_sound_length_ ||
           (buffer && picture_end_ && get_end() + GST_SECOND <= *picture_end_);
  };
  constexpr std::chrono::seconds kPictureTimeout(5);
  for (auto last_end = picture_end_; !state_changed_.wait_for(lock, kPictureTimeout, is_released);) {
    if (std::exchange(last_end, picture_end_) != picture_end_) continue;
    lock.unlock();
    enlarge_full_sound_queue();
    lock.lock();
  }
  sound_end_ = get_end();
  return !is_cancelled_;
}

// If the sound is much longer than the picture, a demuxer can block on it before it has ended the picture.
void PackageJob::enlarge_full_sound_queue() const {
  constexpr guint kMaxQueueBytes = 2U << 30;
  guint level = 0, capacity = 0;
  g_object_get(sink_.sound_queue, "current-level-bytes", &level, "max-size-bytes", &capacity, nullptr);
  if (level >= capacity && capacity < kMaxQueueBytes && GST_STATE(sink_.element) == GST_STATE_PLAYING)
    g_object_set(sink_.sound_queue, "max-size-bytes", 2 * capacity, nullptr);
}

void PackageJob::set_sound_flushing(bool is_flushing) {
  update_state([&] { is_sound_flushing_ = is_flushing; });
}

void PackageJob::reject_flush_after_first_frame() {
  const std::scoped_lock lock(mutex_);
  if (picture_end_)
    throw Error(ErrorCode::unsupported, "a package cannot follow a flushing seek after its first frame");
}

void PackageJob::handle_end_of_file(const GstObject* file_sink) {
  update_state([&] {
    is_picture_written_ |= sink_.picture_branch.is_file_sink(file_sink);
    is_sound_written_ |= sink_.sound_branch.is_file_sink(file_sink);
  });
}

void PackageJob::handle_pipeline_error(const char* text) {
  update_state([&] { pipeline_error_ = pipeline_error_.value_or(text); });
}

void PackageJob::cancel() {
  update_state([&] { is_cancelled_ = true; });
  if (finisher_.joinable()) finisher_.join();
}

void PackageJob::finish_package() {
  wait_or_abort([&] { return is_picture_written_; });
  if (!checkers_[0]) throw Error(ErrorCode::invalid_argument, "the stream ended before its first picture");
  package::PackageContents contents{settings_, package::read_track_file(directory_, kPictureFileName), std::nullopt,
                                    checkers_[0]->get_metadata().content_light_level};
  const mxf::Track& picture = contents.picture.track;
  if (settings_.standard != package::Standard::imf) package::check_dcp_duration(*picture.duration, picture.edit_rate);
  contents.sound = finish_sound(picture);
  hash_tracks(contents);
  package::write_documents(directory_, contents);
  wait_or_abort([] { return true; });
  directory_.commit();
  is_complete_ = true;
  gst_element_post_message(sink_.element, gst_message_new_eos(GST_OBJECT_CAST(sink_.element)));
}

std::optional<package::TrackFile> PackageJob::finish_sound(const mxf::Track& picture) {
  const std::optional<uint32_t> input_rate = wait_for_sample_rate();
  if (!input_rate && settings_.standard == package::Standard::imf) {
    std::filesystem::remove(directory_.get_path() / kSoundFileName);
    return std::nullopt;
  }
  const uint32_t sample_rate = input_rate.value_or(kDcpSampleRate);
  const guint64 frame_count = package::round_up_to_whole_samples(*picture.duration, picture.edit_rate, sample_rate);
  g_object_set(sink_.sound_branch.get_muxer(), "frame-count", frame_count, nullptr);
  update_state([&] { has_sound_length_ = true; });
  if (!input_rate) send_empty_sound();
  wait_or_abort([&] { return is_sound_written_; });
  package::TrackFile sound = package::read_track_file(directory_, kSoundFileName);
  const uint64_t sample_count = mxf::get_first_sample(*sound.track.duration, sound.track.edit_rate, sample_rate);
  if (sample_count != mxf::get_first_sample(frame_count, picture.edit_rate, sample_rate))
    throw Error(ErrorCode::malformed, "the sound has ", sample_count, " samples, but the picture has ", frame_count,
                " frames; the timestamps of the input are inconsistent");
  return sound;
}

// Returns nullopt if there is no sound.
std::optional<uint32_t> PackageJob::wait_for_sample_rate() {
  const ObjectPtr<GstPad> pad = get_static_pad(sink_.element, "audio");
  const bool is_linked = pad && gst_pad_is_linked(pad.get());
  uint32_t sample_rate = 0;
  wait_or_abort([&] {
    sample_rate = sample_rate_.value_or(0);
    return sample_rate_ || !is_linked;
  });
  return sample_rate != 0 ? std::optional(sample_rate) : std::nullopt;
}

// The muxer pads it with silence.
void PackageJob::send_empty_sound() const {
  const ObjectPtr<GstPad> pad(gst_pad_get_peer(get_static_pad(sink_.sound_queue, "src").get()));
  const CapsPtr caps(gst_caps_from_string(
      "audio/x-raw, format=S24LE, layout=interleaved, rate=48000, channels=6, channel-mask=(bitmask)0x3f"));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  for (GstEvent* event : {gst_event_new_stream_start("silence"), gst_event_new_caps(caps.get()),
                          gst_event_new_segment(&segment), gst_event_new_eos()}) {
    gst_pad_send_event(pad.get(), event);
  }
}

void PackageJob::hash_tracks(package::PackageContents& contents) {
  constexpr guint64 kProgressIntervalBytes = 64 << 20;
  const guint64 total_bytes = contents.picture.file.size + (contents.sound ? contents.sound->file.size : 0);
  std::mutex progress_mutex;
  guint64 hashed_bytes = 0, next_report_bytes = 0;
  const package::HashProgress report_progress = [&](uint64_t byte_count) {
    wait_or_abort([] { return true; });
    const std::scoped_lock lock(progress_mutex);
    hashed_bytes += byte_count;
    if (hashed_bytes < next_report_bytes) return;
    next_report_bytes = std::min(hashed_bytes + kProgressIntervalBytes, total_bytes);
    GstStructure* fields = gst_structure_new("package-progress", "hashed-bytes", G_TYPE_UINT64, hashed_bytes,
                                             "total-bytes", G_TYPE_UINT64, total_bytes, nullptr);
    gst_element_post_message(sink_.element, gst_message_new_element(GST_OBJECT_CAST(sink_.element), fields));
  };
  report_progress(0);
  std::future<void> sound_task = std::async(std::launch::async, [&] {
    if (contents.sound) package::hash_and_sync_file(directory_, contents.sound->file, report_progress);
  });
  package::hash_and_sync_file(directory_, contents.picture.file, report_progress);
  sound_task.get();
}

}  // namespace j2k
