// Produces every byte of an MXF file except the essence, which the caller writes without copying it.
#pragma once

#include <memory>

#include "container/mxf/track.h"

namespace j2k::mxf {

enum class Flavor : u8 {
  op1a,  // At most one picture track and any number of sound tracks, interleaved by frame.
  dcp,   // One track, as in SMPTE ST 429-3, 429-4 and 429-10.
  imf,   // One track, as in SMPTE ST 2067-5 and 2067-21.
};

struct WriterSettings {
  Flavor flavor = Flavor::op1a;
  // Counts pairs of eyes or fields once. Sound needs it too, except in IMF.
  Rational frame_rate;
  std::optional<PictureTrack> picture = std::nullopt;
  std::vector<SoundTrack> sounds = {};
  Timecode timecode = {};
  std::string title = {};  // UTF-8. It names the material package in OP1a, and the sound field in IMF.
  Uuid asset_id = Uuid::generate();
};

// For each frame: each of its codestreams, then one packet for each sound track in order.
//
//   write(writer.begin_picture(codestream)), write(codestream);
//   write(writer.begin_sound(0, samples.size())), write(samples);
//   ...
//   const auto [footer, header] = writer.finish();
//   write(footer), seek(0), write(header);
//
// If the output cannot seek, an OP1a file is valid without the second header, but a DCP or IMF track is not. Every
// method throws Error, and changes nothing, for input that the flavor does not allow.
class Writer {
 public:
  struct Ending {
    Bytes footer;  // To append.
    Bytes header;  // To write over the start of the file.
  };

  explicit Writer(WriterSettings settings);
  ~Writer();
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;

  // Both return the bytes that precede the essence. Those of the first call start with the file's header.
  // `codestream` has no JP2 boxes: see find_codestream. Only its main header is read.
  Bytes begin_picture(std::span<const u8> codestream);
  // `byte_count` is that of get_sample_count(sound_index) samples. In IMF it is any whole number of sample blocks, and
  // the result is empty after the first call. In OP1a, a track's last samples may fill less than a frame; if other
  // tracks go on, its later packets have a `byte_count` of 0.
  Bytes begin_sound(size_t sound_index, size_t byte_count);
  // Returns how many samples of each channel the track's next packet holds. Not for IMF.
  u32 get_sample_count(size_t sound_index) const;

  // Throws Error if no frame was written, or the last one is incomplete.
  Ending finish();
  // After `finish`, returns what Reader::get_description would.
  const FileDescription& get_description() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Returns the codestream in `frame`, which is a codestream, a jp2c box, or a JP2 or JPH file. Throws Error otherwise.
std::span<const u8> find_codestream(std::span<const u8> frame);

}  // namespace j2k::mxf
