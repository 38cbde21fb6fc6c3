#include "solver/planning.h"

#include "davidson/lean_store.h"
#include "device/tuning.h"
#include "models/electronic/densities/density_sums.h"
#include "models/electronic/integrals/energy_scale.h"
#include "models/electronic/model.h"
#include "space/products/links.h"

namespace sbd {
namespace {

bool mixed_precision_pays(const Basis& basis, const Options& options, const SubspaceRequest& request) {
  if (options.precision != Precision::mixed) return options.precision == Precision::always_mixed;
  if (options.max_products > 0 && options.max_products < tuning::mixed_precision_products * options.roots) return false;
  return (basis.is_product() ? tiled_size(basis) : basis.size()) / request.symmetry.group.irreps >=
         tuning::mixed_precision_determinants(request.on_gpu);
}

/// A GPU's copy of the integrals; the sums of density matrices, and the work arrays behind those.
Index device_bytes(const Integrals& integrals, const Options& options, bool on_gpu) {
  const Index densities = DensitySums::bytes(integrals.orbitals()) + (Index{1} << (on_gpu ? 26 : 23));
  return (on_gpu ? integrals.bytes() : 0) + (options.density_matrices ? densities : 0);
}

Index host_bytes(const Integrals& integrals, const Basis& basis, const Options& options) {
  constexpr Index number = sizeof(double);
  const Index string_weights = 2 * number * (basis.alpha().size() + basis.beta().size()) * options.roots;

  // Amplitudes are read in slabs, and those of a start are matched to determinants.
  const Index slab = (options.start.empty() ? 1 : 2) * number * std::min(basis.size(), Wavefunction::slab_size);

  const Index squared = Index{integrals.orbitals()} * integrals.orbitals();
  const Index densities = DensitySums::bytes(integrals.orbitals()) + 3 * number * squared * squared * options.roots;
  return integrals.bytes() + (basis.is_product() ? basis.bytes(1) : 0) + string_weights + slab +
         (options.density_matrices ? densities : 0);
}

}  // namespace

SearchRequest search_request(const Options& options) {
  return {.roots = options.roots,
          .one_sector = options.sector == SectorChoice::start,
          .dense_shortcut = options.dense_shortcut,
          .has_budget = options.max_products > 0,
          .seed = options.seed};
}

SubspaceRequest subspace_request(SharedIntegrals& integrals, const Basis& basis, const Options& options, bool on_gpu,
                                 int ranks) {
  SubspaceRequest request{integrals.symmetry(options), complete_grid(options.grid, ranks), options.engine, on_gpu};
  request.mixed_precision = mixed_precision_pays(basis, options, request);
  request.needs_links = couples_spins(basis) || options.density_matrices;
  return request;
}

MemoryPlan plan_solve(const Team& team, const SharedIntegrals& integrals, const Basis& basis, const Options& options,
                      const SubspaceRequest& request, SubspaceBlueprint& blueprint,
                      const std::function<Index()>& available_bytes, bool is_search) {
  const double tolerance = scaled_tolerance(options.tolerance, integrals.unit());
  const MemoryRequest memory{.search = search_request(options),
                             .dimension = basis.size(),
                             .hints = std::ssize(options.start),
                             .has_target = options.spin_square.has_value(),
                             .may_be_lean = is_search && options.precision != Precision::fp64 &&
                                            tolerance >= LeanStore::least_tolerance * integrals.unit(),
                             .on_gpu = request.on_gpu,
                             .grid = request.grid,
                             .search_space = options.search_space,
                             .max_memory = options.max_memory,
                             .device_bytes = device_bytes(integrals.host(), options, request.on_gpu),
                             .host_bytes = host_bytes(integrals.host(), basis, options)};
  MemoryPlan planned = plan_memory(blueprint, memory, available_bytes, [&](const Grid& grid) {
    SubspaceRequest wider = request;
    wider.grid = grid;
    return make_blueprint(team, basis, wider);
  });
  planned.plan.tolerance = tolerance;
  return planned;
}

}  // namespace sbd
