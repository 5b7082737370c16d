#include "gst/rtp/udp_socket.h"

#include <netinet/udp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "codec/api/runtime.h"

namespace j2k {
namespace {

// UDP_SEGMENT and UDP_GRO, which the headers of glibc 2.28 lack.
constexpr int kUdpSegmentOption = 103, kUdpGroOption = 104;
constexpr size_t kMaxUdpPayloadBytes = 65'507, kMaxUdpSegmentCount = 64;
// A message is one datagram, or several that the kernel has coalesced.
constexpr size_t kUdpMessageBytes = 1 << 16, kUdpMessageCount = 16;

// The control message that has the size of a message's segments.
template <class Size>
struct alignas(cmsghdr) SegmentSizeControl {
  std::array<uint8_t, CMSG_SPACE(sizeof(Size))> bytes{};
};

// Returns the result of `function(GError**)`, or throws its error.
template <class Function>
auto call_gio(const char* action, const std::string& host, Function function) {
  GError* raw_error = nullptr;
  const auto result = function(&raw_error);
  if (const Handle<GError, g_error_free> error{raw_error})
    throw Error(ErrorCode::invalid_argument, "cannot ", action, " ", host, ": ", error->message);
  return result;
}

// IPv4 is preferred, as in the stock UDP elements.
GObjectPtr<GSocketAddress> resolve_socket_address(const std::string& host, uint16_t port) {
  const GObjectPtr<GResolver> resolver(g_resolver_get_default());
  const Handle<GList, g_resolver_free_addresses> addresses(call_gio("resolve", host, [&](GError** error) {
    return g_resolver_lookup_by_name(resolver.get(), host.c_str(), nullptr, error);
  }));
  const GList* entry = addresses.get();
  while (entry && g_inet_address_get_family(G_INET_ADDRESS(entry->data)) != G_SOCKET_FAMILY_IPV4) entry = entry->next;
  return GObjectPtr<GSocketAddress>(
      g_inet_socket_address_new(G_INET_ADDRESS((entry ? entry : addresses.get())->data), port));
}

GObjectPtr<GSocket> open_udp_socket(const std::string& host, GSocketAddress* address) {
  return GObjectPtr<GSocket>(call_gio("open a socket for", host, [&](GError** error) {
    return g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, error);
  }));
}

}  // namespace

void enlarge_receive_buffer(GSocket* socket) {
  constexpr int kReceiveBufferBytes = 16 << 20;
  int current_bytes = 0;
  if (g_socket_get_option(socket, SOL_SOCKET, SO_RCVBUF, &current_bytes, nullptr) &&
      current_bytes < kReceiveBufferBytes) {
    g_socket_set_option(socket, SOL_SOCKET, SO_RCVBUF, kReceiveBufferBytes, nullptr);
  }
}

UdpSender::UdpSender(const std::string& host, uint16_t port, unsigned multicast_ttl) {
  const GObjectPtr<GSocketAddress> address = resolve_socket_address(host, port);
  socket_ = open_udp_socket(host, address.get());
  g_socket_set_multicast_ttl(socket_.get(), multicast_ttl);
  native_address_.resize(g_socket_address_get_native_size(address.get()));
  g_socket_address_to_native(address.get(), native_address_.data(), native_address_.size(), nullptr);
  has_segmentation_offload_ = g_socket_set_option(socket_.get(), SOL_UDP, kUdpSegmentOption, 0, nullptr) != FALSE;
}

int UdpSender::send_datagrams(std::span<const iovec> datagrams) {
  int last_error = 0;
  while (!datagrams.empty()) {
    const size_t segment_count = count_segments(datagrams);
    const int error = send_segments(datagrams.first(segment_count));
    // The interface has no checksum offload, or the datagrams need IP fragmentation.
    if (segment_count > 1 && (error == EIO || error == EINVAL || error == EMSGSIZE)) {
      has_segmentation_offload_ = false;
      continue;
    }
    if (error != 0) last_error = error;
    datagrams = datagrams.subspan(segment_count);
  }
  return last_error;
}

// The segments of one message have the same size, except that the last may be shorter.
size_t UdpSender::count_segments(std::span<const iovec> datagrams) const {
  const size_t segment_bytes = datagrams[0].iov_len;
  if (!has_segmentation_offload_ || segment_bytes == 0) return 1;
  const size_t max_count = std::min({datagrams.size(), kMaxUdpSegmentCount, kMaxUdpPayloadBytes / segment_bytes});
  size_t count = 1;
  while (count < max_count && datagrams[count - 1].iov_len == segment_bytes && datagrams[count].iov_len != 0 &&
         datagrams[count].iov_len <= segment_bytes) {
    ++count;
  }
  return count;
}

