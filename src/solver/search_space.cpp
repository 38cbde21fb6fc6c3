#include "sbd/solver/search_space.h"

#include <algorithm>
#include <cmath>

#include "sbd/core/phase.h"
#include "sbd/linalg/vector_operations.h"
#include "sbd/solver/correction.h"

namespace sbd {
namespace {

/// Places in the mail of a space of some capacity. Those that travel or are summed together are adjacent.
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

SearchSpace::SearchSpace(const Team& team, Index most_length, int capacity, bool replay, double energy_unit)
    : team_(team),
      device_(team.device()),
      replay_(replay),
      energy_unit_(energy_unit),
      basis_(device_, capacity * most_length),
      images_(device_, capacity * most_length),
      host_mail_(device_.pinned_memory(), Mail::size(capacity)),
      device_mail_(zeros<double>(device_, Mail::size(capacity))),
      weights_(device_, Index{capacity + 1} * capacity),
      projection_(capacity, capacity),
      noise_(capacity) {
  if constexpr (build::use_cuda) {
    if (replay) run_ahead_ = make_run_ahead(device_, basis_.data(), images_.data(), capacity, energy_unit);
  }
}

void SearchSpace::reset(Operator& hamiltonian) {
  hamiltonian_ = &hamiltonian;
  length_ = hamiltonian.size();
  size_ = pending_ = 0;
  constexpr int plain_runs = 12;  // Measured: a capture costs what about so many replays save.
  replayer_ = replay_ ? device_.make_replayer(plain_runs) : std::make_unique<Replayer>();
  if (run_ahead_) run_ahead_->reset(hamiltonian);
}

void SearchSpace::drop_run() {
  if (run_ahead_) run_ahead_->drop();
}

double* SearchSpace::blank() {
  zero(device_, vector(filled()), length_);
  return vector(filled());
}

// Classical Gram-Schmidt, t <- (t - V V^T t) / norm, as two GEMVs with one allreduce between them. The norm follows
// from the same dot products, and the weights never leave the device. The second GEMV waits until the vector is known
// to be needed, and then runs while the host queues the product.
void SearchSpace::queue_weights() {
  const Mail mail(device_mail_, capacity());
  const int count = filled();
  device_.dots({basis_.data(), length_, count + 1}, vector(count), mail.dots);
  team_.sum(mail.sums, count + 3);
  gram_schmidt_weights(device_, count, team_.copy_weight(), mail.sums, weights_.data(),
                       Mail(host_mail_, capacity()).sums);
}

void SearchSpace::queue_subtraction() {
  device_.combine({basis_.data(), length_, filled()}, weights_.data(), vector(filled()));
}

bool SearchSpace::lost_little() const {
  const Eigen::VectorXd dots =
      team_.copy_weight() * Eigen::VectorXd::Map(Mail(host_mail_, capacity()).dots, filled() + 1);
  return GramSchmidt{dots[filled()], dots.head(filled()).squaredNorm()}.loses_little();
}

bool SearchSpace::append() {
  queue_weights();
  if (filled() > 0) device_.synchronize();  // The first vector is only normalized, so there is nothing to wait for.
  return append_correction();
}

bool SearchSpace::append_correction() {
  if (run_ahead_ && run_ahead_->running()) {
    ++pending_;
    return true;
  }
  const Phase phase("orthogonalize");
  queue_subtraction();
  if (filled() > 0 && !lost_little()) {
    queue_weights();
    device_.synchronize();
    if (!lost_little()) return false;
    queue_subtraction();
  }
  ++pending_;
  return true;
}

Residual SearchSpace::prepare_correction(const Eigen::VectorXd& y, double theta,
                                         const std::optional<RunAhead::Forecast>& forecast) {
  if (run_ahead_ && forecast) {
    if (const std::optional<Residual> found = run_ahead_->correct(projection(), y, theta, *forecast)) return *found;
  }
  drop_run();
  const Mail host(host_mail_, capacity());
  const Mail mail(device_mail_, capacity());
  std::copy_n(y.data(), size_, host.ritz(size_));
  host.ritz(size_)[size_] = theta;
  std::fill_n(host.sums, 2, 0);
  replayer_->run(key(1, size_, pending_), [&] {
    {
      const Phase phase("residual");
      pass_on(device_, host.ritz(size_), size_ + 3, mail.ritz(size_));
      precondition_residual(device_, {basis_.data(), length_, size_}, images_.data(), hamiltonian_->diagonal(),
                            energy_unit_, mail.ritz(size_), vector(filled()), mail.sums);
    }
    const Phase phase("orthogonalize");
    queue_weights();
  });
  device_.synchronize();
  return {std::sqrt(team_.copy_weight() * host.sums[0]), team_.copy_weight() * host.sums[1],
          team_.copy_weight() * host.dots[filled()]};
}

// W_j = H V_j. Row and column j of the projection become partners^T probe.
void SearchSpace::multiply(int j, Accuracy accuracy, const Vectors& partners, const double* probe) {
  const Mail host(host_mail_, capacity());
  const Mail mail(device_mail_, capacity());
  const int step = (accuracy == Accuracy::fp64 ? 2 : 4) + (probe == image(j) ? 1 : 0);
  replayer_->run(key(step, j, partners.count), [&] {
    {
      const Phase phase(product_phase(accuracy));
      hamiltonian_->apply(vector(j), image(j), accuracy);
    }
    const Phase phase("project");
    constexpr Index few_microseconds = 1 << 15;  // Of work, beside which one more launch counts.
    if (team_.all().size() == 1 && length_ <= few_microseconds) return device_.dots(partners, probe, host.dots);
    device_.dots(partners, probe, mail.dots);
    team_.sum(mail.dots, partners.count);
    pass_on(device_, mail.dots, partners.count, host.dots);
  });
  device_.synchronize();
  record_product(j, accuracy, host.dots, partners.count);
}

void SearchSpace::record_product(int j, Accuracy accuracy, const double* dots, int count) {
  for (int i = 0; i < count; ++i) projection_(i, j) = projection_(j, i) = team_.copy_weight() * dots[i];
  noise_[j] = accuracy == Accuracy::fp64 ? 0 : single_precision_error();
  products_ += 1;
  counters_.multiply_adds += hamiltonian_->multiply_adds();
  counters_.sent_bytes += hamiltonian_->sent_bytes(accuracy);
}

// The projection takes W_i . V_j from the older images. The noise of a new image then counts only with its own small
// weight in a Ritz vector; in V_i . W_j it would put a floor under the residual.
void SearchSpace::multiply_pending(Accuracy accuracy) {
  for (; pending_ > 0; --pending_, ++size_) {
    if (const double* dots = run_ahead_ ? run_ahead_->multiply(accuracy) : nullptr) {
      record_product(size_, accuracy, dots, size_ + 1);
    } else {
      multiply(size_, accuracy, {images_.data(), length_, size_ + 1}, vector(size_));
    }
  }
}

void SearchSpace::refresh(int count) {
  drop_run();
  for (int j = 0; j < count; ++j) multiply(j, Accuracy::fp64, {basis_.data(), length_, size_}, image(j));
}

void SearchSpace::rotate(const Eigen::MatrixXd& q) {
  const Phase phase("restart");
  drop_run();
  const auto kept = static_cast<int>(q.cols());
  recombine(device_, {basis_.data(), images_.data()}, length_, {q.data(), static_cast<std::size_t>(q.size())}, kept,
            weights_.data());
  const Eigen::MatrixXd rotated = q.transpose() * projection() * q;
  projection_.topLeftCorner(kept, kept) = (rotated + rotated.transpose()) / 2;
  noise_.head(kept) = (noise_.head(size_).asDiagonal() * q).colwise().norm().eval();
  size_ = kept;
  pending_ = 0;
}

Buffer<double> SearchSpace::form(const Eigen::VectorXd& y) {
  std::vector<double> weights(y.begin(), y.end());
  weights.push_back(1);
  copy(device_, weights.data(), size_ + 1, weights_.data());
  Buffer<double> result = zeros<double>(device_, length_);
  device_.combine({basis_.data(), length_, size_}, weights_.data(), result.data());
  return result;
}

}  // namespace sbd
