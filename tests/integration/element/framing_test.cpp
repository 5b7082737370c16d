// Frames in every container format and in chunks of any size, and autoplugging of the decoder.
#include <algorithm>
#include <random>

#include "codec/api/stream_splitter.h"
#include "tests/support/gst/element_harness.h"
#include "tests/support/gst/streams.h"

namespace j2k::test {
namespace {

constexpr size_t kSingleChunk = SIZE_MAX;
const GstVideoInfo& get_small_info() {
  static const GstVideoInfo info = make_video_info(GST_VIDEO_FORMAT_RGB, 20, 18);
  return info;
}

Bytes make_codestream(int frame_index, const std::string& properties = "") {
  return copy_buffer_bytes(encode_test_frame(get_small_info(), frame_index, properties).get());
}

Bytes replace_psot(Bytes stream, uint32_t length) {
  GST_WRITE_UINT32_BE(&stream[find_sot(stream) + 6], length);
  return stream;
}

Bytes insert_comment(const Bytes& stream, const Bytes& comment) {
  Bytes com_header = {0xFF, 0x64, 0, 0, 0, 0};
  GST_WRITE_UINT16_BE(&com_header[2], comment.size() + 4);
  const auto sot = stream.begin() + find_sot(stream);
  return join({{stream.begin(), sot}, com_header, comment, {sot, stream.end()}});
}

// Frame i holds `make_noise(get_small_info(), i)`.
std::vector<Bytes> make_frames_in_every_container() {
  const Bytes embedded_codestream = make_codestream(100);
  return {
      make_codestream(0),
      make_jp2_box("jp2c", make_codestream(1)),
      join({make_jp2_box("jp2c", make_codestream(2), BoxLength::extended), Bytes(77, 0)}),
      join({make_jp2_box("jp2c", make_codestream(3), BoxLength::zero), Bytes(3, 0xFF)}),
      join({make_file_header(), make_jp2_box("jp2c", make_codestream(4)), make_jp2_box("xml ", Bytes(30, ' ')),
            make_jp2_box("uuid", embedded_codestream)}),
      join({make_file_header("jph "), make_jp2_box("uuid", embedded_codestream, BoxLength::extended),
            make_jp2_box("jp2c", make_codestream(5), BoxLength::zero)}),
      join({make_file_header(), make_jp2_box("jp2c", replace_psot(make_codestream(6), 0), BoxLength::extended),
            make_jp2_box("free", {1, 0xFF, 0xD9}, BoxLength::zero)}),
      replace_psot(make_codestream(7), 0),
      insert_comment(make_codestream(8), {0xFF, 0xD9, 0xFF, 0x4F, 0xFF, 0x51}),
      insert_comment(make_codestream(9), embedded_codestream),
      join({make_codestream(10, "tile-width=8 tile-height=8 tlm=true"), Bytes(1, 0)}),
  };
}

// Calls `visit(chunk)` for each consecutive chunk of at most `chunk_size` bytes.
template <class Visit>
void for_each_chunk(const Bytes& stream, size_t chunk_size, Visit visit) {
  for (std::span<const uint8_t> remaining = stream; !remaining.empty();
       remaining = remaining.subspan(std::min(chunk_size, remaining.size()))) {
    visit(remaining.first(std::min(chunk_size, remaining.size())));
  }
}

void push_in_chunks(ElementHarness& harness, const Bytes& stream, size_t chunk_size) {
  for_each_chunk(stream, chunk_size, [&](auto chunk) { harness.push(make_buffer({chunk.begin(), chunk.end()})); });
}

std::vector<Bytes> split_frames(const Bytes& stream, size_t chunk_size, StreamSplitter splitter = StreamSplitter()) {
  std::vector<Bytes> frames;
  const auto push_chunk = [&](std::span<const uint8_t> chunk) {
    splitter.push(chunk, chunk.empty());
    while (const auto frame = splitter.read_frame()) frames.emplace_back(frame->bytes.begin(), frame->bytes.end());
  };
  for_each_chunk(stream, chunk_size, push_chunk);
  push_chunk({});
  return frames;
}

void expect_frame(const BufferPtr& output, int frame_index) {
  fail_unless(read_samples(output.get(), get_small_info()) == make_noise(get_small_info(), frame_index),
              "frame %d differs", frame_index);
  fail_if(GST_BUFFER_FLAG_IS_SET(output.get(), GST_BUFFER_FLAG_CORRUPTED));
}

GST_START_TEST(every_container_decodes_in_chunks_of_any_size) {
  const std::vector<Bytes> frames = make_frames_in_every_container();
  for (const size_t chunk_size : {size_t{1}, size_t{7}, size_t{4096}, kSingleChunk}) {
    ElementHarness harness("cudaj2kdec strict=true");
    harness.set_input_caps("image/x-j2c, parsed=true, framerate=25/1");
    push_in_chunks(harness, join(frames), chunk_size);
    for (size_t i = 0; i < frames.size(); ++i) {  // Each frame is output before EOS.
      const BufferPtr output = harness.pull();
      expect_frame(output, i);
      fail_unless_equals_clocktime(GST_BUFFER_PTS(output.get()), i * kFrameDuration);
    }
    fail_unless(harness.finish_stream().empty());
    fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST(a_complete_frame_is_not_copied) {
  std::vector<Bytes> frames = make_frames_in_every_container();
  frames.insert(frames.begin(), Bytes(frames[0].begin(), frames[0].end() - 100));
  StreamSplitter splitter;
  for (size_t i = 0; i < frames.size(); ++i) {
    splitter.push(frames[i], false);
    const uint8_t* last_frame_data = nullptr;
    while (const auto frame = splitter.read_frame()) last_frame_data = frame->bytes.data();
    fail_unless(last_frame_data == (i == 0 ? nullptr : frames[i].data()), "frame %zu", i);
  }

  // A frame in flight holds a reference to its input memory.
  ElementHarness harness("cudaj2kdec frames-in-flight=4");
  harness.set_input_caps("image/x-jpc");
  harness.push_and_pull(make_buffer(frames[1]));
  const auto probe_type = static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER);
  const gulong probe = gst_pad_add_probe(
      harness.get_gst_harness()->sinkpad, probe_type,
      [](GstPad*, GstPadProbeInfo*, gpointer) { return GST_PAD_PROBE_OK; }, nullptr, nullptr);
  harness.push(make_buffer(frames[1]));
  for (const Bytes& bytes : {frames[1], frames[3]}) {
    BufferPtr input = make_buffer(bytes);
    const MiniObjectPtr<GstMemory> memory(gst_buffer_get_memory(input.get(), 0));
    harness.push(std::move(input));
    fail_unless(GST_MINI_OBJECT_REFCOUNT_VALUE(memory.get()) > 1);
  }
  gst_pad_remove_probe(harness.get_gst_harness()->sinkpad, probe);
}
GST_END_TEST

GST_START_TEST(truncation_at_any_offset_leaves_the_next_frame_intact) {
  const Bytes tiled = make_codestream(1, "tile-width=16 tile-height=16");
  for (const Bytes& frame :
       {make_codestream(0), tiled, replace_psot(make_codestream(0), 0), make_jp2_box("jp2c", make_codestream(0)),
        join({make_file_header(), make_jp2_box("jp2c", make_codestream(0))})}) {
    for (size_t truncated_size = 1; truncated_size < frame.size(); ++truncated_size) {
      const Bytes stream = join({{frame.begin(), frame.begin() + truncated_size}, frame, frame});
      for (const size_t chunk_size : {size_t{5}, truncated_size, kSingleChunk}) {
        const std::vector<Bytes> frames = split_frames(stream, chunk_size);
        fail_unless(frames.size() >= 2 && frames.size() <= 3 && frames.back() == frame && frames.end()[-2] == frame,
                    "truncated to %zu of %zu bytes, in chunks of %zu", truncated_size, frame.size(), chunk_size);
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(an_sop_sequence_number_does_not_end_a_tile_part_with_zero_psot) {
  const Bytes complete = replace_psot(make_codestream(0), 0);
  const Bytes frame = join({{complete.begin(), complete.end() - 2}, {0xFF, 0x91, 0, 4, 0, 0xFF, 0xD9, 1, 0xFF, 0xD9}});
  for (const size_t chunk_size : {size_t{1}, kSingleChunk})
    fail_unless(split_frames(join({frame, frame}), chunk_size) == std::vector({frame, frame}));
}
GST_END_TEST

GST_START_TEST(unterminated_frames_and_garbage_use_bounded_memory) {
  constexpr size_t kSizeLimit = 100'000;
  Bytes chunk(4096);
  std::ranges::generate(chunk, [random = std::mt19937()]() mutable { return random() % 255; });
  const Bytes valid = make_codestream(0);
  for (const Bytes& prefix : {Bytes(), replace_psot({valid.begin(), valid.end() - 2}, 0),
                              replace_psot(valid, UINT32_MAX), make_file_header()}) {
    StreamSplitter splitter(kSizeLimit);
    size_t frame_count = 0;
    for (int i = 0; i < 200; ++i) {
      splitter.push(i == 0 ? prefix : chunk, false);
      while (splitter.read_frame()) ++frame_count;
      fail_unless(splitter.get_buffered_bytes() <= kSizeLimit);
    }
    fail_unless_equals_int(frame_count, 1);
    fail_unless(
        split_frames(join({prefix, Bytes(3 * kSizeLimit, 1), valid}), 4096, StreamSplitter(kSizeLimit)).back() ==
        valid);
  }
}
GST_END_TEST

GST_START_TEST(a_frame_has_the_timestamp_of_its_first_buffer) {
  const Bytes stream = join({make_codestream(0), make_codestream(1), make_codestream(2)});
  const size_t chunk_size = stream.size() / 7;
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps("image/x-jpc");
  int frame_index = 0;
  for_each_chunk(stream, chunk_size, [&](auto chunk) {
    BufferPtr buffer = make_buffer({chunk.begin(), chunk.end()});
    set_timestamps(buffer.get(), frame_index++);
    harness.push(std::move(buffer));
  });
  for (int i = 0; i < 3; ++i) {
    const BufferPtr output = harness.pull();
    expect_frame(output, i);
    fail_unless_equals_clocktime(GST_BUFFER_PTS(output.get()), 2 * i * kFrameDuration);
  }
}
GST_END_TEST

GST_START_TEST(truncated_frames_are_decoded_in_mid_stream_and_at_its_end) {
  const auto truncate_to_half = [](const Bytes& frame) {
    return Bytes(frame.begin(), frame.begin() + frame.size() / 2);
  };
  ElementHarness harness("cudaj2kdec");
  harness.set_input_caps("image/x-jpc");
  push_in_chunks(
      harness,
      join({truncate_to_half(make_codestream(0)), make_codestream(1), replace_psot(make_codestream(2), 1U << 30),
            make_codestream(3), truncate_to_half(make_codestream(4))}),
      100);
  const std::vector<BufferPtr> outputs = harness.finish_stream();
  fail_unless_equals_int(outputs.size(), 5);
  for (const int i : {1, 3}) expect_frame(outputs[i], i);
  for (const int i : {0, 2, 4}) {
    fail_unless(GST_BUFFER_FLAG_IS_SET(outputs[i].get(), GST_BUFFER_FLAG_CORRUPTED));
    fail_unless(harness.has_posted(GST_MESSAGE_WARNING, "Damaged frame: truncated"));
  }
}
GST_END_TEST

GST_START_TEST(garbage_counts_as_a_damaged_frame_unless_it_pads_a_buffer) {
  const Bytes garbage(300, kPoison);
  for (const bool in_one_buffer : {false, true}) {
    const Bytes first = join({make_codestream(0), garbage});
    const Bytes stream = join({first, make_codestream(1), garbage});
    ElementHarness harness("cudaj2kdec");
    harness.set_input_caps("image/x-jpc");
    harness.push(make_buffer(in_one_buffer ? stream : first));
    if (!in_one_buffer) harness.push(make_buffer({stream.begin() + first.size(), stream.end()}));
    const std::vector<BufferPtr> outputs = harness.finish_stream();
    fail_unless_equals_int(outputs.size(), in_one_buffer ? 3 : 2);
    expect_frame(outputs.front(), 0);
    expect_frame(outputs.back(), 1);
    fail_unless_equals_uint64(harness.get_counter("cudaj2kdec", "damaged-frames"), in_one_buffer ? 1 : 0);
  }
}
GST_END_TEST

Bytes make_klv_packet(const Bytes& key_suffix, const Bytes& value) {
  Bytes length(4);
  GST_WRITE_UINT32_BE(length.data(), 0x83000000 + value.size());
  return join({{0x06, 0x0E, 0x2B, 0x34, 1, 2, 1, 1}, key_suffix, length, value});
}
Bytes make_mxf_picture(const Bytes& value) { return make_klv_packet({0x0D, 1, 3, 1, 0x15, 1, 8, 1}, value); }
Bytes make_mxf_partition() { return make_klv_packet({0x0D, 1, 2, 1, 1, 2, 4, 0}, Bytes(300, kPoison)); }

GST_START_TEST(mxf_packets_between_frames_cause_no_error_or_timestamp_gap) {
  const Bytes track =
      join({make_mxf_partition(), make_mxf_picture(make_codestream(0)), make_mxf_picture(make_codestream(1)),
            make_mxf_partition(), make_mxf_picture(make_codestream(2)), make_mxf_partition()});
  for (const size_t chunk_size : {size_t{1}, size_t{7}, size_t{19}, size_t{4096}, kSingleChunk}) {
    ElementHarness harness("cudaj2kdec strict=true");
    harness.set_input_caps("image/x-jpc, framerate=25/1");
    push_in_chunks(harness, track, chunk_size);
    const std::vector<BufferPtr> outputs = harness.finish_stream();
    fail_unless_equals_int(outputs.size(), 3);
    for (int i = 0; i < 3; ++i) {
      expect_frame(outputs[i], i);
      fail_unless_equals_clocktime(GST_BUFFER_PTS(outputs[i].get()), i * kFrameDuration);
    }
    fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST(mxf_with_a_lost_picture_or_none_is_a_strict_error) {
  const Bytes valid = make_mxf_picture(make_codestream(0));
  for (const Bytes& track : {join({valid, make_mxf_picture(Bytes(300, kPoison)), valid}), make_mxf_partition()}) {
    ElementHarness harness("cudaj2kdec strict=true");
    harness.set_input_caps("image/x-jpc");
    harness.try_push(make_buffer(track));
    harness.finish_stream();
    harness.expect_error("not JPEG 2000");
  }
}
GST_END_TEST

GST_START_TEST(a_lost_mxf_picture_is_reported_and_replaced) {
  const auto overwrite_prefix = [](Bytes bytes, size_t byte_count, uint8_t value) {
    std::fill_n(bytes.begin(), byte_count, value);
    return bytes;
  };
  const Bytes audio_packet = make_klv_packet({0x0D, 1, 3, 1, 0x16, 1, 1, 1}, Bytes(50, kPoison));
  const Bytes valid = make_codestream(1);
  for (const Bytes& corrupt_picture :
       {make_mxf_picture(overwrite_prefix(valid, 4, kPoison)), make_mxf_picture(Bytes(valid.size(), 0)),
        overwrite_prefix(make_mxf_picture(valid), 40, kPoison)}) {
    for (const Bytes& separator : {Bytes(), audio_packet, make_mxf_partition()}) {
      const Bytes track = join({make_mxf_partition(), make_mxf_picture(make_codestream(0)), separator, corrupt_picture,
                                separator, make_mxf_picture(make_codestream(2)), separator, corrupt_picture});
      for (const size_t chunk_size : {size_t{1}, size_t{19}, size_t{4096}, kSingleChunk}) {
        ElementHarness harness("cudaj2kdec");
        harness.set_input_caps("image/x-jpc, framerate=25/1");
        push_in_chunks(harness, track, chunk_size);
        const std::vector<BufferPtr> outputs = harness.finish_stream();
        fail_unless_equals_int(outputs.size(), 4);
        for (const int i : {0, 2}) {
          expect_frame(outputs[i], i);
          fail_unless(GST_BUFFER_FLAG_IS_SET(outputs[i + 1].get(), GST_BUFFER_FLAG_CORRUPTED));
          fail_unless_equals_clocktime(GST_BUFFER_PTS(outputs[i].get()), i * kFrameDuration);
        }
        fail_unless_equals_uint64(harness.get_counter("cudaj2kdec", "damaged-frames"), 2);
      }
    }
  }
}
GST_END_TEST

GST_START_TEST(a_corrupt_mxf_length_loses_no_frame) {
  for (const uint8_t length : {0x7F, 0x83, 0x88, 0xFF}) {
    Bytes partition = make_mxf_partition();
    std::fill_n(&partition[16], 2, length);
    const Bytes track =
        join({partition, make_mxf_picture(make_codestream(0)), partition, make_mxf_picture(make_codestream(1))});
    for (const size_t chunk_size : {size_t{1}, kSingleChunk}) {
      const std::vector<Bytes> ranges = split_frames(track, chunk_size);
      for (const int i : {0, 1}) fail_unless_equals_int(std::ranges::count(ranges, make_codestream(i)), 1);
    }
  }
}
GST_END_TEST

GST_START_TEST(each_codestream_of_a_jpx_file_uses_the_files_boxes) {
  const PlainImage image = make_noise_image({{}, {}, {}});
  const Bytes box = make_jp2_box("jp2c", encode_with_openjpeg(image));
  for (const size_t chunk_size : {size_t{100}, kSingleChunk}) {
    ElementHarness harness("cudaj2kdec strict=true");
    harness.set_input_caps("image/jp2");
    push_in_chunks(harness,
                   join({make_file_header("jpx ", kSyccColrBody), box, make_jp2_box("xml ", Bytes(30, ' ')), box}),
                   chunk_size);
    fail_unless_equals_int(harness.finish_stream().size(), 2);
    expect_fields(harness.get_output_caps(), "video/x-raw, format=Y444");
    fail_if(harness.has_posted(GST_MESSAGE_ERROR));
  }
}
GST_END_TEST

GST_START_TEST(a_flush_discards_a_partial_frame) {
  const Bytes frame = make_codestream(0);
  ElementHarness harness("cudaj2kdec strict=true");
  harness.set_input_caps("image/x-jpc");
  harness.push(make_buffer({frame.begin(), frame.end() - 100}));
  harness.flush();
  expect_frame(harness.push_and_pull(make_buffer(frame)), 0);
}
GST_END_TEST

GST_START_TEST(the_typefinder_matches_only_ht_and_jpx) {
  const Bytes part1 = encode_with_openjpeg(make_noise_image({{}}));
  const std::pair<Bytes, const char*> cases[] = {
      {make_codestream(0), "image/x-jpc"},
      {join({make_file_header("jph "), make_jp2_box("jp2c", make_codestream(0))}), "image/jp2"},
      {join({make_file_header("jpx "), make_jp2_box("jp2c", part1)}), "image/jp2"},
      {part1, nullptr},
      {join({make_file_header(), make_jp2_box("jp2c", part1)}), nullptr},
      {Bytes(100, 0xFF), nullptr},
  };
  const ObjectPtr<GstPluginFeature> typefinder(gst_registry_lookup_feature(gst_registry_get(), "cudaj2k_htj2k"));
  for (const auto& [bytes, media_type] : cases) {
    struct TypeFindState {
      const Bytes& bytes;
      CapsPtr suggested_caps;
    } state{bytes, nullptr};
    GstTypeFind find{};
    find.data = &state;
    find.peek = [](gpointer data, gint64 offset, guint byte_count) {
      const Bytes& data_bytes = static_cast<TypeFindState*>(data)->bytes;
      return offset >= 0 && offset + byte_count <= std::ssize(data_bytes) ? &data_bytes[offset] : nullptr;
    };
    find.suggest = [](gpointer data, guint, GstCaps* caps) {
      static_cast<TypeFindState*>(data)->suggested_caps.reset(gst_caps_ref(caps));
    };
    gst_type_find_factory_call_function(GST_TYPE_FIND_FACTORY(typefinder.get()), &find);
    fail_unless_equals_int(state.suggested_caps != nullptr, media_type != nullptr);
    if (media_type) expect_fields(state.suggested_caps, media_type);
  }
}
GST_END_TEST

GST_START_TEST(decodebin_and_imagesequencesrc_play_ht) {
  const ObjectPtr<GstPluginFeature> decoder(gst_registry_lookup_feature(gst_registry_get(), "cudaj2kdec"));
  fail_unless_equals_int(gst_plugin_feature_get_rank(decoder.get()), GST_RANK_PRIMARY + 1);  // Above openjpegdec.

  for (const Bytes& bytes :
       {make_codestream(0), join({make_file_header("jph "), make_jp2_box("jp2c", make_codestream(0))})}) {
    const TemporaryFile file(bytes);
    // Without stop-index, imagesequencesrc of GStreamer 1.24 counts the single file in an infinite loop.
    for (const std::string pipeline :
         {"filesrc ! decodebin", "filesrc ! decodebin3", "imagesequencesrc stop-index=1 num-buffers=1 ! cudaj2kdec"}) {
      const PipelineResult result =
          play_pipeline(std::string(pipeline).insert(pipeline.find(' '), " location=" + file.get_path()));
      fail_unless(result.frames == std::vector({make_noise(get_small_info(), 0)}), "%s: %s", pipeline.c_str(),
                  result.error.c_str());
    }
  }
}
GST_END_TEST

GST_START_TEST(autopluggers_neither_cut_a_frame_nor_strip_its_boxes) {
  const PlainImage image = make_noise_image({{}, {}, {}});
  const Bytes codestream = insert_comment(encode_with_openjpeg(image), {0xFF, 0xD9});
  const bool is_file = __i__ == 1;
  const TemporaryFile file(is_file ? join({make_file_header("jp2 ", kSyccColrBody), make_jp2_box("jp2c", codestream)})
                                   : codestream);
  const std::string source = "filesrc location=" + file.get_path(), uri = " uri=file://" + file.get_path();
  for (const std::string& pipeline :
       {source + " ! decodebin", source + " ! decodebin3", "uridecodebin" + uri, "uridecodebin3" + uri}) {
    const PipelineResult result = play_pipeline(pipeline);
    fail_unless(result.frames == std::vector({image.samples}), "%s: %s", pipeline.c_str(), result.error.c_str());
    expect_fields(result.caps, is_file ? "video/x-raw, format=Y444" : "video/x-raw, format=RGB");
  }
}
GST_END_TEST

GST_START_TEST(standalone_parsebin_uses_the_parser) {
  if (!gst_registry_check_feature_version(gst_registry_get(), "jpeg2000parse", 1, 0, 0)) return;
  const TemporaryFile file(encode_with_openjpeg(make_noise_image({{}})));
  const PipelineResult result =
      play_pipeline("filesrc location=" + file.get_path() + " ! parsebin ! image/x-jpc,parsed=true ! cudaj2kdec");
  fail_unless(result.frames.size() == 1, "%s", result.error.c_str());
}
GST_END_TEST

GST_START_TEST(an_unlinked_single_frame_ends_in_an_error) {
  const Bytes complete = make_codestream(0);
  for (const Bytes& bytes : {complete, Bytes(complete.begin(), complete.end() - 100)}) {
    const TemporaryFile file(bytes);
    for (const char* bin : {"decodebin", "decodebin3"}) {
      const std::string pipeline = "filesrc location=" + file.get_path() + " ! " + bin + " ! audio/x-raw";
      expect_substring(play_pipeline(pipeline).error, "Internal data stream error");
    }
  }
}
GST_END_TEST

GST_START_TEST(the_unknown_tracks_of_matroska_and_avi_are_accepted) {
  for (const char* caps : {"video/x-unknown, codec-id=V_MS/VFW/FOURCC, fourcc=mjp2", "video/x-unknown",
                           "video/x-unknown, codec-id=V_JPEG2000", "video/x-avi-unknown, fourcc=846228077"}) {
    ElementHarness harness("cudaj2kdec");
    harness.set_input_caps(caps);
    expect_frame(harness.push_and_pull(make_buffer(make_codestream(0))), 0);
  }
  // Autopluggers must not choose the decoder for other codecs.
  const ObjectPtr<GstElementFactory> factory(gst_element_factory_find("cudaj2kdec"));
  for (const char* caps : {"video/x-unknown", "video/x-avi-unknown, fourcc=1"})
    fail_if(gst_element_factory_can_sink_all_caps(factory.get(), CapsPtr(gst_caps_from_string(caps)).get()));
}
GST_END_TEST

}  // namespace

void add_tests(TCase* tests, Arguments /*arguments*/) {
  tcase_add_test(tests, every_container_decodes_in_chunks_of_any_size);
  tcase_add_test(tests, a_complete_frame_is_not_copied);
  tcase_add_test(tests, truncation_at_any_offset_leaves_the_next_frame_intact);
  tcase_add_test(tests, an_sop_sequence_number_does_not_end_a_tile_part_with_zero_psot);
  tcase_add_test(tests, unterminated_frames_and_garbage_use_bounded_memory);
  tcase_add_test(tests, a_frame_has_the_timestamp_of_its_first_buffer);
  tcase_add_test(tests, truncated_frames_are_decoded_in_mid_stream_and_at_its_end);
  tcase_add_test(tests, garbage_counts_as_a_damaged_frame_unless_it_pads_a_buffer);
  tcase_add_test(tests, mxf_packets_between_frames_cause_no_error_or_timestamp_gap);
  tcase_add_test(tests, mxf_with_a_lost_picture_or_none_is_a_strict_error);
  tcase_add_test(tests, a_lost_mxf_picture_is_reported_and_replaced);
  tcase_add_test(tests, a_corrupt_mxf_length_loses_no_frame);
  tcase_add_test(tests, each_codestream_of_a_jpx_file_uses_the_files_boxes);
  tcase_add_test(tests, a_flush_discards_a_partial_frame);
  tcase_add_test(tests, the_typefinder_matches_only_ht_and_jpx);
  tcase_add_test(tests, decodebin_and_imagesequencesrc_play_ht);
  tcase_add_loop_test(tests, autopluggers_neither_cut_a_frame_nor_strip_its_boxes, 0, 2);
  tcase_add_test(tests, standalone_parsebin_uses_the_parser);
  tcase_add_test(tests, an_unlinked_single_frame_ends_in_an_error);
  tcase_add_test(tests, the_unknown_tracks_of_matroska_and_avi_are_accepted);
}

}  // namespace j2k::test
