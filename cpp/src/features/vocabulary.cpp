#include "features/vocabulary.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "features/stable_order.hpp"

namespace dbscan::detail {

Vocabulary::Vocabulary(const SparseRows& table, std::span<const Row> rows)
    : has_categories_(table.has_categories()), slots_(1) {
  std::size_t used = 0;
  grow();
  for (const Row row : rows) {
    const auto [columns, values] = table.entries(row);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::uint32_t key = key_of(columns[i], values[i]);
      Slot& slot = slots_[find(key)];
      slot.key = key;
      if (slot.number++ == 0 && 2 * ++used > slots_.size() && shift_ > 0) grow();
    }
  }

  std::vector<std::uint64_t> by_frequency;
  by_frequency.reserve(used);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].number > 0) by_frequency.push_back((std::uint64_t{slots_[i].number} << 32U) | i);
  }
  std::ranges::sort(by_frequency);
  frequencies_.reserve(used);
  for (const std::uint64_t packed : by_frequency) {
    Slot& slot = slots_[static_cast<std::uint32_t>(packed)];
    frequencies_.push_back(slot.number);
    slot.number = static_cast<std::uint32_t>(frequencies_.size());
  }
}

// Two categories that share a key only make rows look more alike than they are.
std::uint32_t Vocabulary::key_of(std::uint32_t column, double value) const {
  if (!has_categories_) return column;
  return static_cast<std::uint32_t>(hash_with(hash_with(0, value), std::uint64_t{column}) >> 32U);
}

std::size_t Vocabulary::find(std::uint32_t key) const {
  std::size_t place = (key * 0x9E3779B9U) >> shift_;
  while (slots_[place].key != key && slots_[place].number != 0) {
    place = (place + 1) & (slots_.size() - 1);
  }
  return place;
}

void Vocabulary::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  --shift_;
  for (const Slot& slot : old) {
    if (slot.number > 0) slots_[find(slot.key)] = slot;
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
    const std::uint32_t number = slots_[find(key_of(columns[i], given[i]))].number;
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
