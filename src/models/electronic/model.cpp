#include "models/electronic/model.h"

#include <numbers>

#include "device/vector_operations.h"
#include "models/electronic/integrals/energy_scale.h"
#include "models/electronic/subspaces/list_subspace.h"
#include "models/electronic/subspaces/product_subspace.h"
#include "space/projection.h"

namespace sbd {
namespace {

Determinant determinant_of(Label label) {
  return {static_cast<std::int32_t>(label / max_strings), static_cast<std::int32_t>(label % max_strings)};
}

/// The basis function of a determinant is norm (|a b> + flip |b a>).
double norm_of(const Sector& sector, Determinant determinant) {
  return determinant.alpha == determinant.beta || sector.flip == 0 ? 0.5 : std::numbers::sqrt2 / 2;
}

/// The matrix of an operator, given its element(bra alpha, bra beta, ket alpha, ket beta) between determinants.
template <class Rule>
Eigen::MatrixXd matrix_of(const Basis& basis, const Sector& sector, std::span<const Label> labels, Rule element) {
  const StringTable alpha{basis.alpha().words().data(), basis.alpha().words_per_string()};
  const StringTable beta{basis.beta().words().data(), basis.beta().words_per_string()};
  const Index size = std::ssize(labels);
  Eigen::MatrixXd matrix(size, size);
#pragma omp taskloop default(shared) grainsize(6)  // For the threads that have no sector of their own.
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Determinant bra = determinant_of(labels[i]);
      const Determinant ket = determinant_of(labels[j]);
      double value = element(alpha[bra.alpha], beta[bra.beta], alpha[ket.alpha], beta[ket.beta]);
      if (sector.flip != 0) {
        value += sector.flip * element(alpha[bra.alpha], beta[bra.beta], alpha[ket.beta], beta[ket.alpha]);
        value *= 2 * norm_of(sector, bra) * norm_of(sector, ket);
      }
      matrix(i, j) = matrix(j, i) = value;
    }
  }
  return matrix;
}

}  // namespace

ElectronicModel::ElectronicModel(const Team& team, const DeviceIntegrals& integrals, Basis basis, PointGroup group,
                                 std::unique_ptr<Subspace> subspace)
    : team_(team),
      integrals_(integrals),
      basis_(std::move(basis)),
      group_(std::move(group)),
      energy_unit_(sbd::energy_unit(integrals.host())),
      subspace_(std::move(subspace)) {
  for (const Sector& sector : subspace_->sectors()) layouts_.push_back(subspace_->layout(sector));
}

void ElectronicModel::reload_integrals() {
  energy_unit_ = sbd::energy_unit(integrals());
  subspace_->reload_integrals();
}

std::unique_ptr<Operator> ElectronicModel::make_operator(int sector) {
  return subspace_->hamiltonian(symmetry_of(sector));
}

Eigen::MatrixXd ElectronicModel::elements(int sector, std::span<const Label> labels) const {
  const IntegralsView view = view_of(integrals());
  return matrix_of(basis_, symmetry_of(sector), labels,
                   [&](const auto&... strings) { return view.element(strings...); });
}

std::unique_ptr<Operator> ElectronicModel::SpinSquare::make_operator(int sector) {
  return model_.subspace_->spin_square(model_.symmetry_of(sector));
}

Eigen::MatrixXd ElectronicModel::SpinSquare::elements(int sector, std::span<const Label> labels) const {
  return matrix_of(model_.basis_, model_.symmetry_of(sector), labels,
                   [](const auto&... strings) { return spin_square_element(strings...); });
}

std::vector<std::optional<Label>> ElectronicModel::labels(int sector, std::span<const Index> elements) const {
  std::vector<std::optional<Label>> labels;
  for (const std::optional<Determinant>& found : layouts_[sector]->determinants(team_.device(), elements)) {
    labels.push_back(found ? std::optional(found->alpha * max_strings + found->beta) : std::nullopt);
  }
  return labels;
}

// The projection of |a b> on its basis function has the coefficient 1 / (2 norm).
void ElectronicModel::add(int sector, std::span<const Label> labels, std::span<const double> coefficients,
                          double* vector) const {
  std::vector<Determinant> determinants;
  std::vector<double> amplitudes;
  for (std::size_t k = 0; k < labels.size(); ++k) {
    determinants.push_back(determinant_of(labels[k]));
    amplitudes.push_back(2 * norm_of(symmetry_of(sector), determinants.back()) * coefficients[k]);
  }
  Device& device = team_.device();
  layouts_[sector]->add(device, mirror(device, determinants).data(), mirror(device, amplitudes).data(),
                        std::ssize(labels), vector);
}

