#include "container/package/file_hash.h"

#include <openssl/evp.h>

#include <future>

#include "container/mxf/byte_source.h"

namespace j2k::package {
namespace {

class MessageDigest {
 public:
  explicit MessageDigest(HashAlgorithm algorithm) {
    if (algorithm == HashAlgorithm::unknown)
      throw Error(ErrorCode::unsupported, "the HashAlgorithm is neither SHA-1 nor SHA-256");
    const EVP_MD* method = algorithm == HashAlgorithm::sha1 ? EVP_sha1() : EVP_sha256();
    check_status(context_ ? EVP_DigestInit_ex(context_.get(), method, nullptr) : 0);
  }

  void add_bytes(const void* data, size_t byte_count) {
    check_status(EVP_DigestUpdate(context_.get(), data, byte_count));
  }

  std::string finish_as_base64() {
    u8 digest[EVP_MAX_MD_SIZE], text[2 * EVP_MAX_MD_SIZE];
    unsigned byte_count = 0;
    check_status(EVP_DigestFinal_ex(context_.get(), digest, &byte_count));
    return {text, text + EVP_EncodeBlock(text, digest, static_cast<int>(byte_count))};
  }

 private:
  static void check_status(int status) {
    if (status != 1) throw Error(ErrorCode::internal, "libcrypto could not compute a message digest");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string hash_file(const std::filesystem::path& path, HashAlgorithm algorithm, const HashProgress& report_progress) {
  // Hashing a chunk takes about 5 ms, which makes the start of a thread for each read negligible.
  constexpr u64 kChunkBytes = 8 << 20;
  MessageDigest digest(algorithm);
  const auto file = mxf::open_file(path);
  const u64 size = file->get_size(), chunk_bytes = std::min(size, kChunkBytes);
  const auto buffers = std::make_unique_for_overwrite<u8[]>(2 * chunk_bytes);
  const auto read_chunk = [&](u64 offset) {
    const std::span<u8> chunk(buffers.get() + offset % (2 * chunk_bytes), std::min(chunk_bytes, size - offset));
    file->read(offset, chunk);
    return chunk;
  };
  std::future<std::span<u8>> next_chunk = std::async(std::launch::deferred, read_chunk, 0);
  for (u64 offset = 0; offset < size;) {
    const std::span<u8> chunk = next_chunk.get();
    offset += chunk.size();
    if (offset < size) next_chunk = std::async(std::launch::async, read_chunk, offset);
    digest.add_bytes(chunk.data(), chunk.size());
    if (report_progress) report_progress(chunk.size());
  }
  return digest.finish_as_base64();
}

std::string hash_text(std::string_view text) {
  MessageDigest digest(HashAlgorithm::sha1);
  digest.add_bytes(text.data(), text.size());
  return digest.finish_as_base64();
}

}  // namespace j2k::package
