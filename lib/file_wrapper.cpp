#include "lib/file_wrapper.h"

#include <algorithm>

#include "codec/api/file_header.h"

namespace j2k::lib {
namespace {

// YCbCr and the pictures of a profile are BT.709 by default. For other RGB, write_file_header has the defaults.
PictureMetadata apply_video_defaults(PictureMetadata metadata, Profile profile) {
  if (metadata.model == ColorModel::xyz) return apply_xyz_colors(metadata);
  if (metadata.model != ColorModel::yuv && profile == Profile::none) return metadata;
  if (metadata.primaries == kUnspecifiedCode) metadata.primaries = kPrimariesBt709;
  if (metadata.transfer == kUnspecifiedCode) metadata.transfer = kTransferBt709;
  if (metadata.model == ColorModel::yuv && metadata.matrix == kUnspecifiedCode) metadata.matrix = kMatrixBt709;
  return metadata;
}

}  // namespace

FileWrapper::FileWrapper(const PictureFormat& format, const EncoderSettings& settings) {
  if (format.has_floats())
    throw Error(ErrorCode::unsupported,
                "the format has half floats, which a JP2 or JPH file cannot declare; set container to 0");
  PictureDescription coded = choose_coded_picture(format, settings);
  ColorModel& model = coded.metadata.model;
  const size_t component_count = coded.format.components.size();
  if (model == ColorModel::unknown && component_count < 3) model = ColorModel::gray;
  if (model == ColorModel::unknown || model > ColorModel::xyz || component_count < count_color_components(model)) {
    throw Error(ErrorCode::invalid_argument,
                "a JP2 or JPH file declares its colours: set format.color to gray, RGB, YCbCr or X'Y'Z' for these ",
                component_count, " components");
  }
  coded.format.color = model == ColorModel::xyz ? ColorModel::rgb : model;
  header_ = write_file_header({coded.format, apply_video_defaults(coded.metadata, settings.profile)},
                              settings.coder == BlockCoder::ht);
}

uint32_t FileWrapper::get_size() const { return header_.size() + kBoxHeaderBytes; }

uint64_t FileWrapper::get_codestream_limit(uint64_t max_file_bytes) const {
  if (max_file_bytes == 0) return 0;
  if (max_file_bytes > get_size()) return max_file_bytes - get_size();
  throw Error(ErrorCode::invalid_argument, "the size limit is ", max_file_bytes,
              " bytes, but the file's boxes alone have ", get_size());
}

EncodedFrame FileWrapper::wrap_codestream(const EncodedFrame& codestream) const {
  uint8_t* start = codestream.data.get() - get_size();
  std::ranges::copy(write_codestream_box_header(codestream.size), std::ranges::copy(header_, start).out);
  return {{codestream.data, start}, get_size() + codestream.size};
}

}  // namespace j2k::lib
