// Reads the header metadata and the index from the partitions of a seekable file.
#pragma once

#include "container/mxf/metadata_set.h"
#include "container/mxf/reading/packet_walker.h"

namespace j2k::mxf {

// The header metadata of the header partition, and that of the last partition with any. The header's is preferred if it
// is closed and complete.
enum class MetadataCopy : u8 { preferred, other };

class PartitionList {
 public:
  // Throws Error if the file has no header partition.
  PartitionList(SourceInput& input, u64 file_bytes);

  u64 get_header_offset() const { return header_offset_; }

  // Throws Error if the copy has no preface.
  MetadataSet read_preface(MetadataCopy copy);

  // Returns the file offset of each edit unit. The result is empty if the index is inconsistent with the partitions,
  // and nullopt if there is no index. For a clip, the offsets are those in the essence stream.
  std::optional<std::vector<u64>> read_index(bool is_clip);

 private:
  struct Entry {
    Partition pack;
    u64 offset = 0, content_offset = 0;  // In the file. The content follows the pack.
  };

  std::optional<Entry> read_entry(u64 offset);
  bool read_random_index();
  void follow_previous_offsets();
  void walk_partitions();

  SourceInput& input_;
  u64 file_bytes_, header_offset_ = 0;
  std::vector<Entry> entries_;  // In file order. If the footer cannot be found, it has only the header.
};

// The errors that both readers report.
[[noreturn]] void throw_not_mxf();
[[noreturn]] void throw_truncated_metadata();

}  // namespace j2k::mxf
