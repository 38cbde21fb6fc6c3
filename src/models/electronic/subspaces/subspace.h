// What the electronic model knows of a basis. A new kind of basis implements these two interfaces, and Layout.
#pragma once

#include <memory>
#include <vector>

#include "davidson/operator.h"
#include "device/team.h"
#include "models/electronic/integrals/device_integrals.h"
#include "sbd/chemistry/density_matrices.h"
#include "sbd/chemistry/engine.h"
#include "search/memory_plan.h"
#include "space/layout.h"

namespace sbd {

/// A basis, cut into sectors and spread over a team, with the tables for its operators. Methods that make an operator
/// do not communicate. Operators must not outlive the subspace; layouts may.
class Subspace {
 public:
  virtual ~Subspace() = default;

  /// Those that are not empty.
  [[nodiscard]] virtual const std::vector<Sector>& sectors() const = 0;

  /// The number of basis functions of a sector, over all ranks.
  [[nodiscard]] virtual Index dimension(const Sector& sector) const = 0;

  [[nodiscard]] virtual std::shared_ptr<const Layout> layout(const Sector& sector) = 0;

  /// The diagonal of H alone, which costs less than hamiltonian().
  [[nodiscard]] virtual Buffer<double> diagonal(const Sector& sector) = 0;

  /// P H P without the constant term, and P S^2 P, with P the projector on the basis.
  [[nodiscard]] virtual std::unique_ptr<Operator> hamiltonian(const Sector& sector) = 0;
  [[nodiscard]] virtual std::unique_ptr<Operator> spin_square(const Sector& sector) = 0;

  /// The same, if its Footprint takes lean vectors.
  [[nodiscard]] virtual std::unique_ptr<LeanOperator> lean_hamiltonian(const Sector& /*sector*/) { return nullptr; }
  [[nodiscard]] virtual std::unique_ptr<LeanOperator> lean_spin_square(const Sector& /*sector*/) { return nullptr; }

  /// Takes up the new values of the DeviceIntegrals that it was built with, which have the same symmetry. All tables
  /// that depend only on the basis stay.
  virtual void reload_integrals() = 0;

  /// Of a normalized vector. Collective.
  [[nodiscard]] virtual DensityMatrices density_matrices(const Sector& sector, const double* vector) = 0;
};

/// The choices that shape a subspace.
struct SubspaceRequest {
  Symmetry symmetry;
  Grid grid;
  Engine engine = Engine::automatic;
  bool on_gpu = false;
  bool mixed_precision = false;
  bool needs_links = true;  ///< Those of a product serve only density matrices if one spin has a single string.

  bool operator==(const SubspaceRequest&) const = default;
};

/// For counting bytes.
inline constexpr double number_bytes = sizeof(double);

class SubspaceBlueprint : public Blueprint {
 public:
  /// Collective.
  [[nodiscard]] virtual std::unique_ptr<Subspace> build(const Team& team, const DeviceIntegrals& integrals) const = 0;
};

}  // namespace sbd
