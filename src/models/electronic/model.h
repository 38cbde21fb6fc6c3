#pragma once

#include <memory>
#include <vector>

#include "models/electronic/subspaces/subspace.h"
#include "sbd/basis/wavefunction.h"
#include "search/hint.h"
#include "search/target_search.h"

namespace sbd {

/// Electrons in orbitals, within selected determinants. A sector's basis functions are its determinants |a b> or, under
/// spin flip, the normalized |a b> + flip |b a>.
class ElectronicModel final : public Model {
 public:
  /// The team and the integrals must outlive it. It does not communicate.
  ElectronicModel(const Team& team, const DeviceIntegrals& integrals, Basis basis, PointGroup group,
                  std::unique_ptr<Subspace> subspace);

  [[nodiscard]] int sectors() const override { return static_cast<int>(layouts_.size()); }
  [[nodiscard]] std::string name(int sector) const override { return symmetry_of(sector).name(); }
  [[nodiscard]] Index dimension(int sector) const override { return subspace_->dimension(symmetry_of(sector)); }
  [[nodiscard]] Index length(int sector) const override { return layouts_[sector]->size(); }
  [[nodiscard]] double energy_unit() const override { return energy_unit_; }
  [[nodiscard]] Buffer<double> diagonal(int sector) override { return subspace_->diagonal(symmetry_of(sector)); }
  [[nodiscard]] std::unique_ptr<Operator> make_operator(int sector) override;
  [[nodiscard]] std::unique_ptr<LeanOperator> make_lean_operator(int sector) override {
    return subspace_->lean_hamiltonian(symmetry_of(sector));
  }
  [[nodiscard]] Eigen::MatrixXd elements(int sector, std::span<const Label> labels) const override;
  [[nodiscard]] std::vector<std::optional<Label>> labels(int sector, std::span<const Index> elements) const override;
  void add(int sector, std::span<const Label> labels, std::span<const double> coefficients,
           double* vector) const override;
  void randomize(int sector, std::uint32_t seed, double* vector) const override;

  [[nodiscard]] const Team& team() const { return team_; }
  [[nodiscard]] const Integrals& integrals() const { return integrals_.host(); }
  [[nodiscard]] const Basis& basis() const { return basis_; }
  [[nodiscard]] Subspace& subspace() const { return *subspace_; }
  [[nodiscard]] const Sector& symmetry_of(int sector) const { return subspace_->sectors()[sector]; }
  [[nodiscard]] const Layout& layout(int sector) const { return *layouts_[sector]; }

  /// See Subspace::reload_integrals().
  void reload_integrals();

  /// For restricted integrals. It refers to this model.
  [[nodiscard]] Target spin_target(double spin_square);

  /// From a wavefunction over any basis of the same system. It refers to this model. Collective.
  [[nodiscard]] Hint hint(std::shared_ptr<const Wavefunction> wavefunction) const;

  /// The vector of a pair, which may outlive this model.
  [[nodiscard]] std::shared_ptr<const Wavefunction> amplitudes(const Eigenpair& pair) const;

  /// A wavefunction over this basis with its energy and residual, unless it lies in several sectors. Collective.
  [[nodiscard]] std::optional<Eigenpair> evaluate(std::shared_ptr<const Wavefunction> wavefunction);

  /// H x, with the constant term, for the part of x that lies in the basis. Collective.
  [[nodiscard]] std::shared_ptr<const Wavefunction> apply(std::shared_ptr<const Wavefunction> x);

 private:
  class SpinSquare final : public Observable {
   public:
    explicit SpinSquare(const ElectronicModel& model) : model_(model) {}
    [[nodiscard]] std::unique_ptr<Operator> make_operator(int sector) override;
    [[nodiscard]] Eigen::MatrixXd elements(int sector, std::span<const Label> labels) const override;

   private:
    const ElectronicModel& model_;
  };

  const Team& team_;
  const DeviceIntegrals& integrals_;
  Basis basis_;
  PointGroup group_;
  double energy_unit_;
  std::unique_ptr<Subspace> subspace_;
  std::vector<std::shared_ptr<const Layout>> layouts_;
  SpinSquare spin_square_{*this};
};

/// That of a product or of a list, as the basis is. The team counts the determinants of a list, for whatever grid the
/// request has, and must outlive the blueprint. Collective.
std::unique_ptr<SubspaceBlueprint> make_blueprint(const Team& team, const Basis& basis, const SubspaceRequest& request);

}  // namespace sbd
