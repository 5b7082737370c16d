// The sets and items of header metadata and index segments that this library reads and writes.
#pragma once

#include "container/mxf/types.h"

namespace j2k::mxf {

enum class SetId : u8 {
  preface,
  identification,
  content_storage,
  essence_container_data,
  material_package,
  source_package,
  timeline_track,
  static_track,
  sequence,
  source_clip,
  timecode,
  descriptive_segment,
  cryptographic_framework,
  cryptographic_context,
  multiple_descriptor,
  rgba_descriptor,
  cdci_descriptor,
  sound_descriptor,
  wave_descriptor,
  aes3_descriptor,
  jpeg2000_sub_descriptor,
  stereoscopic_sub_descriptor,
  channel_label_sub_descriptor,
  soundfield_label_sub_descriptor,
  index_segment,
};

enum class ItemId : u8 {
  instance_id,
  // Preface and identification.
  file_last_modified,
  format_version,
  object_model_version,
  primary_package,
  identifications,
  content_storage,
  operational_pattern,
  essence_containers,
  descriptive_schemes,
  generation_id,
  company_name,
  product_name,
  product_version,
  product_id,
  modification_date,
  // Packages, tracks and components.
  packages,
  essence_data,
  linked_package_id,
  index_sid,
  body_sid,
  package_id,
  package_name,
  package_created,
  package_modified,
  tracks,
  descriptor,
  track_id,
  track_number,
  track_segment,
  edit_rate,
  origin,
  data_definition,
  duration,
  components,
  start_position,
  source_package_id,
  source_track_id,
  timecode_base,
  start_timecode,
  drop_frame,
  // Encryption.
  descriptive_framework,
  cryptographic_context,
  key_id,
  // All descriptors.
  file_descriptors,
  sub_descriptors,
  linked_track_id,
  sample_rate,
  essence_length,
  container_format,
  // Picture descriptors.
  frame_layout,
  stored_width,
  stored_height,
  sampled_width,
  sampled_height,
  display_width,
  display_height,
  display_f2_offset,
  aspect_ratio,
  picture_coding,
  video_line_map,
  field_dominance,
  transfer,
  primaries,
  matrix,
  mastering_primaries,
  mastering_white_point,
  mastering_max_luminance,
  mastering_min_luminance,
  component_max_ref,
  component_min_ref,
  scanning_direction,
  pixel_layout,
  component_depth,
  horizontal_subsampling,
  vertical_subsampling,
  color_siting,
  black_level,
  white_level,
  color_range,
  alpha_depth,
  // The JPEG 2000 sub-descriptor.
  rsiz,
  xsiz,
  ysiz,
  xosiz,
  yosiz,
  xtsiz,
  ytsiz,
  xtosiz,
  ytosiz,
  csiz,
  component_sizing,
  coding_style,
  quantisation,
  j2c_layout,
  extended_capabilities,
  // Sound descriptors and multichannel audio (MCA) labels.
  audio_sample_rate,
  locked,
  channel_count,
  quantisation_bits,
  block_align,
  bytes_per_second,
  channel_assignment,
  mca_dictionary_id,
  mca_link_id,
  mca_symbol,
  mca_name,
  mca_channel_id,
  mca_soundfield_link_id,
  mca_language,
  mca_title,
  mca_title_version,
  mca_content_kind,
  mca_element_kind,
  // Index segments.
  index_edit_rate,
  index_start,
  index_duration,
  edit_unit_bytes,
  slice_count,
  position_table_count,
  delta_entries,
  index_entries,
};

// The encoding of an item's value. Numbers are big-endian, and a batch starts with a u32 count and a u32 element size.
enum class ItemType : u8 {
  unsigned_integer,  // Of `ItemDefinition::byte_count` bytes, as are the next five.
  signed_integer,
  boolean,
  frame_layout,        // 0 FullFrame, 1 SeparateFields, 2 OneField, 3 MixedFields, 4 SegmentedFrame.
  color_siting,        // 0 CoSiting, 1 Averaging, 2 ThreeTap, 3 Quincunx, 4 Rec601, 5 LineAlternating,
                       // 6 VerticalMidpoint, 255 UnknownSiting.
  scanning_direction,  // 0 ScanningDirection_LeftToRightTopToBottom.
  field_number,        // 1 FieldOne, 2 FieldTwo.
  rational,            // Two i32.
  label,               // A Ul.
  uuid,
  utf16_string,
  ascii_string,
  bytes,  // Opaque, or of a type that no descriptor has.
  int32_batch,
  rgba_layout,             // Eight pairs of a letter and a depth.
  component_sizing_batch,  // Elements of Ssiz, XRsiz and YRsiz.
  extended_capabilities,   // u32 Pcap, then a batch of u16 Ccap.
  color_primary,           // u16 x and y.
  three_color_primaries,   // Three of those, without a batch header.
  strong_reference,        // One set, in `Item::children`.
  strong_reference_batch,  // Any number of sets, in `Item::children`.
};

struct SetDefinition {
  SetId id;
  Ul key;
  std::string_view symbol;  // The name in RegXML (ST 2001-1).
};

struct ItemDefinition {
  ItemId id;
  Ul label;
  u16 tag;                  // 0 if the primer pack assigns one.
  std::string_view symbol;  // The name in RegXML.
  ItemType type;
  u8 byte_count = 0;  // 0 unless the value is a single number.
};

const SetDefinition& get_definition(SetId id);
const ItemDefinition& get_definition(ItemId id);
std::span<const SetDefinition> get_set_definitions();
std::span<const ItemDefinition> get_item_definitions();

}  // namespace j2k::mxf
