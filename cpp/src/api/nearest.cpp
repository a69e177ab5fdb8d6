#include <dbscan/cluster.hpp>
#include <dbscan/nearest.hpp>
#include <mutex>
#include <optional>

#include "base/prefetch.hpp"
#include "parallel/filled_vector.hpp"
#include "search/closest.hpp"
#include "search/search_profile.hpp"
#include "table/checks.hpp"
#include "table/copied_rows.hpp"

namespace dbscan {

using namespace detail;

namespace {

/// A core point's row among the fitted points, and its cluster.
struct Origin {
  Row row;
  std::uint32_t label;
};

/// The core points, indexed in one space. The fastest spaces serve only queries that are not far
/// out, so those others go on to an index in the next space, which is built when the first comes.
class Targets {
 public:
  /// `origins` has one for each row of the data of `choices`.
  Targets(const SpaceChoices& choices, const Origin* origins, Team& team)
      : choices_(choices),
        index_(choices_, choices_.data().usable_rows(Nan::raise, team), team),
        repeats_(index_, team),
        winners_(index_),
        reduced_keys_(reduced_distances_decide(index_, team)),
        origins_by_row_(origins),
        origins_(index_.tree().size()) {
    team.for_each(index_.tree().size(), rows_per_piece(1), [&](std::size_t position) {
      origins_[position] = origins[index_.tree().row(static_cast<Position>(position))];
    });
  }

  /// Fills in `found` for some rows of `data`.
  void find(const Dataset& data, RowList rows, Nearest& found, Team& team) const {
    RowList far = remove_far_rows(data, rows, team);
    const double stage_end = far.size > 0 ? 0.5 : 0.99;
    if (rows.size > 0) {
      team.progress().begin_stage(stage_end / 5);
      const Index queries(data, std::move(rows), index_, team);
      team.progress().begin_stage(stage_end);
      search(queries, found, team);
    }
    if (far.size > 0) more_precise(team).find(data, std::move(far), found, team);
  }

 private:
  RowList remove_far_rows(const Dataset& data, RowList& rows, Team& team) const {
    const Space& space = index_.space();
    if (!space.affordable_close_calls()) return {};  // There is no more precise space.
    const auto is_far = [&](Row row) {
      Scratch<double, 1024> values(data.dims());
      data.read({&row, 1}, values.data(), data.dims());
      return space.is_out_of_range(values.data());
    };
    RowList far = rows_where(rows.span(), team, is_far);
    if (far.size > 0) rows = rows_where(rows.span(), team, [&](Row row) { return !is_far(row); });
    return far;
  }

  const Targets& more_precise(Team& team) const {
    const std::scoped_lock lock(mutex_);
    if (!more_precise_)
      more_precise_ = std::make_unique<const Targets>(choices_, origins_by_row_, team);
    return *more_precise_;
  }

  void search(const Index& queries, Nearest& found, Team& team) const {
    const NearestSearch search(queries, index_, repeats_,
                               reduced_keys_ && reduced_distances_decide(queries, team));
    const Tree& tree = queries.tree();
    const auto every_target = [](NodeId /*node*/) { return all_slots; };
    const auto search_run = [&](std::span<const NodeId> leaves) {
      NearestTests tests(search);
      double total = 0;  // Of the distances that were found from the current leaf.
      // Writes the results of those slots that have a target within `radius`, and returns the rest.
      const auto search_within = [&](NodeId leaf, Mask slots, double radius) {
        const ClosestTargets closest(tests, team, leaf, slots, radius, every_target, &winners_);
        return slots_where(slots, [&](unsigned slot) {
          const auto [key, target] = closest[slot];
          if (target == no_point) return true;
          const Row row = tree.rows(leaf)[slot];
          const Origin origin = origins_[target];
          found.labels[row] = origin.label;
          found.rows[row] = origin.row;
          found.distances[row] = search.eps_for(key);
          total += search.distance_of(key);
          return false;
        });
      };
      // In few dimensions, adjacent leaves find their targets at similar distances. A search that
      // starts from a radius which is about right has far fewer candidates to rank.
      double guess = HUGE_VAL;
      for (const NodeId leaf : leaves) {
        // A leaf's rows are scattered over the results, so their places load during the search.
        for (const Row row : tree.rows(leaf)) {
          prefetch(&found.labels[row]);
          prefetch(&found.distances[row]);
          prefetch(&found.rows[row]);
        }
        total = 0;
        const Mask missed = search_within(leaf, tree.slots(leaf), guess);
        if (missed != 0 && guess < HUGE_VAL) search_within(leaf, missed, HUGE_VAL);
        if (queries.data().dims() <= few_dims) guess = 2.2 * total / tree[leaf].size;
      }
    };
    team.progress().follow_next_loop();
    tree.for_leaf_runs(team, search_run);
  }

