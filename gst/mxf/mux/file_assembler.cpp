#include "gst/mxf/mux/file_assembler.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "gst/common/error_reporting.h"
#include "gst/common/memory/buffer_map.h"
#include "gst/mxf/seeking.h"
#include "gst/mxf/timecode.h"

namespace j2k {
namespace {

using BufferListPtr = MiniObjectPtr<GstBufferList>;

void append_bytes(GstBufferList* list, const mxf::Bytes& bytes) {
  if (!bytes.empty()) gst_buffer_list_add(list, gst_buffer_new_memdup(bytes.data(), bytes.size()));
}

mxf::Rational to_rational(FrameRate rate) { return mxf::make_rational(rate.numerator, rate.denominator); }

std::vector<MuxInput> list_mux_inputs(GstElement* element) {
  std::vector<MuxInput> inputs;
  const auto add_input = [](GstElement* parent, GstPad* pad, gpointer data) -> gboolean {
    static_cast<decltype(inputs)*>(data)->emplace_back(parent, GST_AGGREGATOR_PAD(pad));
    return TRUE;
  };
  gst_element_foreach_sink_pad(element, add_input, &inputs);
  return inputs;
}

}  // namespace

FileAssembler::FileAssembler(GstAggregator* aggregator, MuxProperties properties)
    : aggregator_(aggregator),
      properties_(std::move(properties)),
      is_seekable_(is_peer_seekable(aggregator->srcpad)),
      frame_rate_(properties_.frame_rate) {
  if (!is_seekable_ && properties_.flavor != mxf::Flavor::op1a) {
    throw Error(
        ErrorCode::invalid_argument, "flavor=", properties_.flavor == mxf::Flavor::dcp ? "dcp" : "imf",
        " rewrites the header at the end, so it requires a seekable sink, such as filesink with a regular file");
  }
  if (properties_.origin >= 0) origin_ = properties_.origin;
  GstElement* element = GST_ELEMENT(aggregator);
  for (const char* name : {kLeftPadName, kRightPadName}) {
    if (const ObjectPtr<GstPad> pad{gst_element_get_static_pad(element, name)})
      pictures_.emplace_back(element, GST_AGGREGATOR_PAD(pad.get()));
  }
  if (!pictures_.empty() && std::string_view(pictures_.back().get_name()) == kRightPadName &&
      (pictures_.size() != 2 || properties_.flavor != mxf::Flavor::dcp)) {
    throw Error(ErrorCode::invalid_argument, "pad ", kRightPadName, " requires flavor=dcp, and the left eye on pad ",
                kLeftPadName);
  }
  for (MuxInput& input : list_mux_inputs(element)) {
    if (g_str_has_prefix(input.get_name(), "audio") && input.get_caps())
      sounds_.emplace_back(std::move(input), properties_.flavor);
  }
}

GstFlowReturn FileAssembler::write_frames(u64 frame_count) {
  const bool has_fixed_length = !pictures_.empty() || frame_count != 0;
  while (prepare_pictures()) {
    if (pictures_.empty() ? frame_count != 0 && frame_index_ >= frame_count : pictures_[0].is_ended())
      return finish_file();
    if (!pictures_.empty()) frame_rate_ = pictures_[0].get_frame_rate();
    bool has_samples = false;
    for (SoundInput& sound : sounds_) {
      if (!sound.prepare_samples(get_end_sample(sound, frame_index_ + 1), origin_)) return GST_FLOW_OK;
      has_samples = has_samples || sound.get_end_sample() > get_end_sample(sound, frame_index_);
    }
    if (!has_fixed_length && !has_samples) return finish_file();
    const bool pads_sound = properties_.flavor == mxf::Flavor::dcp || (pictures_.empty() && frame_count != 0);
    if (const GstFlowReturn flow = write_frame(pads_sound); flow != GST_FLOW_OK) return flow;
  }
  return GST_FLOW_OK;
}

// Returns false if a pad needs more input.
bool FileAssembler::prepare_pictures() {
  for (PictureInput& picture : pictures_) {
    if (!picture.prepare_frame(frame_index_, origin_)) return false;
  }
  if (pictures_.size() < 2) return true;
  const PictureInput &left = pictures_[0], &right = pictures_[1];
  if (left.is_ended() != right.is_ended()) {
    throw Error(ErrorCode::format_mismatch, "the ", left.is_ended() ? "left" : "right", " eye ends after ",
                frame_index_, " frames, but the other eye has more");
  }
  if (left.get_frame_rate() != right.get_frame_rate()) throw NegotiationError("the eyes have different frame rates");
  return true;
}

mxf::WriterSettings FileAssembler::make_writer_settings() const {
  mxf::WriterSettings settings{
      .flavor = properties_.flavor, .frame_rate = to_rational(frame_rate_), .title = properties_.title.value_or("")};
  if (!pictures_.empty()) {
    settings.picture = pictures_[0].get_track();
    settings.picture->is_stereoscopic = pictures_.size() == 2;
    settings.timecode = pictures_[0].get_timecode().value_or(mxf::Timecode{});
  }
  for (const SoundInput& sound : sounds_)
    settings.sounds.emplace_back(sound.get_track()).language = properties_.language.value_or("");
  if (properties_.timecode) settings.timecode = parse_timecode(*properties_.timecode, frame_rate_);
  if (properties_.asset_id) {
    const std::optional<mxf::Uuid> id = mxf::Uuid::parse(*properties_.asset_id);
    if (!id) throw Error(ErrorCode::invalid_argument, "asset-id is \"", *properties_.asset_id, "\"; expected a UUID");
    settings.asset_id = *id;
  }
  return settings;
}

u64 FileAssembler::get_end_sample(const SoundInput& sound, u64 frame_count) const {
  return mxf::get_first_sample(frame_count, to_rational(frame_rate_), sound.get_track().sample_rate);
}

GstFlowReturn FileAssembler::write_frame(bool pads_sound) {
  if (!writer_) {
    writer_.emplace(make_writer_settings());
    rewind_output();
  }
  BufferListPtr output(gst_buffer_list_new());
  for (PictureInput& picture : pictures_) {
    for (const BufferPtr& codestream : picture.take_frame(frame_index_, origin_.value_or(0))) {
      append_bytes(output.get(), writer_->begin_picture(BufferMap(codestream.get(), GST_MAP_READ).get_bytes()));
      gst_buffer_list_add(output.get(), gst_buffer_ref(codestream.get()));
    }
  }
  ++frame_index_;
  for (size_t index = 0; index < sounds_.size(); ++index) {
    const u64 end_sample = get_end_sample(sounds_[index], frame_index_);
    if (pads_sound) sounds_[index].pad_samples(end_sample);
    BufferPtr samples = sounds_[index].take_samples(end_sample);
    append_bytes(output.get(), writer_->begin_sound(index, samples ? gst_buffer_get_size(samples.get()) : 0));
    if (samples) gst_buffer_list_add(output.get(), samples.release());
  }
  return gst_aggregator_finish_buffer_list(aggregator_, output.release());
}

GstFlowReturn FileAssembler::finish_file() {
  if (!writer_)
    throw Error(ErrorCode::truncated, "the input ended before its first ", pictures_.empty() ? "sample" : "frame");
  for (SoundInput& sound : sounds_) {
    if (!sound.discard_remainder(origin_)) return GST_FLOW_OK;
  }
  const auto [footer, header] = writer_->finish();
  const auto push_bytes = [this](const mxf::Bytes& bytes) {
    return gst_aggregator_finish_buffer(aggregator_, gst_buffer_new_memdup(bytes.data(), bytes.size()));
  };
  GstFlowReturn flow = push_bytes(footer);
  if (flow == GST_FLOW_OK && is_seekable_) {
    rewind_output();
    flow = push_bytes(header);
  }
  return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
}

void FileAssembler::rewind_output() {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  gst_aggregator_update_segment(aggregator_, &segment);
}

}  // namespace j2k
