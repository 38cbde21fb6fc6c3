#include "sbd/solver/memory_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sbd/chemistry/density_sums.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"
#include "sbd/hamiltonian/list_subspace.h"
#include "sbd/hamiltonian/product_subspace.h"
#include "sbd/solver/screen.h"
#include "sbd/solver/spin_penalty.h"

namespace sbd {
namespace {

constexpr Index fits_anywhere = Index{1} << 28;

std::string readable(Index bytes) {
  const auto size = static_cast<double>(bytes);
  return size >= 1e9 ? fmt::format("{:.2f} GB", size / 1e9) : fmt::format("{:.3g} MB", size / 1e6);
}

class Planner {
 public:
  Planner(const Integrals& integrals, const Basis& basis, const Options& options, const Setting& setting)
      : integrals_(integrals),
        basis_(basis),
        options_(options),
        setting_(setting),
        blueprint_(basis.is_product() ? make_product_blueprint(basis, setting) : make_list_blueprint(basis, setting)) {
    // Restarts keep a root's Ritz vector and its predecessor, and then it needs room for a correction.
    least_space_ = 3 * (options.roots + most_hints(options));

    // A larger space saves few products and costs more passes over memory, which only short vectors do not feel.
    const Footprint footprint = blueprint_->footprint();
    const int for_short = setting.on_gpu && least_space_ == 3 ? 11 : 9;  // A GPU runs ahead in up to 14 vectors.
    const int extra = footprint.vector_length < 200'000 ? for_short : footprint.sectors > 1 ? 5 : 2;
    space_ = options.search_space > 0 ? std::max(options.search_space, least_space_)
                                      : least_space_ + extra + (options.roots - 1);
  }

  /// Shrinks, cheapest loss first, until the plan fits. False if it never does.
  bool fit(Index budget) {
    while (plan().total_bytes() > budget) {
      if (space_ > least_space_ + 2 || !blueprint_->shrink()) {
        if (space_ == least_space_) return false;
        --space_;
      }
    }
    return true;
  }

  [[nodiscard]] Plan plan() const {
    const Footprint footprint = blueprint_->footprint();
    const int kept_states = options_.roots * (options_.start.empty() ? 1 : 2);  // Of a weaker penalty, and as given.
    const int penalty_vectors = options_.spin_square ? SpinPenalty::extra_vectors + kept_states : 0;
    const Index vectors = 2 * space_ + 1 + options_.roots + penalty_vectors;
    Plan plan;
    plan.backend = setting_.on_gpu ? "gpu" : "cpu";
    plan.engine = footprint.engine;
    plan.distribution = distribution_name();
    plan.grid = setting_.grid;
    plan.sectors = footprint.sectors;
    plan.search_space = space_;
    plan.panels = footprint.panels;
    plan.mixed_precision = setting_.mixed_precision && footprint.engine.starts_with("factored");
    plan.vector_bytes = vectors * footprint.vector_length * Index{sizeof(double)};
    plan.panel_bytes = footprint.panel_bytes;
    plan.table_bytes = footprint.table_bytes + (setting_.on_gpu ? integrals_.bytes() : 0) + density_bytes();
    plan.host_bytes = host_bytes(footprint);
    plan.traffic_bytes = footprint.traffic_bytes;
    plan.multiply_adds = footprint.multiply_adds;
    return plan;
  }

  MemoryPlan finish() {
    Plan chosen = plan();
    return {std::move(blueprint_), std::move(chosen)};
  }

 private:
  /// Their sums, and the work arrays behind those.
  [[nodiscard]] Index density_bytes() const {
    if (!options_.density_matrices) return 0;
    return DensitySums::bytes(integrals_.orbitals()) + (Index{1} << (setting_.on_gpu ? 26 : 23));
  }

  [[nodiscard]] Index host_bytes(const Footprint& footprint) const {
    constexpr Index number = sizeof(double);
    const Index strings = basis_.alpha().size() + basis_.beta().size();
    const Index string_weights = 2 * number * strings * options_.roots;

    // Amplitudes are read in slabs, and those of a start are matched to determinants.
    const Index slab = (options_.start.empty() ? 1 : 2) * number * std::min(basis_.size(), Wavefunction::slab_size);

    // A screen keeps its eigenvectors, and needs two more matrices while it is diagonalized.
    const Index screened = screen_size(options_, basis_.size());
    const Index screens = 3 * number * screened * std::min(screened * footprint.sectors, basis_.size());

    const Index squared = Index{integrals_.orbitals()} * integrals_.orbitals();
    const Index densities = DensitySums::bytes(integrals_.orbitals()) + 3 * number * squared * squared * options_.roots;
    return integrals_.bytes() + basis_.bytes() + footprint.host_bytes + string_weights + slab + screens +
           (options_.density_matrices ? densities : 0);
  }

  const Integrals& integrals_;
  const Basis& basis_;
  const Options& options_;
  Setting setting_;
  std::unique_ptr<Blueprint> blueprint_;
  int least_space_ = 0;
  int space_ = 0;
};

/// The advice for a problem that needs `needed` bytes per rank.
std::string remedy(const Integrals& integrals, const Basis& basis, const Options& options, Setting setting,
                   Index needed, Index budget) {
  if (integrals.bytes() > budget) {
    return fmt::format("the integrals alone take {} on every rank", readable(integrals.bytes()));
  }
  constexpr double most_ranks = 1 << 20;
  double ranks = setting.grid.alpha * setting.grid.beta;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const double at_least = ranks * static_cast<double>(needed) / static_cast<double>(budget);
    ranks = std::exp2(std::ceil(std::log2(at_least)));
    if (ranks > most_ranks) break;
    setting.grid = complete_grid({}, static_cast<int>(ranks));
    Planner planner(integrals, basis, options, setting);
    if (planner.fit(budget)) return fmt::format("{} ranks with as much memory each would do", ranks);
    needed = planner.plan().total_bytes();
  }
  return "more ranks would not help; each needs more memory";
}

}  // namespace

int most_hints(const Options& options) {
  const Index offered = options.spin_square ? options.roots : std::ssize(options.start);  // A penalty restarts itself.
  return static_cast<int>(std::min<Index>(offered, options.roots));
}

MemoryPlan plan_memory(const Integrals& integrals, const Basis& basis, const Options& options, const Setting& setting,
                       const std::function<Index()>& available_bytes) {
  const Phase phase("plan");
  Planner planner(integrals, basis, options, setting);
  const Plan roomy = planner.plan();
  if (options.max_memory == 0 && roomy.total_bytes() <= fits_anywhere) return planner.finish();

  // What is free on a GPU need not hold the host's part, and on the CPU most of that part has been taken already.
  Index budget = available_bytes() + roomy.host_bytes;
  if (options.max_memory > 0) budget = std::min(budget, options.max_memory);
  if (!planner.fit(budget)) {
    const Index needed = planner.plan().total_bytes();
    throw MemoryError(fmt::format("{} determinants need at least {} ({} bytes) per rank, but {} are available; {}",
                                  basis.size(), readable(needed), needed, readable(budget),
                                  remedy(integrals, basis, options, setting, needed, budget)));
  }
  return planner.finish();
}

}  // namespace sbd
