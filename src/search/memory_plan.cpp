#include "search/memory_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "davidson/lean_store.h"
#include "device/tuning.h"
#include "sbd/core/error.h"
#include "search/screen.h"

namespace sbd {
namespace {

std::string readable(Index bytes) {
  const auto size = static_cast<double>(bytes);
  return size >= 1e9 ? fmt::format("{:.2f} GB", size / 1e9) : fmt::format("{:.3g} MB", size / 1e6);
}

/// How Davidson's vectors are kept.
struct Keeping {
  int space;
  bool is_lean = false;
  bool parks_on_host = false;
};

class Planner {
 public:
  // A growing penalty makes its own hints. Restarts keep a root's Ritz vector and its predecessor, and then it needs
  // room for a correction.
  explicit Planner(const MemoryRequest& request)
      : request_(request),
        roots_(request.search.roots),
        followed_(request.search.followed(request.has_target ? roots_ : request.hints)) {}

  /// Where memory is no concern.
  [[nodiscard]] Keeping roomy(const Footprint& footprint) const {
    return {request_.search_space > 0 ? std::max(request_.search_space, 3 * followed_)
                                      : 3 * followed_ + spare_vectors(footprint) + (roots_ - 1)};
  }

  /// Shrinks the blueprint for as long as that may lead to a faster plan, and tells how that keeps its vectors. If
  /// nothing fits, the blueprint ends at its smallest.
  [[nodiscard]] std::optional<Keeping> fastest(Blueprint& blueprint, Index budget) const {
    std::optional<Keeping> best;
    double best_cost = HUGE_VAL;
    for (bool may_gain = true; may_gain; may_gain = may_gain && blueprint.shrink()) {
      const Footprint footprint = blueprint.footprint();
      may_gain = false;
      for (const Keeping& keeping : choices(footprint)) {
        if (cost(footprint, keeping) >= best_cost) continue;
        if (plan(footprint, keeping).total_bytes() > budget) {
          may_gain = true;
        } else {
          best = keeping;
          best_cost = cost(footprint, keeping);
        }
      }
    }
    return best;
  }

  [[nodiscard]] Index least_bytes(const Footprint& footprint) const {
    Index least = std::numeric_limits<Index>::max();
    for (const Keeping& keeping : choices(footprint)) least = std::min(least, plan(footprint, keeping).total_bytes());
    return least;
  }

  [[nodiscard]] Plan plan(const Footprint& footprint, const Keeping& keeping) const {
    // A screen keeps its eigenvectors, and needs two more matrices while it is diagonalized.
    const Index screened = screen_size(request_.search, request_.dimension);
    const Index screens = 3 * number * screened * std::min(screened * footprint.sectors, request_.dimension);

    Plan plan;
    plan.backend = request_.on_gpu ? "gpu" : "cpu";
    plan.engine = footprint.engine;
    plan.distribution = distribution_name();
    plan.grid = request_.grid;
    plan.sectors = footprint.sectors;
    plan.search_space = keeping.space;
    plan.panels = footprint.panels;
    plan.mixed_precision = footprint.mixed_precision;
    plan.lean_vectors = keeping.is_lean;
    plan.parks_on_host = keeping.parks_on_host;
    plan.vector_bytes = vector_bytes(footprint, keeping);
    plan.panel_bytes = footprint.panel_bytes;
    plan.table_bytes = footprint.table_bytes + request_.device_bytes;
    plan.host_bytes = footprint.host_bytes + request_.host_bytes + screens;
    plan.traffic_bytes = footprint.traffic_bytes;
    plan.multiply_adds = footprint.multiply_adds;
    return plan;
  }

 private:
  static constexpr Index number = sizeof(double);

  [[nodiscard]] int spare_vectors(const Footprint& footprint) const {
    if (footprint.vector_length < tuning::short_search_vector) {
      return request_.on_gpu && followed_ == 1 ? tuning::spare_vectors_to_run_ahead : tuning::spare_short_vectors;
    }
    return footprint.sectors > 1 ? tuning::spare_vectors_with_symmetry : tuning::spare_long_vectors;
  }

  [[nodiscard]] bool parks(const Footprint& footprint) const {
    return footprint.sectors > 1 && !request_.search.one_sector;
  }

  /// --max_memory counts the host's memory too, so parking there gains nothing under it.
  [[nodiscard]] std::vector<Keeping> choices(const Footprint& footprint) const {
    const bool may_be_lean = request_.may_be_lean && !request_.has_target && footprint.takes_lean_vectors;
    std::vector<Keeping> all;
    for (int space = roomy(footprint).space; space >= 3 * followed_; --space) {
      all.push_back({space});
      if (!may_be_lean || space > max_lean_vectors) continue;
      all.push_back({space, true});
      if (parks(footprint) && request_.on_gpu && request_.max_memory == 0) all.push_back({space, true, true});
    }
    return all;
  }

