// Reads tracks that the test encrypts as in SMPTE ST 429-6.
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "codec/syntax/field_writer.h"
#include "container/mxf/stream_reader.h"
#include "tests/integration/mxf/mxf_support.h"

namespace j2k::test {
namespace {

constexpr std::string_view kKeyId = "11111111-2222-4333-8444-555555555555", kKey = "000102030405060708090a0b0c0d0e0f";
// What asdcplib derives from kKey.
constexpr std::string_view kSmpteMicKey = "bb12f6b84b2e7b258cd8c35e8f87fc18",
                           kInteropMicKey = "9a7bc06801b26cb930b9709e578be8be";

// It leaves the first `clear_bytes` unencrypted. There is no MIC if `mic_key` is empty.
KlvPacket encrypt_packet(const KlvPacket& packet, size_t clear_bytes, std::string_view mic_key) {
  constexpr std::string_view kCheckValue = "CHUKCHUKCHUKCHUK";
  Bytes blocks(kCheckValue.begin(), kCheckValue.end());
  blocks.append_range(std::span(packet.value).subspan(clear_bytes));
  for (u8 padding = 0; padding == 0 || blocks.size() % 16 != 0; ++padding) blocks.push_back(padding);
  Bytes payload(16, static_cast<u8>(packet.offset));
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(EVP_CIPHER_CTX_new(),
                                                                               EVP_CIPHER_CTX_free);
  int output_bytes = 0;
  EVP_EncryptInit(cipher.get(), EVP_aes_128_cbc(), from_hex(kKey).data(), payload.data());
  EVP_EncryptUpdate(cipher.get(), blocks.data(), &output_bytes, blocks.data(), static_cast<int>(blocks.size()));
  payload.append_range(blocks);
  payload.insert_range(payload.begin() + 32, std::span(packet.value).first(clear_bytes));

  Bytes value;
  const auto append_item = [&](const Bytes& item) {
    append_fields(value, {{0x83, 1}, {item.size(), 3}});
    value.append_range(item);
  };
  for (const Bytes& item : {Bytes(16), write_fields({{clear_bytes, 8}}), from_hex(packet.key),
                            write_fields({{packet.value.size(), 8}}), payload}) {
    append_item(item);
  }
  const size_t payload_offset = value.size() - payload.size();
  for (const size_t byte_count : {16, 8, 20}) append_item(Bytes(mic_key.empty() ? 0 : byte_count));
  if (!mic_key.empty()) {
    const size_t mic_offset = value.size() - 20;
    HMAC(EVP_sha1(), from_hex(mic_key).data(), 16, &value[payload_offset], mic_offset - payload_offset,
         &value[mic_offset], nullptr);
  }
  return {"060e2b34020401010d010301027e0100", value};
}

// The timecode tracks become the tracks that lead to the cryptographic context.
std::vector<KlvPacket> encrypt_track(const Bytes& file, size_t clear_bytes, std::string_view mic_key) {
  const std::string framework_id(32, 'a'), context_id(32, 'b');
  std::vector<KlvPacket> packets;
  for (KlvPacket& packet : split_packets(file)) {
    if (packet.key.ends_with("01050100")) {
      packet.value[3] += 2;
      packet.value.append_range(from_hex("f001060e2b340101010906010104020d0000f002060e2b34010101090209030102000000"));
    } else if (packet.key.ends_with("01011400")) {
      packet.key.replace(28, 2, "41");
      packet.value.append_range(from_hex("61010010" + framework_id));
    } else if (packet.key.ends_with("01012f00")) {
      packets.push_back({"060e2b34025301010d01040102010000",
                         from_hex(concatenate("3c0a0010", framework_id, "f0010010", context_id))});
      packets.push_back({"060e2b34025301010d01040102020000", from_hex("3c0a0010" + context_id + "f0020010" +
                                                                      mxf::to_hex(mxf::Uuid::parse(kKeyId)->bytes))});
    }
    packets.push_back(packet.key.contains(kPictureKeyPart) ? encrypt_packet(packet, clear_bytes, mic_key) : packet);
  }
  // Only the file package's segment may refer to the framework.
  std::ranges::find_if(packets, [](const KlvPacket& packet) {
    return packet.key.ends_with("01014100");
  })->value.back() = 0;
  return packets;
}

const TestCase kDecryption("/mxf/encryption/decrypts", [] {
  TestFile file = write_test_file(make_picture_settings(mxf::Flavor::dcp), kCinema2k, 4);
  const mxf::KeyMap keys = mxf::parse_keys(concatenate("urn:uuid:", kKeyId, ":", kKey));
  const auto assert_decrypts = [&](size_t clear_bytes, std::string_view mic_key, bool is_intact) {
    const Bytes encrypted = join_packets(encrypt_track(file.bytes, clear_bytes, mic_key));
    assert_content(encrypted, file.content, false, keys);
    g_assert_cmpint(open_bytes(encrypted, mxf::parse_keys(kKey)).read_frame(0, 2).error.has_value(), !=, is_intact);
  };
  assert_decrypts(0, kSmpteMicKey, true);
  assert_decrypts(101, "", true);
  assert_decrypts(0, kInteropMicKey, false);
  replace_bytes(file.bytes, "060e2b34040101020d01020110", "060e2b34040101010d01020110");
  assert_decrypts(7, kInteropMicKey, true);
});

const TestCase kKeyErrors("/mxf/encryption/errors", [] {
  TestFile file = write_test_file(make_picture_settings(mxf::Flavor::dcp), kCinema2k, 4);
  Bytes encrypted = join_packets(encrypt_track(file.bytes, 0, kSmpteMicKey));
  for (const mxf::KeyMap& keys : {mxf::KeyMap(), mxf::parse_keys(std::string(32, 'f'))}) {
    const mxf::Reader reader = open_bytes(encrypted, keys);
    g_assert_true(reader.get_frame_count(0) == 4 && reader.get_description().tracks[0].picture->width == 2048);
    expect_error(ErrorCode::invalid_argument, std::string(kKeyId), [&] { reader.check_key(0); });
    expect_error(ErrorCode::invalid_argument, std::string(kKeyId), [&] { reader.read_frame(0, 1); });
    mxf::StreamReader stream(keys);
    stream.push(encrypted, true);
    expect_error(ErrorCode::invalid_argument, std::string(kKeyId), [&] { stream.read_frame(); });
  }
  // A damaged check value loses one frame.
  encrypted[find_packets(encrypted, "027e0100")[2].offset + 20 + 68 + 16] ^= 1;
  file.content[0][2].clear();
  assert_content(encrypted, file.content, false, mxf::parse_keys(kKey));
  expect_error(ErrorCode::invalid_argument, "entry 2", [] { mxf::parse_keys(concatenate(kKey, ",", kKeyId, ":00")); });
});

}  // namespace
}  // namespace j2k::test