void ElectronicModel::randomize(int sector, std::uint32_t seed, double* vector) const {
  layouts_[sector]->randomize(team_.device(), seed, vector);
}

Target ElectronicModel::spin_target(double spin_square) {
  const int alpha = basis_.alpha().electrons();
  const int beta = basis_.beta().electrons();
  const int most_unpaired = std::min(alpha + beta, 2 * basis_.orbitals() - alpha - beta);
  std::vector<double> eigenvalues;
  for (int unpaired = std::abs(alpha - beta); unpaired <= most_unpaired; unpaired += 2) {
    eigenvalues.push_back(unpaired * (unpaired + 2) / 4.0);
  }
  return {spin_square_, "S^2", spin_square, std::move(eigenvalues), spectral_width(integrals(), alpha + beta)};
}

Hint ElectronicModel::hint(std::shared_ptr<const Wavefunction> wavefunction) const {
  const auto projection = std::make_shared<Projection>(team_, basis_, group_, std::move(wavefunction));
  return [this, projection](int sector, double* vector) {
    if (projection->irrep_share(symmetry_of(sector).irrep) <= least_share) return 0.0;
    return projection->add_to(*layouts_[sector], vector);
  };
}

std::shared_ptr<const Wavefunction> ElectronicModel::amplitudes(const Eigenpair& pair) const {
  const ResidentWavefunction::Part part{symmetry_of(pair.sector), layouts_[pair.sector], pair.vector};
  return std::make_shared<ResidentWavefunction>(basis_, group_, team_, std::vector{part}, true);
}

std::shared_ptr<const Wavefunction> ElectronicModel::apply(std::shared_ptr<const Wavefunction> x) {
  Device& device = team_.device();
  const Projection projection(team_, basis_, group_, std::move(x));
  std::vector<ResidentWavefunction::Part> parts;
  for (int sector = 0; sector < sectors(); ++sector) {
    if (projection.irrep_share(symmetry_of(sector).irrep) == 0 && sector > 0) continue;
    std::unique_ptr<Operator> hamiltonian;
    Buffer<double> source;
    Buffer<double> image;
    team_.host()->run_together([&] {
      hamiltonian = make_operator(sector);
      source = zeros<double>(device, length(sector));
      image = {device, length(sector)};
    });
    projection.add_to(*layouts_[sector], source.data());
    hamiltonian->apply(source.data(), image.data(), Accuracy::fp64);
    scale_and_add(device, image.size(), integrals().constant(), source.data(), 1, image.data());
    parts.push_back({symmetry_of(sector), layouts_[sector], std::make_shared<Buffer<double>>(std::move(image))});
  }
  return std::make_shared<ResidentWavefunction>(basis_, group_, team_, std::move(parts), false);
}

std::optional<Eigenpair> ElectronicModel::evaluate(std::shared_ptr<const Wavefunction> wavefunction) {
  Device& device = team_.device();
  const Hint project = hint(std::move(wavefunction));
  for (int sector = 0; sector < sectors(); ++sector) {
    const Index size = length(sector);
    Buffer<double> x;
    team_.host()->run_together([&] { x = zeros<double>(device, size); });
    if (project(sector, x.data()) < 1 - 1e-12) continue;
    std::unique_ptr<Operator> hamiltonian;
    Buffer<double> r;
    team_.host()->run_together([&] {
      hamiltonian = make_operator(sector);
      r = {device, size};
    });
    scale_and_add(device, size, 0, x.data(), 1 / std::sqrt(team_.dot(x.data(), x.data(), size)), x.data());
    hamiltonian->apply(x.data(), r.data(), Accuracy::fp64);
    const double energy = team_.dot(x.data(), r.data(), size);
    scale_and_add(device, size, -energy, x.data(), 1, r.data());
    return Eigenpair{energy, std::sqrt(team_.dot(r.data(), r.data(), size)), sector,
                     std::make_shared<Buffer<double>>(std::move(x))};
  }
  return std::nullopt;
}

std::unique_ptr<SubspaceBlueprint> make_blueprint(const Team& team, const Basis& basis,
                                                  const SubspaceRequest& request) {
  return basis.is_product() ? make_product_blueprint(basis, request) : make_list_blueprint(team, basis, request);
}

}  // namespace sbd
