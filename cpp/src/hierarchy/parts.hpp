#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <dbscan/select.hpp>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/ids.hpp"
#include "base/prefetch.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// Rows that leave a cluster together as eps falls.
struct Departure {
  double eps;
  double size;
  std::uint32_t cluster;
  Row part;  ///< The row that stands for them all.
};

/// The connected parts of a hierarchy as eps rises, by Kruskal's algorithm. A part is small until
/// it reaches the minimum cluster size. The large parts are the nodes of a binary tree, which is
/// the condensed tree but for ties: edges of equal weight are taken here one at a time.
///
/// Small parts are a union-find of rows. Once a small part is in a large one, its root only points
/// to a node. So paths stay short, and the union-find of the nodes is small enough for the cache.
class Parts {
 public:
  struct Node {
    std::uint32_t parent;  ///< It comes later, or is `no_cluster`.
    Row row;               ///< Any one of its rows.
    double end_eps;        ///< The eps at which it formed.
  };

  /// Takes every edge, and then joins what is still apart within each group at an infinite eps.
  Parts(HierarchyView tree, std::int64_t min_cluster_size, const Options& options, Team& team);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  /// Each small part that entered a large one, with the node as its cluster and its count of rows
  /// as its size. Rows that are large on their own come first, and the rest by rising eps.
  [[nodiscard]] std::span<Departure> departures() { return {departures_.data(), departure_count_}; }

  /// Points each part that departs to its departure. `departure_of` needs this.
  void index_departures(Team& team);

  /// The index of the departure that holds `row`, or `no_point`. It is quickest if the rows come in
  /// order.
  [[nodiscard]] std::uint32_t departure_of(Row row) const {
    if (row + rows_ahead < rows_) prefetch_parent(row + rows_ahead);
    const Row root = part_of(row);
    return is_in_node(root) ? links_[root].value : no_point;
  }

 private:
  /// The root of a small part is its own parent, and its value is the count of rows. In a large
  /// part, such a root has `no_point` for a parent, and its value is a node that holds it, until
  /// `index_departures` replaces that.
  struct Link {
    Row parent;
    std::uint32_t value;
  };

  /// Links lie anywhere in memory, so they are fetched this many rows or edges before their turn.
  static constexpr std::size_t rows_ahead = 16;

  void prefetch_parent(std::size_t row) const {
    prefetch(&links_[std::min<std::size_t>(links_[row].parent, rows_ - 1)]);
  }

  /// The row that stands for the last small part that held `row`.
  [[nodiscard]] Row part_of(Row row) const {
    while (!is_root(row)) row = links_[row].parent;
    return row;
  }

  /// Whether the small part with this root has entered a large one.
  [[nodiscard]] bool is_in_node(Row root) const { return links_[root].parent == no_point; }
  [[nodiscard]] bool is_root(Row row) const { return links_[row].parent == row || is_in_node(row); }
  [[nodiscard]] bool is_large(Row root) const;

  void start_rows(HierarchyView tree, const double* weights, Team& team);
  void take_edges(HierarchyView tree, Team& team);
  void join_the_rest(HierarchyView tree, const std::int64_t* groups);
  void join(Row a, Row b, double eps);
  std::uint32_t current_node(Row root);
  std::uint32_t add_node(Row row, double eps);
  void enter(Row root, std::uint32_t node, double eps);

  std::size_t rows_;
  std::uint64_t min_size_;
  Buffer<Link> links_;
  Buffer<std::uint64_t>
      weights_;            // Of each small part, in fixed point. It is empty without weights.
  double min_weight_ = 0;  // The minimum cluster size in the same units.
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> ancestors_;  // The union-find of the nodes.
  Buffer<Departure> departures_;
  std::size_t departure_count_ = 0;
};

}  // namespace dbscan::detail
