#pragma once

#include <bit>
#include <cstdint>

namespace dbscan::detail {

/// Adds a word to a running hash, by multiplying with 2^64 over the golden ratio. The high bits of
/// the result depend on every bit of the input, so tables take their slots from those.
inline std::uint64_t hash_with(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t joined = std::rotl(hash, 23) ^ word;
  return (joined ^ (joined >> 32U)) * 0x9E3779B97F4A7C15U;
}

/// The two zeros hash alike, since they are equal.
inline std::uint64_t hash_with(std::uint64_t hash, double value) {
  return hash_with(hash, std::bit_cast<std::uint64_t>(value + 0.0));
}

}  // namespace dbscan::detail
