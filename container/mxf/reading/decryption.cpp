#include "container/mxf/reading/decryption.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <cstring>

#include "container/mxf/format/packet.h"

namespace j2k::mxf {
namespace {

constexpr size_t kAesBlockBytes = 16;
using Sha1Digest = std::array<u8, SHA_DIGEST_LENGTH>;

void require_openssl_success(bool is_success, const char* function_name) {
  if (!is_success) throw Error(ErrorCode::internal, "OpenSSL's ", function_name, " failed");
}

// The function G of FIPS 186-2, appendix 3.3: SHA-1's state after one block, without padding. OpenSSL exposes the state
// only through deprecated functions.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
Sha1Digest compress_sha1_block(const Sha1Digest& input) {
  std::array<u8, SHA_CBLOCK> block = {};
  std::ranges::copy(input, block.begin());
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Transform(&context, block.data());
  Sha1Digest state;
  std::ranges::copy(write_fields({{context.h0, 4}, {context.h1, 4}, {context.h2, 4}, {context.h3, 4}, {context.h4, 4}}),
                    state.begin());
  return state;
}
#pragma GCC diagnostic pop

AesKey derive_mic_key(const AesKey& key, bool is_interop) {
  Sha1Digest digest = {};
  if (is_interop) {
    Bytes input(key.begin(), key.end());
    append_fields(input, {{0x0011223344556677, 8}, {0x8899AABBCCDDEEFF, 8}});
    SHA1(input.data(), input.size(), digest.data());
  } else {
    // The second output of FIPS 186-2's generator: G((1 + X + G(X)) mod 2^160).
    Sha1Digest seed = {};
    std::ranges::copy(key, seed.begin());
    const Sha1Digest first_output = compress_sha1_block(seed);
    u32 carry = 1;
    for (size_t index = seed.size(); index-- > 0; carry >>= 8) {
      carry += seed[index] + first_output[index];
      seed[index] = static_cast<u8>(carry);
    }
    digest = compress_sha1_block(seed);
  }
  AesKey mic_key;
  std::copy_n(digest.begin(), mic_key.size(), mic_key.begin());
  return mic_key;
}

std::span<const u8> read_triplet_item(ByteReader& reader) {
  const u8 first_byte = reader.read_u8();
  return reader.read_bytes(first_byte < 0x80 ? first_byte : reader.read_uint(first_byte - 0x80));
}

}  // namespace

Decryptor::Decryptor(const Uuid& key_id, const KeyMap& keys, bool is_interop) : key_id_(key_id) {
  const auto entry = keys.find(keys.contains(key_id) ? key_id : Uuid{});
  if (entry == keys.end()) return;
  key_ = entry->second;
  mic_key_ = derive_mic_key(entry->second, is_interop);
}

void Decryptor::require_key() const {
  if (key_) return;
  throw Error(ErrorCode::invalid_argument, "the MXF track is encrypted, and no key was given for key ID ",
              key_id_.to_string());
}

bool Decryptor::decrypt(Essence& essence) const {
  require_key();
  ByteReader reader(essence.bytes, "encrypted packet");
  read_triplet_item(reader);  // The context ID.
  const u64 clear_bytes = ByteReader(read_triplet_item(reader), "PlaintextOffset").read_uint(8);
  read_triplet_item(reader);  // The source key.
  const u64 source_bytes = ByteReader(read_triplet_item(reader), "SourceLength").read_uint(8);
  const size_t payload_bytes = read_triplet_item(reader).size();
  const std::span<u8> payload = essence.bytes.subspan(reader.get_offset() - payload_bytes, payload_bytes);
  // The payload is the initialisation vector, the check value, the clear bytes, and the ciphertext.
  reader.require(
      clear_bytes <= source_bytes && source_bytes <= payload_bytes &&
          2 * kAesBlockBytes + clear_bytes + round_up(source_bytes - clear_bytes, kAesBlockBytes) <= payload_bytes,
      "PlaintextOffset ", clear_bytes, " and SourceLength ", source_bytes, " do not fit ", payload_bytes, " bytes");

  std::span<const u8> mic;
  if (reader.get_remaining_bytes() > 0) {
    read_triplet_item(reader);  // The track file's ID.
    read_triplet_item(reader);  // The sequence number.
    mic = read_triplet_item(reader);
  }
  bool is_intact = true;
  if (!mic.empty()) {
    Sha1Digest digest;
    require_openssl_success(HMAC(EVP_sha1(), mic_key_.data(), sizeof mic_key_, payload.data(),
                                 mic.data() - payload.data(), digest.data(), nullptr) != nullptr,
                            "HMAC");
    is_intact = std::ranges::equal(digest, mic);
  }

  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(EVP_CIPHER_CTX_new(),
                                                                               EVP_CIPHER_CTX_free);
  const AesKey key = key_.value_or(AesKey{});
  require_openssl_success(cipher && EVP_DecryptInit(cipher.get(), EVP_aes_128_cbc(), key.data(), payload.data()) == 1 &&
                              EVP_CIPHER_CTX_set_padding(cipher.get(), 0) == 1,
                          "EVP_DecryptInit");
  const auto decrypt_blocks = [&](std::span<u8> blocks) {
    int output_bytes = 0;
    require_openssl_success(EVP_DecryptUpdate(cipher.get(), blocks.data(), &output_bytes, blocks.data(),
                                              static_cast<int>(blocks.size())) == 1,
                            "EVP_DecryptUpdate");
  };
  const std::span<u8> check_value = payload.subspan(kAesBlockBytes, kAesBlockBytes);
  decrypt_blocks(check_value);
  if (std::memcmp(check_value.data(), "CHUKCHUKCHUKCHUK", kAesBlockBytes) != 0) {
    reader.require(!is_key_verified_, "the check value is wrong");
    throw Error(ErrorCode::invalid_argument, "the key for key ID ", key_id_.to_string(),
                " does not decrypt the MXF track");
  }
  is_key_verified_ = true;
  const std::span<u8> source = payload.subspan(2 * kAesBlockBytes);
  decrypt_blocks(source.subspan(clear_bytes, round_up(source_bytes - clear_bytes, kAesBlockBytes)));
  essence.bytes = source.first(source_bytes);
  return is_intact;
}

}  // namespace j2k::mxf
