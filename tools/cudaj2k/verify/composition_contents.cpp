#include "tools/cudaj2k/verify/composition_contents.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace j2k::tool {

bool is_picture_or_sound(const package::Sequence& sequence) {
  return sequence.is_picture() || sequence.kind == package::TrackKind::sound;
}

long double get_sequence_duration(const package::Sequence& sequence, package::EditRate rate) {
  long double seconds = 0;
  for (const package::Resource& resource : sequence.resources) {
    seconds += 1.0L * resource.duration * resource.repeat_count * resource.edit_rate.denominator /
               resource.edit_rate.numerator;
  }
  return seconds * rate.numerator / rate.denominator;
}

uint64_t count_reel_frames(const package::Reel& reel, package::EditRate rate) {
  const auto picture = std::ranges::find_if(reel.sequences, &package::Sequence::is_picture);
  return picture == reel.sequences.end() ? 0 : std::llround(get_sequence_duration(*picture, rate));
}

std::vector<TrackFileUse> list_track_files(const package::Package& package) {
  std::vector<TrackFileUse> uses;
  std::set<const package::Asset*> listed_assets;
  for (const package::Composition& composition : package.compositions) {
    for (const package::Reel& reel : composition.reels) {
      for (const package::Sequence& sequence : reel.sequences) {
        for (const package::Resource& resource : sequence.resources) {
          const package::Asset* asset = package.find_mapped_asset(resource.track_file_id);
          if (asset && is_picture_or_sound(sequence) && listed_assets.insert(asset).second)
            uses.push_back({asset, &composition});
        }
      }
    }
  }
  return uses;
}

}  // namespace j2k::tool
