// What the solver knows of a basis. A new kind of basis implements these two interfaces, and Layout.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sbd/basis/layout.h"
#include "sbd/chemistry/density_matrices.h"
#include "sbd/chemistry/device_integrals.h"
#include "sbd/hamiltonian/engine.h"
#include "sbd/hamiltonian/operator.h"
#include "sbd/linalg/team.h"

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

  /// Of a normalized vector. Collective.
  [[nodiscard]] virtual DensityMatrices density_matrices(const Sector& sector, const double* vector) = 0;
};

/// What the busiest rank needs for a subspace.
struct Footprint {
  std::string engine;
  int sectors = 1;
  int panels = 1;
  Index vector_length = 0;  ///< Of the longest sector.
  Index panel_bytes = 0;
  Index largest_panel_bytes = 0;  ///< Of one panel of a product basis, without its messages.
  Index table_bytes = 0;
  Index traffic_bytes = 0;
  double multiply_adds = 0;
  Index host_bytes = 0;  ///< Of what stays on the host with any back end.
};

/// The choices that shape a subspace.
struct Setting {
  Symmetry symmetry;
  Grid grid;
  Engine engine = Engine::automatic;
  bool on_gpu = false;
  bool mixed_precision = false;
};

/// A subspace before anything large is allocated. All ranks make the same one.
class Blueprint {
 public:
  virtual ~Blueprint() = default;

  [[nodiscard]] virtual Footprint footprint() const = 0;

  /// Gives up some speed for memory. False if there is nothing left to give.
  virtual bool shrink() = 0;

  /// Does not communicate.
  [[nodiscard]] virtual std::unique_ptr<Subspace> build(const Team& team, const DeviceIntegrals& integrals) const = 0;
};

}  // namespace sbd
