// CUDA memory and streams. Skipped on a machine with no GPU.
#include "gst/common/caps/video_format.h"
#include "tests/support/gst/gpu.h"

namespace j2k::test {
namespace {

// A write on the device sets this flag and only a download clears it.
bool is_only_on_device(const BufferPtr& buffer) {
  return GST_MEMORY_FLAG_IS_SET(get_cuda_memory(buffer), GST_CUDA_MEMORY_TRANSFER_NEED_DOWNLOAD);
}

GST_START_TEST(cuda_frames_are_not_copied_to_the_host) {
  // GStreamer's CUDA allocator allocates one row too few for NV21 of odd height, and the elements reject that memory.
  const GstVideoInfo info =
      make_video_info(kVideoFormats[__i__], 322, kVideoFormats[__i__] == GST_VIDEO_FORMAT_NV21 ? 182 : 181);
  ElementHarness harness("cudaj2kenc backend=cuda ! cudaj2kdec backend=cuda", get_gpu().get_gst_context());
  const ObjectPtr<GstElementFactory> upload(gst_element_factory_find("cudaupload"));
  const bool on_device = gst_element_factory_can_src_any_caps(upload.get(), make_cuda_caps(info).get());
  const std::string format = std::string(", format=") + GST_VIDEO_INFO_NAME(&info);
  harness.set_downstream_caps(("video/x-raw" + format + "; " + kCudaCaps + format).c_str());
  harness.set_input_caps(on_device ? make_cuda_caps(info) : make_video_caps(info));
  const BufferPtr input = on_device ? get_gpu().make_cuda_frame(info, 0) : make_frame(info);
  const BufferPtr output = harness.push_and_pull(BufferPtr(gst_buffer_ref(input.get())));

  // The formats that GStreamer does not support in CUDA memory verify that copies are counted.
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"}) {
    fail_unless_equals_int(harness.get_counter(factory, "raw-bytes-copied") > 0, !on_device);
  }
  if (on_device) {
    fail_unless(is_only_on_device(input) && is_only_on_device(output));
    fail_unless(get_cuda_memory(output)->context == get_gpu().get_cuda_context());
    fail_if(GST_MEMORY_FLAG_IS_SET(get_cuda_memory(output), GST_CUDA_MEMORY_TRANSFER_NEED_SYNC));
  }
  fail_unless(read_samples(output.get(), harness.get_output_info()) == make_noise(info, 0));
}
GST_END_TEST

GST_START_TEST(both_backends_produce_identical_bytes) {
  const GstVideoInfo info = make_video_info(kVideoFormats[__i__], 322, 181);
  for (const std::string properties : {"", "quality=85"}) {
    ElementHarness encoder("cudaj2kenc backend=cuda " + properties, get_gpu().get_gst_context());
    encoder.set_input_caps(info);
    const Bytes codestream = copy_buffer_bytes(encoder.push_and_pull(make_frame(info)).get());
    fail_unless(codestream == copy_buffer_bytes(encode_test_frame(info, 0, properties).get()));

    const auto decode_samples = [&](const std::string& backend) {
      ElementHarness decoder("cudaj2kdec backend=" + backend, get_gpu().get_gst_context());
      decoder.set_input_caps(encoder.get_output_caps());
      decoder.push(make_buffer(codestream));
      return decoder.pull_samples();
    };
    fail_unless(decode_samples("cuda") == decode_samples("cpu"));
  }
}
GST_END_TEST

GST_START_TEST(a_scaled_conversion_into_cuda_memory_equals_that_of_the_cpu) {
  const auto decode_samples = [](const std::string& backend, const std::string& media_type) {
    ElementHarness decoder("cudaj2kdec backend=" + backend, get_gpu().get_gst_context());
    decoder.set_downstream_caps((media_type + ", format=NV12, width=64, height=64").c_str());
    decoder.set_input_caps("image/x-jpc");
    decoder.push(encode_test_frame(make_video_info(GST_VIDEO_FORMAT_GBR_12LE, 322, 181)));
    return decoder.pull_samples();
  };
  fail_unless(decode_samples("cuda", kCudaCaps) == decode_samples("cpu", "video/x-raw"));
}
GST_END_TEST

GST_START_TEST(cuda_memory_without_video_meta_uses_the_memory_layout) {
  ElementHarness harness("cudaj2kenc backend=cuda", get_gpu().get_gst_context());
  harness.set_input_caps(make_cuda_caps(make_video_info()));
  BufferPtr input = get_gpu().make_cuda_frame(make_video_info(), 0);
  gst_buffer_remove_meta(input.get(), &gst_buffer_get_video_meta(input.get())->meta);
  fail_unless(copy_buffer_bytes(harness.push_and_pull(std::move(input)).get()) ==
              copy_buffer_bytes(encode_test_frame(make_video_info()).get()));
}
GST_END_TEST

GST_START_TEST(inaccessible_cuda_memory_is_copied_through_the_host) {
  // No context is set, so the CUDA backend's context differs from the frame's.
  for (const std::string backend : {"cuda", "cpu"}) {
    ElementHarness harness("cudaj2kenc backend=" + backend);
    harness.set_input_caps(make_cuda_caps(make_video_info()));
    fail_unless(copy_buffer_bytes(harness.push_and_pull(get_gpu().make_cuda_frame(make_video_info(), 0)).get()) ==
                copy_buffer_bytes(encode_test_frame(make_video_info()).get()));
    fail_unless(harness.get_counter("cudaj2kenc", "raw-bytes-copied") > 0);
  }
}
GST_END_TEST

// In the second iteration the memory has no GstCudaStream, and the write is pending on the legacy default stream.
GST_START_TEST(the_encoder_waits_for_writes_pending_on_the_stream) {
  ElementHarness harness("cudaj2kenc backend=cuda", get_gpu().get_gst_context());
  harness.set_input_caps(make_cuda_caps(make_video_info()));
  // A frame that allocates memory may synchronise the whole device, which would hide a missing stream wait.
  for (int warm_up_index = 0; warm_up_index < 16; ++warm_up_index)
    harness.push_and_pull(get_gpu().make_cuda_frame(make_video_info(), 0));

  BufferPtr input = get_gpu().make_cuda_frame(make_video_info(), 1, __i__ == 0);
  const BufferPtr delayed_source = get_gpu().make_cuda_frame(make_video_info(), 2);
  get_gpu().enqueue_delayed_copy(input, delayed_source);
  fail_unless(copy_buffer_bytes(harness.push_and_pull(std::move(input)).get()) ==
              copy_buffer_bytes(encode_test_frame(make_video_info(), 2).get()));
}
GST_END_TEST

GST_START_TEST(the_decoder_waits_for_reads_pending_on_a_recycled_buffer) {
  const ObjectPtr<GstBufferPool> pool = get_gpu().make_pool(make_video_info());
  ElementHarness harness("cudaj2kdec backend=cuda frames-in-flight=1", get_gpu().get_gst_context());
  harness.set_downstream_caps(kCudaCaps);
  harness.propose_pool(pool.get(), 0, 0);
  harness.set_input_caps("image/x-jpc");
  for (int warm_up_index = 0; warm_up_index < 16; ++warm_up_index)
    harness.push_and_pull(encode_test_frame(make_video_info(), 0));

  const BufferPtr saved_copy = get_gpu().make_cuda_frame(make_video_info(), 0);
  BufferPtr next = encode_test_frame(make_video_info(), 2);
  BufferPtr first = harness.push_and_pull(encode_test_frame(make_video_info(), 1));
  const GstCudaMemory* recycled = get_cuda_memory(first);
  fail_unless(first->pool == pool.get() &&
              gst_cuda_memory_get_stream(get_cuda_memory(first)) == get_gpu().get_stream());
  get_gpu().enqueue_delayed_copy(saved_copy, first);
  first.reset();

  const BufferPtr second = harness.push_and_pull(std::move(next));
  fail_unless(get_cuda_memory(second) == recycled);
  fail_unless(read_samples(saved_copy.get(), make_video_info()) == make_noise(make_video_info(), 1));
  fail_unless(read_samples(second.get(), make_video_info()) == make_noise(make_video_info(), 2));
}
GST_END_TEST

GST_START_TEST(the_encoder_proposes_a_cuda_pool_with_a_stream) {
  ElementHarness harness("cudaj2kenc backend=cuda", get_gpu().get_gst_context());
  harness.set_input_caps(make_cuda_caps(make_video_info()));
  GstBufferPool* proposed_pool = nullptr;
  gst_query_parse_nth_allocation_pool(harness.query_allocation(make_cuda_caps(make_video_info())).get(), 0,
                                      &proposed_pool, nullptr, nullptr, nullptr);
  const ObjectPtr<GstBufferPool> pool(proposed_pool);
  fail_unless(GST_IS_CUDA_BUFFER_POOL(proposed_pool) &&
              GST_CUDA_BUFFER_POOL(proposed_pool)->context == get_gpu().get_cuda_context());
  const StructurePtr config(gst_buffer_pool_get_config(proposed_pool));
  fail_unless(MiniObjectPtr<GstCudaStream>(gst_buffer_pool_config_get_cuda_stream(config.get())) != nullptr);
}
GST_END_TEST

GST_START_TEST(pools_of_system_memory_are_pinned) {
  const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_v210, 322, 181);
  ElementHarness harness("cudaj2kenc backend=cuda ! cudaj2kdec backend=cuda", get_gpu().get_gst_context());
  harness.set_downstream_caps("video/x-raw, format=v210");
  harness.set_input_caps(info);
  const BufferPtr output = harness.push_and_pull(make_frame(info));
  fail_unless(read_samples(output.get(), info) == make_noise(info, 0));

