#include "features/inverted_index.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/mask.hpp"
#include "features/postings.hpp"
#include "features/query_vector.hpp"
#include "simd/feature_kernels.hpp"

namespace dbscan::detail {
namespace {

// Rough costs in cycles, which only steer the choice between two ways to search.
constexpr double cost_of_posting = 4;
constexpr double cost_of_pair = 60;
constexpr double cost_of_term_in_product = 3;
constexpr double cost_of_term_in_formula = 16;

/// Searches the postings for one query after another, on one thread.
///
/// It first scans the lists of the query's rarest features, since a close pair must share one of
/// those (prefix filtering). If that passes too many pairs, it adds up all the lists instead, which
/// costs more but gives nearly exact cosines. Last come the rows that could be within the radius
/// even if they share no feature with the query.
class Searcher {
 public:
  Searcher(const Postings& postings, const FeatureKernels& kernels, const SparseRows& from,
           const VisitCandidates& visit)
      : postings_(postings),
        kernels_(kernels),
        from_(from),
        visit_(visit),
        is_settled_((postings.rows.size() / 64) + 1) {}

  /// Searches the positions below `end`. That is all of them, or else the query's own position.
  void search(Query& query, Position end) {
    query_ = &query;
    end_ = end;
    terms_ = postings_.vocabulary.terms(from_, query.row, workspace_);
    length_ = from_.filter_length(query.row);
    error_ = cosine_error(from_.entries(query.row).columns.size());
    multiplied_ = reported_ = measured_ = 0;
    update_bound();

    if (!terms_.empty() && !scan_prefix()) accumulate();
    flush();
    report_short_rows();
    flush();
    for (const Position position : settled_) is_settled_[position / 64] = 0;
    settled_.clear();
    vector_.clear();
  }

 private:
  static constexpr std::size_t longest_scan = 512;
  static constexpr std::size_t most_later_terms = 16;
  static constexpr std::size_t tile = 8192;  // So many sums fit in the first-level cache.

  void update_bound() {
    radius_ = query_->radius;
    bound_ = postings_.table.bound(radius_);
    if (radius_ < 0) bound_.limit = -HUGE_VAL;
    least_ = terms_.empty() || radius_ < 0
                 ? HUGE_VAL
                 : bound_.least_cosine(length_, postings_.table.shortest_filter_length()) - error_;
  }

  /// `least_` as a float, whose rounding the error covers.
  [[nodiscard]] float least_cosine() const {
    return static_cast<float>(std::clamp(least_, -2.0, 2.0));
  }

  [[nodiscard]] double cost_of_accumulating() const {
    double postings = 0;
    for (const Term& term : terms_) postings += postings_.lists[term.feature].size;
    return cost_of_posting * postings * end_ / static_cast<double>(postings_.rows.size());
  }

  [[nodiscard]] double cost_so_far() const {
    const auto terms = static_cast<double>(postings_.mean_terms);
    const double formula_terms = (terms + static_cast<double>(terms_.size())) / 2;
    return (static_cast<double>(multiplied_) * (cost_of_pair + (cost_of_term_in_product * terms))) +
           (static_cast<double>(measured_) *
            (cost_of_pair + (cost_of_term_in_formula * formula_terms)));
  }

