// The encoder keeps the bytes FF D9, the EOC marker, out of all headers, because jpeg2000parse ends a frame at the
// first such pair wherever it stands. These fields could hold the pair:
//
//   Field                    Avoided by                                                   In
//   Psot, Ptlm               a COM segment that lengthens the tile-part                   ComputePacketOffsetsKernel
//   Iplt                     omitting PLT from that tile-part                             ComputePacketOffsetsKernel
//   Zplt                     a limit on the packet count                                  PltLayout
//   Isot                     a limit on the tile count                                    encode_plan.cpp
//   Precinct sizes in COD    halving the height of a 32768x32768 precinct                 encode_plan.cpp
//   Steps in QCD and QCC     a limit on the exponent                                      Quantiser
//
// The image and tile sizes in SIZ are the caller's, and can still hold the pair.
#pragma once

#include "codec/syntax/markers.h"

namespace j2k {

// Whether the low 16 bits are FF D9.
constexpr bool emulates_eoc(u32 value) { return (value & 0xFFFF) == static_cast<u32>(Marker::eoc); }

// Whether a 32-bit length field holds the pair. Lengths are too small to hold it in their top two bytes.
constexpr bool length_emulates_eoc(u32 length) { return emulates_eoc(length) || emulates_eoc(length >> 8); }

// Whether the PLT entry for a packet length holds the pair. That takes a packet of nearly 2 MiB.
constexpr bool plt_entry_emulates_eoc(u32 length) {
  constexpr u32 kPair = 0x7F << 7 | 0x59;  // An entry has 7 bits of the length in each byte.
  return (length >> 7 & 0x3FFF) == kPair || (length >> 14 & 0x3FFF) == kPair;
}

}  // namespace j2k
