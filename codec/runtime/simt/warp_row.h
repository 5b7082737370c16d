// A row of values that is distributed over a warp, with `Count` consecutive elements per lane. On the host it is one
// array, so that compilers vectorise for_each_element.
#pragma once

#include "codec/runtime/simt/warp.h"

namespace j2k {

#ifdef __CUDACC__

template <class T, u32 Count>
struct WarpRow {
  static constexpr u32 kElementCount = Count;
  T elements[kElementCount];

  J2K_FN T& operator[](u32 index) { return elements[index]; }
  J2K_FN T& at(u32 /*lane*/, u32 index) { return elements[index]; }

  // Each element receives the value of its left or right neighbour. An element without that neighbour is unspecified.
  // After an element is written in either row, its counterpart in the other is unspecified too.
  J2K_FN WarpRow shuffle_from_left() const {
    WarpRow shuffled{{__shfl_up_sync(kAllLanes, elements[Count - 1], 1)}};
    J2K_UNROLL
    for (u32 i = 1; i < Count; ++i) shuffled.elements[i] = elements[i - 1];
    return shuffled;
  }
  J2K_FN WarpRow shuffle_from_right() const {
    WarpRow shuffled;
    J2K_UNROLL
    for (u32 i = 1; i < Count; ++i) shuffled.elements[i - 1] = elements[i];
    shuffled.elements[Count - 1] = __shfl_down_sync(kAllLanes, elements[0], 1);
    return shuffled;
  }
};

// Calls lane_fn() in `lane` only, or not at all if lane >= kWarpSize. It does not synchronise the warp.
template <class LaneFn>
J2K_FN void run_on_lane(u32 lane, LaneFn lane_fn) {
  if (get_lane_index() == lane) lane_fn();
}

#else

template <class T, u32 Count>
struct WarpRow {
  static constexpr u32 kElementCount = kWarpSize * Count, kPaddingCount = 32 / sizeof(T);
  alignas(32) T padded_elements[kElementCount + 2 * kPaddingCount] = {};

  // The row at an offset. It shares the row's memory, which saves a copy.
  struct View {
    T* elements;

    T& operator[](u32 index) { return elements[index]; }
    T& at(u32 lane, u32 index) { return elements[size_t{lane} * Count + index]; }
  };

  T& operator[](u32 index) { return padded_elements[size_t{kPaddingCount} + index]; }
  T& at(u32 lane, u32 index) { return padded_elements[kPaddingCount + size_t{lane} * Count + index]; }

  View shuffle_from_left() { return {padded_elements + kPaddingCount - 1}; }
  View shuffle_from_right() { return {padded_elements + kPaddingCount + 1}; }
};

template <class LaneFn>
void run_on_lane(u32 lane, LaneFn lane_fn) {
  if (lane < kWarpSize) lane_fn();
}

#endif

// Calls run_fn(first_lane, lane_count) for each run of consecutive lanes. Bit i of `continuation_mask` is set if lane i
// is in the same run as lane i - 1. The host uses it to do once per run what each lane of the GPU does for itself.
template <class RunFn>
J2K_FN void for_each_lane_run(u32 continuation_mask, RunFn run_fn) {
  for (u32 first_lane = 0; first_lane < kWarpSize;) {
    const u32 lane_count = 1 + count_trailing_zeros(~(continuation_mask >> first_lane >> 1));
    run_fn(first_lane, lane_count);
    first_lane += lane_count;
  }
}

// Calls element_fn(index) for each index of a Row's array. The function must access no other index.
template <class Row, class ElementFn>
J2K_FN void for_each_element(ElementFn element_fn) {
  J2K_UNROLL
  for (u32 index = 0; index < Row::kElementCount; ++index) element_fn(index);
}

}  // namespace j2k
