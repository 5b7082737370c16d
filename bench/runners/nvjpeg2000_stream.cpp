#include "bench/runners/nvjpeg2000_stream.h"

#include <nvjpeg2k.h>

#include <algorithm>
#include <source_location>
#include <vector>

#include "codec/api/runtime.h"

namespace j2k::bench {
namespace {

void check_nvjpeg2000(nvjpeg2kStatus_t status, std::source_location location = std::source_location::current()) {
  if (status == NVJPEG2K_STATUS_SUCCESS) return;
  const bool is_unsupported = status == NVJPEG2K_STATUS_INVALID_PARAMETER ||
                              status == NVJPEG2K_STATUS_JPEG_NOT_SUPPORTED ||
                              status == NVJPEG2K_STATUS_IMPLEMENTATION_NOT_SUPPORTED;
  throw Error(is_unsupported ? ErrorCode::unsupported : ErrorCode::device_failure, "nvJPEG2000 status ", status, " at ",
              location.file_name(), ":", location.line());
}

// Returns an owning pointer to the handle that `create(parent..., &handle)` creates.
template <class T, class Create, class... Parent>
std::shared_ptr<T> make_handle(Create create, nvjpeg2kStatus_t (*destroy)(T*), Parent... parent) {
  T* handle = nullptr;
  check_nvjpeg2000(create(parent..., &handle));
  return {handle, destroy};
}

std::shared_ptr<CUstream_st> make_cuda_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// Throws Error if nvJPEG2000 does not support the layout of `format`.
nvjpeg2kImageFormat_t to_nvjpeg2000_format(const PictureFormat& format) {
  const size_t plane_count = format.get_plane_sizes().size();
  if (plane_count == format.components.size()) return NVJPEG2K_FORMAT_PLANAR;
  const bool starts_with_red = format.color == ColorModel::rgb && format.components[0].offset == 0;
  if (plane_count == 1 && starts_with_red && !format.is_packed() && !format.padding_component)
    return NVJPEG2K_FORMAT_INTERLEAVED;
  throw Error(ErrorCode::unsupported, "nvJPEG2000 does not support this pixel format (", plane_count, " planes, ",
              format.components.size(), " components)");
}

// An nvjpeg2kImage_t view of a frame's planes, in codestream component order.
class ImageView {
 public:
  nvjpeg2kImage_t* bind_frame(const Frame& frame, const PictureFormat& format) {
    data_.clear();
    pitches_.clear();
    for (const ComponentFormat& component : format.components) {
      data_.push_back(frame.picture.planes[component.plane_index].data);
      pitches_.push_back(frame.picture.planes[component.plane_index].pitch);
    }
    image_.pixel_data = data_.data();
    image_.pitch_in_bytes = pitches_.data();
    image_.pixel_type = format.components[0].word_bytes == 2 ? NVJPEG2K_UINT16 : NVJPEG2K_UINT8;
    image_.num_components = data_.size();
    return &image_;
  }

 private:
  std::vector<void*> data_;
  std::vector<size_t> pitches_;
  nvjpeg2kImage_t image_{};
};

class NvJpeg2000EncodeStream : public NvJpeg2000Stream {
 public:
  NvJpeg2000EncodeStream(const Job& job, nvjpeg2kEncoder_t encoder)
      : job_(job),
        encoder_(encoder),
        state_(make_handle(nvjpeg2kEncodeStateCreate, nvjpeg2kEncodeStateDestroy, encoder)) {
    const PictureFormat& format = job.format;
    for (const ComponentFormat& component : format.components) {
      components_.push_back({format.width / component.sub_x, format.height / component.sub_y, component.depth, 0});
    }
    const bool is_rgb = format.color == ColorModel::rgb;
    config_.stream_type = NVJPEG2K_STREAM_J2K;
    config_.color_space = is_rgb                             ? NVJPEG2K_COLORSPACE_SRGB
                          : format.color == ColorModel::gray ? NVJPEG2K_COLORSPACE_GRAY
                                                             : NVJPEG2K_COLORSPACE_SYCC;
    config_.image_width = format.width;
    config_.image_height = format.height;
    config_.num_components = components_.size();
    config_.image_comp_info = components_.data();
    config_.prog_order = NVJPEG2K_LRCP;
    config_.num_layers = 1;
    config_.mct_mode = is_rgb;
    config_.num_resolutions = kDwtLevelCount + 1;
    config_.code_block_w = job.workload.block_width;
    config_.code_block_h = job.workload.block_height;
    config_.enable_tiling = job.workload.tile_size != 0;
    config_.tile_width = config_.tile_height = job.workload.tile_size;
    config_.num_precincts_init = job.workload.precinct_size != 0 ? config_.num_resolutions : 0;
    std::fill_n(config_.precinct_width, config_.num_precincts_init, job.workload.precinct_size);
    std::fill_n(config_.precinct_height, config_.num_precincts_init, job.workload.precinct_size);
    config_.irreversible = !job.workload.is_lossless();
    if (job.workload.coder == Coder::ht) {
      config_.rsiz = NVJPEG2K_RSIZ_HT;
      config_.encode_modes = NVJPEG2K_MODE_HT;
    }
    check_nvjpeg2000(nvjpeg2kEncodeParamsSetEncodeConfig(params_.get(), &config_));
    if (to_nvjpeg2000_format(format) == NVJPEG2K_FORMAT_INTERLEAVED) {
      check_nvjpeg2000(nvjpeg2kEncodeParamsSetInputFormat(params_.get(), NVJPEG2K_FORMAT_INTERLEAVED));
    }

    // A buffer that fits any codestream avoids a size query per frame. If the sizes are known, the buffer is only 1/8
    // larger than their maximum, because pinning memory is slow.
    const size_t max_bytes = (job.workload.repeat_count > 1 ? 1 : 3) * format.get_sample_count();
    const size_t buffer_bytes =
        job.codestreams.empty() ? max_bytes : std::ranges::max(job.codestreams, {}, &EncodedFrame::size).size * 9 / 8;
    output_buffer_ = {job.machine.get_device()->allocate_pinned(buffer_bytes), buffer_bytes};
  }

