// ST 2067-3, with the core constraints of ST 2067-2 and Application 2E (ST 2067-21).
#include "container/package/writer/constraints.h"
#include "container/package/writer/descriptor_xml.h"
#include "container/package/writer/playlist_xml.h"

namespace j2k::package {
namespace {

// One virtual track, whose resources are ranges of one track file.
class ImfSequenceBuilder {
 public:
  ImfSequenceBuilder(XmlBuilder descriptor_list, XmlBuilder sequence, const TrackFile& source)
      : source_(source),
        resource_list_(
            sequence.add_id().add_child("TrackId", mxf::Uuid::generate().to_urn()).append_child("ResourceList")) {
    append_descriptor_xml(descriptor_list.append_child("EssenceDescriptor").add_id(descriptor_id_),
                          source.track.descriptor);
  }

  // The resource lasts to the end of the track file.
  void append_resource(u64 entry_point = 0, u64 repeat_count = 1) {
    resource_list_.append_child("Resource")
        .add_attribute("xsi:type", "TrackFileResourceType")
        .add_id()
        .add_rational("EditRate", source_.track.edit_rate)
        .add_child("IntrinsicDuration", *source_.track.duration)
        .add_child("EntryPoint", entry_point)
        .add_child("SourceDuration", *source_.track.duration - entry_point)
        .add_child("RepeatCount", repeat_count)
        .add_child("SourceEncoding", descriptor_id_.to_urn())
        .add_child("TrackFileId", source_.file.id.to_urn());
  }

 private:
  const TrackFile& source_;
  mxf::Uuid descriptor_id_ = mxf::Uuid::generate();
  XmlBuilder resource_list_;
};

void add_extension_properties(XmlBuilder properties, const PackageContents& contents) {
  const bool is_8k = contents.picture.track.picture->width > 4096;  // Only the fifth edition allows it.
  properties.add_child("cc:ApplicationIdentification", kSmpteUri, "ns/2067-21/", is_8k ? "5ED" : "2021");
  if (const std::optional<ContentLightLevel> level = contents.content_light_level) {
    properties.add_attribute("xmlns:app2e", kSmpteUri + "schemas/2067-21/2016")
        .add_child("app2e:MaxCLL", level->max_content)
        .add_child("app2e:MaxFALL", level->max_frame_average);
  }
}

}  // namespace

std::string make_imf_playlist(const PackageContents& contents, const mxf::Uuid& id, const std::string& issue_date) {
  const PackageSettings& settings = contents.settings;
  const mxf::Rational frame_rate = contents.picture.track.edit_rate;
  XmlOutputDocument document("CompositionPlaylist", kSmpteUri + "schemas/2067-3/2016");
  XmlBuilder root = document.get_root();
  root.add_attribute("xmlns:cc", kSmpteUri + "ns/2067-2/2020")
      .add_attribute("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
      .add_id(id)
      .add_child("Annotation", settings.title)
      .add_child("IssueDate", issue_date)
      .add_child("Issuer", settings.issuer)
      .add_child("Creator", kCreatorName)
      .add_child("ContentTitle", settings.title)
      .add_child("ContentKind", settings.content_kind);
  const XmlBuilder descriptors = root.append_child("EssenceDescriptorList");
  root.add_rational("EditRate", frame_rate);
  add_extension_properties(root.append_child("ExtensionProperties"), contents);
  XmlBuilder sequences = root.append_child("SegmentList").append_child("Segment").add_id().append_child("SequenceList");

  ImfSequenceBuilder picture(descriptors, sequences.append_child("cc:MainImageSequence"), contents.picture);
  picture.append_resource();
  if (contents.sound) {
    ImfSequenceBuilder(descriptors, sequences.append_child("cc:MainAudioSequence"), *contents.sound).append_resource();
    const u64 frame_count = *contents.picture.track.duration;
    const u64 total_count =
        round_up_to_whole_samples(frame_count, frame_rate, contents.sound->track.sound->sample_rate);
    if (total_count > frame_count) picture.append_resource(frame_count - 1, total_count - frame_count);
  }
  return document.to_string();
}

}  // namespace j2k::package
