#include "tools/cudaj2k/verify/formatting.h"

#include <gst/video/video.h>

#include <algorithm>

#include "gst/common/gst_ptr.h"

namespace j2k::tool {

std::string make_printable(std::string_view text) {
  const StringPtr valid_text(g_utf8_make_valid(std::string(text).c_str(), static_cast<gssize>(text.size())));
  std::string printable;
  for (const gchar* character = valid_text.get(); *character != 0; character = g_utf8_next_char(character)) {
    if (g_unichar_iscntrl(g_utf8_get_char(character))) {
      printable += ' ';
    } else {
      printable.append(character, g_utf8_next_char(character) - character);
    }
  }
  return printable;
}

std::string format_count(u64 count, std::string_view noun) {
  return concatenate(count, " ", noun, count == 1 ? "" : "s");
}

std::string format_decimal(double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  return g_ascii_formatd(text, sizeof text, "%.1f", value);
}

std::string format_timecode(const mxf::Timecode& start, u64 frame_index) {
  const guint rate = std::max<guint>(start.rounded_rate, 1);
  const bool is_drop_frame = start.is_drop_frame && (rate == 30 || rate == 60);
  GstVideoTimeCode timecode;
  gst_video_time_code_init(&timecode, is_drop_frame ? 1000 * rate : rate, is_drop_frame ? 1001 : 1, nullptr,
                           is_drop_frame ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : GST_VIDEO_TIME_CODE_FLAGS_NONE, 0, 0,
                           0, 0, 0);
  gst_video_time_code_add_frames(&timecode, static_cast<u32>(start.start_frame + frame_index));
  return StringPtr(gst_video_time_code_to_string(&timecode)).get();
}

std::string format_frame_indices(const FrameRange& frames) {
  return concatenate(frames.first_index,
                     frames.last_index == frames.first_index ? "" : concatenate(" to ", frames.last_index));
}

std::string format_timecodes(const FrameRange& frames) {
  return format_timecode(frames.track_start, frames.first_index) +
         (frames.last_index == frames.first_index ? ""
                                                  : " to " + format_timecode(frames.track_start, frames.last_index));
}

std::string format_sampling(std::span<const ComponentInfo> components) {
  if (components.size() < 3) return "4:0:0";
  const ComponentInfo& chroma = components[1];
  if (chroma.sub_x == 1 && chroma.sub_y == 1) return "4:4:4";
  if (chroma.sub_x == 2 && chroma.sub_y <= 2) return chroma.sub_y == 1 ? "4:2:2" : "4:2:0";
  return concatenate(+chroma.sub_x, "x", +chroma.sub_y);
}

std::string describe_picture(const PictureSummary& picture) {
  std::string text =
      concatenate(format_count(picture.frame_count, "frame"), ", ", picture.damaged_frame_count, " damaged");
  if (!picture.format.empty()) text += concatenate("; ", picture.format, "; ", picture.profile_name);
  text += concatenate("; mean ", format_decimal(picture.get_mean_megabit_rate()), " Mbit/s, peak ",
                      format_decimal(picture.get_peak_megabit_rate()));
  if (picture.limit_bytes != 0) text += ", limit " + format_decimal(picture.to_megabit_rate(picture.limit_bytes));
  return text;
}

std::string get_asset_name(const package::Package& package, const package::AssetId& id) {
  const package::Asset* asset = package.find_mapped_asset(id);
  return asset ? asset->path.lexically_relative(package.directory).string() : id;
}

}  // namespace j2k::tool
