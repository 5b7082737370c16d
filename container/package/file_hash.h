// The hashes that packing lists have.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "container/package/package.h"

namespace j2k::package {

// Gets the number of bytes that were hashed since its last call. It may throw to cancel the hashing.
using HashProgress = std::function<void(uint64_t byte_count)>;

// Returns the file's digest in Base64. A second thread reads ahead, so the rate is that of the hash or of the disk.
// Throws std::system_error if the file is unreadable, and Error if the algorithm is unknown.
std::string hash_file(const std::filesystem::path& path, HashAlgorithm algorithm = HashAlgorithm::sha1,
                      const HashProgress& report_progress = {});

// Returns the SHA-1 digest of `text` in Base64.
std::string hash_text(std::string_view text);

}  // namespace j2k::package
