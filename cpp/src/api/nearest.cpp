#include <dbscan/cluster.hpp>
#include <dbscan/nearest.hpp>
#include <optional>

#include "search/closest.hpp"
#include "search/search_profile.hpp"
#include "search/stored_index.hpp"
#include "table/checks.hpp"

namespace dbscan {

using namespace detail;

namespace {

/// The core points of a clustering, indexed for searches at any distance.
struct Targets {
  Targets(const Dataset& given, std::span<const Row> core_rows, const std::int64_t* given_labels,
          Team& team)
      : stored(given, core_rows, nearest_profile(given, core_rows, 1, team), team),
        repeats(stored.index(), team),
        reduced_keys(reduced_distances_decide(stored.index(), team)),
        origins(core_rows.size()) {
    team.for_each(core_rows.size(), 4096, [&](std::size_t position) {
      const Row row = core_rows[stored.index().tree().row(position)];
      if (given_labels[row] < 0 || given_labels[row] >= no_point)
        refuse("core row ", row, " has the label ", given_labels[row]);
      origins[position] = {row, static_cast<std::uint32_t>(given_labels[row])};
    });
  }

  struct Origin {
    Row row;
    std::uint32_t label;
  };

  StoredIndex stored;
  Repeats repeats;
  bool reduced_keys;
  Buffer<Origin> origins;  // For each position in the tree.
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
    if (rows.size > 0) targets_.emplace(data, rows.span(), labels, team);
  }

  [[nodiscard]] Nearest nearest(const Points& points, const Options& options) const {
    fitted_.check_new(points, options);
    Dataset data(points, options, *formula_);
    data.weights = nullptr;
    Team team(options, 2 * useful_threads(points));
    RowList rows = data.usable_rows(nan_, team);
    Nearest found{std::vector(points.rows, noise), std::vector(points.rows, HUGE_VAL),
                  std::vector<std::int64_t>(points.rows, -1)};
    if (targets_ && rows.size > 0) {
      team.progress().begin_stage(0.2);
      const Index queries(data, std::move(rows), targets_->stored.index(), team);
      team.progress().begin_stage(0.99);
      search(queries, *targets_, found, team);
    }
    team.progress().finish();
    return found;
  }

 private:
  void search(const Index& queries, const Targets& targets, Nearest& found, Team& team) const {
    const NearestSearch search(queries, targets.stored.index(), targets.repeats,
                               targets.reduced_keys && reduced_distances_decide(queries, team));
    const Tree& tree = queries.tree();
    const auto every_target = [](NodeId /*node*/) { return all_slots; };
    const auto search_run = [&](std::span<const NodeId> leaves) {
      NearestTests tests(search);
      for (const NodeId leaf : leaves) {
        const ClosestTargets closest(tests, team, leaf, tree.slots(leaf), HUGE_VAL, every_target);
        for (unsigned slot = 0; const Row row : tree.rows(leaf)) {
          const auto [key, target] = closest[slot++];
          if (target == no_point) continue;
          found.labels[row] = targets.origins[target].label;
          found.rows[row] = targets.origins[target].row;
          found.distances[row] = search.eps_for(key);
        }
      }
    };
    team.progress().follow_next_loop();
    tree.for_leaf_runs(team, search_run);
  }

  std::unique_ptr<Formula> formula_;
  FittedShape fitted_;
  Nan nan_;
  std::optional<Targets> targets_;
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
