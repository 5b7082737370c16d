// Reads RFC 9828 packets and predicts their fields, sharing no code with the elements.
#pragma once

#include <string>
#include <vector>

#include "tests/support/gst/element_harness.h"

namespace j2k::test {

inline constexpr const char* kMinimalRtpCaps =
    "application/x-rtp,media=video,clock-rate=90000,encoding-name=JPEG2000-SCL";

// A range of bits, counted from the first bit of the RTP header as in the RFC's figures.
struct BitField {
  size_t offset, size;
};

namespace rtp_field {
inline constexpr BitField kFlags{0, 8}, kMarker{8, 1}, kPayloadType{9, 7}, kSequence{16, 16}, kTimestamp{32, 32},
    kSsrc{64, 32};
inline constexpr BitField kMh{96, 2}, kTp{98, 3}, kPtstamp{108, 12}, kEseq{120, 8};
inline constexpr BitField kOrdh{101, 3}, kP{104, 1}, kXtrac{105, 3}, kR{128, 1}, kS{129, 1}, kC{130, 1}, kRsvd{131, 4};
inline constexpr BitField kRange{135, 1}, kPrims{136, 8}, kTrans{144, 8}, kMat{152, 8};
inline constexpr BitField kRes{101, 3}, kOrdb{104, 1}, kQual{105, 3}, kPos{128, 12}, kPid{140, 20};
}  // namespace rtp_field

struct RtpPacket {
  static constexpr size_t kHeaderBytes = 20;

  Bytes bytes;
  GstClockTime pts = GST_CLOCK_TIME_NONE, dts = GST_CLOCK_TIME_NONE;

  uint32_t get_field(BitField field) const;
  void set_field(BitField field, uint32_t value);
  size_t get_data_size() const { return bytes.size() - kHeaderBytes; }
};

using RtpPackets = std::vector<RtpPacket>;

Bytes join_payloads(const RtpPackets& packets);
// Returns the packets of each run of equal timestamps and TP values.
std::vector<RtpPackets> group_by_image(const RtpPackets& packets);

struct SentStream {
  std::vector<Bytes> frames;  // The payloader's input.
  RtpPackets packets;
  CapsPtr caps;
};

// Sends `make_frame(info, index)` through `cudaj2kenc ENCODER_PROPERTIES ! rtpj2ksclpay PAYLOADER_PROPERTIES`.
SentStream send_frames(const GstVideoInfo& info, int frame_count, const std::string& encoder_properties,
                       const std::string& payloader_properties);
SentStream send_codestreams(const std::vector<Bytes>& frames, const char* caps,
                            const std::string& payloader_properties);

// Pushes the packets and EOS, and returns the output.
std::vector<BufferPtr> receive_packets(ElementHarness& harness, const RtpPackets& packets,
                                       const char* caps = kMinimalRtpCaps);
std::vector<BufferPtr> depayload_packets(const RtpPackets& packets);

struct PrecinctInfo {
  size_t offset, size;  // Those of its only packet.
  uint32_t resolution_code, sequential_id, raster_id;
};

// Lists the precincts of a codestream from its COD and PLT segments. It must have one layer and no subsampling.
std::vector<PrecinctInfo> list_precincts(const Bytes& codestream);

void add_payloader_tests(TCase* tests);
void add_udp_tests(TCase* tests);

}  // namespace j2k::test
