// A worker's step that converts the samples of a picture in device memory.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "codec/layout/layout.h"
#include "codec/pixel/convert/conversion_kernels.h"
#include "codec/pixel/convert/conversion_plan.h"
#include "codec/runtime/table_uploader.h"

namespace j2k {

class ConversionStep {
 public:
  // Enqueues the upload of the plan's tables. The plan must outlive the step.
  ConversionStep(Device& device, const ConversionPlan& plan, Stream& stream);

  // Returns the planes that the wavelet accesses: the plan's target when encoding, and its source when decoding. They
  // are in `arena`, except for the components that equal one of the caller's `picture`.
  std::vector<SampleView> allocate_coded_planes(std::span<const SampleView> picture, CodecDirection direction,
                                                Arena& arena) const;

  void enqueue(std::span<const SampleView> source, std::span<const SampleView> target, PictureStructure structure,
               Stream& stream);

 private:
  // The rows that one launch converts.
  struct Pass {
    u32 filter_index;  // Into ConversionPlan::Input::vertical_filters.
    u32 first_row, row_step;

    ValuePlane select_rows(SampleView view, ConversionPlan::SampleScale scale) const;
  };
  struct DeviceFilter {
    const u32* first_taps;
    const float* float_weights;
    const double* double_weights;  // Null unless the colour stage needs them.
  };

  void enqueue_pass(const Pass& pass, Stream& stream) const;
  template <class Real>
  void enqueue_color_stage(const PixelTransform<Real>& transform, const Pass& pass, Stream& stream) const;
  template <class Real>
  FilterView<Real> make_filter_view(u32 index) const;
  template <class Real>
  RowResampler<Real> make_resampler(const ConversionPlan::Input& input, const Pass& pass) const;
  template <class Real>
  RowWriter<Real> make_writer(const ConversionPlan::Output& output, const Pass& pass) const;

  const ConversionPlan& plan_;
  TableUploader tables_;
  Arena intermediate_arena_;  // Frames share it, since the stream runs them in order.
  std::vector<DeviceFilter> filters_;
  std::variant<PixelTransform<float>, PixelTransform<double>> transform_;
  std::vector<SampleView> sources_, targets_;  // Those of the current frame, then the intermediate planes.
};

}  // namespace j2k
