// Sharing a GPU with an application, other contexts and other elements. Skipped on a machine with no GPU. With the
// argument `two-gpus`, the other context is on a second GPU. With `out-of-memory`, the GPU has no free memory.
#include <deque>
#include <string_view>

#include "tests/support/gst/gpu.h"

namespace j2k::test {
namespace {

constexpr const char* kCudaRoundTrip = "cudaj2kenc backend=cuda ! cudaj2kdec backend=cuda";

int other_device_id = 0;

const Gpu& get_other_gpu() {
  static const Gpu instance(gst_cuda_context_new(other_device_id));
  return instance;
}

void set_cuda_caps(ElementHarness& harness, const GstVideoInfo& info = make_video_info()) {
  harness.set_downstream_caps(kCudaCaps);
  harness.set_input_caps(make_cuda_caps(info));
}

void expect_frame_in_context(const Gpu& owner, const BufferPtr& frame, int frame_index,
                             const GstVideoInfo& info = make_video_info()) {
  fail_unless(get_cuda_memory(frame)->context == owner.get_cuda_context());
  fail_unless(read_samples(frame.get(), info) == make_noise(info, frame_index), "frame %d differs", frame_index);
}

void expect_no_copies(const ElementHarness& harness) {
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"})
    fail_unless(harness.get_counter(factory, "raw-bytes-copied") == 0, "%s copied pixels", factory);
}

// This test uses the primary context, as an application of the CUDA runtime API does.
GST_START_TEST(an_application_context_is_used_and_released) {
  CUdevice device = 0;
  CUcontext primary_context = nullptr;
  fail_unless_equals_int(CuDeviceGet(&device, 0), CUDA_SUCCESS);
  const auto retain_primary_context =
      get_driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  fail_unless_equals_int(retain_primary_context(&primary_context, device), CUDA_SUCCESS);
  const ObjectPtr<GstCudaContext> wrapped(gst_cuda_context_new_wrapped(primary_context, device));
  {
    const Gpu application_gpu(GST_CUDA_CONTEXT(gst_object_ref(wrapped.get())));
    ElementHarness harness(kCudaRoundTrip, application_gpu.get_gst_context());
    set_cuda_caps(harness);
    for (int i = 0; i < 4; ++i)
      expect_frame_in_context(application_gpu,
                              harness.push_and_pull(application_gpu.make_cuda_frame(make_video_info(), i)), i);
    expect_no_copies(harness);
  }
  fail_unless_equals_int(GST_OBJECT_REFCOUNT_VALUE(wrapped.get()), 1);
}
GST_END_TEST

GST_START_TEST(the_elements_preserve_the_current_context_of_the_calling_thread) {
  const auto get_current_context = get_driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  fail_unless(gst_cuda_context_push(get_other_gpu().get_cuda_context()));
  {
    ElementHarness harness(kCudaRoundTrip, get_gpu().get_gst_context());
    set_cuda_caps(harness);
    expect_frame_in_context(get_gpu(), harness.push_and_pull(get_gpu().make_cuda_frame(make_video_info(), 0)), 0);
  }
  CUcontext current = nullptr;
  fail_unless_equals_int(get_current_context(&current), CUDA_SUCCESS);
  fail_unless(current == gst_cuda_context_get_handle(get_other_gpu().get_cuda_context()));
  gst_cuda_context_pop(nullptr);
}
GST_END_TEST

GST_START_TEST(a_second_wrapper_of_the_context_is_the_same_context) {
  CUdevice device = 0;
  fail_unless_equals_int(CuDeviceGet(&device, 0), CUDA_SUCCESS);
  const Gpu second_wrapper(gst_cuda_context_new_wrapped(
      static_cast<CUcontext>(gst_cuda_context_get_handle(get_gpu().get_cuda_context())), device));
  const ObjectPtr<GstBufferPool> pool = second_wrapper.make_pool(make_video_info());
  ElementHarness harness(kCudaRoundTrip, get_gpu().get_gst_context());
  harness.propose_pool(pool.get(), 0, 0);
  set_cuda_caps(harness);
  expect_frame_in_context(second_wrapper, harness.push_and_pull(second_wrapper.make_cuda_frame(make_video_info(), 0)),
                          0);
  expect_no_copies(harness);
}
GST_END_TEST

GST_START_TEST(frames_from_two_contexts_may_alternate) {
  constexpr int kFrameCount = 12;
  ElementHarness harness(kCudaRoundTrip, get_gpu().get_gst_context());
  set_cuda_caps(harness);
  for (int i = 0; i < kFrameCount; ++i)
    harness.push((i % 2 == 0 ? get_other_gpu() : get_gpu()).make_cuda_frame(make_video_info(), i));
  for (int i = 0; i < kFrameCount; ++i) expect_frame_in_context(get_gpu(), harness.pull(), i);
  fail_unless(harness.get_counter("cudaj2kenc", "raw-bytes-copied") > 0);

  BufferPtr pending = get_other_gpu().make_cuda_frame(make_video_info(), kFrameCount);
  const BufferPtr delayed_source = get_other_gpu().make_cuda_frame(make_video_info(), kFrameCount + 1);
  get_other_gpu().enqueue_delayed_copy(pending, delayed_source);
  expect_frame_in_context(get_gpu(), harness.push_and_pull(std::move(pending)), kFrameCount + 1);
}
GST_END_TEST

GST_START_TEST(the_decoder_rejects_a_pool_of_another_context) {
  const ObjectPtr<GstBufferPool> pool = get_other_gpu().make_pool(make_video_info());
  ElementHarness harness(kCudaRoundTrip, get_gpu().get_gst_context());
  harness.propose_pool(pool.get(), 0, 0);
  set_cuda_caps(harness);
  expect_frame_in_context(get_gpu(), harness.push_and_pull(get_gpu().make_cuda_frame(make_video_info(), 0)), 0);
  expect_no_copies(harness);
}
GST_END_TEST

// The codestreams are in the first context's pinned memory.
GST_START_TEST(a_decoder_accepts_the_frames_of_an_encoder_in_another_context) {
  ElementHarness encoder("cudaj2kenc backend=cuda", get_gpu().get_gst_context());
  ElementHarness decoder("cudaj2kdec backend=cuda cuda-device-id=" + std::to_string(other_device_id),
                         get_other_gpu().get_gst_context());
  encoder.set_input_caps(make_cuda_caps(make_video_info()));
  decoder.set_downstream_caps(kCudaCaps);
  decoder.set_input_caps("image/x-jpc");
  for (int i = 0; i < 4; ++i)
    expect_frame_in_context(
        get_other_gpu(), decoder.push_and_pull(encoder.push_and_pull(get_gpu().make_cuda_frame(make_video_info(), i))),
        i);
}
GST_END_TEST

GST_START_TEST(many_elements_run_concurrently_in_one_context) {
  constexpr int kPairCount = 16, kFrameCount = 8;
  const auto make_pair_info = [](int pair_index) {
    return make_video_info(GST_VIDEO_FORMAT_I422_10LE, 320 + 2 * pair_index, 180);
  };
  std::deque<ElementHarness> harnesses;
  std::vector<BufferPtr> inputs(kPairCount * kFrameCount);
  for (int pair_index = 0; pair_index < kPairCount; ++pair_index) {
    const std::string coder = pair_index % 2 == 0 ? "ht" : "classic";
    set_cuda_caps(harnesses.emplace_back(
                      "cudaj2kenc backend=cuda coder=" + coder + " ! cudaj2kdec backend=cuda frames-in-flight=4",
                      get_gpu().get_gst_context()),
                  make_pair_info(pair_index));
  }
  for (int i = 0; i < kPairCount * kFrameCount; ++i)
    inputs[i] = get_gpu().make_cuda_frame(make_pair_info(i % kPairCount), i);
  for (int i = 0; i < kPairCount * kFrameCount; ++i) harnesses[i % kPairCount].push(std::move(inputs[i]));
  // Each pair is destroyed while the later pairs are still running.
  for (int pair_index = 0; pair_index < kPairCount; ++pair_index, harnesses.pop_front()) {
    for (int i = pair_index; i < kPairCount * kFrameCount; i += kPairCount)
      expect_frame_in_context(get_gpu(), harnesses.front().pull(), i, make_pair_info(pair_index));
    expect_no_copies(harnesses.front());
  }
}
GST_END_TEST

// Allocates all free device memory for the lifetime of the object.
class ScopedMemoryExhaustion {
 public:
  ScopedMemoryExhaustion() {
    fail_unless(gst_cuda_context_push(get_gpu().get_cuda_context()));
    for (unsigned bytes = 1U << 30; bytes >= 1U << 16; bytes /= 4) {
      for (CUdeviceptr block = 0; CuMemAlloc(&block, bytes) == CUDA_SUCCESS;) blocks_.push_back(block);
    }
  }
  ~ScopedMemoryExhaustion() {
    for (const CUdeviceptr block : blocks_) CuMemFree(block);
    gst_cuda_context_pop(nullptr);
  }

