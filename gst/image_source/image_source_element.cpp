// cudaimagesrc: a numbered sequence of image files as raw video.
#include <gst/base/gstpushsrc.h>

#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "gst/common/caps/metadata_caps.h"
#include "gst/common/element_type.h"
#include "gst/common/elements.h"
#include "gst/common/memory/pools.h"
#include "gst/image_source/image_caps.h"
#include "gst/image_source/image_source_properties.h"
#include "gst/image_source/sequence_reader.h"
#include "image/input_file.h"

namespace j2k {
namespace {

class ImageSourceElement {
 public:
  using Base = GstPushSrc;
  using BaseClass = GstPushSrcClass;
  using Properties = ImageSourceProperties;

  static void init_class(GstPushSrcClass* klass);

  explicit ImageSourceElement(GstPushSrc* source)
      : source_(&source->parent), element_(&source_->element), backend_(element_) {
    gst_base_src_set_format(source_, GST_FORMAT_TIME);
  }

  PropertyStore<Properties>& get_property_store() { return property_store_; }
  void apply_properties() { clear_last_error(element_); }
  void set_context(GstContext* context) { backend_.set_context(context); }

 private:
  using Type = ObjectType<ImageSourceElement>;

  static GstStateChangeReturn change_state(GstElement* element, GstStateChange transition);

  bool start();
  void stop();
  CapsPtr get_caps(GstCaps* filter) const;
  bool negotiate();
  void decide_allocation(GstQuery* query);
  bool seek(GstSegment& segment);
  bool handle_convert_query(GstQuery* query) const;
  GstFlowReturn create_buffer(GstBuffer** buffer);
  GstFlowReturn read_next_frame(GstBuffer** buffer, const std::stop_token& stop_token);
  void post_read_error(const std::exception& exception);

  GstBaseSrc* source_;
  GstElement* element_;
  PropertyStore<Properties> property_store_;
  Backend backend_;

  // Guards the next three members. The first two change only while the streaming thread is stopped.
  mutable std::mutex mutex_;
  std::vector<CapsPtr> candidate_caps_;
  std::optional<FrameTimeline> timeline_;
  std::stop_source flush_source_;

  std::optional<ImageSequence> sequence_;
  std::optional<SequenceReader> reader_;
  FrameRange remaining_frames_;
  bool has_warned_of_clipping_ = false;
};

void ImageSourceElement::init_class(GstPushSrcClass* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Image sequence source", "Source/File/Video",
                                        "Reads a numbered sequence of DPX, TIFF, PNG or OpenEXR files on all cores",
                                        "The gst-cudaj2k authors");
  Type::add_pad(klass, GST_PAD_SRC, make_image_template_caps());
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  klass->create = [](GstPushSrc* self, GstBuffer** buffer) { return Type::get_impl(self).create_buffer(buffer); };

