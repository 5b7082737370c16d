// Warp primitives. A kernel is written once against them, for 32 lanes in lockstep, and runs on the GPU and the host.
//
// A lane function is a callable that for_each_lane, map_lanes or a similar primitive runs for each lane. It may write
// only its lane's element of a Lanes, and memory that no other lane accesses in the same call. All other code is
// uniform: the GPU runs it in every lane with the same values, and the host runs it once.
#pragma once

#include "codec/runtime/kernel_priority.h"
#include "codec/runtime/simt/scalar.h"

namespace j2k {

inline constexpr u32 kWarpSize = 32;

#ifdef __CUDACC__

inline constexpr u32 kAllLanes = 0xFFFFFFFF;
J2K_FN u32 get_lane_index() { return threadIdx.x % kWarpSize; }

// One value per lane.
template <class T>
struct Lanes {
  T value;
  J2K_FN T& operator[](u32) { return value; }
  J2K_FN const T& operator[](u32) const { return value; }
};

// One struct of 32-bit members per lane. The host stores it as a struct of arrays, so that it can vectorise a lane
// function that has only selections and unrolled loops.
template <class T>
class LaneStructs {
 public:
  J2K_FN const T& get(u32 /*lane*/) const { return value_; }
  J2K_FN void set(u32 /*lane*/, const T& value) { value_ = value; }

 private:
  T value_;
};

// Calls lane_fn(lane) in every lane, then synchronises the warp, so that its memory writes are visible to all lanes.
template <class LaneFn>
J2K_FN void for_each_lane(LaneFn lane_fn) {
  lane_fn(get_lane_index());
  __syncwarp();
}

// Calls lane_fn(lane) in every lane without synchronising, so the lanes must not share memory.
template <class LaneFn>
J2K_FN void for_each_lane_nosync(LaneFn lane_fn) {
  lane_fn(get_lane_index());
}

// Calls lane_fn(lane) in the first `count` lanes, without synchronising.
template <class LaneFn>
J2K_FN void for_first_lanes(u32 count, LaneFn lane_fn) {
  if (get_lane_index() < count) lane_fn(get_lane_index());
}

// Returns lane_fn(lane) for every lane, without synchronising.
template <class LaneFn>
J2K_FN auto map_lanes(LaneFn lane_fn) {
  return Lanes<decltype(lane_fn(0U))>{lane_fn(get_lane_index())};
}

// Returns a mask in which bit i is predicate(i).
template <class Predicate>
J2K_FN u32 ballot(Predicate predicate) {
  return __ballot_sync(kAllLanes, predicate(get_lane_index()));
}

// Reconverges the divergent lanes in `lane_mask` inside a long lane function. It affects speed, never a result.
J2K_FN void sync_lanes(u32 lane_mask) { __syncwarp(lane_mask); }

template <class T>
J2K_FN T broadcast(const Lanes<T>& lanes, u32 source_lane) {
  return __shfl_sync(kAllLanes, lanes.value, source_lane);
}
// Lane i receives the value of lane i - 1. Lane 0 keeps its value.
template <class T>
J2K_FN Lanes<T> shuffle_up(const Lanes<T>& lanes) {
  return {__shfl_up_sync(kAllLanes, lanes.value, 1)};
}
// Lane i receives the value of lane i + 1. The last lane keeps its value.
template <class T>
J2K_FN Lanes<T> shuffle_down(const Lanes<T>& lanes) {
  return {__shfl_down_sync(kAllLanes, lanes.value, 1)};
}

// Inclusive prefix sum over the lanes.
J2K_FN Lanes<u32> warp_inclusive_sum(Lanes<u32> lanes) {
  J2K_UNROLL
  for (u32 distance = 1; distance < kWarpSize; distance *= 2) {
    asm volatile(
        "{.reg .u32 other; .reg .pred valid; shfl.sync.up.b32 other|valid, %0, %1, 0, -1;"
        "@valid add.u32 %0, %0, other;}"
        : "+r"(lanes.value)
        : "r"(distance));
  }
  return lanes;
}

J2K_FN u32 warp_max(Lanes<u32> lanes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, lanes.value);
#else
  J2K_UNROLL
  for (u32 distance = 1; distance < kWarpSize; distance *= 2) {
    lanes.value = max(lanes.value, __shfl_xor_sync(kAllLanes, lanes.value, distance));
  }
  return lanes.value;
#endif
}

#else

template <class T>
struct Lanes {
  T values[kWarpSize];
  T& operator[](u32 lane) { return values[lane]; }
  const T& operator[](u32 lane) const { return values[lane]; }
};

