#include "tests/support/reference/conversion.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace j2k::test {
namespace {

// Returns the coefficients of the linear combination of `vectors` that equals `sum`, by Cramer's rule.
Vector3 solve_linear_system(const std::array<Vector3, 3>& vectors, const Vector3& sum) {
  const auto compute_determinant = [](const Vector3& a, const Vector3& b, const Vector3& c) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
  };
  const auto& [a, b, c] = vectors;
  const double determinant = compute_determinant(a, b, c);
  return {compute_determinant(sum, b, c) / determinant, compute_determinant(a, sum, c) / determinant,
          compute_determinant(a, b, sum) / determinant};
}

// Where the samples of a component lie on one axis, in pixels. The picture spans `start` to `start + size`.
struct ReferenceAxis {
  u32 count, subsampling;
  bool is_cosited;
  double start, size;

  // Returns a fraction of the picture.
  double locate_sample(i64 index) const {
    return (static_cast<double>(index * subsampling) + (is_cosited ? 0.5 : subsampling / 2.0) - start) / size;
  }
};

struct ReferencePlane {
  ReferenceAxis x, y;
  std::vector<double> values = std::vector<double>(size_t{x.count} * y.count);
};

double compute_sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

// Returns the weight of each source sample in the target's sample `index`. With two fields, only its own contributes.
std::vector<double> compute_weights(const ReferenceAxis& source, const ReferenceAxis& target, u32 index,
                                    i64 field_count) {
  std::vector<double> weights(source.count);
  const double center = target.locate_sample(index);
  const i64 field = index % field_count, last = source.count - 1 - (source.count - 1 - field) % field_count;
  bool is_in_picture = false;
  for (i64 i = 0; i < target.subsampling; ++i) {
    const auto pixel = static_cast<double>((index - field) * target.subsampling + field + i * field_count);
    is_in_picture = is_in_picture || (pixel >= target.start && pixel < target.start + target.size);
  }
  if (!is_in_picture) return weights;
  const double lobe =
      static_cast<double>(field_count) * std::max(source.subsampling / source.size, target.subsampling / target.size);
  const auto margin = static_cast<i64>(4 * lobe * source.size + 4) * field_count;
  double sum = 0;
  for (i64 position = field - margin; position < source.count + margin; position += field_count) {
    const double distance = (source.locate_sample(position) - center) / lobe;
    const double weight = std::abs(distance) < 3 ? compute_sinc(distance) * compute_sinc(distance / 3) : 0;
    weights[std::clamp(position, field, last)] += weight;
    sum += weight;
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

ReferencePlane resample_plane(const ReferencePlane& source, ReferencePlane target, u32 field_count) {
  ReferencePlane columns{source.x, target.y};
  for (u32 y = 0; y < target.y.count; ++y) {
    const std::vector<double> weights = compute_weights(source.y, target.y, y, field_count);
    for (size_t i = 0; i < source.values.size(); ++i)
      columns.values[size_t{y} * source.x.count + i % source.x.count] += weights[i / source.x.count] * source.values[i];
  }
  for (u32 x = 0; x < target.x.count; ++x) {
    const std::vector<double> weights = compute_weights(source.x, target.x, x, 1);
    for (u32 column = 0; column < source.x.count; ++column) {
      for (size_t y = 0; weights[column] != 0 && y < target.y.count; ++y)
        target.values[y * target.x.count + x] += weights[column] * columns.values[y * source.x.count + column];
    }
  }
  return target;
}

// One side of a conversion. Values are 0 for black, neutral chroma and full opacity.
class ReferenceSide {
 public:
  ReferenceSide(const PictureDescription& description, const Region& area)
      : format_(description.format), metadata_(description.metadata), area_(area) {}

  size_t get_color_count() const { return metadata_.model == ColorModel::gray ? 1 : 3; }

  ReferencePlane make_plane(u32 sub_x, u32 sub_y) const {
    const ChromaSite site = metadata_.chroma_site;
    return {{ceil_div(format_.width, sub_x), sub_x, site == ChromaSite::left || site == ChromaSite::top_left,
             1.0 * area_.x, 1.0 * area_.width},
            {ceil_div(format_.height, sub_y), sub_y, site == ChromaSite::top || site == ChromaSite::top_left,
             1.0 * area_.y, 1.0 * area_.height}};
  }
  ReferencePlane make_plane(size_t c) const {
    return make_plane(format_.components[c].sub_x, format_.components[c].sub_y);
  }

  double to_sample(size_t c, double value) const {
    const double scale = std::exp2(format_.components[c].depth - 8), max_sample = 256 * scale - 1;
    if (c == get_color_count()) return max_sample * (1 + value);
    if (c != 0 && metadata_.model == ColorModel::yuv)
      return 128 * scale + value * (metadata_.range == ColorRange::limited ? 224 * scale : max_sample);
    return metadata_.range == ColorRange::limited ? (16 + 219 * value) * scale : value * max_sample;
  }

  ReferencePlane read_plane(const Image& image, size_t c) const {
    ReferencePlane plane = make_plane(c);
    std::ranges::transform(image[c].samples, plane.values.begin(), [&](i32 sample) {
      return (sample - to_sample(c, 0)) / (to_sample(c, 1) - to_sample(c, 0));
    });
    return plane;
  }

  Component write_plane(const ReferencePlane& plane, size_t c) const {
    Component component{plane.x.count, plane.y.count, format_.components[c].depth, {}};
    for (const double value : plane.values)
      component.samples.push_back(std::clamp<i32>(std::lround(to_sample(c, value)), 0, (1 << component.depth) - 1));
    return component;
  }

 private:
  const PictureFormat& format_;
  const PictureMetadata& metadata_;
  Region area_;
};

class ReferencePixelConverter {
 public:
  ReferencePixelConverter(const PictureMetadata& source, const PictureMetadata& target)
      : source_(source), target_(target), source_space_(make_space(source)), target_space_(make_space(target)) {
    if (source.model == ColorModel::gray) source_.matrix = target.matrix;
    if (target.model == ColorModel::gray) target_.matrix = source.matrix;
  }

  bool changes_light() const { return source_.primaries != target_.primaries || source_.transfer != target_.transfer; }
  // If it does not, each component is resampled straight to the target's grid.
  bool mixes_components() const {
    const bool changes_matrix =
        has_luma(source_) != has_luma(target_) || (has_luma(source_) && source_.matrix != target_.matrix);
    return changes_light() || changes_matrix;
  }

  Vector3 convert_pixel(Vector3 pixel) const {
    if (has_luma(source_)) {
      const auto [kr, kg, kb] = get_luma_weights(source_);
      const double red = pixel[0] + 2 * (1 - kr) * pixel[2], blue = pixel[0] + 2 * (1 - kb) * pixel[1];
      pixel = {red, (pixel[0] - kr * red - kb * blue) / kg, blue};
    }
    if (changes_light()) pixel = target_space_.to_signal(source_space_.to_light(pixel));
    if (!has_luma(target_)) return pixel;
    const auto [kr, kg, kb] = get_luma_weights(target_);
    const double luma = kr * pixel[0] + kg * pixel[1] + kb * pixel[2];
    return {luma, (pixel[2] - luma) / (2 * (1 - kb)), (pixel[0] - luma) / (2 * (1 - kr))};
  }

 private:
  static bool has_luma(const PictureMetadata& side) {
    return side.model == ColorModel::yuv || side.model == ColorModel::gray;
  }
  static Vector3 get_luma_weights(const PictureMetadata& side) {
    if (side.matrix == kMatrixBt601) return {0.299, 0.587, 0.114};
    return side.matrix == 9 ? Vector3{0.2627, 0.678, 0.0593} : Vector3{0.2126, 0.7152, 0.0722};
  }
  static ReferenceColorSpace make_space(const PictureMetadata& side) {
    return side.model == ColorModel::xyz ? ReferenceColorSpace() : ReferenceColorSpace(to_colorimetry(side));
  }

  PictureMetadata source_, target_;
  ReferenceColorSpace source_space_, target_space_;
};

}  // namespace

ReferenceColorSpace::ReferenceColorSpace(const Colorimetry& rgb) : gamma_(rgb.gamma) {
  const auto to_unit_luminance_xyz = [](Colorimetry::Point p) { return Vector3{p.x / p.y, 1, (1 - p.x - p.y) / p.y}; };
  std::ranges::transform(rgb.primaries, primaries_.begin(), to_unit_luminance_xyz);
  const Vector3 luminances = solve_linear_system(primaries_, to_unit_luminance_xyz(rgb.white));
  for (u32 c = 0; c < 3; ++c) {
    for (double& value : primaries_[c]) value *= luminances[c] * 48 / 52.37;
  }
}

Vector3 ReferenceColorSpace::to_light(const Vector3& signal) const {
  Vector3 light{};
  for (u32 c = 0; c < 3; ++c) {
    const double value = std::clamp(signal[c], 0.0, 1.0);
    const double linear = gamma_ != Colorimetry::kSrgbCurve ? std::pow(value, gamma_)
                          : value <= 0.04045                ? value / 12.92
                                                            : std::pow((value + 0.055) / 1.055, 2.4);
    for (u32 axis = 0; axis < 3; ++axis) light[axis] += linear * primaries_[c][axis];
  }
  return light;
}

Vector3 ReferenceColorSpace::to_signal(const Vector3& light) const {
  Vector3 signal = solve_linear_system(primaries_, light);
  for (double& value : signal) {
    const double linear = std::clamp(value, 0.0, 1.0);
    value = gamma_ != Colorimetry::kSrgbCurve ? std::pow(linear, 1 / gamma_)
            : linear <= 0.0031308             ? 12.92 * linear
                                              : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  }
  return signal;
}

Image convert_by_reference(const Image& image, const PictureDescription& source, const PictureDescription& target,
                           const Region& area) {
  const ReferenceSide input(source, {0, 0, source.format.width, source.format.height}), output(target, area);
  const ReferenceSide frame(target, {0, 0, target.format.width, target.format.height});
  const ReferencePixelConverter converter(source.metadata, target.metadata);
  const u32 field_count = source.metadata.scan == Scan::progressive ? 1 : 2;
  const auto read_plane = [&](bool exists, size_t c, const ReferencePlane& plane) {
    return exists ? resample_plane(input.read_plane(image, c), plane, field_count) : plane;
  };

  Image result;
  if (converter.mixes_components()) {
    std::vector planes(3, frame.make_plane(1, 1));
    for (size_t c = 0; c < 3; ++c)
      planes[c].values = read_plane(c < input.get_color_count(), c, output.make_plane(1, 1)).values;
    for (size_t i = 0; i < planes[0].values.size(); ++i) {
      const Vector3 pixel = converter.convert_pixel({planes[0].values[i], planes[1].values[i], planes[2].values[i]});
      for (size_t c = 0; c < 3; ++c) planes[c].values[i] = pixel[c];
    }
    for (size_t c = 0; c < output.get_color_count(); ++c)
      result.push_back(output.write_plane(resample_plane(planes[c], frame.make_plane(c), field_count), c));
  } else {
    for (size_t c = 0; c < output.get_color_count(); ++c)
      result.push_back(output.write_plane(read_plane(c < input.get_color_count(), c, output.make_plane(c)), c));
  }
  if (const size_t alpha = result.size(); alpha < target.format.components.size()) {
    const size_t source_alpha = input.get_color_count();
    result.push_back(
        output.write_plane(read_plane(source_alpha < image.size(), source_alpha, output.make_plane(alpha)), alpha));
  }
  return result;
}

}  // namespace j2k::test