  void submit_frame(size_t input_index) override {
    picture_index_ = input_index % job_.picture_count;
    if (!job_.workload.is_lossless()) {
      check_nvjpeg2000(nvjpeg2kEncodeParamsSpecifyQuality(params_.get(), NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP,
                                                          job_.quant_steps[picture_index_]));
    }
    check_nvjpeg2000(nvjpeg2kEncode(encoder_, state_.get(), params_.get(),
                                    view_.bind_frame(job_.frames[input_index], job_.format), cuda_stream_.get()));
  }

  Output wait_for_output() override {
    size_t size = output_buffer_.size;
    check_nvjpeg2000(
        nvjpeg2kEncodeRetrieveBitstream(encoder_, state_.get(), output_buffer_.data.get(), &size, cuda_stream_.get()));
    check_cuda(cudaStreamSynchronize(cuda_stream_.get()));
    return {.picture_index = picture_index_, .codestream = {output_buffer_.data, size}};
  }

 private:
  const Job& job_;
  nvjpeg2kEncoder_t encoder_;
  std::shared_ptr<CUstream_st> cuda_stream_ = make_cuda_stream();
  std::vector<nvjpeg2kImageComponentInfo_t> components_;
  nvjpeg2kEncodeConfig_t config_{};
  std::shared_ptr<nvjpeg2kEncodeParams> params_ = make_handle(nvjpeg2kEncodeParamsCreate, nvjpeg2kEncodeParamsDestroy);
  std::shared_ptr<nvjpeg2kEncodeState> state_;
  ImageView view_;
  EncodedFrame output_buffer_;
  size_t picture_index_ = 0;
};

class NvJpeg2000DecodeStream : public NvJpeg2000Stream {
 public:
  NvJpeg2000DecodeStream(const Job& job, nvjpeg2kHandle_t library)
      : job_(job),
        library_(library),
        target_(job.machine.allocate_frame(job.format)),
        state_(make_handle(nvjpeg2kDecodeStateCreate, nvjpeg2kDecodeStateDestroy, library)) {
    // nvJPEG2000 accepts such a codestream, and then fails on the device.
    if (job.workload.block_width > 64)
      throw Error(ErrorCode::unsupported, "block_width is ", job.workload.block_width,
                  ", but nvJPEG2000 supports at most 64");
    const nvjpeg2kImageFormat_t layout = to_nvjpeg2000_format(job.format);
    const std::optional<Region> region = job.workload.make_decoder_settings().region;
    if (layout == NVJPEG2K_FORMAT_PLANAR && !region) return;
    params_ = make_handle(nvjpeg2kDecodeParamsCreate, nvjpeg2kDecodeParamsDestroy);
    check_nvjpeg2000(nvjpeg2kDecodeParamsSetOutputFormat(params_.get(), layout));
    if (!region) return;
    const auto [x, y, width, height] = *region;
    check_nvjpeg2000(nvjpeg2kDecodeParamsSetDecodeArea(params_.get(), x, x + width, y, y + height));
  }

  void submit_frame(size_t input_index) override {
    picture_index_ = input_index % job_.picture_count;
    const EncodedFrame& codestream = job_.codestreams[input_index];
    check_nvjpeg2000(
        nvjpeg2kStreamParse(library_, codestream.data.get(), codestream.size, 0, 0, parsed_codestream_.get()));
    nvjpeg2kImage_t* const image = view_.bind_frame(target_, job_.format);
    // Only nvjpeg2kDecodeTile has a resolution count parameter.
    if (const uint32_t reduce = job_.workload.reduce; reduce > 0) {
      check_nvjpeg2000(nvjpeg2kDecodeTile(library_, state_.get(), parsed_codestream_.get(), params_.get(), 0,
                                          kDwtLevelCount + 1 - reduce, image, cuda_stream_.get()));
    } else {
      check_nvjpeg2000(nvjpeg2kDecodeImage(library_, state_.get(), parsed_codestream_.get(), params_.get(), image,
                                           cuda_stream_.get()));
    }
  }

  Output wait_for_output() override {
    check_cuda(cudaStreamSynchronize(cuda_stream_.get()));
    return {.picture_index = picture_index_, .frame = target_};
  }

 private:
  const Job& job_;
  nvjpeg2kHandle_t library_;
  Frame target_;
  std::shared_ptr<CUstream_st> cuda_stream_ = make_cuda_stream();
  std::shared_ptr<nvjpeg2kStream> parsed_codestream_ = make_handle(nvjpeg2kStreamCreate, nvjpeg2kStreamDestroy);
  std::shared_ptr<nvjpeg2kDecodeState> state_;
  std::shared_ptr<nvjpeg2kDecodeParams> params_;
  ImageView view_;
  size_t picture_index_ = 0;
};

}  // namespace

NvJpeg2000StreamFactory make_stream_factory(const Job& job) {
  to_nvjpeg2000_format(job.format);
  if (job.direction == Direction::encode) {
    return [&job, encoder = make_handle(nvjpeg2kEncoderCreateSimple, nvjpeg2kEncoderDestroy)] {
      return std::make_unique<NvJpeg2000EncodeStream>(job, encoder.get());
    };
  }
  return [&job, library = make_handle(nvjpeg2kCreateSimple, nvjpeg2kDestroy)] {
    return std::make_unique<NvJpeg2000DecodeStream>(job, library.get());
  };
}

}  // namespace j2k::bench
