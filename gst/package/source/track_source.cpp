#include "gst/package/source/track_source.h"

#include <gst/base/gstpushsrc.h>

#include <mutex>

#include "gst/common/element_type.h"
#include "gst/common/memory/codestream_pool_query.h"
#include "gst/package/package_errors.h"

namespace j2k {
namespace {

class TrackSourceElement {
 public:
  using Base = GstPushSrc;
  using BaseClass = GstPushSrcClass;
  using Type = ObjectType<TrackSourceElement>;

  struct Properties {
    static PropertyTable<Properties> make_table() { return {}; }
  };

  static void init_class(GstPushSrcClass* klass);

  explicit TrackSourceElement(GstPushSrc* source) : source_(&source->parent) {
    gst_base_src_set_format(source_, GST_FORMAT_TIME);
  }

  PropertyStore<Properties>& get_property_store() { return property_store_; }

  void set_player(std::unique_ptr<ClipPlayer> player) {
    caps_ = player->get_initial_caps();
    player_ = std::move(player);
  }

 private:
  CapsPtr get_caps(GstCaps* filter) const;
  void seek(GstSegment& segment);
  GstFlowReturn create_buffer(GstBuffer** buffer);
  GstFlowReturn read_next_chunk(GstBuffer** buffer);

  GstBaseSrc* source_;
  PropertyStore<Properties> property_store_;
  std::unique_ptr<ClipPlayer> player_;
  ClipPlayer::Range remaining_;
  DownstreamPool pool_;
  bool is_reverse_ = false;

  mutable std::mutex caps_mutex_;  // Only the streaming thread changes the caps.
  CapsPtr caps_;
};

void TrackSourceElement::init_class(GstPushSrcClass* klass) {
  Type::add_pad(klass, GST_PAD_SRC, CapsPtr(gst_caps_new_any()));
  klass->create = [](GstPushSrc* self, GstBuffer** buffer) { return Type::get_impl(self).create_buffer(buffer); };
  GstBaseSrcClass& base = klass->parent_class;
  base.get_caps = [](GstBaseSrc* self, GstCaps* filter) { return Type::get_impl(self).get_caps(filter).release(); };
  // The format is fixed, and no pool is used, so a demuxer's caps event is all that is needed.
  base.negotiate = [](GstBaseSrc* self) -> gboolean {
    gst_base_src_set_caps(self, Type::get_impl(self).get_caps(nullptr).get());
    return TRUE;
  };
  base.is_seekable = [](GstBaseSrc* /*self*/) -> gboolean { return TRUE; };
  base.do_seek = [](GstBaseSrc* self, GstSegment* segment) -> gboolean {
    Type::get_impl(self).seek(*segment);
    return TRUE;
  };
  base.query = [](GstBaseSrc* self, GstQuery* query) -> gboolean {
    return Type::get_impl(self).player_->get_timeline().handle_convert_query(query) ||
           Type::get_parent_class().parent_class.query(self, query);
  };
}

CapsPtr TrackSourceElement::get_caps(GstCaps* filter) const {
  const std::scoped_lock lock(caps_mutex_);
  return CapsPtr(filter ? gst_caps_intersect_full(filter, caps_.get(), GST_CAPS_INTERSECT_FIRST)
                        : gst_caps_ref(caps_.get()));
}

// The streaming thread is stopped.
void TrackSourceElement::seek(GstSegment& segment) {
  clear_last_error(&source_->element);
  set_segment_duration(segment, player_->get_timeline().get_duration());
  const FrameRange range = player_->get_timeline().get_frame_range(segment);
  is_reverse_ = range.step < 0;
  remaining_.begin = is_reverse_ ? range.next + 1 - range.frame_count : range.next;
  remaining_.end = remaining_.begin + range.frame_count;
}

GstFlowReturn TrackSourceElement::create_buffer(GstBuffer** buffer) {
  if (remaining_.begin == remaining_.end) return GST_FLOW_EOS;
  try {
    return read_next_chunk(buffer);
  } catch (const std::exception& exception) {
    // An application stops the pipeline at the error, which would discard the frames that downstream still holds.
    gst_pad_peer_query(source_->srcpad, QueryPtr(gst_query_new_drain()).get());
    return post_package_error(&source_->element, exception);
  }
}

GstFlowReturn TrackSourceElement::read_next_chunk(GstBuffer** buffer) {
  ClipPlayer::Chunk chunk = player_->read_chunk(is_reverse_ ? remaining_.end - 1 : remaining_.begin, remaining_,
                                                pool_.query_pool(source_->srcpad).get());
  if (is_reverse_) {
    remaining_.end = chunk.range.begin;
    GST_BUFFER_FLAG_SET(chunk.buffer.get(), GST_BUFFER_FLAG_DISCONT);
  } else {
    remaining_.begin = chunk.range.end;
  }
  if (chunk.damage)
    post_warning(&source_->element, GST_STREAM_ERROR, GST_STREAM_ERROR_DEMUX, "A track is damaged", *chunk.damage);
  if (chunk.caps != caps_) {
    gst_base_src_set_caps(source_, chunk.caps.get());
    const std::scoped_lock lock(caps_mutex_);
    caps_ = std::move(chunk.caps);
  }
  *buffer = chunk.buffer.release();
  return GST_FLOW_OK;
}

}  // namespace

GstElement* make_track_source(const char* name, std::unique_ptr<ClipPlayer> player) {
  static const GType type = TrackSourceElement::Type::register_type(GST_TYPE_PUSH_SRC, "GstJ2kTrackSrc");
  auto* element = static_cast<GstElement*>(g_object_new(type, "name", name, nullptr));
  TrackSourceElement::Type::get_impl(element).set_player(std::move(player));
  return element;
}

}  // namespace j2k
