#pragma once

#include <span>

#include "search/index.hpp"
#include "table/copied_rows.hpp"

namespace dbscan::detail {

/// An index that keeps its own copy of its rows, so that new queries can search it after the
/// caller's arrays have gone. Its row i is a copy of `rows[i]`. The formula must outlive it.
class StoredIndex {
 public:
  StoredIndex(const Dataset& given, std::span<const Row> rows, const SearchProfile& profile,
              Team& team)
      : copy_(given, rows, team),
        data_(copy_.table(), *given.formula),
        choices_(data_, {profile.length, profile.neighbours, profile.needs_distances, true}),
        index_(choices_, data_.usable_rows(Nan::raise, team), team) {}

  [[nodiscard]] const Index& index() const { return index_; }

 private:
  CopiedRows copy_;
  Dataset data_;
  SpaceChoices choices_;
  Index index_;
};

}  // namespace dbscan::detail
