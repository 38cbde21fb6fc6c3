#include "davidson/device_store.h"

#include <algorithm>
#include <cmath>

#include "davidson/correction.h"
#include "device/tuning.h"
#include "device/vector_operations.h"
#include "flags/use_cuda.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// Places in the mail of a store of some capacity. Those that travel or are summed together are adjacent.
struct Mail {
  Mail(const Buffer<double>& buffer, int capacity) : sums(buffer.data() + capacity + 1), dots(sums + 2) {}
  static Index size(int capacity) { return 2 * capacity + 4; }

  /// (y, theta).
  [[nodiscard]] double* ritz(int count) const { return sums - (count + 1); }
  double* sums;
  double* dots;
};

/// Tells apart the pieces of work that a Replayer sees.
Index key(int step, int first, int second) { return (Index{step} << 32) | (Index{first} << 16) | second; }

}  // namespace

DeviceStore::DeviceStore(const Team& team, Index most_length, int capacity, bool replay, double energy_unit)
    : team_(team),
      device_(team.device()),
      capacity_(capacity),
      replay_(replay),
      energy_unit_(energy_unit),
      basis_(device_, capacity * most_length),
      images_(device_, capacity * most_length),
      host_mail_(device_.pinned_memory(), Mail::size(capacity)),
      device_mail_(zeros<double>(device_, Mail::size(capacity))),
      weights_(device_, Index{capacity + 1} * capacity) {
  if constexpr (build::use_cuda) {
    if (replay) run_ahead_ = make_run_ahead(device_, basis_.data(), images_.data(), capacity, energy_unit);
  }
}

void DeviceStore::reset(Operator& hamiltonian) {
  hamiltonian_ = &hamiltonian;
  length_ = hamiltonian.size();
  replayer_ = replay_ ? device_.make_replayer(tuning::runs_before_capture) : std::make_unique<Replayer>();
  if (run_ahead_) run_ahead_->reset(hamiltonian);
}

void DeviceStore::drop_run() {
  if (run_ahead_) run_ahead_->drop();
}

// Classical Gram-Schmidt, t <- (t - V V^T t) / norm, as two GEMVs with one allreduce between them. The norm follows
// from the same dot products, and the weights never leave the device. The second GEMV waits until the vector is known
// to be needed, and then runs while the host queues the product.
void DeviceStore::queue_weights(int j) {
  const Mail mail(device_mail_, capacity_);
  device_.dots({basis_.data(), length_, j + 1}, vector(j), mail.dots);
  team_.sum(mail.sums, j + 3);
  gram_schmidt_weights(device_, j, team_.copy_weight(), mail.sums, weights_.data(), Mail(host_mail_, capacity_).sums);
}

void DeviceStore::queue_subtraction(int j) { device_.combine({basis_.data(), length_, j}, weights_.data(), vector(j)); }

bool DeviceStore::lost_little(int j) const {
  const Eigen::VectorXd dots = team_.copy_weight() * Eigen::VectorXd::Map(Mail(host_mail_, capacity_).dots, j + 1);
  return GramSchmidt{dots[j], dots.head(j).squaredNorm()}.loses_little();
}

bool DeviceStore::orthonormalize(int j) {
  queue_weights(j);
  if (j > 0) device_.synchronize();  // The first vector is only normalized, so there is nothing to wait for.
  return keep_correction(j);
}

bool DeviceStore::keep_correction(int j) {
  if (run_ahead_ && run_ahead_->running()) return true;
  const Phase phase("orthogonalize");
  queue_subtraction(j);
  if (j == 0 || lost_little(j)) return true;
  queue_weights(j);
  device_.synchronize();
  if (!lost_little(j)) return false;
  queue_subtraction(j);
  return true;
}

Residual DeviceStore::correct(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta, int j,
                              const std::optional<StepForecast>& forecast) {
  if (run_ahead_ && forecast) {
    if (const std::optional<Residual> found = run_ahead_->correct(projection, y, theta, *forecast)) return *found;
  }
  drop_run();
  const auto size = static_cast<int>(y.size());
  const Mail host(host_mail_, capacity_);
  const Mail mail(device_mail_, capacity_);
  std::copy_n(y.data(), size, host.ritz(size));
  host.ritz(size)[size] = theta;
  std::fill_n(host.sums, 2, 0);
  replayer_->run(key(1, size, j), [&] {
    {
      const Phase phase("residual");
      pass_on(device_, host.ritz(size), size + 3, mail.ritz(size));
      precondition_residual(device_, {basis_.data(), length_, size}, images_.data(), hamiltonian_->diagonal(),
                            energy_unit_, mail.ritz(size), vector(j), mail.sums);
    }
    const Phase phase("orthogonalize");
    queue_weights(j);
  });
  device_.synchronize();
  const double weight = team_.copy_weight();
  return {std::sqrt(weight * host.sums[0]), weight * host.sums[1], weight * host.dots[j]};
}

Eigen::VectorXd DeviceStore::multiply(int j, Accuracy accuracy) {
  const double* dots = run_ahead_ ? run_ahead_->multiply(accuracy) : nullptr;
  if (dots != nullptr) return count_product(accuracy, dots, j + 1);
  return multiply_and_project(j, accuracy, {images_.data(), length_, j + 1}, vector(j));
}

Eigen::VectorXd DeviceStore::refresh(int j, int count) {
  drop_run();
  return multiply_and_project(j, Accuracy::fp64, {basis_.data(), length_, count}, image(j));
}

// W_j = H V_j, and then partners^T probe.
Eigen::VectorXd DeviceStore::multiply_and_project(int j, Accuracy accuracy, const Vectors& partners,
                                                  const double* probe) {
  const Mail host(host_mail_, capacity_);
  const Mail mail(device_mail_, capacity_);
  const int step = (accuracy == Accuracy::fp64 ? 2 : 4) + (probe == image(j) ? 1 : 0);
  replayer_->run(key(step, j, partners.count), [&] {
    {
      const Phase phase(product_phase(accuracy));
      hamiltonian_->apply(vector(j), image(j), accuracy);
    }
    const Phase phase("project");
    if (team_.all().size() == 1 && length_ <= tuning::short_vector) return device_.dots(partners, probe, host.dots);
    device_.dots(partners, probe, mail.dots);
    team_.sum(mail.dots, partners.count);
    pass_on(device_, mail.dots, partners.count, host.dots);
  });
  device_.synchronize();
  return count_product(accuracy, host.dots, partners.count);
}

Eigen::VectorXd DeviceStore::count_product(Accuracy accuracy, const double* dots, int count) {
  ResidentStore::count(*hamiltonian_, accuracy);
  return team_.copy_weight() * Eigen::VectorXd::Map(dots, count);
}

void DeviceStore::rotate(const Eigen::MatrixXd& q) {
  drop_run();
  recombine(device_, {basis_.data(), images_.data()}, length_, {q.data(), static_cast<std::size_t>(q.size())},
            static_cast<int>(q.cols()), weights_.data());
}

Buffer<double> DeviceStore::form(const Eigen::VectorXd& y) {
  std::vector<double> weights(y.begin(), y.end());
  weights.push_back(1);
  copy(device_, weights.data(), std::ssize(weights), weights_.data());
  Buffer<double> result = zeros<double>(device_, length_);
  device_.combine({basis_.data(), length_, static_cast<int>(y.size())}, weights_.data(), result.data());
  return result;
}

}  // namespace sbd
