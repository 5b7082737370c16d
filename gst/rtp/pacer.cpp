#include "gst/rtp/pacer.h"

#include <algorithm>

namespace j2k {

void Pacer::set_playing(bool is_playing) {
  const std::scoped_lock lock(mutex_);
  is_playing_ = is_playing;
  if (clock_id_) gst_clock_id_unschedule(clock_id_);
}

void Pacer::set_flushing(bool is_flushing) {
  const std::scoped_lock lock(mutex_);
  is_flushing_ = is_flushing;
  if (clock_id_) gst_clock_id_unschedule(clock_id_);
}

void Pacer::begin_frame(GstClockTime running_time) {
  clock_.reset(gst_element_get_clock(element_));
  if (!clock_) return;
  start_time_ = gst_clock_get_time(clock_.get());
  planned_offset_ = actual_offset_ = 0;
  if (GST_CLOCK_DIFF(gst_element_get_base_time(element_), start_time_) <= static_cast<GstClockTimeDiff>(running_time))
    clock_.reset();
}

GstClockTime Pacer::wait_for_burst(GstClockTime offset) {
  if (!clock_) return offset;
  // After a stall, the bursts catch up at twice the rate, since all at once they would overflow the receiver's buffer.
  wait_until(start_time_ + std::max(offset, actual_offset_ + (offset - planned_offset_) / 2));
  planned_offset_ = offset;
  actual_offset_ = std::max(gst_clock_get_time(clock_.get()), start_time_) - start_time_;
  return actual_offset_;
}

void Pacer::wait_until(GstClockTime time) {
  const Handle<void, gst_clock_id_unref> id(gst_clock_new_single_shot_id(clock_.get(), time));
  std::unique_lock lock(mutex_);
  if (!is_playing_ || is_flushing_) return;
  clock_id_ = id.get();
  lock.unlock();
  gst_clock_id_wait(id.get(), nullptr);
  lock.lock();
  clock_id_ = nullptr;
}

}  // namespace j2k
