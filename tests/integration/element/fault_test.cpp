// A failure of any device call must end the pipeline with an error that names the cause, and must leak nothing.
#include "tests/support/faulty_device.h"
#include "tests/support/gst/device_swap.h"
#include "tests/support/gst/element_harness.h"

namespace j2k::test {
namespace {

constexpr const char* kPoolAllocationError = "could not be allocated in pinned memory";
constexpr const char* kPoolGrowthError = "an additional output buffer could not be allocated";

std::shared_ptr<FaultInjector> fault;

// Runs `pipeline` once per device call, with a fault injected at that call. Returns the number of output pool errors.
int fail_at_each_call(const std::string& pipeline, bool is_persistent) {
  int pool_error_count = 0;
  for (i32 call_index = 0;; ++call_index) {
    fault = std::make_shared<FaultInjector>(call_index, is_persistent);
    const std::string error = run_until_eos(parse_pipeline(pipeline).get());
    fail_unless(fault.use_count() == 1, "call %d leaks device memory", call_index);
    if (!fault->was_injected()) {
      fail_unless(error.empty() && call_index > 20, "%d calls: %s", call_index, error.c_str());
      return pool_error_count;
    }
    const bool is_pool_error = error.ends_with(kPoolAllocationError) || error == kPoolGrowthError;
    fail_unless(is_pool_error || error == kInjectedFault, "call %d: \"%s\"", call_index, error.c_str());
    pool_error_count += is_pool_error;
  }
}

// The source writes into the encoder's pinned pool. The encoder's last run writes the file that the decoder reads.
GST_START_TEST(each_device_failure_is_reported_with_its_cause) {
  const bool is_persistent = __i__ % 2 == 1;
  const TemporaryFile file({});
  const std::string location = " location=\"" + file.get_path() + "\"";
  fail_at_each_call(
      std::string("videotestsrc num-buffers=2 pattern=snow ! video/x-raw,format=v210,width=24,height=16 ! ") +
          "cudaj2kenc backend=cpu frames-in-flight=2 decomposition-levels=2 max-frame-bytes=400 coder=" +
          (__i__ < 2 ? "ht" : "classic") + " ! filesink" + location,
      is_persistent);
  fail_unless(fail_at_each_call("filesrc" + location +
                                    " ! cudaj2kdec backend=cpu frames-in-flight=2 ! video/x-raw,format=v210 ! fakesink",
                                is_persistent) >= 2);
}
GST_END_TEST

BufferPtr make_valid_frame() {
  const std::shared_ptr<FaultInjector> saved_fault = std::exchange(fault, std::make_shared<FaultInjector>(INT32_MAX));
  BufferPtr frame = make_buffer(copy_buffer_bytes(encode_test_frame(make_video_info()).get()));
  fault = saved_fault;
  set_timestamps(frame.get(), 0);
  return frame;
}

GST_START_TEST(a_pool_that_cannot_grow_is_an_error) {
  fault = std::make_shared<FaultInjector>(INT32_MAX, true);
  ElementHarness harness("cudaj2kdec backend=cpu frames-in-flight=1");
  harness.set_input_caps("image/x-jpc");
  const BufferPtr held_buffer = harness.push_and_pull(make_valid_frame());
  fault->fail_next_call();
  fail_unless_equals_int(harness.try_push(make_valid_frame()), GST_FLOW_ERROR);
  harness.expect_error(kPoolGrowthError);
}
GST_END_TEST

// The corrupt header may be the cause of the failed allocation.
GST_START_TEST(a_failure_on_a_corrupt_frame_is_an_error_only_the_third_time) {
  fault = std::make_shared<FaultInjector>(0, true);
  ElementHarness harness("cudaj2kdec backend=cpu");
  harness.set_input_caps("image/x-jpc, parsed=true");
  for (int i = 0; i < 3; ++i) {
    BufferPtr frame = make_valid_frame();
    gst_buffer_memset(frame.get(), 11, 70 + i, 1);  // Changes Xsiz, so that each allocation size differs.
    gst_buffer_set_size(frame.get(), gst_buffer_get_size(frame.get()) / 2);
    fail_unless_equals_int(harness.try_push(std::move(frame)), i < 2 ? GST_FLOW_OK : GST_FLOW_ERROR);
    fail_unless(harness.has_posted(i < 2 ? GST_MESSAGE_WARNING : GST_MESSAGE_ERROR, kPoolAllocationError));
  }
}
GST_END_TEST

GST_START_TEST(a_corrupt_frame_that_fails_in_flight_is_replaced) {
  fault = std::make_shared<FaultInjector>(INT32_MAX);
  ElementHarness harness("cudaj2kdec backend=cpu frames-in-flight=1");
  harness.set_input_caps("image/x-jpc, parsed=true");
  harness.push_and_pull(make_valid_frame());
  BufferPtr truncated = make_valid_frame();
  gst_buffer_set_size(truncated.get(), gst_buffer_get_size(truncated.get()) / 2);
  harness.drain();
  fault->fail_next_call();
  const BufferPtr output = harness.push_and_pull(std::move(truncated));
  fail_unless(GST_BUFFER_FLAG_IS_SET(output.get(), GST_BUFFER_FLAG_CORRUPTED));
  fail_unless(read_samples(output.get(), make_video_info()) == make_noise(make_video_info(), 0));
  fail_unless(harness.has_posted(GST_MESSAGE_WARNING, kInjectedFault));
}
GST_END_TEST

}  // namespace

std::shared_ptr<Device> make_test_device() { return std::make_shared<FaultyDevice>(make_real_device(), fault); }

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_loop_test(tests, each_device_failure_is_reported_with_its_cause, 0, 4);
  tcase_add_test(tests, a_pool_that_cannot_grow_is_an_error);
  tcase_add_test(tests, a_failure_on_a_corrupt_frame_is_an_error_only_the_third_time);
  tcase_add_test(tests, a_corrupt_frame_that_fails_in_flight_is_replaced);
}

}  // namespace j2k::test
