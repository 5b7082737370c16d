// The tracks of a file, and how their packets form frames.
#pragma once

#include "container/mxf/reading/decryption.h"
#include "container/mxf/reading/packet_walker.h"

namespace j2k::mxf {

struct TrackLayout {
  enum class Wrapping : u8 {
    frame,        // A frame is one packet.
    two_packets,  // A frame is a packet for each eye or field.
    two_fields,   // A frame is one packet with two codestreams.
    clip,         // One packet has all frames.
  };

  u32 get_packets_per_frame() const { return wrapping == Wrapping::two_packets ? 2 : 1; }

  Wrapping wrapping = Wrapping::frame;
  bool reverses_fields = false;  // The field that is stored second is shown first.
  bool is_inspected = false;
  std::unique_ptr<Decryptor> decryptor;
};

class FileLayout {
 public:
  // Throws Error if `preface` has no JPEG 2000 or PCM track.
  explicit FileLayout(const MetadataSet& preface, const KeyMap& keys = {});

  std::optional<size_t> find_track(const Packet& packet) const;
  std::optional<size_t> find_picture_track() const;

  // A descriptor does not reliably give the size of the pictures or their wrapping, so the readers pass the first
  // packets of the file here until `is_inspected`. Returns false if the input has to wait.
  bool inspect_packet(const Packet& packet, Input& input, const BufferPool& pool);
  bool is_inspected() const;

  // Decrypts and divides a packet's value, and appends it to `frame`. Throws Error only about the key.
  void append_packet(Frame& frame, const WalkStep& step, Essence value) const;
  // Makes `frame` a lost one if it lacks a part, and puts fields in display order.
  void complete_frame(Frame& frame) const;

  // For clip-wrapped sound, returns the offset of a frame in the clip.
  u64 get_clip_offset(size_t track_index, u64 frame_index) const;

  FileDescription description;
  std::vector<TrackLayout> tracks;

 private:
  void add_package(const MetadataSet& package, const KeyMap& keys);
  void set_wrapping(size_t track_index, u32 codestream_count, u32 codestream_height);

  u32 inspected_packet_count_ = 0;
};

std::string describe_truncation();
std::string describe_extra_clip();

}  // namespace j2k::mxf
