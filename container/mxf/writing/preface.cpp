#include "container/mxf/writing/preface.h"

#include <chrono>

#include "container/mxf/format/index_table.h"
#include "container/mxf/format/packet.h"

namespace j2k::mxf {
namespace {

constexpr u32 kTimecodeTrackId = 1, kFirstEssenceTrackId = 2;
constexpr size_t kUmidBytes = 32;

Bytes make_umid(const Uuid& material_number) {
  Bytes umid = write_fields({{0x060A2B3401010105, 8}, {0x01010F2013000000, 8}});
  append_bytes(umid, material_number.bytes);
  return umid;
}

Bytes make_current_timestamp() {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const auto midnight = std::chrono::floor<std::chrono::days>(now);
  const std::chrono::year_month_day date(midnight);
  const auto second = static_cast<size_t>((now - midnight).count());
  return write_fields({{static_cast<size_t>(static_cast<int>(date.year())), 2},
                       {static_cast<unsigned>(date.month()), 1},
                       {static_cast<unsigned>(date.day()), 1},
                       {second / 3600, 1},
                       {second / 60 % 60, 1},
                       {second % 60, 1},
                       {0, 1}});
}

class PrefaceBuilder {
 public:
  PrefaceBuilder(const WriterSettings& settings, std::span<const EssenceTrack> tracks, std::optional<u64> duration)
      : settings_(settings), tracks_(tracks), duration_(duration.value_or(UINT64_MAX)) {}

  MetadataSet make_preface() const {
    MetadataSet file_package = make_package(SetId::source_package);
    MetadataSet preface = MetadataSet::create(SetId::preface);
    preface.add_bytes(ItemId::file_last_modified, timestamp_)
        .add_integer(ItemId::format_version, settings_.flavor == Flavor::dcp ? 0x0102 : 0x0103)
        .add_integer(ItemId::object_model_version, 1)
        .add_bytes(ItemId::primary_package, file_package.get_bytes(ItemId::instance_id))
        .add_child(ItemId::identifications, make_identification());
    file_package.add_child(ItemId::descriptor, make_package_descriptor());
    MetadataSet essence_data = MetadataSet::create(SetId::essence_container_data);
    essence_data.add_bytes(ItemId::linked_package_id, file_umid_)
        .add_integer(ItemId::index_sid, kIndexSid)
        .add_integer(ItemId::body_sid, kBodySid);
    MetadataSet storage = MetadataSet::create(SetId::content_storage);
    storage.add_child(ItemId::packages, make_package(SetId::material_package))
        .add_child(ItemId::packages, std::move(file_package))
        .add_child(ItemId::essence_data, std::move(essence_data));
    preface.add_child(ItemId::content_storage, std::move(storage))
        .add_label(ItemId::operational_pattern, get_operational_pattern(settings_))
        .add_bytes(ItemId::essence_containers, make_label_batch(list_containers(settings_.flavor, tracks_)))
        .add_bytes(ItemId::descriptive_schemes, make_label_batch({}));
    return preface;
  }

 private:
  MetadataSet make_identification() const {
    constexpr Uuid kProductId{
        {0x5B, 0x1E, 0x7C, 0x42, 0x93, 0xD0, 0x4F, 0x6A, 0xB8, 0x27, 0xE4, 0x0C, 0x61, 0xAF, 0x3D, 0x95}};
    MetadataSet identification = MetadataSet::create(SetId::identification);
    identification.add_uuid(ItemId::generation_id, Uuid::generate())
        .add_string(ItemId::company_name, "gst-cudaj2k")
        .add_string(ItemId::product_name, "gst-cudaj2k")
        .add_string(ItemId::product_version, J2K_MXF_PRODUCT_VERSION)
        .add_uuid(ItemId::product_id, kProductId)
        .add_bytes(ItemId::modification_date, timestamp_);
    return identification;
  }

  MetadataSet make_component(SetId id, const Ul& kind) const {
    MetadataSet component = MetadataSet::create(id);
    component.add_label(ItemId::data_definition, kind).add_integer(ItemId::duration, duration_);
    return component;
  }

  MetadataSet make_track(u32 track_id, u32 track_number, const Ul& kind, MetadataSet component) const {
    MetadataSet track = MetadataSet::create(SetId::timeline_track);
    track.add_integer(ItemId::track_id, track_id)
        .add_integer(ItemId::track_number, track_number)
        .add_child(ItemId::track_segment,
                   make_component(SetId::sequence, kind).add_child(ItemId::components, std::move(component)))
        .add_rational(ItemId::edit_rate, tracks_[0].edit_rate)
        .add_integer(ItemId::origin, 0);
    return track;
  }

