#include "davidson/run_ahead.h"

#include <atomic>
#include <cmath>

#include "davidson/resident_step.h"
#include "device/buffer.h"
#include "device/gpu/context.h"
#include "device/tuning.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

class GpuRunAhead final : public RunAhead {
 public:
  GpuRunAhead(Device& device, double* basis, double* images, int capacity, double energy_unit)
      : device_(device),
        context_(*device.gpu()),
        state_(device, 1),
        reports_(device.pinned_memory(), capacity + 1),
        partial_sums_(device, resident::partial_sums_size(context_)),
        work_{basis, images, nullptr, 0, capacity, state_.data(), reports_.data(), partial_sums_.data(), energy_unit} {
    zero(device, reports_.data(), reports_.size());
    device.synchronize();
  }
  GpuRunAhead(const GpuRunAhead&) = delete;
  GpuRunAhead& operator=(const GpuRunAhead&) = delete;

  /// Steps of a dropped run may still be writing their reports.
  ~GpuRunAhead() override { cudaStreamSynchronize(context_.stream()); }

  void reset(Operator& hamiltonian) override {
    drop();
    residual_ = expected_residual_ = 0;
    hamiltonian_ = &hamiltonian;
    work_.diagonal = hamiltonian.diagonal();
    work_.length = static_cast<int>(hamiltonian.size());
    replayer_ = device_.make_replayer(tuning::steps_before_capture);
  }

  std::optional<Residual> correct(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta,
                                  const StepForecast& forecast) override {
    stop_residual_ = forecast.stop_residual;
    if (running() && has_found(y)) {
      change_accuracy(forecast.accuracy);
    } else {
      drop();
    }
    if (!running()) begin(projection, y, theta, forecast.accuracy);
    const resident::Report& report = reports_.data()[size_];
    if (report.has_correction) return Residual{residual_, report.gain, report.admixture};
    drop();
    return std::nullopt;
  }

  const double* multiply(Accuracy accuracy) override {
    change_accuracy(accuracy);
    if (!running()) return nullptr;
    ++size_;
    return follow().projection.data();
  }

  [[nodiscard]] bool running() const override { return size_ > 0; }
  void drop() override { size_ = 0; }

 private:
  /// Whether the device's residual is that of the host's vector: to a few digits, or to many if it may end the solve.
  [[nodiscard]] bool has_found(const Eigen::VectorXd& y) const {
    const auto found = Eigen::VectorXd::Map(reports_.data()[size_].ritz_vector.data(), size_);
    const double error = work_.energy_unit * std::min((found - y).norm(), (found + y).norm());
    return error <= (residual_ > stop_residual_ ? 1e-3 : 1e-6) * residual_;
  }

  void change_accuracy(Accuracy accuracy) {
    if (std::exchange(accuracy_, accuracy) != accuracy && queued_size_ > size_) drop();
  }

  void begin(const Eigen::MatrixXd& projection, const Eigen::VectorXd& y, double theta, Accuracy accuracy) {
    accuracy_ = accuracy;
    queued_size_ = size_ = static_cast<int>(y.size());
    resident::Handover start{size_, ++ticket_, {}, {}, theta};
    for (int j = 0; j < size_; ++j) Eigen::VectorXd::Map(start.projection[j].data(), size_) = projection.col(j);
    std::ranges::copy(y, start.ritz_vector.begin());
    {
      const Phase phase("resident step");
      resident::queue_first_step(context_, work_, start);
    }
    follow();
  }

  /// Waits for the report on the present size. The step after it is queued as soon as it is likely to be needed.
  const resident::Report& follow() {
    queue_up_to(expected_residual_ > 1.5 * stop_residual_ ? size_ + 1 : size_);
    resident::Report& report = reports_.data()[size_];
    context_.wait_until([&] { return std::atomic_ref(report.ticket).load(std::memory_order_acquire) == ticket_; });
    if (size_ == work_.capacity) return report;
    const double before = std::exchange(residual_, std::sqrt(report.residual_square));
    expected_residual_ = residual_ < before ? residual_ * residual_ / before : residual_;
    if (report.has_correction && residual_ > stop_residual_) queue_up_to(size_ + 1);
    return report;
  }

  /// A capture takes as long as two small iterations, so a sector that may soon end goes without.
  void queue_up_to(int size) {
    for (; queued_size_ < std::min(size, work_.capacity); ++queued_size_) {
      const Phase phase("iteration ahead");
      if (std::isinf(stop_residual_)) {
        queue_iteration();
      } else {
        replayer_->run(static_cast<Index>(accuracy_), [this] { queue_iteration(); });
      }
    }
  }

  void queue_iteration() {
    {
      const Phase phase(product_phase(accuracy_));
      const int last = (work_.capacity - 1) * work_.length;
      hamiltonian_->apply(work_.basis + last, work_.images + last, accuracy_);
    }
    const Phase phase("resident step");
    resident::queue_next_step(context_, work_);
  }

  Device& device_;
  const gpu::Context& context_;
  Buffer<resident::Handover> state_;
  Buffer<resident::Report> reports_;
  Buffer<double> partial_sums_;
  resident::Addresses work_;
  Operator* hamiltonian_ = nullptr;
  std::unique_ptr<Replayer> replayer_;
  Accuracy accuracy_ = Accuracy::fp64;
  double stop_residual_ = 0;
  Index ticket_ = 0;     // Tells this run's reports from those of earlier ones.
  int size_ = 0;         // Of the space as the host knows it, or 0 without a run.
  int queued_size_ = 0;  // Of the space once the queued steps have run.
  double residual_ = 0;
  double expected_residual_ = 0;  // Of the next report, if residuals keep falling at their last rate.
};

}  // namespace

std::unique_ptr<RunAhead> make_run_ahead(Device& device, double* basis, double* images, int capacity,
                                         double energy_unit) {
  if (capacity > resident::max_size || device.gpu()->properties().cooperativeLaunch == 0) return nullptr;
  return std::make_unique<GpuRunAhead>(device, basis, images, capacity, energy_unit);
}

}  // namespace sbd