template <class T>
class LaneStructs {
 public:
  T get(u32 lane) const {
    T value;
    J2K_UNROLL_ALWAYS
    for (size_t i = 0; i < kWordCount; ++i) store<u32>(reinterpret_cast<u8*>(&value) + 4 * i, members_[i][lane]);
    return value;
  }
  void set(u32 lane, const T& value) {
    J2K_UNROLL_ALWAYS
    for (size_t i = 0; i < kWordCount; ++i) members_[i][lane] = load<u32>(reinterpret_cast<const u8*>(&value) + 4 * i);
  }

 private:
  static constexpr u32 kWordCount = sizeof(T) / 4;
  alignas(32) Lanes<u32> members_[kWordCount];
};

// The tests also run the lanes in reverse order, which exposes a dependency between lanes within one lane function.
template <class LaneFn>
inline void for_first_lanes(u32 count, LaneFn lane_fn) {
#ifdef J2K_REVERSE_LANES
  for (u32 lane = min(count, kWarpSize); lane-- > 0;) lane_fn(lane);
#else
  for (u32 lane = 0; lane < min(count, kWarpSize); ++lane) lane_fn(lane);
#endif
}

template <class LaneFn>
inline void for_each_lane(LaneFn lane_fn) {
  for_first_lanes(kWarpSize, lane_fn);
}

template <class LaneFn>
inline void for_each_lane_nosync(LaneFn lane_fn) {
  for_each_lane(lane_fn);
}

template <class LaneFn>
inline auto map_lanes(LaneFn lane_fn) {
  Lanes<decltype(lane_fn(0U))> results;
  for_each_lane([&](u32 lane) { results[lane] = lane_fn(lane); });
  return results;
}

template <class Predicate>
inline u32 ballot(Predicate predicate) {
  u32 mask = 0;
  for_each_lane([&](u32 lane) { mask |= (predicate(lane) ? 1U : 0U) << lane; });
  return mask;
}

inline void sync_lanes(u32 /*lane_mask*/) {}

template <class T>
inline T broadcast(const Lanes<T>& lanes, u32 source_lane) {
  return lanes[source_lane];
}

// The shuffles and the prefix sum work on whole vectors, since a load that spans several recent stores stalls.
inline constexpr u32 kVectorLaneCount = 8;
using LaneVector = Vector<u32, kVectorLaneCount>;

// Lane i receives the value of lane i + Distance, or keeps its value if that lane does not exist.
template <i32 Distance, class T>
inline Lanes<T> shuffle_by(const Lanes<T>& lanes) {
  static_assert(sizeof(T) == 4 && (Distance == 1 || Distance == -1));
  Lanes<T> shuffled;
  J2K_UNROLL_ALWAYS
  for (u32 lane = 0; lane < kWarpSize; lane += kVectorLaneCount) {
    const u32 other_lane = lane + Distance * kVectorLaneCount;
    LaneVector vector, other;
    std::memcpy(&vector, &lanes[lane], sizeof vector);
    if (other_lane >= kWarpSize) {
      vector = Distance < 0 ? __builtin_shufflevector(vector, vector, 0, 0, 1, 2, 3, 4, 5, 6)
                            : __builtin_shufflevector(vector, vector, 1, 2, 3, 4, 5, 6, 7, 7);
    } else {
      std::memcpy(&other, &lanes[other_lane], sizeof other);
      vector = Distance < 0 ? __builtin_shufflevector(other, vector, 7, 8, 9, 10, 11, 12, 13, 14)
                            : __builtin_shufflevector(vector, other, 1, 2, 3, 4, 5, 6, 7, 8);
    }
    std::memcpy(&shuffled[lane], &vector, sizeof vector);
  }
  return shuffled;
}
template <class T>
inline Lanes<T> shuffle_up(const Lanes<T>& lanes) {
  return shuffle_by<-1>(lanes);
}
template <class T>
inline Lanes<T> shuffle_down(const Lanes<T>& lanes) {
  return shuffle_by<1>(lanes);
}

inline Lanes<u32> warp_inclusive_sum(const Lanes<u32>& lanes) {
  constexpr LaneVector kZeros = {};
  Lanes<u32> sums;
  LaneVector carry = {};
  J2K_UNROLL_ALWAYS
  for (u32 lane = 0; lane < kWarpSize; lane += kVectorLaneCount) {
    LaneVector vector;
    std::memcpy(&vector, &lanes[lane], sizeof vector);
    vector += __builtin_shufflevector(kZeros, vector, 3, 8, 9, 10, 7, 12, 13, 14);
    vector += __builtin_shufflevector(kZeros, vector, 2, 3, 8, 9, 6, 7, 12, 13);
    vector +=
        __builtin_shufflevector(vector, vector, 3, 3, 3, 3, 3, 3, 3, 3) & LaneVector{0, 0, 0, 0, ~0U, ~0U, ~0U, ~0U};
    const LaneVector vector_sums = vector + carry;
    carry += __builtin_shufflevector(vector, vector, 7, 7, 7, 7, 7, 7, 7, 7);
    std::memcpy(&sums[lane], &vector_sums, sizeof vector_sums);
  }
  return sums;
}