  MetadataSet make_timecode_track() const {
    const Timecode& timecode = settings_.timecode;
    const Rational rate = tracks_[0].edit_rate;
    const u64 rounded_rate =
        timecode.rounded_rate != 0 ? timecode.rounded_rate : ceil_div<u64>(rate.numerator, rate.denominator);
    return make_track(kTimecodeTrackId, 0, kTimecodeKind,
                      make_component(SetId::timecode, kTimecodeKind)
                          .add_integer(ItemId::timecode_base, rounded_rate)
                          .add_integer(ItemId::start_timecode, timecode.start_frame)
                          .add_integer(ItemId::drop_frame, timecode.is_drop_frame ? 1 : 0));
  }

  MetadataSet make_package(SetId id) const {
    const bool is_material = id == SetId::material_package;
    MetadataSet package = MetadataSet::create(id);
    package.add_bytes(ItemId::package_id, is_material ? make_umid(Uuid::generate()) : file_umid_);
    // asdcplib, which reads DCP and IMF tracks in many products, cannot decode a non-ASCII name in the C locale.
    const bool has_name = is_material && settings_.flavor == Flavor::op1a && !settings_.title.empty();
    if (has_name) package.add_string(ItemId::package_name, settings_.title);
    package.add_bytes(ItemId::package_created, timestamp_).add_bytes(ItemId::package_modified, timestamp_);
    // IMF sound has no frames for a timecode to count.
    if (settings_.flavor != Flavor::imf || settings_.picture) package.add_child(ItemId::tracks, make_timecode_track());
    for (u32 track_id = kFirstEssenceTrackId; const EssenceTrack& track : tracks_) {
      MetadataSet clip = make_component(SetId::source_clip, track.kind);
      clip.add_integer(ItemId::start_position, 0)
          .add_bytes(ItemId::source_package_id, is_material ? file_umid_ : Bytes(kUmidBytes))
          .add_integer(ItemId::source_track_id, is_material ? track_id : 0);
      package.add_child(ItemId::tracks,
                        make_track(track_id++, is_material ? 0 : track.track_number, track.kind, std::move(clip)));
    }
    return package;
  }

  MetadataSet make_package_descriptor() const {
    MetadataSet multiple = MetadataSet::create(SetId::multiple_descriptor);
    multiple.add_rational(ItemId::sample_rate, tracks_[0].edit_rate)
        .add_integer(ItemId::essence_length, duration_)
        .add_label(ItemId::container_format, kMultipleContainer);
    for (u32 track_id = kFirstEssenceTrackId; const EssenceTrack& track : tracks_) {
      MetadataSet descriptor = track.descriptor;
      descriptor.add_integer(ItemId::linked_track_id, track_id++)
          .add_rational(ItemId::sample_rate, track.sample_rate)
          .add_integer(ItemId::essence_length, duration_)
          .add_label(ItemId::container_format, track.container);
      if (tracks_.size() == 1) return descriptor;
      multiple.add_child(ItemId::file_descriptors, std::move(descriptor));
    }
    return multiple;
  }

  const WriterSettings& settings_;
  std::span<const EssenceTrack> tracks_;
  u64 duration_;  // -1 means unknown.
  Bytes timestamp_ = make_current_timestamp(), file_umid_ = make_umid(settings_.asset_id);
};

}  // namespace

Ul get_operational_pattern(const WriterSettings& settings) {
  if (settings.flavor == Flavor::dcp) return kOpAtom;
  return settings.sounds.size() + (settings.picture ? 1 : 0) > 1 ? kMultiTrackOp1a : kOp1a;
}

std::vector<Ul> list_containers(Flavor flavor, std::span<const EssenceTrack> tracks) {
  std::vector<Ul> containers;
  if (flavor == Flavor::dcp || tracks.size() > 1) containers.push_back(kMultipleContainer);
  for (const EssenceTrack& track : tracks) {
    if (std::ranges::count(containers, track.container) == 0) containers.push_back(track.container);
  }
  return containers;
}

MetadataSet make_preface(const WriterSettings& settings, std::span<const EssenceTrack> tracks,
                         std::optional<u64> duration) {
  return PrefaceBuilder(settings, tracks, duration).make_preface();
}

}  // namespace j2k::mxf