  GstBaseSrcClass& base = klass->parent_class;
  base.start = [](GstBaseSrc* self) -> gboolean { return Type::get_impl(self).start(); };
  base.stop = [](GstBaseSrc* self) -> gboolean {
    Type::get_impl(self).stop();
    return TRUE;
  };
  base.get_caps = [](GstBaseSrc* self, GstCaps* filter) { return Type::get_impl(self).get_caps(filter).release(); };
  base.negotiate = [](GstBaseSrc* self) -> gboolean { return Type::get_impl(self).negotiate(); };
  base.decide_allocation = [](GstBaseSrc* self, GstQuery* query) -> gboolean {
    return try_call(&self->element, [&] { Type::get_impl(self).decide_allocation(query); });
  };
  base.is_seekable = [](GstBaseSrc* /*self*/) -> gboolean { return TRUE; };
  base.do_seek = [](GstBaseSrc* self, GstSegment* segment) -> gboolean { return Type::get_impl(self).seek(*segment); };
  base.query = [](GstBaseSrc* self, GstQuery* query) -> gboolean {
    ImageSourceElement& impl = Type::get_impl(self);
    return impl.backend_.handle_context_query(query) || impl.handle_convert_query(query) ||
           Type::get_parent_class().parent_class.query(self, query);
  };
  base.unlock = [](GstBaseSrc* self) -> gboolean {
    const std::scoped_lock lock(Type::get_impl(self).mutex_);
    Type::get_impl(self).flush_source_.request_stop();
    return TRUE;
  };
  base.unlock_stop = [](GstBaseSrc* self) -> gboolean {
    const std::scoped_lock lock(Type::get_impl(self).mutex_);
    Type::get_impl(self).flush_source_ = {};
    return TRUE;
  };
}

GstStateChangeReturn ImageSourceElement::change_state(GstElement* element, GstStateChange transition) {
  ImageSourceElement& impl = Type::get_impl(element);
  const auto open_backend = [&] {
    const Properties properties = impl.property_store_.get_snapshot();
    impl.backend_.open(properties.backend, properties.cuda_device_id, properties.max_device_memory);
  };
  if (transition == GST_STATE_CHANGE_NULL_TO_READY && !try_call(element, open_backend)) return GST_STATE_CHANGE_FAILURE;
  const GstStateChangeReturn result = GST_ELEMENT_CLASS(&Type::get_parent_class())->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_READY_TO_NULL) impl.backend_.close();
  return result;
}

bool ImageSourceElement::start() {
  clear_last_error(element_);
  has_warned_of_clipping_ = false;
  const Properties properties = property_store_.get_snapshot();
  const auto to_index = [](int value) { return value < 0 ? std::nullopt : std::optional<u32>(value); };
  try {
    if (properties.location.value_or("").empty()) throw Error(ErrorCode::invalid_argument, "location is not set");
    sequence_.emplace(
        FileSequence(*properties.location, to_index(properties.start_index), to_index(properties.stop_index)),
        parse_colorimetry_property(properties.input_colorimetry.value_or("")));
    const FrameTimeline timeline{properties.frame_rate, sequence_->files.get_frame_count()};
    if (timeline.get_duration() > G_MAXINT64)
      throw Error(ErrorCode::over_limit, "the duration of ", timeline.frame_count, " frames exceeds a timestamp");
    std::vector<CapsPtr> candidates =
        list_image_caps(sequence_->header, sequence_->metadata, backend_.get_cuda_context() != nullptr);
    for (const CapsPtr& caps : candidates) {
      gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, timeline.rate.numerator,
                          timeline.rate.denominator, nullptr);
    }
    J2K_INFO(element_, "%" G_GUINT64_FORMAT " frames of %s, from %s", timeline.frame_count,
             describe_image_format(sequence_->header.format).c_str(), sequence_->files.get_path(0).c_str());
    const std::scoped_lock lock(mutex_);
    candidate_caps_ = std::move(candidates);
    timeline_ = timeline;
    flush_source_ = {};
    return true;
  } catch (const std::exception& exception) {
    post_read_error(exception);
    return false;
  }
}

void ImageSourceElement::stop() {
  reader_.reset();
  sequence_.reset();
  const std::scoped_lock lock(mutex_);
  candidate_caps_.clear();
  timeline_.reset();
}

CapsPtr ImageSourceElement::get_caps(GstCaps* filter) const {
  const std::scoped_lock lock(mutex_);
  CapsPtr caps(candidate_caps_.empty() ? gst_pad_get_pad_template_caps(source_->srcpad) : gst_caps_new_empty());
  for (const CapsPtr& candidate : candidate_caps_) gst_caps_append(caps.get(), gst_caps_copy(candidate.get()));
  return filter ? CapsPtr(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST)) : std::move(caps);
}

bool ImageSourceElement::negotiate() {
  // With a filter, the result would not show whether downstream lists CUDA memory.
  const CapsPtr peer_caps(gst_pad_peer_query_caps(source_->srcpad, nullptr));
  GstCaps* caps = nullptr;
  if (!try_call(element_, [&] { caps = choose_image_caps(candidate_caps_, peer_caps.get()); })) return false;
  J2K_INFO(element_, "output caps: %" GST_PTR_FORMAT, caps);
  return gst_base_src_set_caps(source_, caps);
}

