// The rules that the encoder's settings can express come from profiles.cpp. This file adds those on markers, tile-parts
// and Rsiz, which the encoder meets by construction.
#include "codec/api/profile_check.h"

#include <algorithm>
#include <ios>
#include <set>

#include "codec/api/size_limits.h"
#include "codec/syntax/codestream.h"
#include "codec/syntax/file_format/boxes.h"
#include "codec/syntax/markers.h"
#include "codec/syntax/profiles.h"

namespace j2k {
namespace {

// The high byte of Rsiz (T.800 table A.10).
constexpr u32 kRsizFamilySingleTile = 1, kRsizFamilyMultiTile = 2, kRsizFamilyImfReversible = 7;

u32 get_rsiz_family(u16 rsiz) { return RsizFields(rsiz).profile >> 8; }

Profile get_declared_profile(u16 rsiz) {
  if (rsiz == kRsizCinema2k || rsiz == kRsizCinema4k) return Profile::dci;
  const RsizFields fields(rsiz);
  return fields.sub_level ? Profile::imf : fields.main_level ? Profile::broadcast : Profile::none;
}

// What the decoder's parser does not keep: the markers that occur, and the fields that decoding does not depend on.
class MarkerInventory {
 public:
  // The main header must be valid. `is_complete` tells whether the tile-parts lead to EOC.
  explicit MarkerInventory(ByteReader reader) {
    reader.read_u16();
    read_header(reader, Marker::sot, main_markers);
    try {
      while (!reader.starts_with(static_cast<u16>(Marker::eoc))) read_tile_part(reader);
      is_complete = true;
    } catch (const Error&) {
      is_complete = false;
    }
  }

  bool contains(Marker marker) const { return main_markers.contains(marker) || tile_part_markers.contains(marker); }

  std::set<Marker> main_markers, tile_part_markers;
  std::vector<u64> tile_part_sizes, tlm_sizes;
  u8 scod = 0;
  std::span<const u8> cap_body;
  bool is_complete = false;

 private:
  void read_header(ByteReader& reader, Marker end_marker, std::set<Marker>& markers) {
    while (!reader.starts_with(static_cast<u16>(end_marker))) {
      const auto marker = static_cast<Marker>(reader.read_u16());
      reader.require(marker >= Marker{0xFF30}, "expected a marker");
      markers.insert(marker);
      if (marker <= Marker{0xFF3F}) continue;  // These markers have no segment.
      ByteReader body = reader.read_segment("marker segment");
      if (marker == Marker::cod) scod = body.read_u8();
      if (marker == Marker::cap) cap_body = body.get_remaining_data();
      if (marker == Marker::tlm) read_tlm(body);
    }
  }

  // T.800 A.7.1.
  void read_tlm(ByteReader body) {
    if (body.get_remaining_bytes() < 2) return;
    const u32 stlm = body.read_u16();
    const size_t index_bytes = stlm >> 4 & 3;
    const size_t length_bytes = (stlm & 0x40) != 0 ? 4 : 2;
    while (body.get_remaining_bytes() >= index_bytes + length_bytes) {
      body.read_bytes(index_bytes);
      tlm_sizes.push_back(body.read_uint(length_bytes));
    }
  }

