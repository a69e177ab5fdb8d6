#include "features/read_features.hpp"

#include "features/bit_rows.hpp"
#include "features/sparse_rows.hpp"
#include "table/checks.hpp"
#include "table/usable_rows.hpp"

namespace dbscan::detail {

Points shape_of(const Features& rows) {
  static constexpr std::uint8_t zero = 0;
  const auto shape = [](const auto& given) {
    return Points(&zero, Scalar::uint8, given.rows, given.columns, 0, 0);
  };
  return std::visit(shape, rows);
}

Points zero_column(const Features& rows) {
  Points column = shape_of(rows);
  column.columns = 1;
  return column;
}

void check_features(const Features& rows, const Options& options) {
  const auto* bits = std::get_if<Bits>(&rows);
  if (!compares_features(options.metric)) {
    if (bits != nullptr) refuse("bits go with the jaccard and hamming metrics only");
    if (options.metric != Metric::cosine && options.metric != Metric::euclidean &&
        options.metric != Metric::manhattan) {
      refuse(
          "sparse rows go with the cosine, euclidean, manhattan, jaccard and hamming metrics only");
    }
  }
  if (!options.period.empty()) {
    refuse("period has no meaning with sparse rows, bits, jaccard or hamming; leave it out");
  }
  Points shape = shape_of(rows);
  if (const auto* points = std::get_if<Points>(&rows)) {
    shape = *points;
  } else if (bits == nullptr) {
    if (shape.columns > UINT32_MAX) {
      refuse("a sparse matrix must have at most ", UINT32_MAX, " columns, not ", shape.columns);
    }
    // The limit on the columns of dense points does not apply, but there must be at least one.
    shape.columns = std::min<std::size_t>(shape.columns, 1);
  } else {
    const std::size_t stored = 8 * bits->word_bytes * bits->words;
    if (bits->columns > stored) {
      refuse("points is said to have ", bits->columns, " bits a row, but it holds ", stored);
    }
    shape.data = bits->data;
    if (bits->columns > 0) shape.columns = stored;
  }
  check_options(shape, options);
}

void check_clustering(const Features& rows, double eps, std::int64_t min_pts,
                      const Options& options) {
  check_eps_for(options.metric, eps);
  check_min_pts(min_pts);
  check_features(rows, options);
}

std::size_t useful_threads_for(const Features& rows) { return shape_of(rows).rows / 400; }

std::unique_ptr<MetricRows> read_features(const Features& rows, Metric metric, Team& team) {
  if (const auto* bits = std::get_if<Bits>(&rows))
    return std::make_unique<BitRows>(*bits, metric, team);
  const auto* points = std::get_if<Points>(&rows);
  if (points != nullptr && (metric == Metric::jaccard ||
                            (metric == Metric::hamming && BitRows::is_binary(*points, team)))) {
    return std::make_unique<BitRows>(*points, metric, team);
  }
  return std::make_unique<SparseRows>(rows, metric, team);
}

std::unique_ptr<MetricRows> read_features_like(const MetricRows& fitted, const Features& rows,
                                               Metric metric, Team& team) {
  const auto* fitted_bits = dynamic_cast<const BitRows*>(&fitted);
  const auto* bits = std::get_if<Bits>(&rows);
  const auto* points = std::get_if<Points>(&rows);
  if (fitted_bits == nullptr) {
    if (bits != nullptr) refuse("points holds bits, but the fitted rows did not; unpack them");
    return std::make_unique<SparseRows>(rows, metric, team);
  }
  if (bits == nullptr && points == nullptr) {
    refuse("points is sparse, but the fitted rows were not; give the new rows in the same form");
  }
  auto values = bits != nullptr ? std::make_unique<BitRows>(*bits, metric, team)
                                : std::make_unique<BitRows>(*points, metric, team);
  if (values->width() != fitted_bits->width()) {
    refuse("points is not packed as the fitted rows were; give the new rows in the same form");
  }
  return values;
}

RowList usable_features(const MetricRows& values, const Options& options, Team& team) {
  return usable_rows(Table(values.non_finite_values(), options), options.nan, team);
}

FoldedFeatures::FoldedFeatures(const Features& rows, std::int64_t min_pts, const Options& options,
                               Team& team)
    : values(read_features(rows, options.metric, team)),
      table{*values, {options.times, options.groups}},
      distinct(Table(shape_of(rows), options), usable_features(*values, options, team),
               values.get(), team),
      rule(distinct, options.weights, min_pts) {
  if (distinct.fold_bursts(*values, table.constraints, rule, team)) {
    rule = CoreRule(distinct, options.weights, min_pts);
  }
}

}  // namespace dbscan::detail