  /// Scans the lists of the rarest features. It gives up, and returns false, once the pairs that
  /// passed have cost more than `accumulate` would.
  bool scan_prefix() {
    // No earlier row has a feature that only the query has.
    const std::uint32_t first_feature =
        end_ < postings_.rows.size() ? postings_.vocabulary.first_shared() : 0;
    double budget = 0;  // It is worked out only if some pairs pass.
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (least_ > 0 && terms_[i].squares_from_here() < least_ * least_) break;
      if (terms_[i].feature < first_feature) continue;
      const auto [first, size] = postings_.lists[terms_[i].feature];
      if (size == 0 || postings_.targets[first] >= end_) continue;

      std::array<std::uint64_t, most_later_terms> bits;
      std::array<float, most_later_terms> squares;
      const std::size_t later = std::min(most_later_terms, terms_.size() - i - 1);
      for (std::size_t k = 0; k < later; ++k) {
        bits[k] = terms_[i + 1 + k].bits();
        squares[k] = terms_[i + 1 + k].value * terms_[i + 1 + k].value;
      }
      for (std::size_t at = first; at < first + size && postings_.targets[at] < end_;
           at += longest_scan) {
        const PostingScan scan{&postings_.targets[at],
                               &postings_.values[at],
                               &postings_.rests[at],
                               &postings_.low_signatures[at],
                               &postings_.high_signatures[at],
                               std::min(longest_scan, first + size - at),
                               end_,
                               terms_[i].value,
                               bits.data(),
                               squares.data(),
                               later,
                               terms_[i + later].later_squares,
                               least_cosine()};
        std::array<Position, longest_scan> targets;
        std::array<float, longest_scan> cosines;
        const std::size_t passed = kernels_.filter_postings(scan, targets.data(), cosines.data());
        if (!is_mostly_skipped())
          prefetch_rows({targets.data(), std::min<std::size_t>(passed, 32)});
        for (std::size_t k = 0; k < passed; ++k) {
          offer(targets[k], cosines[k]);
          if (multiplied_ + measured_ < pending_.size()) continue;
          if (budget == 0) budget = cost_of_accumulating();
          if (cost_so_far() > budget) return false;
        }
      }
    }
    return true;
  }

  /// Adds up the products of all listed terms, for one tile of targets after another.
  void accumulate() {
    sums_.resize(tile);
    cursors_.clear();
    for (const Term& term : terms_) {
      const auto [first, size] = postings_.lists[term.feature];
      if (size > 0) cursors_.push_back({first, first, first + size, term.value});
    }
    for (std::size_t first = 0; first < end_ && radius_ >= 0; first += tile) {
      const std::size_t last = std::min<std::size_t>(first + tile, end_);
      const std::size_t touched = add_lists(first, last);
      // With a sum of 0, the terms that are not listed cannot bring a pair within the radius.
      const auto take_sum = [&](std::size_t target) {
        const float sum = std::exchange(sums_[target - first], 0.0F);
        if (sum == 0 || sum + postings_.most_unlisted < least_) return;
        offer(static_cast<Position>(target), sum + postings_.unlisted[target]);
      };
      if (2 * touched > last - first) {
        for (std::size_t target = first; target < last; ++target) take_sum(target);
      } else {
        for (const Cursor& cursor : cursors_) {
          for (std::size_t at = cursor.previous; at < cursor.next; ++at)
            take_sum(postings_.targets[at]);
        }
      }
    }
  }

  /// Returns the number of postings in the tile [first, last).
  std::size_t add_lists(std::size_t first, std::size_t last) {
    const Position* targets = postings_.targets.data();
    const float* values = postings_.values.data();
    float* sums = sums_.data();
    std::size_t touched = 0;
    for (Cursor& cursor : cursors_) {
      const float value = cursor.value;
      std::size_t at = cursor.previous = cursor.next;
      for (; at < cursor.end && targets[at] < last; ++at)
        sums[targets[at] - first] += value * values[at];
      cursor.next = at;
      touched += at - cursor.previous;
    }
    return touched;
  }

  /// Reports the targets that a cosine of about 0 would bring within the radius, shortest first.
  void report_short_rows() {
    for (const Position position : postings_.by_length) {
      const double length = postings_.table.filter_length(postings_.rows[position]);
      if (bound_.admits(length_, length, error_)) {
        if (position < end_ && !is_settled(position)) report(position);
      } else if (length >= 2 * error_ * length_) {
        break;  // From this length on, a longer row is a further one.
      }
    }
  }

  /// Whether the visitor has been skipping most pairs without measuring them. Then it is cheaper to
  /// report a target than to read its row for a tighter bound.
  [[nodiscard]] bool is_mostly_skipped() const {
    return reported_ > (4 * measured_) + (2 * pending_.size());
  }

  void prefetch_rows(std::span<const Position> positions) const {
    for (const Position position : positions)
      postings_.table.prefetch_header(postings_.rows[position]);
    for (const Position position : positions)
      postings_.table.prefetch_entries(postings_.rows[position]);
  }