  void read_tile_part(ByteReader& reader) {
    const size_t bytes_before_eoc = reader.get_remaining_bytes() - 2;
    reader.require(reader.read_u16() == static_cast<u16>(Marker::sot), "expected an SOT marker");
    ByteReader sot = reader.read_segment("SOT");
    sot.read_u16();
    const u32 psot = sot.read_u32();
    tile_part_sizes.push_back(psot == 0 ? bytes_before_eoc : psot);
    ByteReader tile_part(reader.read_bytes(tile_part_sizes.back() - kSotBytes));
    if (tile_part.get_remaining_bytes() != 0) read_header(tile_part, Marker::sod, tile_part_markers);
    skip_filler(reader);
  }
};

PictureFormat get_coded_format(const SizParameters& siz) {
  PictureFormat format;
  format.width = siz.area.x.size();
  format.height = siz.area.y.size();
  format.color = ColorModel::rgb;  // A codestream has no colour model, and the cinema profile requires this one.
  for (const ComponentParameters& c : siz.components)
    format.components.push_back({.depth = c.depth, .sub_x = c.sub_x, .sub_y = c.sub_y, .is_signed = c.is_signed});
  return format;
}

EncoderSettings get_coded_settings(const CodingParameters& parameters) {
  const TileStyle& tile = parameters.styles.main;
  const ComponentStyle& style = tile.components[0];
  EncoderSettings settings;
  settings.coder = (style.block_style & BlockStyle::kHt) != 0 ? BlockCoder::ht : BlockCoder::part1;
  settings.wavelet = style.reversible ? Wavelet::reversible_5_3 : Wavelet::irreversible_9_7;
  settings.level_count = style.level_count;
  settings.block_width = 1U << style.log2_block_size.x;
  settings.block_height = 1U << style.log2_block_size.y;
  settings.progression = tile.progression;
  for (int r = style.level_count; r >= 0; --r)
    settings.precincts.push_back({1U << style.log2_precinct_sizes[r].x, 1U << style.log2_precinct_sizes[r].y});
  settings.tile_width = parameters.siz.first_tile.x.size();
  settings.tile_height = parameters.siz.first_tile.y.size();
  settings.mct = tile.mct;
  return settings;
}

class ProfileChecker {
 public:
  ProfileChecker(const Codestream& codestream, const ByteReader& reader, const ProfileTarget& target,
                 ProfileReport& report)
      : codestream_(codestream),
        siz_(codestream.parameters.siz),
        markers_(reader),
        byte_count_(reader.get_remaining_bytes()),
        target_(target),
        format_(get_coded_format(siz_)),
        settings_(report.coding),
        report_(report) {
    settings_.profile = report.profile;
    settings_.frame_rate = has_frame_rate() ? target.frame_rate : FrameRate{24};
    settings_.is_stereoscopic = target.eye_count == 2;
  }

  void check() {
    for (const std::string& violation : find_setting_violations(format_, settings_)) require(false, violation);
    require(target_.profile == Profile::none || codestream_.start_offset == 0, "a codestream without JP2 boxes");
    check_main_header();
    check_tile_parts();
    if (is_cinema()) {
      check_cinema();
    } else if (is_ht()) {
      check_capabilities();
    } else {
      check_levels();
    }
    require(report_.max_bytes == 0 || byte_count_ <= report_.max_bytes, "a codestream of at most ", report_.max_bytes,
            " bytes, not ", byte_count_);
  }

 private:
  bool has_frame_rate() const { return target_.frame_rate.numerator != 0; }
  bool is_cinema() const { return settings_.profile == Profile::dci; }
  bool is_ht() const { return settings_.coder == BlockCoder::ht; }
  bool is_reversible() const { return settings_.wavelet == Wavelet::reversible_5_3; }

  template <class... Parts>
  void require(bool condition, const Parts&... parts) {
    if (condition) return;
    const char* name = is_cinema() ? "cinema" : settings_.profile == Profile::imf ? "IMF" : "broadcast";
    report_.violations.push_back(concatenate("the ", name, " profile requires ", parts...));
  }

  template <class... Parts>
  void warn_unless(bool condition, const Parts&... parts) {
    if (!condition) report_.warnings.push_back(concatenate(parts...));
  }

  void check_main_header() {
    const TileStyle& tile = codestream_.parameters.styles.main;
    require(siz_.area.x.lo == 0 && siz_.area.y.lo == 0, "the image origin 0,0, not ", siz_.area.x.lo, ",",
            siz_.area.y.lo);
    require(tile.layer_count == 1, "one quality layer, not ", tile.layer_count);
    require(std::ranges::count(tile.components, tile.components[0]) == std::ssize(tile.components),
            "the same coding style in all components");
    const u32 block_style = tile.components[0].block_style;
    require((block_style & ~BlockStyle::kHt) == 0, "code-blocks without mode switches, not the style 0x", std::hex,
            block_style);
    require(markers_.contains(Marker::tlm), "a TLM marker segment");
    require(!markers_.contains(Marker::rgn), "a codestream without RGN");
    require(!markers_.contains(Marker::ppm) && !markers_.contains(Marker::ppt), "a codestream without PPM and PPT");
    if (is_cinema_4k(format_, settings_)) {
      require(std::ranges::equal(codestream_.parameters.progression_changes.main, kCinema4kPocEntries),
              "a POC marker segment that puts the 2K image first in 4K");
    } else {
      require(!markers_.contains(Marker::poc), "a codestream without POC");
    }
  }