int UdpSender::send_segments(std::span<const iovec> segments) {
  msghdr message{};
  message.msg_name = native_address_.data();
  message.msg_namelen = native_address_.size();
  message.msg_iov = const_cast<iovec*>(segments.data());
  message.msg_iovlen = segments.size();
  SegmentSizeControl<uint16_t> control;
  if (segments.size() > 1) {
    const uint16_t segment_bytes = segments[0].iov_len;
    message.msg_control = control.bytes.data();
    message.msg_controllen = control.bytes.size();
    auto* header = static_cast<cmsghdr*>(message.msg_control);
    header->cmsg_len = CMSG_LEN(sizeof segment_bytes);
    header->cmsg_level = SOL_UDP;
    header->cmsg_type = kUdpSegmentOption;
    std::memcpy(CMSG_DATA(header), &segment_bytes, sizeof segment_bytes);
  }
  while (sendmsg(g_socket_get_fd(socket_.get()), &message, 0) < 0) {
    if (errno != EAGAIN && errno != EINTR) return errno;
    g_socket_condition_wait(socket_.get(), G_IO_OUT, nullptr, nullptr);
  }
  return 0;
}

UdpReceiver::UdpReceiver(const std::string& host, uint16_t port) : message_bytes_(kUdpMessageCount * kUdpMessageBytes) {
  const GObjectPtr<GSocketAddress> address = resolve_socket_address(host, port);
  GInetAddress* inet_address = g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address.get()));
  const gboolean is_multicast = g_inet_address_get_is_multicast(inet_address);
  socket_ = open_udp_socket(host, address.get());
  enlarge_receive_buffer(socket_.get());
  g_socket_set_option(socket_.get(), SOL_UDP, kUdpGroOption, 1, nullptr);
  call_gio("listen on", host, [&](GError** error) {
    return g_socket_bind(socket_.get(), address.get(), is_multicast, error) &&
           (!is_multicast || g_socket_join_multicast_group(socket_.get(), inet_address, FALSE, nullptr, error));
  });
}

uint16_t UdpReceiver::get_port() const {
  const GObjectPtr<GSocketAddress> address(g_socket_get_local_address(socket_.get(), nullptr));
  return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address.get()));
}

std::span<const std::span<const uint8_t>> UdpReceiver::receive_datagrams(GCancellable* cancellable) {
  datagrams_.clear();
  do {
    read_queued_datagrams();
  } while (datagrams_.empty() && g_socket_condition_wait(socket_.get(), G_IO_IN, cancellable, nullptr));
  return datagrams_;
}

void UdpReceiver::read_queued_datagrams() {
  std::array<mmsghdr, kUdpMessageCount> messages{};
  std::array<iovec, kUdpMessageCount> vectors{};
  std::array<SegmentSizeControl<int>, kUdpMessageCount> controls;
  for (size_t index = 0; index < kUdpMessageCount; ++index) {
    vectors[index] = {&message_bytes_[index * kUdpMessageBytes], kUdpMessageBytes};
    msghdr& message = messages[index].msg_hdr;
    message.msg_iov = &vectors[index];
    message.msg_iovlen = 1;
    message.msg_control = controls[index].bytes.data();
    message.msg_controllen = controls[index].bytes.size();
  }
  const int message_count = recvmmsg(g_socket_get_fd(socket_.get()), messages.data(), messages.size(), 0, nullptr);
  if (message_count < 0 && errno != EAGAIN && errno != EINTR)
    throw Error(ErrorCode::invalid_argument, "cannot receive on UDP port ", get_port(), ": ", g_strerror(errno));
  for (int index = 0; index < message_count; ++index) {
    std::span<const uint8_t> bytes(static_cast<const uint8_t*>(vectors[index].iov_base), messages[index].msg_len);
    int segment_bytes = static_cast<int>(bytes.size());
    if (const cmsghdr* header = CMSG_FIRSTHDR(&messages[index].msg_hdr))  // Only UDP_GRO is enabled.
      std::memcpy(&segment_bytes, CMSG_DATA(header), sizeof segment_bytes);
    for (; !bytes.empty(); bytes = bytes.subspan(datagrams_.back().size()))
      datagrams_.push_back(bytes.first(std::min<size_t>(segment_bytes, bytes.size())));
  }
}

}  // namespace j2k