  SpaceChoices choices_;  // Those that are left after this index's own.
  Index index_;
  Repeats repeats_;
  TieWinners winners_;
  bool reduced_keys_;
  const Origin* origins_by_row_;
  Buffer<Origin> origins_;  // In tree order, so that the answers of one leaf lie close together.
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Targets> more_precise_;
};

/// A copy of the core points of a clustering, and their first index.
struct CopiedCore {
  CopiedCore(const Dataset& given, std::span<const Row> rows, const std::int64_t* labels,
             Team& team)
      : copy(given, rows, team),
        data(copy.table(), *given.formula),
        origins(origins_of(rows, labels)),
        targets(SpaceChoices(data, profile_of(given, rows, team)), origins.data(), team) {}

  static Buffer<Origin> origins_of(std::span<const Row> rows, const std::int64_t* labels) {
    Buffer<Origin> origins(rows.size());
    for (std::size_t i = 0; const Row row : rows) {
      if (labels[row] < 0 || labels[row] >= no_point)
        refuse("core row ", row, " has the label ", labels[row]);
      origins[i++] = {row, static_cast<std::uint32_t>(labels[row])};
    }
    return origins;
  }

  static SearchProfile profile_of(const Dataset& given, std::span<const Row> rows, Team& team) {
    SearchProfile profile = nearest_profile(given, rows, 1, team);
    profile.has_new_queries = true;
    return profile;
  }

  CopiedRows copy;
  Dataset data;
  Buffer<Origin> origins;
  Targets targets;
};

}  // namespace

class NearestCore::State {
 public:
  State(const Points& points, const std::int64_t* labels, const std::uint8_t* core,
        const Options& options)
      : formula_(make_formula_for_any_eps(options, points)),
        fitted_(points, options),
        nan_(options.nan) {
    Dataset data(points, options, *formula_);
    data.weights = nullptr;
    Team team(options, useful_threads(points));
    team.progress().begin_stage(0.9);
    const RowList rows = rows_where(data.usable_rows(nan_, team).span(), team,
                                    [&](Row row) { return core[row] != 0; });
    if (rows.size > 0) core_.emplace(data, rows.span(), labels, team);
  }

  [[nodiscard]] Nearest nearest(const Points& points, const Options& options) const {
    fitted_.check_new(points, options);
    Dataset data(points, options, *formula_);
    data.weights = nullptr;
    Team team(options, 2 * useful_threads(points));
    RowList rows = data.usable_rows(nan_, team);
    Nearest found{filled_vector(points.rows, noise, team),
                  filled_vector(points.rows, HUGE_VAL, team),
                  filled_vector<std::int64_t>(points.rows, -1, team)};
    if (core_) core_->targets.find(data, std::move(rows), found, team);
    team.progress().finish();
    return found;
  }

 private:
  std::unique_ptr<Formula> formula_;
  FittedShape fitted_;
  Nan nan_;
  std::optional<CopiedCore> core_;
};

NearestCore::NearestCore(const Points& points, const std::int64_t* labels, const std::uint8_t* core,
                         const Options& options) {
  check_options(points, options);
  if (points.rows > 0 && (labels == nullptr || core == nullptr)) refuse("labels or core is null");
  state_ = std::make_shared<const State>(points, labels, core, options);
}

Nearest NearestCore::nearest(const Points& points, const Options& options) const {
  return state_->nearest(points, options);
}

}  // namespace dbscan
