#include "tests/support/reference/openjpeg_calls.h"

#include <algorithm>
#include <utility>

namespace j2k::openjpeg {
namespace {

using Codec = std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)>;
using Stream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;

struct MemoryFile {
  std::vector<uint8_t> bytes;
  size_t position = 0;

  Stream open_stream(bool is_input) {
    Stream stream(opj_stream_default_create(is_input ? OPJ_TRUE : OPJ_FALSE), opj_stream_destroy);
    opj_stream_set_user_data(stream.get(), this, nullptr);
    opj_stream_set_user_data_length(stream.get(), bytes.size());
    opj_stream_set_read_function(stream.get(), [](void* destination, OPJ_SIZE_T byte_count, void* self) {
      auto& [source, offset] = *static_cast<MemoryFile*>(self);
      if (offset >= source.size()) return ~OPJ_SIZE_T{0};
      byte_count = std::min(byte_count, source.size() - offset);
      std::copy_n(source.data() + offset, byte_count, static_cast<uint8_t*>(destination));
      offset += byte_count;
      return byte_count;
    });
    opj_stream_set_write_function(stream.get(), [](void* data, OPJ_SIZE_T byte_count, void* self) {
      auto& [sink, offset] = *static_cast<MemoryFile*>(self);
      sink.resize(std::max(sink.size(), offset + byte_count));
      std::copy_n(static_cast<const uint8_t*>(data), byte_count, sink.data() + offset);
      offset += byte_count;
      return byte_count;
    });
    opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T byte_count, void* self) {
      static_cast<MemoryFile*>(self)->position += byte_count;
      return byte_count;
    });
    opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T new_position, void* self) {
      static_cast<MemoryFile*>(self)->position = new_position;
      return OPJ_TRUE;
    });
    return stream;
  }
};

// With zero worker threads, OpenJPEG runs on the calling thread.
bool set_thread_count(const Codec& codec, int thread_count) {
  return opj_codec_set_threads(codec.get(), thread_count > 1 ? thread_count : 0) != 0;
}

}  // namespace

Image decode(std::span<const uint8_t> stream, const DecoderSettings& settings, int thread_count,
             opj_msg_callback on_message, OPJ_CODEC_FORMAT format) {
  const Codec codec(opj_create_decompress(format), opj_destroy_codec);
  opj_set_warning_handler(codec.get(), on_message, nullptr);
  opj_set_error_handler(codec.get(), on_message, nullptr);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.cp_reduce = settings.reduce;
  parameters.cp_layer = std::min(settings.max_layers, 65535U);
  MemoryFile file{{stream.begin(), stream.end()}};
  const Stream input = file.open_stream(true);
  opj_image_t* header = nullptr;
  const bool succeeded = opj_setup_decoder(codec.get(), &parameters) && set_thread_count(codec, thread_count) &&
                         opj_read_header(input.get(), codec.get(), &header) &&
                         opj_decode(codec.get(), input.get(), header) && opj_end_decompress(codec.get(), input.get());
  Image image(header, opj_image_destroy);
  if (!succeeded) image.reset();
  return image;
}

std::optional<std::vector<uint8_t>> encode(const Image& image, opj_cparameters_t parameters, int thread_count,
                                           std::vector<const char*> options) {
  const Codec codec(opj_create_compress(OPJ_CODEC_J2K), opj_destroy_codec);
  MemoryFile file;
  const Stream output = file.open_stream(false);
  options.push_back(nullptr);
  const bool succeeded = opj_setup_encoder(codec.get(), &parameters, image.get()) &&
                         set_thread_count(codec, thread_count) &&
                         opj_encoder_set_extra_options(codec.get(), options.data()) &&
                         opj_start_compress(codec.get(), image.get(), output.get()) &&
                         opj_encode(codec.get(), output.get()) && opj_end_compress(codec.get(), output.get());
  return succeeded ? std::optional(std::move(file.bytes)) : std::nullopt;
}

}  // namespace j2k::openjpeg
