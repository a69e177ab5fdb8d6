#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <dbscan/points.hpp>
#include <functional>
#include <memory>
#include <span>

#include "base/ids.hpp"
#include "parallel/team.hpp"

// What a kind of row must supply to be clustered without a kd-tree: a deciding formula, and an
// index that rules out most pairs. The algorithms in this folder know nothing else of the rows.

namespace dbscan::detail {

class MetricRows;

/// A row that looks for others within a radius.
struct Query {
  Row row;
  double radius;
};

/// How many queries a search takes at once, at most.
inline constexpr std::size_t queries_per_search = 64;

/// Takes some rows that may be within a query's radius, and returns how many of them it had to
/// measure. In a search it may lower the radius. A negative one ends the search for that query.
using VisitCandidates = std::function<std::size_t(Query&, std::span<const Row>)>;

/// A filter over some rows. It yields each row that is within the radius exactly once, and others
/// at most once.
class CandidateIndex {
 public:
  virtual ~CandidateIndex() = default;

  /// The queries are rows of `rows`, which must be of the indexed kind. Threads may search at once.
  virtual void search(const MetricRows& rows, std::span<Query> queries,
                      const VisitCandidates& visit) const = 0;

  /// Yields the pairs of different indexed rows at the radius of the index, each in one direction.
  virtual void for_pairs(Team& team, const VisitCandidates& visit) const = 0;
};

/// The engine's own copy of a table, with the deciding formula of its metric.
class MetricRows {
 public:
  virtual ~MetricRows() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual std::size_t columns() const = 0;

  /// One column, which holds a NaN or an infinity for each row that does.
  [[nodiscard]] virtual Points non_finite_values() const = 0;

  [[nodiscard]] virtual std::uint64_t hash(Row row) const = 0;

  /// Orders two rows by the first column in which they differ.
  [[nodiscard]] virtual std::partial_ordering compare(Row a, Row b) const = 0;

  /// Whether equal rows are at distance 0 from this one. Only the cosine's zero rows are not.
  [[nodiscard]] virtual bool coincides_with_repeats(Row /*row*/) const { return true; }

  /// The distance from a row of `queries`, which must be of the same kind, to another row here.
  [[nodiscard]] virtual double distance(const MetricRows& queries, Row query, Row target) const = 0;

  /// An index of `rows`, which must outlive it, for searches up to `radius`. Rows of other tables
  /// can search it only if that is infinity.
  [[nodiscard]] virtual std::unique_ptr<CandidateIndex> index(std::span<const Row> rows,
                                                              double radius, Team& team) const = 0;
};

}  // namespace dbscan::detail
