// Finds the codestreams of a clip-wrapped picture packet, in order.
#pragma once

#include "codec/api/stream_splitter.h"
#include "container/mxf/reading/packet_walker.h"

namespace j2k::mxf {

class ClipSplitter {
 public:
  explicit ClipSplitter(const Packet& packet) : packet_(packet), offset_(packet.value_offset) {}

  // Returns the next complete codestream with its offset in the file. Its bytes are valid until the next call. Returns
  // nullopt at the end of the clip, or if the input has to wait.
  std::optional<StreamSplitter::Frame> read_codestream(Input& input);
  bool has_ended() const { return has_ended_; }

 private:
  Packet packet_;
  u64 offset_;
  bool has_ended_ = false;  // The last block has been pushed.
  Essence block_;
  StreamSplitter splitter_{kMaxFramePacketBytes};
};

}  // namespace j2k::mxf