inline u32 warp_max(const Lanes<u32>& lanes) {
  u32 maximum = 0;
  for (const u32 value : lanes.values) maximum = max(maximum, value);
  return maximum;
}

#endif

J2K_FN u32 warp_sum(const Lanes<u32>& lanes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, lanes.value);
#else
  return broadcast(warp_inclusive_sum(lanes), kWarpSize - 1);
#endif
}

// Returns pointer + first_index + lane. The GPU adds the indices in 32 bits. The host must not, since it vectorises
// only accesses whose index cannot wrap.
template <class T>
J2K_FN T* add_lane_index(T* pointer, u32 first_index, u32 lane) {
  return kHostSchedule ? pointer + first_index + lane : pointer + (first_index + lane);
}

// As for_first_lanes, where `count` usually includes all lanes. The host vectorises a constant count far better.
template <class LaneFn>
J2K_FN void for_first_lanes_usually_all(u32 count, LaneFn lane_fn) {
  if (kHostSchedule && count >= kWarpSize) return for_each_lane_nosync(lane_fn);
  for_first_lanes(count, lane_fn);
}

// Calls lane_fn(index) for each index below `count`, in lane index % kWarpSize, then synchronises the warp.
template <class LaneFn>
J2K_FN void for_each_strided(u32 count, LaneFn lane_fn) {
#if defined(__CUDACC__) || defined(J2K_REVERSE_LANES)
  for_each_lane([&](u32 lane) {
    for (u32 index = lane; index < count; index += kWarpSize) lane_fn(index);
  });
#else
  for (u32 index = 0; index < count; ++index) lane_fn(index);  // Compilers can vectorise this order.
#endif
}

// As for_each_strided, for a few iterations. The GPU would spend more on preparing an unrolled loop than it saves.
template <class LaneFn>
J2K_FN void for_each_strided_rolled(u32 count, LaneFn lane_fn) {
#ifdef __CUDACC__
  J2K_ROLLED
  for (u32 index = get_lane_index(); index < count; index += kWarpSize) lane_fn(index);
  __syncwarp();
#else
  for_each_strided(count, lane_fn);
#endif
}

// Calls consume(index, load(index)) for each index below `count`, distributed as in for_each_strided. A lane issues
// `BatchSize` loads before it consumes any, so that their latencies overlap.
template <u32 BatchSize = 8, class Load, class Consume>
J2K_FN void for_each_prefetched(u32 count, Load load, Consume consume) {
  for_each_lane([&](u32 lane) {
    for (u32 first_index = lane; first_index < count; first_index += BatchSize * kWarpSize) {
      decltype(load(0U)) values[BatchSize] = {};
      J2K_UNROLL
      for (u32 i = 0; i < BatchSize; ++i) {
        if (first_index + i * kWarpSize < count) values[i] = load(first_index + i * kWarpSize);
      }
      J2K_UNROLL
      for (u32 i = 0; i < BatchSize; ++i) {
        if (first_index + i * kWarpSize < count) consume(first_index + i * kWarpSize, values[i]);
      }
    }
  });
}

// Calls lane_fn() in lane 0 only, for a write that the warp makes once, then synchronises the warp.
template <class LaneFn>
J2K_FN void run_on_lane0(LaneFn lane_fn) {
  for_each_lane([&](u32 lane) {
    if (lane == 0) lane_fn();
  });
}

struct Empty {};

// The base of all kernels. A kernel is a struct of arguments that also defines:
//   static constexpr const char* kName;
//     Its name in timings and profiles.
//   J2K_FN void run(u32 work_item, u32 frame_index, SharedStorage&, const Tables&) const;
//     The program of one warp.
// It may override the defaults below.
struct Kernel {
  // The shared memory of one warp. It is not initialised.
  using SharedStorage = Empty;
  // Lookup tables. A kernel that overrides this has a pointer member `tables`, whose target is copied to shared memory.
  using Tables = Empty;
  static constexpr u32 kWarpsPerBlock = 4;
  // The number of consecutive work items that use disjoint parts of one SharedStorage.
  static constexpr u32 kWarpsPerStorage = 1;
  // The number of thread blocks that must be resident on a multiprocessor, which limits the registers per thread.
  static constexpr u32 kMinBlocksPerSm = 1;
  static constexpr KernelPriority kPriority = KernelPriority::by_size;
};

}  // namespace j2k
