#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/hierarchy.hpp>
#include <dbscan/nearest.hpp>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <memory>
#include <type_traits>
#include <variant>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// A read-only view of a matrix in compressed sparse rows. Row i has the entries from `starts[i]`
/// to `starts[i + 1]`, in any order. Entries that repeat a column are added up.
///
/// It goes with the cosine, Euclidean, Manhattan, Jaccard and Hamming metrics, and gives exactly
/// the results of its dense form, except that a spanning tree may choose other edges among ties.
template <class Index, class Real>
struct Sparse {
  const Index* starts = nullptr;   ///< `rows + 1` values.
  const Index* indices = nullptr;  ///< The column of each of the `entries` values.
  const Real* values = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;  ///< At most 2^32 - 1.
  std::size_t entries = 0;
};

/// A read-only view of adjacent rows of bits, packed into unsigned integers. The highest bit of a
/// row's first word is its first column. It goes with the Jaccard and Hamming metrics.
struct Bits {
  template <class Word, std::enable_if_t<std::is_unsigned_v<Word>, int> = 0>
  Bits(const Word* values, std::size_t n, std::size_t words_per_row = 1)
      : data(values),
        word_bytes(sizeof(Word)),
        words(words_per_row),
        rows(n),
        columns(8 * sizeof(Word) * words_per_row) {}

  const void* data;
  std::size_t word_bytes;
  std::size_t words;
  std::size_t rows;
  /// What the Hamming metric divides by. Lower it if some bits are padding, which must be zero.
  std::size_t columns;
};

/// Rows that are compared by the features that they share. `Points` are read as the sparse rows or
/// the bits that they stand for.
using Features =
    std::variant<Points, Bits, Sparse<std::int32_t, float>, Sparse<std::int32_t, double>,
                 Sparse<std::int64_t, float>, Sparse<std::int64_t, double>>;

// These are the functions of the same names for `Points`, with the same options but `period`.

Result cluster(const Features& rows, double eps, std::int64_t min_pts, const Options& options = {});

std::size_t cluster_into(Output output, const Features& rows, double eps, std::int64_t min_pts,
                         const Options& options = {});

std::vector<double> k_distances(const Features& rows, std::int64_t min_pts,
                                const Options& options = {});

Sweep sweep(const Features& rows, const std::vector<double>& eps_values, std::int64_t min_pts,
            const Options& options = {});

Hierarchy hierarchy(const Features& rows, std::int64_t min_pts, const Options& options = {});

/// `Predictor` for these rows. New rows are `Points`, or else are sparse or bits as the fitted
/// were.
class FeaturePredictor {
 public:
  FeaturePredictor(const Features& rows, double eps, std::int64_t min_pts,
                   const std::int64_t* labels, const std::uint8_t* core,
                   const Options& options = {});

  [[nodiscard]] std::vector<std::int64_t> predict(const Features& rows,
                                                  const Options& options = {}) const;

  [[nodiscard]] Nearest nearest(const Features& rows, const Options& options = {}) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
