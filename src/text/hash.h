#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace vivace {

// TensorFlow's hash functions, bit for bit: a model's buckets were chosen by them in training.

uint64_t Fingerprint64(std::string_view bytes);  // FarmHash's.
// A fingerprint of two fingerprints, in this order.
uint64_t FingerprintCat64(uint64_t first, uint64_t second);

using SipKey = std::array<uint64_t, 2>;
uint64_t SipHash(const SipKey& key, std::string_view bytes);  // SipHash-2-4.

// MurmurHash64A with TensorFlow's seed, which its oldest bucketing op uses.
uint64_t LegacyHash64(std::string_view bytes);

}  // namespace vivace
