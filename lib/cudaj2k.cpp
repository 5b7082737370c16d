// The handle types and entry points of the C API.
#include "lib/cudaj2k.h"

#include <chrono>
#include <mutex>
#include <variant>

#include "codec/api/decoder.h"
#include "codec/api/encoder.h"
#include "codec/api/runtime.h"
#include "codec/api/transcoding/transcoder.h"
#include "cuda/cuda_device.h"
#include "lib/arguments.h"
#include "lib/image.h"
#include "lib/splitter.h"
#include "lib/status.h"

using namespace j2k;
using namespace j2k::lib;

struct cudaj2k_device {
  std::shared_ptr<Device> device;
};

struct cudaj2k_encoder {
  EncoderOptions encoder_options;
  Encoder encoder;
};

struct cudaj2k_decoder {
  Decoder decoder;
};

struct cudaj2k_transcoder {
  Transcoder transcoder;
};

struct cudaj2k_splitter {
  Splitter splitter;
};

struct cudaj2k_frame {
  std::variant<std::shared_future<EncodedFrame>, std::shared_future<DecodeResult>> result;
  std::shared_ptr<const FileWrapper> file_wrapper = nullptr;
  // Several threads may collect a frame, and the first one writes its boxes.
  mutable std::once_flag file_once_flag = {};
  mutable EncodedFrame file = {};
};

namespace {

std::span<const uint8_t> make_byte_span(const void* bytes, size_t size) {
  return make_checked_span(static_cast<const uint8_t*>(bytes), size, "bytes");
}

EncodedFrame wrap_in_container(const cudaj2k_frame& frame, const EncodedFrame& codestream) {
  if (!frame.file_wrapper) return codestream;
  std::call_once(frame.file_once_flag, [&] { frame.file = frame.file_wrapper->wrap_codestream(codestream); });
  return frame.file;
}

std::shared_ptr<Device> get_limited_device(const cudaj2k_device* device, uint64_t max_bytes) {
  return limit_device_memory(require_non_null(device, "device").device, max_bytes);
}

}  // namespace

const char* cudaj2k_version() { return VERSION; }

cudaj2k_status cudaj2k_device_new_cuda(void* context, cudaj2k_device** device) {
  return create_handle(device, "device", [&] { return new cudaj2k_device{make_cuda_device(borrow_context(context))}; });
}

cudaj2k_status cudaj2k_device_new_cpu(cudaj2k_device** device) {
  return create_handle(device, "device", [] { return new cudaj2k_device{make_cpu_device()}; });
}

void cudaj2k_device_free(cudaj2k_device* device) { delete device; }

cudaj2k_status cudaj2k_measure_planes(const cudaj2k_format* format, cudaj2k_plane* planes, size_t count) {
  return call_and_catch([&] {
    const std::vector<PlaneSize> sizes = read_format(format).layout.get_plane_sizes();
    if (count != sizes.size()) {
      throw Error(ErrorCode::invalid_argument, "count is ", count, ", not ", sizes.size(),
                  ", the format's plane count");
    }
    auto size = sizes.begin();
    for (cudaj2k_plane& plane : make_checked_span(planes, count, "planes")) {
      plane.pitch = size->row_bytes;
      plane.size = plane.pitch * size++->row_count;
    }
    return CUDAJ2K_OK;
  });
}

