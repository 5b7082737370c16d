// Completes a package whose track files have been written.
#pragma once

#include "container/package/file_hash.h"
#include "container/package/writer/package_contents.h"
#include "container/package/writer/staging_directory.h"

namespace j2k::package {

// Reads the header of the finished track file `name`. The result has no hash yet.
TrackFile read_track_file(const StagingDirectory& directory, const std::string& name);

// Sets the file's hash, and meanwhile flushes the file to the disk.
void hash_and_sync_file(const StagingDirectory& directory, PackedFile& file, const HashProgress& report_progress);

// Writes the CPL, the packing list, the asset map and a DCP's volume index.
void write_documents(const StagingDirectory& directory, const PackageContents& contents);

}  // namespace j2k::package
