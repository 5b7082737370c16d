// Progression orders, numbered as in T.800 table A.16.
#pragma once

#include <cstdint>

namespace j2k {

enum class Progression : uint8_t { lrcp, rlcp, rpcl, pcrl, cprl };

}  // namespace j2k
