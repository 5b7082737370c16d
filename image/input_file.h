// A regular file that is open for reading.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <system_error>

#include "codec/api/runtime.h"

namespace j2k {

// The operating system could not open or read a file. The message names it.
class FileError : public std::system_error {
 public:
  FileError(int error_number, const std::string& path)
      : std::system_error(error_number, std::generic_category(), path) {}
};

class InputFile {
 public:
  // Throws FileError. After a stop request on `stop_token`, every read fails.
  InputFile(std::string path, std::stop_token stop_token);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& get_path() const { return path_; }
  u64 get_size() const { return size_; }

  // Returns the number of bytes read, which is short at the end of the file and after a failure. It does not throw,
  // so the callbacks of C libraries can use it.
  size_t read(u64 offset, std::span<u8> bytes) noexcept;
  // Throws Error if the read is short.
  void read_exactly(u64 offset, std::span<u8> bytes);
  // Throws FileError if a read has failed.
  void throw_if_failed() const;

 private:
  std::string path_;
  std::stop_token stop_token_;
  int descriptor_;
  int error_number_ = 0;
  u64 size_ = 0;
};

}  // namespace j2k
