#include "container/mxf/format/sound_descriptor.h"

#include <format>

#include "container/mxf/format/labels.h"

namespace j2k::mxf {
namespace {

struct McaLabel {
  Ul dictionary_id;
  std::string_view symbol, name;
};

struct ChannelLabel {
  Channel channel;
  McaLabel label;
};

constexpr ChannelLabel kChannelLabels[] = {
    {Channel::left, {make_ul("0401010d.03020101.00000000"), "chL", "Left"}},
    {Channel::right, {make_ul("0401010d.03020102.00000000"), "chR", "Right"}},
    {Channel::center, {make_ul("0401010d.03020103.00000000"), "chC", "Center"}},
    {Channel::lfe, {make_ul("0401010d.03020104.00000000"), "chLFE", "LFE"}},
    {Channel::left_surround, {make_ul("0401010d.03020105.00000000"), "chLs", "Left Surround"}},
    {Channel::right_surround, {make_ul("0401010d.03020106.00000000"), "chRs", "Right Surround"}},
    {Channel::left_side_surround, {make_ul("0401010d.03020107.00000000"), "chLss", "Left Side Surround"}},
    {Channel::right_side_surround, {make_ul("0401010d.03020108.00000000"), "chRss", "Right Side Surround"}},
    {Channel::left_rear_surround, {make_ul("0401010d.03020109.00000000"), "chLrs", "Left Rear Surround"}},
    {Channel::right_rear_surround, {make_ul("0401010d.0302010a.00000000"), "chRrs", "Right Rear Surround"}},
    {Channel::hearing_impaired, {make_ul("0401010d.0302010e.00000000"), "chHI", "Hearing Impaired"}},
    {Channel::visually_impaired, {make_ul("0401010d.0302010f.00000000"), "chVIN", "Visually Impaired-Narrative"}},
    {Channel::mono, {make_ul("0401010d.03020120.01000000"), "chM1", "Mono One"}},
    {Channel::left_total, {make_ul("0401010d.03020120.03000000"), "chLt", "Left Total"}},
    {Channel::right_total, {make_ul("0401010d.03020120.04000000"), "chRt", "Right Total"}},
};
constexpr Ul kNumberedChannel = make_ul("0401010d.03020120.08000000");  // Byte 13 is the number.

constexpr McaLabel kSoundfield51{make_ul("0401010d.03020201.00000000"), "sg51", "5.1"};
constexpr McaLabel kSoundfield71{make_ul("0401010d.03020202.00000000"), "sg71", "7.1DS"};
constexpr McaLabel kNumberedSoundfield{make_ul("0401010d.03020220.03000000"), "sgDNS", "Discrete Numbered Sources"};

struct Soundfield {
  McaLabel label;
  std::array<Channel, 8> channels;  // Padded with `unknown`.

