#include "features/vocabulary.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/hash.hpp"
#include "features/stable_order.hpp"

namespace dbscan::detail {

Vocabulary::Vocabulary(const SparseRows& table, std::span<const Row> rows)
    : has_categories_(table.has_categories()) {
  count(table, rows);

  // A counting sort by frequency.
  std::vector<std::uint32_t> starts(std::size_t{std::ranges::max(numbers_)} + 3);
  for (const std::uint32_t frequency : numbers_) starts[frequency + 1] += frequency > 0 ? 1 : 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  first_shared_ = starts[2];
  frequencies_.resize(starts.back());
  for (std::uint32_t& number : numbers_) {
    if (number == 0) continue;
    const std::uint32_t feature = starts[number]++;
    frequencies_[feature] = std::exchange(number, feature + 1);
  }
}

void Vocabulary::count(const SparseRows& table, std::span<const Row> rows) {
  std::size_t entries = 0;
  for (const Row row : rows) entries += table.entries(row).columns.size();
  if (!has_categories_ && table.columns() <= 4 * entries) {
    numbers_.resize(table.columns());
    for (const Row row : rows) {
      for (const std::uint32_t column : table.entries(row).columns) ++numbers_[column];
    }
    return;
  }
  std::size_t used = 0;
  grow();
  for (const Row row : rows) {
    const auto [columns, values] = table.entries(row);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::uint32_t key = key_of(columns[i], values[i]);
      const std::size_t slot = find(key);
      keys_[slot] = key;
      if (numbers_[slot]++ == 0 && 2 * ++used > keys_.size() && shift_ > 0) grow();
    }
  }
}

// Two categories that share a key only make rows look more alike than they are.
std::uint32_t Vocabulary::key_of(std::uint32_t column, double value) const {
  if (!has_categories_) return column;
  return static_cast<std::uint32_t>(hash_with(hash_with(0, value), std::uint64_t{column}) >> 32U);
}

std::size_t Vocabulary::find(std::uint32_t key) const {
  if (keys_.empty()) return key;
  std::size_t slot = (key * 0x9E3779B9U) >> shift_;
  while (keys_[slot] != key && numbers_[slot] != 0) slot = (slot + 1) & (keys_.size() - 1);
  return slot;
}

void Vocabulary::grow() {
  const std::vector<std::uint32_t> empty(std::size_t{1} << (32 - --shift_));
  const auto keys = std::exchange(keys_, empty);
  const auto numbers = std::exchange(numbers_, empty);
  for (std::size_t old = 0; old < keys.size(); ++old) {
    if (numbers[old] == 0) continue;
    const std::size_t slot = find(keys[old]);
    keys_[slot] = keys[old];
    numbers_[slot] = numbers[old];
  }
}

std::span<const Term> Vocabulary::terms(const SparseRows& table, Row row,
                                        Workspace& workspace) const {
  const auto [columns, given] = table.entries(row);
  auto& [features, order, values, terms] = workspace;
  if (columns.size() > terms.size()) {
    features.resize(columns.size());
    order.resize(columns.size());
    values.resize(columns.size());
    terms.resize(columns.size());
  }
  std::size_t size = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::uint32_t number = numbers_[find(key_of(columns[i], given[i]))];
    features[size] = number - 1;
    values[size] = static_cast<float>(table.unit_value(row, given[i]));
    size += number > 0 ? 1 : 0;
  }
  stable_order({features.data(), size}, order.data());
  double squares = 0;
  for (std::size_t i = size; i-- > 0;) {
    const float value = values[order[i]];
    terms[i] = {features[order[i]], value, static_cast<float>(squares)};
    squares += double{value} * value;
  }
  return {terms.data(), size};
}

}  // namespace dbscan::detail