  const auto get_host_flags = get_driver_function<decltype(cuMemHostGetFlags)>("cuMemHostGetFlags");
  GstMapInfo map;
  fail_unless(gst_buffer_map(output.get(), &map, GST_MAP_READ) && gst_cuda_context_push(get_gpu().get_cuda_context()));
  unsigned flags = 0;
  fail_unless_equals_int(get_host_flags(&flags, map.data), CUDA_SUCCESS);
  gst_cuda_context_pop(nullptr);
  gst_buffer_unmap(output.get(), &map);
}
GST_END_TEST

GST_START_TEST(cudaupload_and_cudadownload_link_without_copies) {
  // Without the filter, cudaupload would pass system memory through.
  ElementHarness harness("cudaupload ! video/x-raw(memory:CUDAMemory) ! cudaj2kenc ! cudaj2kdec ! cudadownload");
  harness.set_downstream_caps("video/x-raw");
  harness.set_input_caps(make_video_info());
  harness.push(make_frame(make_video_info()));
  fail_unless(harness.pull_samples() == make_noise(make_video_info(), 0));
  // Memory of another context would have been copied.
  for (const char* factory : {"cudaj2kenc", "cudaj2kdec"})
    fail_unless(harness.get_counter(factory, "raw-bytes-copied") == 0, "%s copied pixels", factory);
}
GST_END_TEST

