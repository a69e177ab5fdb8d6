#include "features/bit_rows.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/mask.hpp"
#include "features/bit_index.hpp"
#include "features/dense_rows.hpp"

namespace dbscan::detail {
namespace {

/// Joins the `size` narrower words of a row into 64-bit ones, and pads the last with zeros.
template <class Word>
void widen(const std::byte* given, std::size_t size, std::uint64_t* out) {
  constexpr std::size_t parts = 8 / sizeof(Word);
  for (std::size_t first = 0; first < size; first += parts) {
    Word read[parts] = {};
    if (first + parts <= size) {
      std::memcpy(read, given + (first * sizeof(Word)), 8);
    } else {
      std::memcpy(read, given + (first * sizeof(Word)), (size - first) * sizeof(Word));
    }
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < parts; ++i) {
      word |= std::uint64_t{read[i]} << (64 - (8 * sizeof(Word) * (i + 1)));
    }
    *out++ = word;
  }
}

/// Sets the bits of the values that pass `test`.
template <class Test>
void pack(std::span<const double> values, std::uint64_t* out, const Test& test) {
  for (std::size_t first = 0; first < values.size(); first += 64) {
    const auto part = values.subspan(first, std::min<std::size_t>(64, values.size() - first));
    std::uint64_t word = 0;
    for (const double value : part) word = (2 * word) + std::uint64_t{test(value)};
    *out++ = word << (64 - part.size());
  }
}

bool is_other_value(double value) { return std::min(std::abs(value), std::abs(value - 1)) > 0; }

}  // namespace

BitRows::BitRows(std::size_t rows, std::size_t columns, std::size_t bits, Metric metric)
    : metric_(metric),
      size_(rows),
      columns_(columns),
      width_((bits + 63) / 64),
      words_(size_ * width_),
      set_bits_(size_) {}

BitRows::BitRows(const Bits& given, Metric metric, Team& team)
    : BitRows(given.rows, given.columns, 8 * given.word_bytes * given.words, metric) {
  const auto widen_row = given.word_bytes == 1   ? widen<std::uint8_t>
                         : given.word_bytes == 2 ? widen<std::uint16_t>
                         : given.word_bytes == 4 ? widen<std::uint32_t>
                                                 : widen<std::uint64_t>;
  const auto* bytes = static_cast<const std::byte*>(given.data);
  team.for_each(size_, rows_per_piece(width_), [&](std::size_t row) {
    widen_row(bytes + (row * given.words * given.word_bytes), given.words, &words_[row * width_]);
  });
  count_set_bits(team);
  if (columns_ == 8 * given.word_bytes * given.words) return;

  std::vector<std::uint64_t> in_use(width_);
  for (std::size_t row = 0; row < size_; ++row) {
    for (std::size_t i = 0; i < width_; ++i) in_use[i] |= words_[(row * width_) + i];
  }
  std::size_t used = 0;
  for (const std::uint64_t word : in_use) used += count(word);
  if (used > columns_) {
    refuse("points is said to have ", columns_, " bits a row, but ", used,
           " different bits are set");
  }
}

BitRows::BitRows(const Points& given, Metric metric, Team& team)
    : BitRows(given.rows, given.columns, given.columns, metric) {
  if (given.scalar < Scalar::int8) non_finite_.resize(size_);
  if (metric == Metric::hamming && !is_binary(given, team)) other_values_.resize(size_ * width_);
  for_dense_rows(given, team, [&](Row row, std::span<const double> values) {
    pack(values, &words_[row * width_], [](double value) { return value != 0; });
    if (!other_values_.empty()) pack(values, &other_values_[row * width_], is_other_value);
    if (non_finite_.empty()) return;
    const auto flaw = std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
    if (flaw != values.end()) non_finite_[row] = static_cast<float>(*flaw);
  });
  count_set_bits(team);
}

bool BitRows::is_binary(const Points& points, Team& team) {
  std::atomic<bool> binary = true;
  for_dense_rows(points, team, [&](Row /*row*/, std::span<const double> values) {
    const auto is_other = [](double value) {
      return is_other_value(value) && std::isfinite(value);
    };
    if (binary && std::ranges::any_of(values, is_other)) binary = false;
  });
  return binary;
}

void BitRows::count_set_bits(Team& team) {
  const std::vector<std::uint64_t> zeros(width_);
  team.for_each(size_, rows_per_piece(width_), [&](std::size_t row) {
    set_bits_[row] = static_cast<std::uint32_t>(
        kernels_.differing_bits(&words_[row * width_], zeros.data(), width_));
  });
}

Points BitRows::non_finite_values() const {
  static constexpr std::uint8_t zero = 0;
  if (non_finite_.empty()) return {&zero, Scalar::uint8, size_, 1, 0, 0};
  return {non_finite_.data(), size_, 1};
}

std::uint64_t BitRows::hash(Row row) const {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words(row)) hash = hash_with(hash, word);
  return hash;
}

std::partial_ordering BitRows::compare(Row a, Row b) const {
  const auto [ours, theirs] = std::ranges::mismatch(words(a), words(b));
  return ours == words(a).end() ? std::strong_ordering::equal : *ours <=> *theirs;
}

double BitRows::distance(const MetricRows& queries, Row query, Row target) const {
  const auto& from = static_cast<const BitRows&>(queries);
  const std::uint64_t* a = from.words(query).data();
  const std::uint64_t* b = words(target).data();
  std::size_t differing = kernels_.differing_bits(a, b, width_);
  for (std::size_t i = 0; !from.other_values_.empty() && i < width_; ++i) {
    differing += count(from.other_values_[(query * width_) + i] & b[i]);
  }
  if (differing == 0) return 0;
  const std::size_t among = metric_ == Metric::hamming
                                ? columns_
                                : (differing + from.set_bits(query) + set_bits(target)) / 2;
  return static_cast<double>(differing) / static_cast<double>(among);
}

// With d differing bits among t set ones, the Jaccard distance is 2d / (t + d). The margin covers
// the rounding here and in the formula.
std::size_t BitRows::most_differing(double radius, std::size_t set_bits) const {
  if (radius >= 1) return 64 * width_;
  const double bits = metric_ == Metric::hamming
                          ? radius * static_cast<double>(columns_)
                          : radius * static_cast<double>(set_bits) / (2 - radius);
  return static_cast<std::size_t>(bits * (1 + 0x1p-48));
}

std::unique_ptr<CandidateIndex> BitRows::index(std::span<const Row> rows, double radius,
                                               Team& team) const {
  return make_bit_index(*this, rows, radius, team);
}

}  // namespace dbscan::detail