  /// Reports a target if its cosine could be enough at its own length.
  void offer(Position position, double cosine) {
    if (is_settled(position)) return;
    const Row row = postings_.rows[position];
    const double length = postings_.table.filter_length(row);
    if (!bound_.admits(length_, length, cosine + error_)) return;
    if (postings_.table.has_categories()) return report(position);
    if (!is_mostly_skipped() || postings_.most_terms > (64 * postings_.mean_terms)) {
      ++multiplied_;
      if (vector_.empty()) vector_.assign(from_, query_->row);
      const double closer = vector_.cosine_bound(postings_.table, row);
      if (!bound_.admits(length_, length, closer + error_)) return settle(position);
    }
    report(position);
  }

  [[nodiscard]] bool is_settled(Position position) const {
    return (is_settled_[position / 64] & bit(position % 64)) != 0;
  }

  /// Marks a target that has been reported or ruled out.
  void settle(Position position) {
    is_settled_[position / 64] |= bit(position % 64);
    settled_.push_back(position);
  }

  void report(Position position) {
    settle(position);
    ++reported_;
    pending_[pending_size_++] = postings_.rows[position];
    if (pending_size_ == pending_.size()) flush();
  }

  void flush() {
    if (pending_size_ == 0) return;
    measured_ += visit_(*query_, {pending_.data(), std::exchange(pending_size_, 0)});
    if (query_->radius != radius_) update_bound();
  }

  /// The postings from `previous` to `next` are those of the last tile.
  struct Cursor {
    std::size_t previous;
    std::size_t next;
    std::size_t end;
    float value;
  };

  const Postings& postings_;
  const FeatureKernels& kernels_;
  const SparseRows& from_;
  const VisitCandidates& visit_;

  Query* query_ = nullptr;
  Position end_ = 0;
  std::span<const Term> terms_;
  double length_ = 0;
  double error_ = 0;
  double radius_ = 0;
  OverlapBound bound_{};
  double least_ = 0;  // No target with a lower computed cosine is within the radius.
  // These count the query's targets that were multiplied with `vector_`, those that were passed to
  // the visitor, and those on which the visitor ran the deciding formula.
  std::size_t multiplied_ = 0;
  std::size_t reported_ = 0;
  std::size_t measured_ = 0;
  QueryVector vector_;

  Vocabulary::Workspace workspace_;
  std::vector<Mask> is_settled_;
  std::vector<Position> settled_;
  std::array<Row, 8> pending_{};
  std::size_t pending_size_ = 0;
  std::vector<float> sums_;  // They are all 0 between tiles.
  std::vector<Cursor> cursors_;
};

class InvertedIndex final : public CandidateIndex {
 public:
  InvertedIndex(const SparseRows& table, std::span<const Row> rows, double radius, Team& team)
      : postings_(table, rows, radius, team), radius_(radius) {}

  void search(const MetricRows& rows, std::span<Query> queries,
              const VisitCandidates& visit) const override {
    Searcher searcher(postings_, kernels_, static_cast<const SparseRows&>(rows), visit);
    for (Query& query : queries)
      searcher.search(query, static_cast<Position>(postings_.rows.size()));
  }

  void for_pairs(Team& team, const VisitCandidates& visit) const override {
    team.progress().follow_next_loop();
    team.for_ranges(postings_.rows.size(), 2 * queries_per_search,
                    [&](std::size_t first, std::size_t last) {
                      Searcher searcher(postings_, kernels_, postings_.table, visit);
                      for (std::size_t i = first; i < last; ++i) {
                        Query query{postings_.rows[i], radius_};
                        searcher.search(query, static_cast<Position>(i));
                      }
                    });
  }

 private:
  const FeatureKernels& kernels_ = best_feature_kernels();
  Postings postings_;
  double radius_;
};

}  // namespace

std::unique_ptr<CandidateIndex> make_inverted_index(const SparseRows& table,
                                                    std::span<const Row> rows, double radius,
                                                    Team& team) {
  return std::make_unique<InvertedIndex>(table, rows, radius, team);
}

}  // namespace dbscan::detail