void ImageSourceElement::decide_allocation(GstQuery* query) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  reader_.emplace(*sequence_, backend_, caps, property_store_.get_snapshot().frames_in_flight);
  J2K_INFO(element_, "frames in flight: %u", reader_->get_max_frames_in_flight());
  decide_pool(query, backend_, reader_->get_max_frames_in_flight());
}

// The streaming thread is stopped.
bool ImageSourceElement::seek(GstSegment& segment) {
  clear_last_error(element_);
  const std::scoped_lock lock(mutex_);
  if (!timeline_) return false;
  set_segment_duration(segment, timeline_->get_duration());
  remaining_frames_ = timeline_->get_frame_range(segment);
  return true;
}

// GstBaseSrc uses this query for positions, durations and seeks in frames.
bool ImageSourceElement::handle_convert_query(GstQuery* query) const {
  const std::scoped_lock lock(mutex_);
  return timeline_ && timeline_->handle_convert_query(query);
}

GstFlowReturn ImageSourceElement::create_buffer(GstBuffer** buffer) {
  if (remaining_frames_.frame_count == 0) return GST_FLOW_EOS;
  const std::stop_token stop_token = [this] {
    const std::scoped_lock lock(mutex_);
    return flush_source_.get_token();
  }();
  try {
    return read_next_frame(buffer, stop_token);
  } catch (const std::exception& exception) {
    if (stop_token.stop_requested()) return GST_FLOW_FLUSHING;
    // An application stops the pipeline at the error, which would discard the frames that downstream still holds.
    gst_pad_peer_query(source_->srcpad, QueryPtr(gst_query_new_drain()).get());
    if (stop_token.stop_requested()) return GST_FLOW_FLUSHING;
    post_read_error(exception);
    return GST_FLOW_ERROR;
  }
}

GstFlowReturn ImageSourceElement::read_next_frame(GstBuffer** buffer, const std::stop_token& stop_token) {
  const ObjectPtr<GstBufferPool> pool(gst_base_src_get_buffer_pool(source_));
  if (!reader_ || !pool) return GST_FLOW_NOT_NEGOTIATED;
  const GstFlowReturn flow = reader_->start_reads(remaining_frames_, pool.get());
  if (flow == GST_FLOW_FLUSHING) return flow;
  if (flow != GST_FLOW_OK)
    throw Error(ErrorCode::out_of_host_memory, "an output buffer could not be allocated: ", gst_flow_get_name(flow));
  ImageFrame frame = reader_->finish_read(stop_token);
  const u64 frame_number = remaining_frames_.take_frame();

  if (frame.clipping == Clipping::clipped && !std::exchange(has_warned_of_clipping_, true)) {
    post_warning(element_, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "Values above 1 are clipped",
                 Error(ErrorCode::over_limit, sequence_->files.get_path(frame_number), " is the first such file"));
  }
  timeline_->stamp_buffer(frame.buffer.get(), frame_number);
  J2K_LOG(element_, "read %s", sequence_->files.get_path(frame_number).c_str());
  *buffer = frame.buffer.release();
  return GST_FLOW_OK;
}

void ImageSourceElement::post_read_error(const std::exception& exception) {
  const auto* file_error = dynamic_cast<const FileError*>(&exception);
  if (!file_error) {
    post_error(element_, exception);
  } else if (file_error->code() == std::errc::no_such_file_or_directory) {
    GST_ELEMENT_ERROR(element_, RESOURCE, NOT_FOUND, ("%s", exception.what()), (nullptr));
  } else {
    GST_ELEMENT_ERROR(element_, RESOURCE, READ, ("%s", exception.what()), (nullptr));
  }
}

}  // namespace

GType get_image_source_type() {
  static const GType type = ObjectType<ImageSourceElement>::register_type(GST_TYPE_PUSH_SRC, "GstCudaImageSrc");
  return type;
}

}  // namespace j2k
