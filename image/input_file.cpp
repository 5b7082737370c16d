#include "image/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace j2k {

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(std::string path, std::stop_token stop_token)
    : path_(std::move(path)),
      stop_token_(std::move(stop_token)),
      descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw FileError(errno, path_);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || fcntl(descriptor_, F_SETFL, 0) != 0) {
    error_number_ = errno;
  } else if (!S_ISREG(status.st_mode)) {
    error_number_ = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
  }
  if (error_number_ != 0) close(descriptor_);
  throw_if_failed();
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

size_t InputFile::read(u64 offset, std::span<u8> bytes) noexcept {
  constexpr size_t kMaxBytesPerCall = size_t{1} << 24;  // Bounds the response time to a stop request.
  size_t total_bytes = 0;
  while (total_bytes < bytes.size() && offset < size_ && error_number_ == 0) {
    if (stop_token_.stop_requested()) {
      error_number_ = ECANCELED;
      break;
    }
    const ssize_t byte_count = pread(descriptor_, bytes.data() + total_bytes,
                                     std::min(bytes.size() - total_bytes, kMaxBytesPerCall), offset + total_bytes);
    if (byte_count == 0) break;
    if (byte_count > 0) {
      total_bytes += byte_count;
    } else if (errno != EINTR) {
      error_number_ = errno;
    }
  }
  return total_bytes;
}

void InputFile::read_exactly(u64 offset, std::span<u8> bytes) {
  if (read(offset, bytes) != bytes.size())
    throw Error(ErrorCode::truncated, "the file is truncated: it ends before byte ", offset + bytes.size());
}

void InputFile::throw_if_failed() const {
  if (error_number_ != 0) throw FileError(error_number_, path_);
}

}  // namespace j2k
