// The marker segments that the JPEG 2000 sub-descriptor copies (SMPTE ST 422, clause 8).
#pragma once

#include "container/mxf/metadata_set.h"

namespace j2k::mxf {

// Holds the segments' bodies. One that is absent, or differs between codestreams, is empty.
struct HeaderSegments {
  // Throws Error unless `codestream` starts with SOC and a main header that has SIZ and COD.
  static HeaderSegments parse(std::span<const u8> codestream);

  u16 get_rsiz() const { return static_cast<u16>(siz[0] << 8 | siz[1]); }
  // Makes the object describe `other` as well. Throws Error, and changes nothing, if their SIZ differs.
  void merge(const HeaderSegments& other);
  MetadataSet make_sub_descriptor() const;

  Bytes siz, cap, cod, qcd;
};

}  // namespace j2k::mxf
