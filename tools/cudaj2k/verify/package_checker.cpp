#include "tools/cudaj2k/verify/package_checker.h"

#include <algorithm>
#include <fstream>
#include <future>
#include <set>
#include <system_error>

#include "container/package/file_hash.h"
#include "tools/cudaj2k/common/interruption.h"
#include "tools/cudaj2k/common/progress_bar.h"
#include "tools/cudaj2k/verify/composition_contents.h"
#include "tools/cudaj2k/verify/composition_rules.h"
#include "tools/cudaj2k/verify/formatting.h"
#include "tools/cudaj2k/verify/track_checker.h"

namespace j2k::tool {
namespace {

// Returns whether a text file had its hash before a transfer or version control replaced each CR LF with LF.
bool matches_with_crlf(const package::Asset& asset) {
  constexpr u64 kMaxTextBytes = u64{1} << 26;
  const package::PackingListEntry& entry = *asset.packing_list_entry;
  if (!entry.type.starts_with("text/") || std::filesystem::file_size(asset.path) > kMaxTextBytes) return false;
  std::string text;
  std::ifstream file(asset.path, std::ios::binary);
  for (std::string line; std::getline(file, line);) text += line + (file.eof() ? "" : "\r\n");
  return package::hash_text(text) == entry.hash;
}

// Compares files with the hashes in their packing list, on threads that run while the frames are decoded.
class HashChecker {
 public:
  explicit HashChecker(std::vector<const package::Asset*> assets)
      : assets_(std::move(assets)), errors_(assets_.size()) {
    constexpr size_t kMaxThreadCount = 8;
    std::ranges::stable_sort(assets_, std::greater{},
                             [](const auto* asset) { return asset->packing_list_entry->size; });
    while (threads_.size() < std::min(assets_.size(), kMaxThreadCount))
      threads_.push_back(std::async(std::launch::async, &HashChecker::hash_files, this));
  }
  ~HashChecker() { is_cancelled_ = true; }
  HashChecker(const HashChecker&) = delete;
  HashChecker& operator=(const HashChecker&) = delete;

  void wait_for_findings(const package::Package& package, Verification& verification) {
    u64 total_bytes = 0;
    for (const package::Asset* asset : assets_) total_bytes += asset->packing_list_entry->size;
    ProgressBar progress("Hashing", ProgressUnit::bytes, total_bytes);
    for (std::future<void>& thread : threads_) {
      while (thread.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        throw_if_interrupted();
        progress.update(std::min(hashed_bytes_.load(), total_bytes));
      }
      thread.get();
    }
    for (size_t index = 0; index < assets_.size(); ++index) {
      if (!errors_[index].empty())
        verification.add_error(Category::hash, get_asset_name(package, assets_[index]->id), errors_[index]);
    }
    verification.hashed_file_count = assets_.size();
  }

 private:
  void hash_files() {
    const auto count_bytes = [this](u64 byte_count) {
      if (is_cancelled_) throw Error(ErrorCode::internal, "the hashing was cancelled");
      hashed_bytes_ += byte_count;
    };
    for (size_t index = next_index_++; index < assets_.size() && !is_cancelled_; index = next_index_++) {
      const package::PackingListEntry& entry = *assets_[index]->packing_list_entry;
      try {
        const std::string hash = package::hash_file(assets_[index]->path, entry.hash_algorithm, count_bytes);
        if (hash == entry.hash) continue;
        errors_[index] =
            concatenate("the file's hash is ", hash, ", but the PKL has ", entry.hash,
                        matches_with_crlf(*assets_[index]) ? "; its line ends were changed from CR LF to LF" : "");
      } catch (const std::runtime_error& error) {
        errors_[index] = error.what();
      }
    }
  }

  std::vector<const package::Asset*> assets_;
  std::vector<std::string> errors_;  // One for each asset; empty if its hash is right.
  std::atomic<size_t> next_index_ = 0;
  std::atomic<u64> hashed_bytes_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::vector<std::future<void>> threads_;  // They are joined before the other members are destroyed.
};

class PackageChecker {
 public:
  PackageChecker(const package::Package& package, const mxf::KeyMap& keys, FrameChecker& frame_checker,
                 Verification& verification)
      : package_(package), keys_(keys), frame_checker_(frame_checker), verification_(verification) {}