  void check_tile_parts() {
    require(markers_.is_complete, "tile-parts whose lengths lead to an EOC marker");
    if (!markers_.is_complete) return;
    constexpr Marker kMainHeaderMarkers[] = {Marker::cod, Marker::coc, Marker::qcd, Marker::qcc, Marker::poc};
    require(std::ranges::none_of(kMainHeaderMarkers, [&](Marker m) { return markers_.tile_part_markers.contains(m); }),
            "tile-part headers without COD, COC, QCD, QCC and POC");
    require(!markers_.contains(Marker::tlm) || markers_.tlm_sizes == markers_.tile_part_sizes,
            "a TLM marker segment whose lengths equal those of the tile-parts");
    const size_t expected_count =
        siz_.get_tile_count() * siz_.components.size() * (is_cinema_4k(format_, settings_) ? 2 : 1);
    require(is_ht() || markers_.tile_part_sizes.size() == expected_count, expected_count, " tile-parts, not ",
            markers_.tile_part_sizes.size());
  }

  void check_cinema() {
    const bool is_4k = is_cinema_4k(format_, settings_);
    const u16 expected_rsiz = is_4k ? kRsizCinema4k : kRsizCinema2k;
    require(siz_.rsiz == expected_rsiz, "Rsiz ", expected_rsiz, " for this frame size, not ", siz_.rsiz);
    require(markers_.scod <= 1, "packets without SOP and EPH markers");
    const CinemaLimits limits = get_cinema_limits(format_, settings_);
    report_.max_bytes = limits.max_bytes;
    const std::span<const u64> sizes = markers_.tile_part_sizes;
    if (markers_.is_complete && sizes.size() >= 3) {
      const u64 component_bytes = std::ranges::max(sizes.first(3));
      require(component_bytes <= limits.max_tile_part_bytes, "at most ", limits.max_tile_part_bytes,
              " bytes in each component of the 2K image, not ", component_bytes);
    }
    warn_unless(byte_count_ <= limits.default_bytes || byte_count_ > limits.max_bytes, "the codestream has ",
                byte_count_, " bytes; some validators warn above ", limits.default_bytes);
    const u32 guard_bits = codestream_.quantisation.main[0].guard_bits;
    warn_unless(guard_bits == (is_4k ? 2 : 1), "the guard bit count is ", guard_bits, "; SMPTE Bv2.1 requires ",
                is_4k ? 2 : 1);
    warn_unless(!markers_.contains(Marker::plt),
                "the codestream has PLT marker segments, which some validators reject");
  }

  // SMPTE ST 2067-21, APP2.HT.REV and APP2.HT.IRV.
  void check_capabilities() {
    require(RsizFields(siz_.rsiz).is_ht, "bit 14 of Rsiz with HT code-blocks");
    ByteReader body(markers_.cap_body);
    const bool has_ccap = body.get_remaining_bytes() == 6 && body.read_u32() == 0x00020000;
    require(has_ccap, "a CAP marker segment that declares only HT");
    if (!has_ccap) return;
    const u32 ccap = body.read_u16();
    require(ccap >> 12 == 0 && (is_reversible() || (ccap & 0x20) != 0),
            "a Ccap that declares one HT set, no other code-blocks, no RGN and the wavelet; it is 0x", std::hex, ccap);
    const u32 magnitude_bound = (ccap & 31) + 8;
    const u32 depth = siz_.components[0].depth;
    const bool has_mct = settings_.mct == true;
    const u32 max_bound = is_reversible() ? depth + 3 + (has_mct ? 1 : 0) + (settings_.level_count > 5U ? 1 : 0)
                                          : depth + 1 + (has_mct && depth > 10 ? 1 : 0);
    warn_unless(magnitude_bound <= max_bound, "the magnitude bound B of CAP is ", magnitude_bound,
                "; IMF App 2E specifies at most ", max_bound);
  }