  [[nodiscard]] Index vector_bytes(const Footprint& footprint, const Keeping& keeping) const {
    const Index length = footprint.vector_length;
    if (keeping.is_lean) {
      const Index parked = parks(footprint) && !keeping.parks_on_host ? roots_ * Index{sizeof(float)} : 0;
      return (LeanStore::bytes_per_element(followed_, keeping.space) + parked) * length +
             LeanOperator::slab_for(length) * Index{sizeof(double) + sizeof(float)};
    }
    const int kept_states = roots_ * (request_.hints == 0 ? 1 : 2);  // Of a weaker penalty, and as given.
    return (2 * keeping.space + 1 + roots_ + (request_.has_target ? Penalty::extra_vectors + kept_states : 0)) *
           length * number;
  }

  /// Per product of a solve with room to spare, in the unit of Footprint::cost. A search space that is the user's
  /// shrinks last.
  [[nodiscard]] double cost(const Footprint& footprint, const Keeping& keeping) const {
    const auto length = static_cast<double>(footprint.vector_length);
    const int most = roomy(footprint).space;
    const double loss = request_.search_space > 0 ? 1e3 : tuning::products_of_least_space;
    const double products = (1 + loss * 3 * followed_ * (1.0 / keeping.space - 1.0 / most)) *
                            (keeping.is_lean ? tuning::products_of_lean_vectors : 1);
    const double passes =
        keeping.is_lean ? tuning::lean_step_bytes(request_.on_gpu) * keeping.space : tuning::step_bytes * most;
    return products * (footprint.cost + passes * length) + (keeping.parks_on_host ? tuning::parking_bytes * length : 0);
  }

  const MemoryRequest& request_;
  int roots_;
  int followed_;
};

/// The advice for a problem that needs `needed` bytes per rank.
std::string remedy(MemoryRequest request, const BlueprintMaker& for_grid, Index needed, Index budget) {
  constexpr double most_ranks = 1 << 20;
  const Index unshared = request.host_bytes + request.device_bytes;
  double ranks = request.grid.alpha * request.grid.beta;
  for (int attempt = 0; attempt < 8 && unshared < budget; ++attempt) {
    const double at_least = ranks * static_cast<double>(needed) / static_cast<double>(budget);
    ranks = std::exp2(std::ceil(std::log2(at_least)));
    if (ranks > most_ranks) break;
    request.grid = complete_grid({}, static_cast<int>(ranks));
    const std::unique_ptr<Blueprint> blueprint = for_grid(request.grid);
    const Planner planner(request);
    if (planner.fastest(*blueprint, budget)) return fmt::format("{} ranks with as much memory each would do", ranks);
    needed = planner.least_bytes(blueprint->footprint());
  }
  return fmt::format("more ranks would not help, as each holds {} of coefficients and basis", readable(unshared));
}

}  // namespace

MemoryPlan plan_memory(Blueprint& blueprint, const MemoryRequest& request,
                       const std::function<Index()>& available_bytes, const BlueprintMaker& for_grid) {
  const Planner planner(request);
  const Plan roomy = planner.plan(blueprint.footprint(), planner.roomy(blueprint.footprint()));
  if (request.max_memory == 0 && roomy.total_bytes() <= tuning::bytes_that_fit_anywhere) return {roomy};

  // What is free on a GPU need not hold the host's part, and on the CPU most of that part has been taken already.
  Index budget = available_bytes() + roomy.host_bytes;
  if (request.max_memory > 0) budget = std::min(budget, request.max_memory);
  if (roomy.total_bytes() <= budget) return {roomy};

  const std::unique_ptr<Blueprint> trial = for_grid(request.grid);
  if (const std::optional<Keeping> keeping = planner.fastest(*trial, budget)) {
    MemoryPlan planned{planner.plan(blueprint.footprint(), *keeping)};
    while (planned.plan.total_bytes() > budget && blueprint.shrink())
      planned = {planner.plan(blueprint.footprint(), *keeping), true};
    return planned;
  }
  const Index needed = planner.least_bytes(trial->footprint());
  throw MemoryError(fmt::format("a basis of {} needs at least {} ({} bytes) per rank, but {} are available; {}",
                                request.dimension, readable(needed), needed, readable(budget),
                                remedy(request, for_grid, needed, budget)));
}

}  // namespace sbd
