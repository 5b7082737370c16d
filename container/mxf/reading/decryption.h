// Decrypts the packets of SMPTE ST 429-6.
#pragma once

#include <atomic>

#include "container/mxf/frame.h"
#include "container/mxf/track.h"

namespace j2k::mxf {

// It is thread-safe.
class Decryptor {
 public:
  Decryptor(const Uuid& key_id, const KeyMap& keys, bool is_interop);

  // Throws Error with ErrorCode::invalid_argument if the key is missing.
  void require_key() const;
  bool is_key_verified() const { return is_key_verified_; }

  // Decrypts a packet's value in place, and narrows `essence.bytes` to the plaintext. Returns whether the message
  // integrity code (MIC) is right or absent. Throws Error: with ErrorCode::invalid_argument if the key is missing, or
  // fails before it has decrypted any packet; with another code if the packet is damaged.
  bool decrypt(Essence& essence) const;

 private:
  Uuid key_id_;
  std::optional<AesKey> key_;
  AesKey mic_key_ = {};
  mutable std::atomic<bool> is_key_verified_ = false;
};

}  // namespace j2k::mxf
