// `cudaj2k info`: what the headers of a package, an MXF file or JPEG 2000 files say.
#include <ranges>

#include "codec/api/profile_check.h"
#include "container/package/package.h"
#include "tools/cudaj2k/commands.h"
#include "tools/cudaj2k/verify/composition_contents.h"
#include "tools/cudaj2k/verify/formatting.h"
#include "tools/cudaj2k/verify/json_writer.h"
#include "tools/cudaj2k/verify/stored_frames.h"

namespace j2k::tool {
namespace {

template <class Enum, size_t kCount>
const char* get_enumerator_name(Enum value, const char* const (&names)[kCount]) {
  return names[static_cast<size_t>(value)];
}

template <class Rate>
std::string format_rate(Rate rate) {
  return concatenate(rate.numerator, "/", rate.denominator);
}

// Adds GStreamer's name for an H.273 code, or else the code.
void add_h273_code(JsonWriter& json, const char* name, u16 code, GType gst_type, int gst_value) {
  if (code == kUnspecifiedCode) return;
  const Handle<GEnumClass, g_type_class_unref> values(static_cast<GEnumClass*>(g_type_class_ref(gst_type)));
  json.add_string(name,
                  gst_value == 0 ? concatenate("code ", code) : g_enum_get_value(values.get(), gst_value)->value_nick);
}

void add_picture_metadata(JsonWriter& json, const PictureMetadata& metadata) {
  json.add_string("color_model", get_enumerator_name(metadata.model, {"unknown", "gray", "RGB", "YCbCr", "X'Y'Z'",
                                                                      "CMYK", "YCCK", "CIELab"}));
  if (metadata.model != ColorModel::xyz) {
    add_h273_code(json, "primaries", metadata.primaries, GST_TYPE_VIDEO_COLOR_PRIMARIES,
                  gst_video_color_primaries_from_iso(metadata.primaries));
    add_h273_code(json, "transfer", metadata.transfer, GST_TYPE_VIDEO_TRANSFER_FUNCTION,
                  gst_video_transfer_function_from_iso(metadata.transfer));
    add_h273_code(json, "matrix", metadata.matrix, GST_TYPE_VIDEO_COLOR_MATRIX,
                  gst_video_color_matrix_from_iso(metadata.matrix));
  }
  json.add_string("range", get_enumerator_name(metadata.range, {"unknown", "limited", "full"}));
  json.add_string("scan", get_enumerator_name(metadata.scan, {"unknown", "progressive", "top-field-first",
                                                              "bottom-field-first", "interlaced", "mixed"}));
  if (const auto& display = metadata.mastering_display)
    json.add_number("mastering_max_luminance", display->max_luminance / 10000.0);
  if (const auto& light = metadata.content_light_level) {
    json.add_integer("max_cll", light->max_content);
    json.add_integer("max_fall", light->max_frame_average);
  }
}

void add_picture_format(JsonWriter& json, u32 width, u32 height, std::span<const ComponentInfo> components) {
  json.add_integer("width", width);
  json.add_integer("height", height);
  if (components.empty()) return;
  json.add_integer("component_count", components.size());
  json.add_integer("bit_depth", components[0].depth);
  json.add_string("sampling", format_sampling(components));
}

void add_coding_parameters(JsonWriter& json, const ProfileReport& report) {
  const EncoderSettings& coding = report.coding;
  json.add_string("profile", describe_rsiz(report.rsiz));
  json.add_string("coder", coding.coder == BlockCoder::ht ? "ht" : "classic");
  json.add_string("wavelet", coding.wavelet == Wavelet::reversible_5_3 ? "5-3" : "9-7");
  json.add_integer("level_count", *coding.level_count);
  json.add_integer("layer_count", report.layer_count);
  json.add_string("progression", get_enumerator_name(*coding.progression, {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"}));
  json.add_string("block_size", concatenate(coding.block_width, "x", coding.block_height));
  json.add_string("tile_size", concatenate(coding.tile_width, "x", coding.tile_height));
}

std::span<const u8> get_first_codestream(const mxf::Frame& frame) {
  if (frame.parts.empty()) throw Error(*frame.error);
  return frame.parts[0].bytes;
}

void add_picture_track(JsonWriter& json, const mxf::PictureTrack& picture, const StoredFrames& frames) {
  json.add_integer("frame_count", frames.frame_count);
  json.add_string("frame_rate", format_rate(frames.frame_rate));
  add_picture_format(json, picture.width, picture.height, picture.components);
  json.add_boolean("stereoscopic", picture.is_stereoscopic);
  add_picture_metadata(json, resolve_metadata(picture.labels, frames.labels));
  try {
    add_coding_parameters(json, check_profile(get_first_codestream(frames.read_frame(0))));
  } catch (const Error&) {  // The first frame is encrypted or damaged, so only the descriptor is known.
    json.add_string("profile", describe_rsiz(picture.rsiz));
  }
}

void add_sound_track(JsonWriter& json, const mxf::SoundTrack& sound, u64 sample_count) {
  json.add_integer("sample_count", sample_count);
  json.add_integer("sample_rate", sound.sample_rate);
  json.add_integer("bit_depth", sound.bit_depth);
  json.add_integer("channel_count", sound.channels.size());
  std::string labels;
  for (const mxf::Channel channel : sound.channels) {
    labels += concatenate(labels.empty() ? "" : ",",
                          get_enumerator_name(channel, {"-", "L", "R", "C", "LFE", "Ls", "Rs", "Lss", "Rss", "Lrs",
                                                        "Rrs", "HI", "VIN", "M1", "Lt", "Rt"}));
  }
  json.add_string("channel_labels", labels);
  if (!sound.language.empty()) json.add_string("language", sound.language);
}

void add_mxf_file(JsonWriter& json, const mxf::Reader& reader) {
  const mxf::FileDescription& file = reader.get_description();
  json.add_string("asset_id", file.asset_id.to_string());
  json.add_string("writer", file.company_name == file.product_name ? file.product_name
                                                                   : file.company_name + " " + file.product_name);
  if (file.timecode) json.add_string("start_timecode", format_timecode(*file.timecode, 0));
  json.add_boolean("truncated", reader.is_truncated());
  json.add_objects("tracks", std::views::iota(size_t{0}, file.tracks.size()), [&](size_t index) {
    const mxf::Track& track = file.tracks[index];
    json.add_string("kind", track.picture ? "picture" : "sound");
    if (track.key_id) json.add_string("key_id", track.key_id->to_string());
    if (track.picture) add_picture_track(json, *track.picture, get_track_frames(reader, index, ""));
    if (track.sound) add_sound_track(json, *track.sound, reader.get_sample_count(index));
  });
}

void add_codestream_files(JsonWriter& json, const StoredFrames& frames) {
  const StoredFrame frame = frames.read_frame(0);
  const std::span<const u8> codestream = get_first_codestream(frame);
  const ImageInfo image = read_image_info(codestream);
  json.add_string("type", "JPEG 2000");
  json.add_integer("frame_count", frames.frame_count);
  add_picture_format(json, image.width, image.height, image.components);
  add_picture_metadata(json, resolve_metadata(image.labels));
  add_coding_parameters(json, check_profile(codestream));
}

void add_composition(JsonWriter& json, const package::Package& package, const package::Composition& composition) {
  json.add_string("title", composition.title);
  json.add_string("id", composition.id);
  json.add_string("content_kind", composition.content_kind);
  json.add_string("issuer", composition.issuer);
  json.add_string("creator", composition.creator);
  json.add_string("issue_date", composition.issue_date);
  json.add_boolean("signed", composition.is_signed);
  json.add_string("edit_rate", format_rate(composition.edit_rate));
  u64 frame_count = 0;
  for (const package::Reel& reel : composition.reels) frame_count += count_reel_frames(reel, composition.edit_rate);
  json.add_integer("frame_count", frame_count);
  json.add_objects("reels", composition.reels, [&](const package::Reel& reel) {
    json.add_objects("sequences", reel.sequences, [&](const package::Sequence& sequence) {
      json.add_string("element", sequence.element_name);
      json.add_objects("resources", sequence.resources, [&](const package::Resource& resource) {
        json.add_string("file", get_asset_name(package, resource.track_file_id));
        json.add_integer("entry_point", resource.entry_point);
        json.add_integer("duration", resource.duration);
        if (resource.repeat_count != 1) json.add_integer("repeat_count", resource.repeat_count);
      });
    });
  });
}

// Returns whether every XML file and track file could be read.
bool add_package(JsonWriter& json, const package::Package& package) {
  std::vector<std::string> errors;
  errors.reserve(package.document_errors.size());
  for (const package::DocumentError& error : package.document_errors) errors.push_back(error.message);
  json.add_string("type", get_enumerator_name(package.standard, {"SMPTE DCP", "Interop DCP", "IMF package"}));
  json.add_objects("compositions", package.compositions,
                   [&](const package::Composition& composition) { add_composition(json, package, composition); });
  json.add_objects("track_files", list_track_files(package), [&](const TrackFileUse& use) {
    const std::string name = get_asset_name(package, use.asset->id);
    json.add_string("file", name);
    std::optional<mxf::Reader> reader;
    try {
      reader.emplace(mxf::open_file(use.asset->path));
    } catch (const std::runtime_error& error) {
      errors.push_back(concatenate(name, ": ", error.what()));
    }
    if (reader) add_mxf_file(json, *reader);
  });
  if (!errors.empty()) json.add_strings("errors", errors);
  return errors.empty();
}

}  // namespace

ExitStatus run_info(CommandLine& command_line) {
  bool prints_json = false;
  command_line.add_flag("json", "Print the description as JSON", prints_json);
  command_line.set_details(
      "INPUT is a DCP, an IMF package, an MXF file, a JPEG 2000 file, or a sequence such as frame%06d.j2c.");
  const Input input = identify_input(command_line.parse(1, 1)[0]);
  JsonWriter json;
  bool is_complete = true;
  if (input.kind == InputKind::package) {
    is_complete = add_package(json, package::read_package(input.location));
  } else if (input.kind == InputKind::codestreams) {
    add_codestream_files(json, open_codestream_files(input, {}));
  } else {
    json.add_string("type", "MXF");
    add_mxf_file(json, open_mxf_input(input, {}));
  }
  print_output(prints_json ? json.finish_json() : json.finish_text());
  return is_complete ? ExitStatus::success : ExitStatus::fault;
}

}  // namespace j2k::tool
