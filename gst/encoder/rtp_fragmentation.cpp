#include "gst/encoder/rtp_fragmentation.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "gst/common/error_reporting.h"
#include "gst/common/gst_ptr.h"
#include "gst/common/memory/buffer_map.h"

namespace j2k {
namespace {

constexpr guint kRtpHeaderBytes = 12 + 8;  // RFC 3550 and RFC 5371.
constexpr guint kMinRtpMtu = 28;           // That of GstRTPBasePayload.

// The payloader divides each tile-part into packets from its SOT marker on, and coded data cannot contain that marker.
// Returns the offset of each FF 4F from the start of its tile-part.
std::vector<size_t> find_false_soc_offsets(std::span<const uint8_t> bytes) {
  constexpr uint8_t kSoc = 0x4F, kSot = 0x90;
  std::vector<size_t> offsets;
  size_t tile_part_start = 0;
  for (size_t index = 1; index + 1 < bytes.size(); ++index) {
    const auto* prefix = static_cast<const uint8_t*>(std::memchr(&bytes[index], 0xFF, bytes.size() - 1 - index));
    if (!prefix) break;
    index = prefix - bytes.data();
    if (prefix[1] == kSot) tile_part_start = index;
    if (prefix[1] == kSoc) offsets.push_back(index - tile_part_start);
  }
  return offsets;
}

// It runs on the payloader's streaming thread, just before each frame.
class MtuSelector {
 public:
  void select_mtu(GstElement* payloader, GstBuffer* frame) {
    guint current_mtu = 0;
    g_object_get(payloader, "mtu", &current_mtu, nullptr);
    if (current_mtu != selected_mtu_) max_mtu_ = current_mtu;  // The application has set it.
    const std::vector<size_t> offsets = find_false_soc_offsets(BufferMap(frame, GST_MAP_READ).get_bytes());
    const auto starts_packet = [&](size_t offset) { return offset % (selected_mtu_ - kRtpHeaderBytes) == 0; };
    selected_mtu_ = max_mtu_;
    while (selected_mtu_ > kMinRtpMtu && std::ranges::any_of(offsets, starts_packet)) --selected_mtu_;
    if (selected_mtu_ != current_mtu) g_object_set(payloader, "mtu", selected_mtu_, nullptr);
  }

 private:
  guint max_mtu_ = 0, selected_mtu_ = 0;
};

}  // namespace

void avoid_false_soc_packets(GstElement* payloader) {
  if (!g_object_replace_data(G_OBJECT(payloader), "cudaj2k-mtu-selector", nullptr, payloader, nullptr, nullptr)) return;
  const auto on_buffer = [](GstPad* pad, GstPadProbeInfo* info, gpointer selector) {
    GstElement* element = GST_PAD_PARENT(pad);
    try_call(element,
             [&] { static_cast<MtuSelector*>(selector)->select_mtu(element, GST_PAD_PROBE_INFO_BUFFER(info)); });
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(ObjectPtr<GstPad>(gst_element_get_static_pad(payloader, "sink")).get(), GST_PAD_PROBE_TYPE_BUFFER,
                    on_buffer, new MtuSelector, [](gpointer selector) { delete static_cast<MtuSelector*>(selector); });
}

}  // namespace j2k