int cudaj2k_frame_is_finished(const cudaj2k_frame* frame) {
  const auto is_ready = [](const auto& future) {
    return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  return frame == nullptr || std::visit(is_ready, frame->result);
}

cudaj2k_status cudaj2k_frame_collect(const cudaj2k_frame* frame, const uint8_t** bytes, size_t* size) {
  const auto set_outputs = [&](const EncodedFrame& encoded) {
    if (bytes != nullptr) *bytes = encoded.data.get();
    if (size != nullptr) *size = encoded.size;
    return CUDAJ2K_OK;
  };
  set_outputs({});
  return call_and_catch([&] {
    const auto& result = require_non_null(frame, "frame").result;
    if (const auto* encoded = std::get_if<std::shared_future<EncodedFrame>>(&result))
      return set_outputs(wrap_in_container(*frame, encoded->get()));
    const std::optional<Error>& error = std::get<std::shared_future<DecodeResult>>(result).get().codestream_error;
    return error ? record_error(CUDAJ2K_DAMAGED, *error) : CUDAJ2K_OK;
  });
}

void cudaj2k_frame_free(cudaj2k_frame* frame) {
  if (frame != nullptr) std::visit([](const auto& future) { future.wait(); }, frame->result);
  delete frame;
}

double cudaj2k_step_for_quality(double quality) {
  return quality >= 1 && quality <= 100 ? get_step_for_quality(quality) : -1;
}

cudaj2k_status cudaj2k_encoder_new(cudaj2k_device* device, const cudaj2k_format* format,
                                   const cudaj2k_encoder_options* options, cudaj2k_encoder** encoder) {
  return create_handle(encoder, "encoder", [&] {
    const Format input = read_format(format);
    const EncoderOptions encoder_options = read_encoder_options(options, input);
    std::unique_ptr<cudaj2k_encoder> handle(new cudaj2k_encoder{
        encoder_options,
        {get_limited_device(device, encoder_options.max_device_memory), input.layout, encoder_options.settings}});
    // get_rsiz throws for an invalid rate, so the error is reported before the first frame.
    if (encoder_options.rate != RateTarget{}) handle->encoder.get_rsiz(encoder_options.rate);
    return handle.release();
  });
}

unsigned cudaj2k_encoder_depth(const cudaj2k_encoder* encoder) {
  return encoder != nullptr ? encoder->encoder.get_optimal_frames_in_flight() : 0;
}

cudaj2k_status cudaj2k_encoder_submit(cudaj2k_encoder* encoder, const cudaj2k_picture* picture,
                                      const cudaj2k_rate* rate, cudaj2k_frame** frame) {
  return create_handle(frame, "frame", [&] {
    const EncoderOptions& encoder_options = require_non_null(encoder, "encoder").encoder_options;
    const RateTarget target = rate != nullptr ? read_rate(*rate, encoder_options) : encoder_options.rate;
    return new cudaj2k_frame{encoder->encoder.submit(read_picture(picture), target).share(),
                             encoder_options.file_wrapper};
  });
}

void cudaj2k_encoder_free(cudaj2k_encoder* encoder) { delete encoder; }

cudaj2k_status cudaj2k_inspect(const void* bytes, size_t size, const cudaj2k_decoder_options* options,
                               const cudaj2k_image** image) {
  return create_handle(image, "image",
                       [&] { return new Image(make_byte_span(bytes, size), read_decoder_options(options)); });
}

void cudaj2k_image_free(const cudaj2k_image* image) { delete static_cast<const Image*>(image); }

cudaj2k_status cudaj2k_decoder_new(cudaj2k_device* device, const cudaj2k_image* image, const cudaj2k_format* format,
                                   cudaj2k_decoder** decoder) {
  return create_handle(decoder, "decoder", [&] {
    const auto& impl = static_cast<const Image&>(require_non_null(image, "image"));
    const Format output = read_format(format != nullptr ? format : impl.format);
    return new cudaj2k_decoder{{get_limited_device(device, impl.get_max_device_memory()), impl.get_info(),
                                output.layout, impl.make_decoder_settings(output)}};
  });
}

unsigned cudaj2k_decoder_depth(const cudaj2k_decoder* decoder) {
  return decoder != nullptr ? decoder->decoder.get_optimal_frames_in_flight() : 0;
}

cudaj2k_status cudaj2k_decoder_submit(cudaj2k_decoder* decoder, const void* bytes, size_t size,
                                      const cudaj2k_picture* picture, cudaj2k_frame** frame) {
  return create_handle(frame, "frame", [&] {
    Decoder& impl = require_non_null(decoder, "decoder").decoder;
    return new cudaj2k_frame{impl.submit(make_byte_span(bytes, size), read_picture(picture)).share()};
  });
}

void cudaj2k_decoder_free(cudaj2k_decoder* decoder) { delete decoder; }

cudaj2k_status cudaj2k_transcoder_new(cudaj2k_device* device, const cudaj2k_image* image,
                                      const cudaj2k_transcoder_options* options, cudaj2k_transcoder** transcoder) {
  return create_handle(transcoder, "transcoder", [&] {
    const ImageInfo& info = static_cast<const Image&>(require_non_null(image, "image")).get_info();
    const auto [settings, max_device_memory] = read_transcoder_options(options);
    return new cudaj2k_transcoder{{get_limited_device(device, max_device_memory), info, settings}};
  });
}

unsigned cudaj2k_transcoder_depth(const cudaj2k_transcoder* transcoder) {
  return transcoder != nullptr ? transcoder->transcoder.get_optimal_frames_in_flight() : 0;
}

cudaj2k_status cudaj2k_transcoder_submit(cudaj2k_transcoder* transcoder, const void* bytes, size_t size,
                                         cudaj2k_frame** frame) {
  return create_handle(frame, "frame", [&] {
    Transcoder& impl = require_non_null(transcoder, "transcoder").transcoder;
    return new cudaj2k_frame{impl.submit(make_byte_span(bytes, size)).share()};
  });
}

void cudaj2k_transcoder_free(cudaj2k_transcoder* transcoder) { delete transcoder; }

cudaj2k_status cudaj2k_splitter_new(size_t max_bytes, cudaj2k_splitter** splitter) {
  return create_handle(splitter, "splitter", [&] { return new cudaj2k_splitter{Splitter(max_bytes)}; });
}

cudaj2k_status cudaj2k_splitter_push(cudaj2k_splitter* splitter, const void* bytes, size_t size, int is_last) {
  return call_and_catch([&] {
    require_non_null(splitter, "splitter").splitter.push(make_byte_span(bytes, size), is_last != 0);
    return CUDAJ2K_OK;
  });
}

cudaj2k_status cudaj2k_splitter_read(cudaj2k_splitter* splitter, const cudaj2k_range** range) {
  return create_handle(range, "range", [&] { return require_non_null(splitter, "splitter").splitter.read_range(); });
}

void cudaj2k_splitter_free(cudaj2k_splitter* splitter) { delete splitter; }
