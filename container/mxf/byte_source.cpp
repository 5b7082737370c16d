#include "container/mxf/byte_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

namespace j2k::mxf {
namespace {

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::filesystem::path& path)
      : path_(path), size_(std::filesystem::file_size(path)), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + path_.string());
  }
  ~FileSource() override { close(descriptor_); }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;

  u64 get_size() const override { return size_; }

  void read(u64 offset, std::span<u8> output) const override {
    while (!output.empty()) {
      const ssize_t byte_count = pread(descriptor_, output.data(), output.size(), static_cast<off_t>(offset));
      if (byte_count < 0 && errno == EINTR) continue;
      if (byte_count <= 0) {
        const int error_number = byte_count < 0 ? errno : ENODATA;
        throw std::system_error(error_number, std::generic_category(),
                                concatenate("cannot read ", path_.string(), " at byte ", offset));
      }
      offset += byte_count;
      output = output.subspan(byte_count);
    }
  }

 private:
  std::filesystem::path path_;
  u64 size_;
  int descriptor_;
};

}  // namespace

std::shared_ptr<const ByteSource> open_file(const std::filesystem::path& path) {
  return std::make_shared<FileSource>(path);
}

}  // namespace j2k::mxf
