// Packet keys, and the labels of operational patterns, essence containers and track kinds.
#pragma once

#include "container/mxf/types.h"

namespace j2k::mxf {

// A partition pack's key goes on with the kind and the status.
inline constexpr Ul kPartitionKey = make_ul("02050101.0d010201.01000000");
inline constexpr Ul kPrimerKey = make_ul("02050101.0d010201.01050100");
inline constexpr Ul kRandomIndexKey = make_ul("02050101.0d010201.01110100");
inline constexpr Ul kFillKey = make_ul("01010102.03010210.01000000");
// An essence element's key goes on with the track number: item type, element count, element type, element number.
inline constexpr Ul kElementKey = make_ul("01020101.0d010301.00000000");
inline constexpr Ul kEncryptedKey = make_ul("02040101.0d010301.027e0100");
inline constexpr u8 kPictureItem = 0x15, kSoundItem = 0x16;

inline constexpr Ul kOpAtom = make_ul("04010102.0d010201.10000000");
inline constexpr Ul kOp1a = make_ul("04010101.0d010201.01010100");
inline constexpr Ul kMultiTrackOp1a = make_ul("04010101.0d010201.01010900");

// The first 14 bytes of a container label identify the essence, and the next one is the wrapping.
inline constexpr size_t kWrappingIndex = 14;
inline constexpr Ul kJpeg2000Container = make_ul("0401010d.0d010301.020c0000");
inline constexpr Ul kPcmContainer = make_ul("04010101.0d010301.02060000");
inline constexpr Ul kEncryptedContainer = make_ul("04010107.0d010301.020b0100");
inline constexpr Ul kMultipleContainer = make_ul("04010103.0d010301.027f0100");

// The wrappings of JPEG 2000 (ST 422): FU, Cn, I1, I2, F1 and P1.
inline constexpr u8 kWrappingUndefined = 1, kWrappingClip = 2, kWrappingFieldPerPacket = 3, kWrappingTwoFields = 4,
                    kWrappingFieldPerEditUnit = 5, kWrappingProgressive = 6;
// The wrappings of PCM (ST 382), which are also its element types.
inline constexpr u8 kWaveFrame = 1, kWaveClip = 2, kAes3Clip = 4;

inline constexpr Ul kPictureKind = make_ul("04010101.01030202.01000000");
inline constexpr Ul kSoundKind = make_ul("04010101.01030202.02000000");
inline constexpr Ul kTimecodeKind = make_ul("04010101.01030201.01000000");

}  // namespace j2k::mxf