  void check() {
    std::vector<const package::Asset*> hashed_assets;
    for (const auto& [id, asset] : package_.assets) {
      if (!check_presence(asset)) continue;
      unvisited_assets_.insert(id);
      if (check_packing_list_entry(asset)) hashed_assets.push_back(&asset);
    }
    check_documents();
    HashChecker hash_checker(std::move(hashed_assets));
    for (const auto& [asset, composition] : list_track_files(package_)) {
      if (unvisited_assets_.erase(asset->id) == 0) continue;
      if (const auto error = check_track_file(*asset, get_required_profile(*composition)))
        verification_.add_error(Category::structure, get_asset_name(package_, asset->id), *error);
    }
    for (const package::Composition& composition : package_.compositions) {
      verification_.titles.push_back(composition.title);
      check_composition(package_, composition, track_files_, verification_);
    }
    for (const package::AssetId& id : unvisited_assets_) check_unused_asset(package_.assets.at(id));
    hash_checker.wait_for_findings(package_, verification_);
    verification_.add_unchecked("The XML files against their schemas, and naming conventions");
  }

 private:
  // Returns whether the asset has a file, and checks its size.
  bool check_presence(const package::Asset& asset) {
    const std::string name = get_asset_name(package_, asset.id);
    if (asset.path.empty()) {
      verification_.add_error(Category::file, name, "the PKL lists this asset, but the asset map does not");
      return false;
    }
    std::error_code error;
    const u64 size = std::filesystem::file_size(asset.path, error);
    if (error) {
      verification_.add_error(Category::file, name,
                              error == std::errc::no_such_file_or_directory ? "the file is missing" : error.message());
    } else if (asset.packing_list_entry && asset.packing_list_entry->size != size) {
      verification_.add_error(Category::file, name, "the file has ", size, " bytes, but the PKL has the size ",
                              asset.packing_list_entry->size);
    } else if (asset.length.value_or(size) != size) {
      verification_.add_error(Category::file, name, "the file has ", size, " bytes, but the asset map has the length ",
                              *asset.length);
    }
    return !error;
  }

  // Returns whether the asset has a hash that can be checked.
  bool check_packing_list_entry(const package::Asset& asset) {
    if (asset.is_packing_list) return false;
    if (asset.packing_list_entry && asset.packing_list_entry->hash_algorithm != package::HashAlgorithm::unknown)
      return true;
    verification_.add_warning(Category::hash, get_asset_name(package_, asset.id), "the hash is not checked, since ",
                              asset.packing_list_entry ? "its algorithm is unknown" : "no PKL lists the file");
    return false;
  }

  void check_documents() {
    for (const package::DocumentError& error : package_.document_errors) {
      // A missing file already has a finding.
      if (package_.assets.contains(error.asset_id) && !unvisited_assets_.contains(error.asset_id)) continue;
      verification_.add_error(Category::structure, get_asset_name(package_, error.asset_id), error.message);
    }
    const std::string name = package_.asset_map_path.filename();
    if (std::ranges::none_of(package_.assets, [](const auto& entry) { return entry.second.is_packing_list; }))
      verification_.add_error(Category::structure, name, "the asset map lists no PKL");
    if (package_.compositions.empty() && package_.document_errors.empty())
      verification_.add_warning(Category::structure, name, "the package has no CPL");
  }

  // An MXF file that no composition uses as picture or sound may have any essence.
  void check_unused_asset(const package::Asset& asset) {
    if (asset.path.extension() == ".mxf" && check_track_file(asset, Profile::none))
      verification_.add_unchecked("The content of " + get_asset_name(package_, asset.id) +
                                  ", which is not a readable picture or sound track");
  }

  // Returns the reason if the file cannot be opened.
  std::optional<std::string> check_track_file(const package::Asset& asset, Profile profile) {
    std::optional<mxf::Reader> reader;
    try {
      reader.emplace(mxf::open_file(asset.path), keys_);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    const mxf::FileDescription& description = reader->get_description();
    track_files_[asset.id] = {description, reader->get_frame_count(0),
                              description.tracks[0].sound ? reader->get_sample_count(0) : 0};
    check_mxf_file(*reader, get_asset_name(package_, asset.id), keys_, profile, frame_checker_, verification_);
    return std::nullopt;
  }

  const package::Package& package_;
  const mxf::KeyMap& keys_;
  FrameChecker& frame_checker_;
  Verification& verification_;
  std::set<package::AssetId> unvisited_assets_;  // Those whose file exists, and has not been opened as a track.
  std::map<package::AssetId, TrackFile> track_files_;
};

}  // namespace

void check_package(const package::Package& package, const mxf::KeyMap& keys, FrameChecker& frame_checker,
                   Verification& verification) {
  PackageChecker(package, keys, frame_checker, verification).check();
}

}  // namespace j2k::tool