 private:
  std::vector<CUdeviceptr> blocks_;
};

GST_START_TEST(out_of_device_memory_is_an_error_and_a_restart_recovers) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_I420, 1920, 1080);
  const struct {
    const char *factory, *output_caps, *expected_message;
  } cases[] = {{"cudaj2kenc", "image/x-jpc", "out of memory"},
               {"cudaj2kdec", "video/x-raw", " memory"},  // Pinning also uses device memory.
               {"cudaj2kdec", kCudaCaps, "could not be allocated in CUDA memory"}};
  const auto& [factory, output_caps, expected_message] = cases[__i__];
  const bool is_encoder = __i__ == 0;
  const BufferPtr codestream = encode_test_frame(info);
  const BufferPtr input =
      is_encoder ? get_gpu().make_cuda_frame(info, 0) : make_buffer(copy_buffer_bytes(codestream.get()));
  const auto process_input = [&](ElementHarness& harness) {
    harness.set_downstream_caps(output_caps);
    is_encoder ? harness.set_input_caps(make_cuda_caps(info)) : harness.set_input_caps("image/x-jpc");
    harness.try_push(BufferPtr(gst_buffer_ref(input.get())));
    return harness.finish_stream();
  };
  const std::string description = std::string(factory) + " backend=cuda frames-in-flight=2";
  {
    ElementHarness harness(description, get_gpu().get_gst_context());
    const ScopedMemoryExhaustion exhaustion;
    fail_unless(process_input(harness).empty());
    harness.expect_error(expected_message);
  }
  ElementHarness harness(description, get_gpu().get_gst_context());
  const std::vector<BufferPtr> outputs = process_input(harness);
  fail_unless_equals_int(outputs.size(), 1);
  fail_unless(is_encoder ? copy_buffer_bytes(outputs[0].get()) == copy_buffer_bytes(codestream.get())
                         : read_samples(outputs[0].get(), info) == make_noise(info, 0));
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments arguments) {
  const std::string_view group = arguments.empty() ? "" : arguments[0];
  other_device_id = group == "two-gpus" ? 1 : 0;
  require_gpus(other_device_id + 1);
  if (group == "out-of-memory") {
    tcase_add_loop_test(tests, out_of_device_memory_is_an_error_and_a_restart_recovers, 0, 3);
    return;
  }
  tcase_add_test(tests, the_elements_preserve_the_current_context_of_the_calling_thread);
  tcase_add_test(tests, frames_from_two_contexts_may_alternate);
  tcase_add_test(tests, the_decoder_rejects_a_pool_of_another_context);
  tcase_add_test(tests, a_decoder_accepts_the_frames_of_an_encoder_in_another_context);
  if (group == "two-gpus") return;
  tcase_add_test(tests, a_second_wrapper_of_the_context_is_the_same_context);
  tcase_add_test(tests, many_elements_run_concurrently_in_one_context);
  tcase_add_test(tests, an_application_context_is_used_and_released);
}

}  // namespace j2k::test
