#include "gst/decoder/output/output_negotiation.h"

#include <gst/base/gstaggregator.h>

#include <algorithm>
#include <format>
#include <string_view>
#include <utility>
#include <vector>

#include "codec/api/runtime.h"
#include "gst/common/caps/raw_caps.h"
#include "gst/common/caps/xyz_caps.h"
#include "gst/common/downstream_quirks.h"
#include "gst/common/error_reporting.h"
#include "gst/common/logging.h"

namespace j2k {
namespace {

constexpr size_t kMaxVideoComponents = GST_VIDEO_MAX_COMPONENTS;

// Returns whether the raw video from `source` is distributed to several branches, of which one does not accept X'Y'Z'
// explicitly.
bool has_branch_without_xyz(GstPad* source) {
  if (GST_IS_VIDEO_ENCODER(get_peer_element(source).get())) return false;
  const std::vector<ObjectPtr<GstPad>> branches = list_next_source_pads(source);
  return std::ranges::any_of(branches, [&](const ObjectPtr<GstPad>& branch) {
    return (branches.size() > 1 && !accepts_xyz(CapsPtr(gst_pad_peer_query_caps(branch.get(), nullptr)).get())) ||
           has_branch_without_xyz(branch.get());
  });
}

bool is_converter_pad(GstPad* pad) {
  const ObjectPtr<GstElement> element(gst_pad_get_parent_element(pad));
  const char* klass = element ? gst_element_get_metadata(element.get(), GST_ELEMENT_METADATA_KLASS) : nullptr;
  return klass && std::string_view(klass).contains("Converter");
}

// Returns the part of `caps` whose format and colours the peer of `source` accepts. The size and the memory type are
// not restricted, since scalers and uploaders keep their jobs. Neither is a converter in another API's memory replaced.
CapsPtr restrict_to_peer_formats(const GstCaps* caps, GstPad* source) {
  const CapsPtr peer_caps(gst_pad_peer_query_caps(source, nullptr));
  if (gst_caps_is_any(peer_caps.get())) return CapsPtr(gst_caps_copy(caps));
  CapsPtr formats(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(peer_caps.get()); ++i) {
    if (!has_system_memory_feature(peer_caps.get(), i) && !has_cuda_memory_feature(peer_caps.get(), i)) continue;
    const GstStructure* peer_fields = gst_caps_get_structure(peer_caps.get(), i);
    GstStructure* fields = gst_structure_new_empty(gst_structure_get_name(peer_fields));
    for (const char* name : {"format", "colorimetry", "chroma-site"}) {
      if (const GValue* value = gst_structure_get_value(peer_fields, name))
        gst_structure_set_value(fields, name, value);
    }
    formats.reset(gst_caps_merge_structure_full(formats.release(), fields, gst_caps_features_new_any()));
  }
  return CapsPtr(gst_caps_intersect_full(const_cast<GstCaps*>(caps), formats.get(), GST_CAPS_INTERSECT_FIRST));
}

// Appends, for each branch after `source`, the part of `caps` that the most converters in a row would pass through.
// The order of a converter's caps cannot show this, since an encoder's own alternatives look like its fallbacks. A
// mixer ends a branch, because it needs alpha even if its output has none.
void collect_passthrough_caps(GstPad* source, const GstCaps* caps, std::vector<CapsPtr>& result) {
  const ObjectPtr<GstElement> element = get_peer_element(source);
  const bool ends_branch =
      GST_IS_VIDEO_ENCODER(element.get()) || GST_IS_VIDEO_DECODER(element.get()) || GST_IS_AGGREGATOR(element.get());
  const auto next_pads = ends_branch ? std::vector<ObjectPtr<GstPad>>() : list_next_source_pads(source);
  if (next_pads.empty()) result.emplace_back(gst_caps_copy(caps));
  for (const ObjectPtr<GstPad>& pad : next_pads) {
    const CapsPtr restricted = is_converter_pad(pad.get()) ? restrict_to_peer_formats(caps, pad.get()) : nullptr;
    if (restricted && gst_caps_is_empty(restricted.get())) {
      result.emplace_back(gst_caps_copy(caps));
    } else {
      collect_passthrough_caps(pad.get(), restricted ? restricted.get() : caps, result);
    }
  }
}

// Returns nullopt unless all branches agree, so that a preview does not degrade the frames of an archive.
std::optional<OutputFormat> choose_passthrough_output(const SourceVideo& video, GstPad* source, const GstCaps* caps,
                                                      bool has_cuda_memory) {
  std::vector<CapsPtr> branch_caps;
  collect_passthrough_caps(source, caps, branch_caps);
  std::vector<std::optional<OutputFormat>> outputs;
  outputs.reserve(branch_caps.size());
  for (const CapsPtr& branch : branch_caps)
    outputs.push_back(choose_output_format(video, branch.get(), {has_cuda_memory, true}));
  return std::ranges::count(outputs, outputs.front()) == std::ssize(outputs) ? outputs.front() : std::nullopt;
}

}  // namespace

// A caps query combines the branches of a tee, so its result offers X'Y'Z' even if only one branch knows that field.
CapsPtr OutputNegotiator::query_downstream_caps(const SourceVideo& video) {
  CapsPtr caps(gst_pad_peer_query_caps(decoder_->srcpad, nullptr));
  J2K_DEBUG(decoder_, "downstream accepts %" GST_PTR_FORMAT, caps.get());
  if (gst_caps_is_any(caps.get())) return CapsPtr(gst_caps_new_empty_simple("video/x-raw"));
  if (!video.frame.is_xyz || !video.may_convert_xyz || !accepts_xyz(caps.get()) ||
      !has_branch_without_xyz(decoder_->srcpad)) {
    return caps;
  }
  CapsPtr rgb_caps = remove_xyz(caps.get());
  if (gst_caps_is_empty(rgb_caps.get())) return caps;
  if (!is_converting_xyz_) {
    post_warning(GST_ELEMENT_CAST(decoder_), GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
                 "Converting X'Y'Z' to RGB for all branches",
                 NegotiationError("one downstream branch does not accept X'Y'Z', so colours outside the RGB gamut are "
                                  "clipped; use one decoder for each branch to preserve them"));
  }
  return rgb_caps;
}

OutputFormat OutputNegotiator::choose_output(const SourceVideo& video) {
  if (video.frame.components.size() > kMaxVideoComponents) {
    throw Error(ErrorCode::unsupported, "the image has ", video.frame.components.size(),
                " components; raw video supports at most ", kMaxVideoComponents);
  }
  const CapsPtr caps = query_downstream_caps(video);
  std::optional<OutputFormat> output = choose_passthrough_output(video, decoder_->srcpad, caps.get(), has_cuda_memory_);
  if (!output) output = choose_output_format(video, caps.get(), {has_cuda_memory_, false});
  if (!output) {
    const bool needs_rgb = video.metadata.model == ColorModel::xyz && !video.may_convert_xyz;
    throw NegotiationError(std::format(
        "downstream accepts none of the decoder's {}formats{}{} for this {}x{} stream; its caps are {:.300}",
        needs_rgb ? "X'Y'Z' " : "", has_cuda_memory_ ? "" : " in system memory",
        video.has_separate_fields() ? " at an even height" : "", video.frame.width, video.frame.height,
        StringPtr(gst_caps_to_string(caps.get())).get()));
  }
  if (const auto [width, height] = output->geometry.size;
      output->geometry.scaled_area && uint64_t{width} * height > max_pixels_)
    throw NegotiationError(std::format("downstream requires {}x{}, but max-pixels is {}", width, height, max_pixels_));
  is_converting_xyz_ = video.metadata.model == ColorModel::xyz && output->color.target.model != ColorModel::xyz;
  return *std::move(output);
}

}  // namespace j2k
