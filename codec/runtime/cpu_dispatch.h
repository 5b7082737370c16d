// Code generation for the host functions that determine a frame's time.
#pragma once

#include <cstddef>

namespace j2k {

inline constexpr size_t kCacheLine = 64;

}  // namespace j2k

// J2K_HOT inlines everything that a function calls, and compiles it for x86-64-v3, because the baseline has no
// instruction for a fused multiply-add or a count of leading zeros. Unless J2K_X86_64_V3_ONLY is defined, it also
// compiles a baseline clone, and the loader selects one. With the attributes in the other order, g++ 16 silently clones
// only one instantiation of a template.
#if !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__) || defined(J2K_NO_CLONES)
#define J2K_HOT
#elif defined(J2K_X86_64_V3_ONLY)
#define J2K_HOT [[gnu::flatten, gnu::target("arch=x86-64-v3")]]
#else
#define J2K_HOT [[gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")]]
#endif
