// Parses a DPX header, and unpacks the samples that it describes. They must lie within the file.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "image/dpx_reader.h"

namespace j2k::fuzz {
namespace {

// Most of a DPX header is text, so the input supplies only the ranges that have other fields, and then the samples. An
// input of zeros gives a valid header, which makes seeds unnecessary.
std::vector<u8> expand_to_dpx_file(std::span<const u8> input) {
  constexpr std::pair<size_t, size_t> kFieldRanges[] = {{800, 16}, {768, 32}, {0, 20}, {660, 9}, {1628, 8}, {1952, 16}};
  constexpr std::pair<size_t, u8> kValidBytes[] = {{0, 'S'}, {6, 8}, {775, 1}, {779, 1}, {800, 50}, {803, 10}};
  std::vector<u8> file(kDpxHeaderBytes);
  for (const auto& [offset, value] : kValidBytes) file[offset] = value;
  for (const auto& [offset, byte_count] : kFieldRanges) {
    const size_t used_count = std::min(byte_count, input.size());
    for (size_t index = 0; index < used_count; ++index) file[offset + index] ^= input[index];
    input = input.subspan(used_count);
  }
  file.insert(file.end(), input.begin(), input.end());
  return file;
}

void read_dpx_file(std::span<const u8> file) {
  DpxHeader header;
  try {
    header = parse_dpx_header(file.first(std::min(file.size(), kDpxHeaderBytes)), file.size());
  } catch (const Error&) {
    return;
  }
  const PictureFormat& format = header.image.format;
  format.validate();
  if (header.data_offset + header.data_bytes > file.size()) std::abort();
  if (!header.needs_unpacking) {
    if ((format.height - 1) * header.line_pitch + format.get_plane_sizes()[0].row_bytes > header.data_bytes)
      std::abort();
    return;
  }
  const std::span<const u8> data_range = file.subspan(header.data_offset, header.data_bytes);
  const std::vector<u8> data(data_range.begin(), data_range.end());  // A copy, so that ASan detects over-reads.
  std::vector<u8> memory(get_contiguous_picture_bytes(format));
  unpack_dpx_samples(header, data, make_contiguous_picture(format, memory.data()).planes[0]);
}

}  // namespace
}  // namespace j2k::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  j2k::fuzz::read_dpx_file({data, size});
  j2k::fuzz::read_dpx_file(j2k::fuzz::expand_to_dpx_file({data, size}));
  return 0;
}