  // Compares Rsiz with the lowest one that the encoder could declare for this frame.
  void check_levels() {
    const RsizFields declared(siz_.rsiz);
    if (get_declared_profile(siz_.rsiz) != settings_.profile) {
      require(false, "an Rsiz that declares it, not ", describe_rsiz(siz_.rsiz));
      return;
    }
    const u64 max_kbit_rate = get_max_kbit_rate(siz_.rsiz);
    if (has_frame_rate() && max_kbit_rate != 0)
      report_.max_bytes = settings_.frame_rate.get_bytes_per_frame(max_kbit_rate);
    warn_unless(!declared.sub_level || is_reversible() == (declared.sub_level == 0), "Rsiz has sub level ",
                +declared.sub_level.value_or(0), "; IMF App 2E has sub level 0 for the reversible profiles only");
    if (!has_frame_rate()) settings_.frame_rate = {1};  // No level's sample rate is exceeded at this rate.
    u16 min_rsiz = 0;
    try {
      min_rsiz = get_frame_limits(format_, settings_, {0, std::max<u64>(report_.max_bytes, 1)}).rsiz;
    } catch (const Error&) {
      require(false, "a sample rate and a bit rate that one of its levels allows");
      return;
    }
    const u32 family = get_rsiz_family(siz_.rsiz);
    const u32 min_family = get_rsiz_family(min_rsiz);
    // An IMF profile allows the frames of the smaller ones, but App 2E does not.
    const bool is_larger_imf_profile = declared.sub_level && target_.profile == Profile::none && family > min_family &&
                                       (family >= kRsizFamilyImfReversible) == is_reversible();
    const bool allows_frame = family == min_family || is_larger_imf_profile ||
                              (family == kRsizFamilyMultiTile && min_family == kRsizFamilySingleTile);
    const bool allows_rate = declared.main_level == 0 || declared.main_level >= RsizFields(min_rsiz).main_level;
    require(allows_frame && allows_rate, "an Rsiz such as \"", describe_rsiz(min_rsiz), "\" for this frame, not \"",
            describe_rsiz(siz_.rsiz), "\"");
  }

  const Codestream& codestream_;
  const SizParameters& siz_;
  MarkerInventory markers_;
  u64 byte_count_;
  ProfileTarget target_;
  PictureFormat format_;
  EncoderSettings settings_;
  ProfileReport& report_;
};

}  // namespace

ProfileReport check_profile(std::span<const u8> bytes, const ProfileTarget& target) {
  const ByteReader reader = Jp2Container(bytes).codestream;
  const Codestream codestream = read_main_header(reader, kMaxPixels);
  ProfileReport report;
  report.rsiz = codestream.parameters.siz.rsiz;
  report.coding = get_coded_settings(codestream.parameters);
  report.layer_count = codestream.parameters.styles.main.layer_count;
  // IMF App 2E also admits the broadcast profiles, except the lossy one with several tiles.
  const Profile declared = get_declared_profile(report.rsiz);
  const bool is_broadcast_in_imf = target.profile == Profile::imf && declared == Profile::broadcast &&
                                   get_rsiz_family(report.rsiz) != kRsizFamilyMultiTile;
  report.profile = target.profile == Profile::none || is_broadcast_in_imf ? declared : target.profile;
  if (report.profile != Profile::none) ProfileChecker(codestream, reader, target, report).check();
  return report;
}

std::string describe_rsiz(u16 rsiz) {
  constexpr const char* kProfileNames[] = {"Unrestricted",       "Profile 0",        "Profile 1",
                                           "Cinema 2K",          "Cinema 4K",        "Scalable cinema 2K",
                                           "Scalable cinema 4K", "Long-term storage"};
  constexpr const char* kFamilyNames[] = {"Broadcast single tile", "Broadcast multi-tile", "Broadcast reversible",
                                          "IMF 2K lossy",          "IMF 4K lossy",         "IMF 8K lossy",
                                          "IMF 2K reversible",     "IMF 4K reversible",    "IMF 8K reversible"};
  const RsizFields fields(rsiz);
  if (rsiz == kRsizCapabilities) return "HTJ2K";
  if (fields.profile < std::size(kProfileNames)) return kProfileNames[fields.profile];
  if (!fields.main_level) return concatenate("Rsiz 0x", std::hex, std::uppercase, rsiz);
  return concatenate(kFamilyNames[get_rsiz_family(rsiz) - 1], ", main level ", +*fields.main_level,
                     fields.sub_level ? concatenate(", sub level ", +*fields.sub_level) : "");
}

}  // namespace j2k
