// Access to shared memory by 32-bit address, for serial kernels whose speed depends on each address computation.
#pragma once

#include "codec/runtime/simt/scalar.h"

namespace j2k {

// The threads whose private entries are in shared memory at the same time, of `thread_count`. The host runs each thread
// to completion, so all use the same entries, whose addresses are then constants.
constexpr u32 count_resident_threads(u32 thread_count) { return kHostSchedule ? 1 : thread_count; }

#ifdef __CUDACC__

class SharedMemory {
 public:
  // `base` is the kernel's SharedStorage, which its Tables follow. On the host, addresses are offsets from it.
  J2K_FN explicit SharedMemory(const void* /*base*/) {}
  J2K_FN u32 get_address(const void* object) const { return static_cast<u32>(__cvta_generic_to_shared(object)); }

  template <class T>
  J2K_FN u32 get(u32 byte_address) const {
    u32 value;
    if constexpr (sizeof(T) == 1) asm volatile("ld.shared.u8 %0, [%1];" : "=r"(value) : "r"(byte_address));
    if constexpr (sizeof(T) == 2) asm volatile("ld.shared.u16 %0, [%1];" : "=r"(value) : "r"(byte_address));
    if constexpr (sizeof(T) == 4) asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(byte_address));
    return value;
  }
  template <class T>
  J2K_FN void set(u32 byte_address, u32 value) const {
    if constexpr (sizeof(T) == 2) asm volatile("st.shared.u16 [%0], %1;" ::"r"(byte_address), "r"(value));
    if constexpr (sizeof(T) == 4) asm volatile("st.shared.u32 [%0], %1;" ::"r"(byte_address), "r"(value));
  }

  // Returns `value`, which is also the word at `byte_address`. The GPU loads it, and the host uses the literal.
  J2K_FN u32 get_constant(u32 byte_address, u32 /*value*/) const { return get<u32>(byte_address); }

  // These access memory only if bit 31 of `skip` is clear, and never branch. The result of get_unless is only for
  // set_unless with the same `skip`. In the host's schedule, that address must hold `current`, which it stores again.
  J2K_FN u32 get_unless(u32 skip, u32 byte_address, u32 /*current*/) const {
    u32 value;
    asm volatile("{.reg .pred p; setp.ge.s32 p, %2, 0; @p ld.shared.u32 %0, [%1];}"
                 : "=r"(value)
                 : "r"(byte_address), "r"(skip));
    return value;
  }
  J2K_FN void set_unless(u32 skip, u32 byte_address, u32 value) const {
    asm volatile("{.reg .pred p; setp.ge.s32 p, %2, 0; @p st.shared.u32 [%0], %1;}" ::"r"(byte_address), "r"(value),
                 "r"(skip));
  }
};

#else

class SharedMemory {
 public:
  explicit SharedMemory(const void* base) : base_(static_cast<u8*>(const_cast<void*>(base))) {}
  u32 get_address(const void* object) const { return static_cast<u32>(static_cast<const u8*>(object) - base_); }

  template <class T>
  u32 get(u32 byte_address) const {
    return load<T>(base_ + byte_address);
  }
  template <class T>
  void set(u32 byte_address, u32 value) const {
    store<T>(base_ + byte_address, static_cast<T>(value));
  }

  static u32 get_constant(u32 /*byte_address*/, u32 value) { return value; }
  u32 get_unless(u32 skip, u32 byte_address, u32 current) const {
    return select_branchless(skip >> 31 != 0, current, get<u32>(byte_address));
  }
  void set_unless(u32 skip, u32 byte_address, u32 value) const {
    if (kHostSchedule || skip >> 31 == 0) set<u32>(byte_address, value);
  }

 private:
  u8* base_;
};

#endif

}  // namespace j2k