  std::span<const Channel> get_channels() const {
    return {channels.begin(), std::ranges::find(channels, Channel::unknown)};
  }
};

constexpr Soundfield kSoundfields[] = {
    {{make_ul("0401010d.03020205.00000000"), "sgM", "1.0 Monaural"}, {Channel::center}},
    {{make_ul("0401010d.03020220.01000000"), "sgST", "Standard Stereo"}, {Channel::left, Channel::right}},
    {{make_ul("0401010d.03020220.09000000"), "sgLtRt", "Lt-Rt"}, {Channel::left_total, Channel::right_total}},
    {{make_ul("0401010d.03020220.04000000"), "sg30", "3.0"}, {Channel::left, Channel::right, Channel::center}},
    {{make_ul("0401010d.03020220.06000000"), "sg50", "5.0"},
     {Channel::left, Channel::right, Channel::center, Channel::left_surround, Channel::right_surround}},
    {kSoundfield51,
     {Channel::left, Channel::right, Channel::center, Channel::lfe, Channel::left_surround, Channel::right_surround}},
    {kSoundfield71,
     {Channel::left, Channel::right, Channel::center, Channel::lfe, Channel::left_side_surround,
      Channel::right_side_surround, Channel::left_rear_surround, Channel::right_rear_surround}},
};

// A DCP's "wild track" assignment, with which the MCA labels give the order (ST 429-2, annex A).
constexpr Ul kCinemaAssignment = make_ul("0401010b.04020210.03010400");
constexpr Ul kImfAssignment = make_ul("0401010d.04020210.04010000");

std::optional<McaLabel> choose_soundfield(std::span<const Channel> channels, Flavor flavor) {
  if (flavor == Flavor::dcp) {
    return std::ranges::count(channels, Channel::left_rear_surround) > 0 ? kSoundfield71 : kSoundfield51;
  }
  for (const Soundfield& soundfield : kSoundfields) {
    if (std::ranges::is_permutation(channels, soundfield.get_channels())) return soundfield.label;
  }
  return flavor == Flavor::imf ? std::optional(kNumberedSoundfield) : std::nullopt;
}

MetadataSet make_label_set(SetId id, const McaLabel& label, const Uuid& link_id, const std::string& language) {
  MetadataSet set = MetadataSet::create(id);
  set.add_label(ItemId::mca_dictionary_id, label.dictionary_id)
      .add_uuid(ItemId::mca_link_id, link_id)
      .add_string(ItemId::mca_symbol, label.symbol)
      .add_string(ItemId::mca_name, label.name);
  if (!language.empty()) set.add_string(ItemId::mca_language, language);
  return set;
}

// IMF requires one sound field, and a label for every channel (ST 2067-2, 5.3.6).
void add_mca_labels(MetadataSet& descriptor, const SoundTrack& sound, Flavor flavor, const std::string& title) {
  std::vector<Channel> channels = sound.channels;
  if (channels == std::vector{Channel::mono}) channels = {Channel::center};
  const bool has_positions = std::ranges::any_of(channels, [](Channel channel) { return channel != Channel::unknown; });
  if (!has_positions && flavor != Flavor::imf) return;

  const Uuid soundfield_id = Uuid::generate();
  const std::optional<McaLabel> soundfield = choose_soundfield(channels, flavor);
  if (soundfield) {
    MetadataSet set =
        make_label_set(SetId::soundfield_label_sub_descriptor, *soundfield, soundfield_id, sound.language);
    if (flavor == Flavor::imf) {
      set.add_string(ItemId::mca_title, title.empty() ? "Untitled" : title)
          .add_string(ItemId::mca_title_version, "1")
          .add_string(ItemId::mca_content_kind, "PRM")
          .add_string(ItemId::mca_element_kind, "FCMP");
    }
    descriptor.add_child(ItemId::sub_descriptors, std::move(set));
  }
  for (u32 number = 1; const Channel channel : channels) {
    const u32 channel_id = number++;
    if (channel == Channel::unknown && flavor != Flavor::imf) continue;
    const std::string symbol = std::format("chNSC{:03}", channel_id);
    const std::string name = std::format("Numbered Source Channel {:03}", channel_id);
    const McaLabel label = channel == Channel::unknown
                               ? McaLabel{kNumberedChannel.with_byte(13, channel_id), symbol, name}
                               : std::ranges::find(kChannelLabels, channel, &ChannelLabel::channel)->label;
    MetadataSet set = make_label_set(SetId::channel_label_sub_descriptor, label, Uuid::generate(), sound.language);
    set.add_integer(ItemId::mca_channel_id, channel_id);
    const bool is_access_channel = channel == Channel::hearing_impaired || channel == Channel::visually_impaired;
    if (soundfield && (flavor != Flavor::dcp || !is_access_channel)) {
      set.add_uuid(ItemId::mca_soundfield_link_id, soundfield_id);
    }
    descriptor.add_child(ItemId::sub_descriptors, std::move(set));
  }
}

// Returns whether there is a channel label.
bool parse_mca_labels(const MetadataSet& descriptor, SoundTrack& sound) {
  u64 label_count = 0;
  for (const MetadataSet& set : descriptor.get_children(ItemId::sub_descriptors)) {
    if (sound.language.empty()) sound.language = set.get_string(ItemId::mca_language);
    if (set.id != SetId::channel_label_sub_descriptor) continue;
    const u64 channel_index = set.get_integer(ItemId::mca_channel_id).value_or(++label_count) - 1;
    const Ul dictionary_id = set.get_label(ItemId::mca_dictionary_id).value_or(Ul{});
    for (const ChannelLabel& row : kChannelLabels) {
      if (channel_index < sound.channels.size() && row.label.dictionary_id.matches(dictionary_id)) {
        sound.channels[channel_index] = row.channel;
      }
    }
  }
  if (sound.channels == std::vector{Channel::center}) sound.channels = {Channel::mono};
  return label_count > 0;
}

}  // namespace

MetadataSet make_sound_descriptor(const SoundTrack& sound, Flavor flavor, const std::string& title) {
  MetadataSet descriptor = MetadataSet::create(SetId::wave_descriptor);
  descriptor.add_rational(ItemId::audio_sample_rate, {static_cast<i32>(sound.sample_rate), 1})
      .add_integer(ItemId::locked, 1)
      .add_integer(ItemId::channel_count, sound.channels.size())
      .add_integer(ItemId::quantisation_bits, sound.bit_depth)
      .add_integer(ItemId::block_align, sound.get_block_bytes())
      .add_integer(ItemId::bytes_per_second, u64{sound.get_block_bytes()} * sound.sample_rate);
  if (flavor != Flavor::op1a) {
    descriptor.add_label(ItemId::channel_assignment, flavor == Flavor::dcp ? kCinemaAssignment : kImfAssignment);
  }
  add_mca_labels(descriptor, sound, flavor, title);
  return descriptor;
}

std::optional<SoundTrack> parse_sound_descriptor(const MetadataSet& descriptor, bool is_op_atom) {
  const Ul container = descriptor.get_label(ItemId::container_format).value_or(Ul{});
  const bool is_pcm = descriptor.id == SetId::wave_descriptor || descriptor.id == SetId::aes3_descriptor ||
                      (descriptor.id == SetId::sound_descriptor && container.matches(kPcmContainer, kWrappingIndex));
  const Rational rate = descriptor.get_rational(ItemId::audio_sample_rate).value_or(Rational{});
  const u64 channel_count = descriptor.get_integer(ItemId::channel_count).value_or(0);
  const u64 bit_depth = descriptor.get_integer(ItemId::quantisation_bits).value_or(0);
  if (!is_pcm || !rate.is_positive() || channel_count == 0 || channel_count > kMaxChannelCount) return std::nullopt;
  const u32 sample_rate = rate.numerator / rate.denominator;
  if (sample_rate < kMinSampleRate || sample_rate > kMaxSampleRate || bit_depth == 0 || bit_depth > kMaxSoundDepth) {
    return std::nullopt;
  }
  // Samples are aligned to the most significant bit of their bytes, so 20 bits read as 24.
  SoundTrack sound{sample_rate, static_cast<u32>(round_up(bit_depth, 8)), std::vector<Channel>(channel_count)};
  if (!parse_mca_labels(descriptor, sound) && is_op_atom && channel_count >= 6) {
    // The first six channels of a DCP have a conventional order.
    const Soundfield* soundfield =
        std::ranges::find(kSoundfields, kSoundfield51.symbol, [](const Soundfield& row) { return row.label.symbol; });
    std::ranges::copy(soundfield->get_channels(), sound.channels.begin());
  }
  return sound;
}

}  // namespace j2k::mxf
