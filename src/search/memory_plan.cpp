#include "search/memory_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "device/tuning.h"
#include "sbd/core/error.h"
#include "search/screen.h"

namespace sbd {
namespace {

std::string readable(Index bytes) {
  const auto size = static_cast<double>(bytes);
  return size >= 1e9 ? fmt::format("{:.2f} GB", size / 1e9) : fmt::format("{:.3g} MB", size / 1e6);
}

class Planner {
 public:
  Planner(Blueprint& blueprint, const MemoryRequest& request) : blueprint_(blueprint), request_(request) {
    // A sector follows a root for each hint, and a growing penalty makes its own. Restarts keep a root's Ritz vector
    // and its predecessor, and then it needs room for a correction.
    const int roots = request.search.roots;
    least_space_ = 3 * (roots + (request.has_target ? roots : static_cast<int>(std::min<Index>(request.hints, roots))));
    space_ = request.search_space > 0 ? std::max(request.search_space, least_space_)
                                      : least_space_ + spare_vectors() + (roots - 1);
  }

  /// Shrinks, cheapest loss first, until the plan fits. False if it never does.
  bool fit(Index budget) {
    while (plan().total_bytes() > budget) {
      if (space_ <= least_space_ + 2 && blueprint_.shrink()) {
        has_shrunk_ = true;
      } else if (space_ > least_space_) {
        --space_;
      } else {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] Plan plan() const {
    constexpr Index number = sizeof(double);
    const Footprint footprint = blueprint_.footprint();
    const int roots = request_.search.roots;
    const int kept_states = roots * (request_.hints == 0 ? 1 : 2);  // Of a weaker penalty, and as given.
    const Index vectors = 2 * space_ + 1 + roots + (request_.has_target ? Penalty::extra_vectors + kept_states : 0);

    // A screen keeps its eigenvectors, and needs two more matrices while it is diagonalized.
    const Index screened = screen_size(request_.search, request_.dimension);
    const Index screens = 3 * number * screened * std::min(screened * footprint.sectors, request_.dimension);

    Plan plan;
    plan.backend = request_.on_gpu ? "gpu" : "cpu";
    plan.engine = footprint.engine;
    plan.distribution = distribution_name();
    plan.grid = request_.grid;
    plan.sectors = footprint.sectors;
    plan.search_space = space_;
    plan.panels = footprint.panels;
    plan.mixed_precision = footprint.mixed_precision;
    plan.vector_bytes = vectors * footprint.vector_length * number;
    plan.panel_bytes = footprint.panel_bytes;
    plan.table_bytes = footprint.table_bytes + request_.device_bytes;
    plan.host_bytes = footprint.host_bytes + request_.host_bytes + screens;
    plan.traffic_bytes = footprint.traffic_bytes;
    plan.multiply_adds = footprint.multiply_adds;
    return plan;
  }

  [[nodiscard]] MemoryPlan finish() const { return {plan(), has_shrunk_}; }

 private:
  [[nodiscard]] int spare_vectors() const {
    const Footprint footprint = blueprint_.footprint();
    if (footprint.vector_length < tuning::short_search_vector) {
      return request_.on_gpu && least_space_ == 3 ? tuning::spare_vectors_to_run_ahead : tuning::spare_short_vectors;
    }
    return footprint.sectors > 1 ? tuning::spare_vectors_with_symmetry : tuning::spare_long_vectors;
  }

  Blueprint& blueprint_;
  const MemoryRequest& request_;
  int least_space_ = 0;
  int space_ = 0;
  bool has_shrunk_ = false;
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
    Planner planner(*blueprint, request);
    if (planner.fit(budget)) return fmt::format("{} ranks with as much memory each would do", ranks);
    needed = planner.plan().total_bytes();
  }
  return fmt::format("more ranks would not help, as each holds {} of coefficients and basis", readable(unshared));
}

}  // namespace

MemoryPlan plan_memory(Blueprint& blueprint, const MemoryRequest& request,
                       const std::function<Index()>& available_bytes, const BlueprintMaker& for_grid) {
  Planner planner(blueprint, request);
  const Plan roomy = planner.plan();
  if (request.max_memory == 0 && roomy.total_bytes() <= tuning::bytes_that_fit_anywhere) return {roomy};

  // What is free on a GPU need not hold the host's part, and on the CPU most of that part has been taken already.
  Index budget = available_bytes() + roomy.host_bytes;
  if (request.max_memory > 0) budget = std::min(budget, request.max_memory);
  if (planner.fit(budget)) return planner.finish();
  const Index needed = planner.plan().total_bytes();
  throw MemoryError(fmt::format("a basis of {} needs at least {} ({} bytes) per rank, but {} are available; {}",
                                request.dimension, readable(needed), needed, readable(budget),
                                remedy(request, for_grid, needed, budget)));
}

}  // namespace sbd
