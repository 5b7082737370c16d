// A UDP socket that passes many datagrams in one system call, with Linux's segmentation and receive offloads.
#pragma once

#include <gio/gio.h>
#include <sys/uio.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gst/common/gst_ptr.h"

namespace j2k {

template <class T>
using GObjectPtr = Handle<T, g_object_unref>;

// Asks for a receive buffer that outlasts a stall of the receiving thread. net.core.rmem_max limits it.
void enlarge_receive_buffer(GSocket* socket);

// The constructors of both classes throw Error. `host` is a name, or an IPv4 or IPv6 address.
class UdpSender {
 public:
  UdpSender(const std::string& host, uint16_t port, unsigned multicast_ttl);

  // Returns 0, or the errno of the last datagrams that could not be sent.
  int send_datagrams(std::span<const iovec> datagrams);

 private:
  size_t count_segments(std::span<const iovec> datagrams) const;
  int send_segments(std::span<const iovec> segments);

  GObjectPtr<GSocket> socket_;
  std::vector<uint8_t> native_address_;
  bool has_segmentation_offload_;
};

class UdpReceiver {
 public:
  // It joins the group if `host` is a multicast address. A `port` of 0 selects a free one.
  UdpReceiver(const std::string& host, uint16_t port);

  uint16_t get_port() const;
  // Waits for at least one datagram, and returns none only if cancelled. They are valid until the next call.
  std::span<const std::span<const uint8_t>> receive_datagrams(GCancellable* cancellable);

 private:
  void read_queued_datagrams();

  GObjectPtr<GSocket> socket_;
  std::vector<uint8_t> message_bytes_;
  std::vector<std::span<const uint8_t>> datagrams_;
};

}  // namespace j2k
