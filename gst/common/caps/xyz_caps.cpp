#include "gst/common/caps/xyz_caps.h"

#include "gst/common/caps/raw_caps.h"
#include "gst/common/properties.h"

namespace j2k {
namespace {

constexpr const char* kXyzField = "xyz";

bool has_xyz_colorimetry(const GstStructure* fields) {
  const auto colorimetry = get_caps_colorimetry(fields);
  return colorimetry && is_xyz_colorimetry(*colorimetry);
}

}  // namespace

GParamSpec* make_xyz_spec(const char* blurb, GParamFlags flags) {
  return make_enum_spec<XyzChoice>("xyz", "X'Y'Z'", blurb, "GstCudaJ2kXyz",
                                   {{XyzChoice::automatic, "auto", "Convert, unless the caps ask for X'Y'Z'"},
                                    {XyzChoice::passthrough, "passthrough", "Never convert"}},
                                   flags);
}

// GStreamer has no name for gamma 2.6, so intermediate elements fill in an arbitrary transfer function.
bool is_xyz_colorimetry(const GstVideoColorimetry& colorimetry) {
  return colorimetry.primaries == kXyzColorimetry.primaries && colorimetry.transfer != GST_VIDEO_TRANSFER_GAMMA10;
}

void set_xyz_field(GstCaps* caps) { gst_caps_set_simple(caps, kXyzField, G_TYPE_BOOLEAN, TRUE, nullptr); }

bool is_xyz_caps(const GstCaps* caps) { return accepts_xyz(gst_caps_get_structure(caps, 0)); }

// The result has three copies of `caps`. Only the second accepts xyz=true, and a source still fixates it to false. The
// first is for elements that fixate only the fields they know, such as imagefreeze. The third is for elements that
// accept only a subset of downstream's caps. In any other order, an intersection would drop one copy as a subset of an
// earlier one.
CapsPtr add_xyz_field(CapsPtr caps) {
  CapsPtr result(gst_caps_new_empty());
  for (const char* values : {"no, values=(boolean)false", "either, values=(boolean){false, true}"}) {
    const StructurePtr parsed(gst_structure_new_from_string(values));
    GstCaps* with_xyz = gst_caps_copy(caps.get());
    gst_caps_set_value(with_xyz, kXyzField, gst_structure_get_value(parsed.get(), "values"));
    gst_caps_append(result.get(), with_xyz);
  }
  gst_caps_append(result.get(), caps.release());
  return result;
}

bool allows_xyz(const GstStructure* fields) {
  const StructurePtr with_xyz(
      gst_structure_new(gst_structure_get_name(fields), kXyzField, G_TYPE_BOOLEAN, TRUE, nullptr));
  return gst_structure_can_intersect(fields, with_xyz.get());
}

bool accepts_xyz(const GstStructure* fields) {
  return (gst_structure_has_field(fields, kXyzField) && allows_xyz(fields)) || has_xyz_colorimetry(fields);
}

bool accepts_xyz(const GstCaps* caps) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (accepts_xyz(gst_caps_get_structure(caps, i))) return true;
  }
  return false;
}

CapsPtr remove_xyz(const GstCaps* caps) {
  CapsPtr result(gst_caps_copy(caps));
  for (guint i = gst_caps_get_size(caps); i-- != 0;) {
    GstStructure* fields = gst_caps_get_structure(result.get(), i);
    gboolean requires_xyz = FALSE;
    gst_structure_get_boolean(fields, kXyzField, &requires_xyz);
    gst_structure_remove_field(fields, kXyzField);
    if (requires_xyz || has_xyz_colorimetry(fields)) gst_caps_remove_structure(result.get(), i);
  }
  return result;
}

}  // namespace j2k
