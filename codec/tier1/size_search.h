// Searches for the value of one parameter at which a frame just fits its size limit.
#pragma once

#include <optional>
#include <vector>

#include "codec/runtime/int_math.h"

namespace j2k {

// A prediction of a frame's size by parameter value. It decreases, and is linear between integer values.
struct SizeCurve {
  std::vector<double> bytes;

  double get_bytes(double value) const;
  // Returns the lowest value at which the size is at most `target_bytes`.
  double find_value(double target_bytes) const;
};

class SizeSearch {
 public:
  struct Goal {
    u64 max_bytes;
    u64 fixed_bytes;  // The part of the size that does not depend on the value.
    // A size of at least this fraction of `max_bytes` is accepted: at the first measurement, and at later ones.
    double first_min_fill, min_fill;
  };
  struct Measurement {
    double value;
    u64 bytes;
  };
  enum class Status : u8 { searching, accepted, too_large };

  SizeSearch(SizeCurve curve, double min_value, double max_value, Goal goal);

  // Returns the value to measure next.
  double get_value() const { return value_; }
  void start_at(double value) { value_ = value; }
  // Discards all measurements, after a change that makes them invalid. The value stays.
  void restart();
  // Records `bytes` as the size at `get_value()`. The search accepts only the latest measurement, and only if it is
  // within `max_bytes`.
  Status add_measurement(u64 bytes);

  bool is_acceptable_first_size(u64 bytes) const { return is_within_fill(bytes, goal_.first_min_fill); }
  u32 get_measurement_count() const { return measurement_count_; }
  // Returns the measurement with the highest value that exceeded the limit.
  const std::optional<Measurement>& get_last_over_limit() const { return over_limit_; }

 private:
  double get_min_fill() const { return measurement_count_ == 0 ? goal_.first_min_fill : goal_.min_fill; }
  bool is_within_fill(u64 bytes, double fill) const {
    return bytes <= goal_.max_bytes && bytes >= fill * goal_.max_bytes;
  }
  double get_target_bytes() const;
  double choose_next_value(u64 bytes) const;

  SizeCurve curve_;
  double min_value_, max_value_;
  Goal goal_;
  u32 measurement_count_ = 0;
  double value_;
  std::optional<Measurement> over_limit_, within_limit_;
};

}  // namespace j2k
