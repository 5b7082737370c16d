// Checks the batching UDP elements against the stock ones, and the depayloader behind a socket, on 127.0.0.1.
#include <atomic>
#include <format>
#include <semaphore>

#include "tests/integration/rtp/rtp_reference.h"
#include "tests/support/gst/pipeline_helpers.h"

namespace j2k::test {
namespace {

// A pipeline that listens on a free port, and whose sink blocks until `unblock_output` is called.
class LoopbackReceiver {
 public:
  LoopbackReceiver(const char* source_factory, const char* filter)
      : pipeline_(parse_pipeline(std::format(
            "{} name=source address=127.0.0.1 port=0 caps={} ! {} ! fakesink name=sink sync=false async=false",
            source_factory, kMinimalRtpCaps, filter))) {
    add_probe("source", "src", [](GstPad*, GstPadProbeInfo* info, gpointer self) {
      const bool is_list = (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) != 0;
      static_cast<LoopbackReceiver*>(self)->received_packets_.release(
          is_list ? gst_buffer_list_length(GST_PAD_PROBE_INFO_BUFFER_LIST(info)) : 1);
      return GST_PAD_PROBE_OK;
    });
    add_probe("sink", "sink", [](GstPad*, GstPadProbeInfo* info, gpointer data) {
      auto& self = *static_cast<LoopbackReceiver*>(data);
      self.is_blocked_.wait(true);
      self.outputs_.emplace_back(gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
      self.output_count_.release();
      return GST_PAD_PROBE_OK;
    });
    fail_unless(gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE);
  }
  ~LoopbackReceiver() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  int get_port() const {
    gint port = 0;
    g_object_get(get_element("source").get(), "port", &port, nullptr);
    return port;
  }

  void wait_for_packets(size_t packet_count) {
    while (packet_count-- != 0) received_packets_.acquire();
  }

  void unblock_output() {
    is_blocked_ = false;
    is_blocked_.notify_all();
  }

  void expect_outputs(const std::vector<Bytes>& expected) {
    for (size_t count = 0; count < expected.size(); ++count) output_count_.acquire();
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
    ck_assert_uint_eq(outputs_.size(), expected.size());
    for (size_t index = 0; index < expected.size(); ++index)
      fail_unless(copy_buffer_bytes(outputs_[index].get()) == expected[index], "output %zu differs", index);
  }

 private:
  ObjectPtr<GstElement> get_element(const char* name) const {
    return ObjectPtr<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }

  void add_probe(const char* element, const char* pad, GstPadProbeCallback callback) {
    gst_pad_add_probe(ObjectPtr<GstPad>(gst_element_get_static_pad(get_element(element).get(), pad)).get(),
                      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST),
                      callback, this, nullptr);
  }

  std::counting_semaphore<> received_packets_{0}, output_count_{0};
  std::atomic<bool> is_blocked_ = true;
  std::vector<BufferPtr> outputs_;
  ObjectPtr<GstElement> pipeline_;
};

// Sends each group as one buffer list, after the receiver has read the previous one.
void send_over_loopback(const char* sink_factory, const std::vector<std::vector<Bytes>>& groups,
                        LoopbackReceiver& receiver) {
  const Handle<GstHarness, gst_harness_teardown> sender(gst_harness_new_parse(
      std::format("{} host=127.0.0.1 port={} sync=false async=false", sink_factory, receiver.get_port()).c_str()));
  gst_harness_set_src_caps_str(sender.get(), kMinimalRtpCaps);
  for (const std::vector<Bytes>& group : groups) {
    GstBufferList* list = gst_buffer_list_new();
    for (const Bytes& datagram : group) gst_buffer_list_add(list, make_buffer(datagram).release());
    ck_assert_int_eq(gst_pad_push_list(sender->srcpad, list), GST_FLOW_OK);
    receiver.wait_for_packets(group.size());
  }
}

constexpr std::pair<const char*, const char*> kUdpElementPairs[] = {
    {"udpbatchsink", "udpsrc"}, {"udpsink", "udpbatchsrc"}, {"udpbatchsink", "udpbatchsrc"}};

GST_START_TEST(batches_keep_the_bytes_and_boundaries_of_datagrams) {
  const std::vector<size_t> size_groups[] = {std::vector<size_t>(50, 1400),
                                             std::vector<size_t>(70, 20),
                                             {100, 1400, 1400, 7, 1400, 1, 1, 8972, 8972},
                                             {65507, 40000},
                                             {3}};
  std::vector<std::vector<Bytes>> groups;
  std::vector<Bytes> datagrams;
  for (const std::vector<size_t>& sizes : size_groups) {
    groups.emplace_back();
    for (const size_t size : sizes) {
      Bytes& datagram = datagrams.emplace_back(size);
      for (size_t index = 0; index < size; ++index) datagram[index] = index % 251 + datagrams.size();
      groups.back().push_back(datagram);
    }
  }
  const auto [sink_factory, source_factory] = kUdpElementPairs[__i__];
  LoopbackReceiver receiver(source_factory, "identity");
  receiver.unblock_output();
  send_over_loopback(sink_factory, groups, receiver);
  receiver.expect_outputs(datagrams);
}
GST_END_TEST

GST_START_TEST(the_socket_is_read_while_downstream_blocks) {
  const SentStream stream = send_frames(make_video_info(GST_VIDEO_FORMAT_I420, 64, 48), 12, "", "mtu=300");
  std::vector<std::vector<Bytes>> groups;
  for (const RtpPackets& image : group_by_image(stream.packets)) {
    groups.emplace_back();
    for (const RtpPacket& packet : image) groups.back().push_back(packet.bytes);
  }
  const auto [sink_factory, source_factory] = kUdpElementPairs[__i__];
  LoopbackReceiver receiver(source_factory, "rtpj2kscldepay");
  send_over_loopback(sink_factory, groups, receiver);
  receiver.unblock_output();
  receiver.expect_outputs(stream.frames);
}
GST_END_TEST

GST_START_TEST(a_port_in_use_is_an_error) {
  const LoopbackReceiver receiver("udpbatchsrc", "identity");
  const ObjectPtr<GstElement> pipeline =
      parse_pipeline(std::format("udpbatchsrc address=127.0.0.1 port={} ! fakesink", receiver.get_port()));
  expect_substring(run_until_eos(pipeline.get()), "cannot listen on 127.0.0.1");
}
GST_END_TEST

}  // namespace

void add_udp_tests(TCase* tests) {
  require_elements("udpsrc udpsink");
  tcase_add_loop_test(tests, batches_keep_the_bytes_and_boundaries_of_datagrams, 0, std::size(kUdpElementPairs));
  tcase_add_loop_test(tests, the_socket_is_read_while_downstream_blocks, 0, std::size(kUdpElementPairs));
  tcase_add_test(tests, a_port_in_use_is_an_error);
}

}  // namespace j2k::test