GST_START_TEST(a_pipeline_shares_one_context_and_stays_on_the_gpu) {
  const ObjectPtr<GstElement> pipeline = parse_pipeline(
      "videotestsrc num-buffers=1 ! video/x-raw,format=I420,width=1918,height=1080 ! imagefreeze num-buffers=200 ! "
      "cudaupload ! cudaconvert ! video/x-raw(memory:CUDAMemory),format=I422_10LE ! cudaj2kenc name=enc quality=85 ! "
      "cudaj2kdec name=dec ! cudadownload ! fakesink");
  const std::string error = run_until_eos(pipeline.get());
  fail_unless_equals_string(error.c_str(), "");

  for (const char* name : {"enc", "dec"}) {
    const ObjectPtr<GstElement> element(gst_bin_get_by_name(GST_BIN(pipeline.get()), name));
    expect_fields(get_element_stats(element.get()).get(),
                  "application/x-cudaj2k-stats, backend=cuda, frames=(guint64)200, damaged-frames=(guint64)0, "
                  "raw-bytes-copied=(guint64)0");
  }
}
GST_END_TEST

GST_START_TEST(a_missing_gpu_is_an_error_without_cpu_fallback) {
  expect_substring(get_startup_error("cudaj2kenc cuda-device-id=1000"), "cuda-device-id is 1000");
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  require_gpus(1);
  tcase_add_loop_test(tests, cuda_frames_are_not_copied_to_the_host, 0, kVideoFormats.size());
  tcase_add_loop_test(tests, both_backends_produce_identical_bytes, 0, kVideoFormats.size());
  tcase_add_test(tests, a_scaled_conversion_into_cuda_memory_equals_that_of_the_cpu);
  tcase_add_test(tests, cuda_memory_without_video_meta_uses_the_memory_layout);
  tcase_add_test(tests, inaccessible_cuda_memory_is_copied_through_the_host);
  tcase_add_loop_test(tests, the_encoder_waits_for_writes_pending_on_the_stream, 0, 2);
  tcase_add_test(tests, the_decoder_waits_for_reads_pending_on_a_recycled_buffer);
  tcase_add_test(tests, the_encoder_proposes_a_cuda_pool_with_a_stream);
  tcase_add_test(tests, pools_of_system_memory_are_pinned);
  tcase_add_test(tests, cudaupload_and_cudadownload_link_without_copies);
  tcase_add_test(tests, a_pipeline_shares_one_context_and_stays_on_the_gpu);
  tcase_add_test(tests, a_missing_gpu_is_an_error_without_cpu_fallback);
}

}  // namespace j2k::test
