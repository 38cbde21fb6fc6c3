// A pair of a row i and a neighbour j serves both triangles of the matrix: y_i += h x_j, and y_j += h x_i. The second
// kind of term is summed up in an image of the neighbours' shard, which then goes to its owner.
#include <omp.h>

#include <algorithm>
#include <optional>

#include "device/kernels.h"
#include "models/electronic/fringe/fringe_store.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

struct EnergyRule : EveryNeighbour {
  IntegralsView integrals;

  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE double same_spin(Spin spin, const String& bra, const String& ket,
                                                 const String& other) const {
    if (excitation_level(bra, ket) == 2) return integrals.of(spin).off_diagonal(bra, ket);
    const Single move = single_between(bra, ket);
    return move.sign * integrals.single(spin, ket, move.p, move.q, other);
  }
  [[nodiscard]] SBD_HOST_DEVICE double opposite_spin(Single alpha, Single beta) const {
    return alpha.sign * beta.sign * integrals.opposite_spin(pair_index(alpha.p, alpha.q), pair_index(beta.p, beta.q));
  }
};

struct ExchangeRule : SpinExchanges {
  [[nodiscard]] SBD_HOST_DEVICE static double opposite_spin(Single alpha, Single beta) {
    return -alpha.sign * beta.sign;
  }
};

/// Three kinds of consecutive rows. Their for_each(k, lane, lanes, emit) calls emit(neighbour, element) for the k-th.
template <class Rule>
struct FoundRows {
  static constexpr int gpu_lanes = 1;
  FringePairs pairs;
  Rule rule;
  Index first;

  [[nodiscard]] SBD_HOST_DEVICE Index first_row() const { return first; }
  template <class Emit>
  SBD_HOST_DEVICE void for_each(Index k, int /*lane*/, int /*lanes*/, Emit emit) const {
    pairs.for_each(first + k, rule, emit);
  }
};

struct RowsWithValues {
  static constexpr int gpu_lanes = FringeStore::lanes;
  StoredRows stored;

  [[nodiscard]] SBD_HOST_DEVICE Index first_row() const { return stored.first_row; }
  template <class Emit>
  SBD_HOST_DEVICE void for_each(Index k, int lane, int lanes, Emit emit) const {
    const int end = stored.starts[k + 1];
    for (int i = stored.starts[k] + lane; i < end; i += lanes) emit(stored.neighbours[i], stored.values[i]);
  }
};

struct RowsWithoutValues : RowsWithValues {
  PairElements elements;

  template <class Emit>
  SBD_HOST_DEVICE void for_each(Index k, int lane, int lanes, Emit emit) const {
    elements.for_each(stored, k, lane, lanes, [&](int i, double value) { emit(stored.neighbours[i], value); });
  }
};

struct Operands {
  FringeRows rows;
  const double* x;
  const double* source;  ///< The neighbours' shard of x.
  double* y;
  double* image;
};

template <class Rows>
struct MultiplyRow {
  Rows elements;
  Operands operands;

  SBD_HOST_DEVICE void operator()(Index k, int lane) const { run(k, lane, Rows::gpu_lanes, operands.image); }

  SBD_HOST_DEVICE void run(Index k, int lane, int lanes, double* image) const {
    const Index own = operands.rows.element(elements.first_row() + k);
    const double amplitude = operands.x[own];
    const double* source = operands.source;
    double sum = 0;
    elements.for_each(k, lane, lanes, [&](int element, double value) {
      sum += value * source[element];
#ifdef __CUDA_ARCH__
      if (value * amplitude != 0) atomic_add(image + element, value * amplitude);
#else
      image[element] += value * amplitude;
#endif
    });
    if (sum != 0) atomic_add(operands.y + own, sum);
  }
};

/// Adds up the copies of an image, and clears them.
struct CollectImage {
  double* copies;
  int count;
  Index stride;
  double* sum;

  SBD_HOST_DEVICE void operator()(Index element) const {
    for (int copy = 0; copy < count; ++copy) {
      sum[element] += copies[copy * stride + element];
      copies[copy * stride + element] = 0;
    }
  }
};

template <class Rule>
class RuledTerms final : public FringeTerms {
 public:
  RuledTerms(const Fringe& fringe, const Rule& rule, std::optional<FringeStore> store)
      : fringe_(fringe),
        device_(fringe.team().device()),
        rule_(rule),
        rows_(fringe.rows().count()),
        stride_(fringe.longest_shard()),
        copies_(static_cast<int>(std::min<Index>(image_copies(device_.gpu() != nullptr), 1 + rows_ / 256))),
        images_(zeros<double>(device_, copies_ * stride_)),
        outgoing_(device_, fringe.owners() == 1 ? 0 : stride_),
        store_(std::move(store)),
        is_ready_(!store_ || fringe.owners() == 1) {
    if (store_ && is_ready_) store_->fill(nullptr);
  }

  void add(const double* x, double* y) override {
    if (store_ && !std::exchange(is_ready_, true)) store_->fill(x);
    const Phase phase("fringe");
    fringe_.for_each_shard(x, luggage(), [&](int owner, const double* source) {
      const Operands operands{fringe_.rows(), x, source, y, images_.data()};
      if (store_) multiply_stored(*store_, owner, operands);
      const Index first = stored_rows(owner);
      multiply(rows_ - first, FoundRows<Rule>{fringe_.pairs(owner), rule_, first}, operands);

      const bool at_home = owner == fringe_.layout().owner();
      const Index size = fringe_.shard_size(owner);
      if (!at_home) zero(device_, outgoing_.data(), size);
      for_each(device_, size, CollectImage{images_.data(), copies_, stride_, at_home ? y : outgoing_.data()});
      if (!at_home) fringe_.send_home(owner, outgoing_.data(), y);
    });
  }

  [[nodiscard]] double multiply_adds() const override {
    Index pairs = store_ ? store_->pairs() : 0;
    for (int owner = 0; owner < fringe_.owners(); ++owner) pairs += rows_ - stored_rows(owner);
    return 2 * static_cast<double>(pairs);
  }

  [[nodiscard]] Index sent_bytes() const override {
    const ListLayout& layout = fringe_.layout();
    return fringe_traffic(layout.partition(), layout.sector(), layout.owner(), fringe_.team().grid(), luggage());
  }

 private:
  [[nodiscard]] Luggage luggage() const { return store_ ? store_->luggage() : Luggage::lines; }
  [[nodiscard]] Index stored_rows(int owner) const { return store_ ? store_->rows_with(owner) : 0; }

  void multiply_stored(const FringeStore& store, int owner, const Operands& operands) {
    for (const StoredRows& batch : store.batches(owner)) {
      if (batch.values != nullptr) {
        multiply(batch.rows, RowsWithValues{batch}, operands);
      } else {
        const Phase phase("without values");
        multiply(batch.rows, RowsWithoutValues{{batch}, store.elements(owner)}, operands);
      }
    }
  }

  /// Atomic additions would make the CPU's threads fight over the cache lines of the core, so each has its own image.
  template <class Rows>
  void multiply(Index count, const Rows& rows, const Operands& operands) {
    MultiplyRow<Rows> kernel{rows, operands};
    if (device_.gpu() != nullptr) return for_each<Rows::gpu_lanes>(device_, count, kernel);
#pragma omp parallel for schedule(static, 64) firstprivate(kernel) num_threads(copies_) if (count > 0)
    for (Index k = 0; k < count; ++k) kernel.run(k, 0, 1, images_.data() + omp_get_thread_num() * stride_);
  }

  const Fringe& fringe_;
  Device& device_;
  Rule rule_;
  Index rows_;
  Index stride_;
  int copies_;
  Buffer<double> images_;
  Buffer<double> outgoing_;
  std::optional<FringeStore> store_;
  bool is_ready_;
};

}  // namespace

std::unique_ptr<FringeTerms> make_fringe_hamiltonian(const Fringe& fringe, const IntegralsView& integrals,
                                                     Index store_bytes) {
  std::optional<FringeStore> store;
  if (store_bytes > 0) store.emplace(fringe, integrals, store_bytes);
  return std::make_unique<RuledTerms<EnergyRule>>(fringe, EnergyRule{{}, integrals}, std::move(store));
}

std::unique_ptr<FringeTerms> make_fringe_spin_exchange(const Fringe& fringe) {
  return std::make_unique<RuledTerms<ExchangeRule>>(fringe, ExchangeRule{}, std::nullopt);
}

int image_copies(bool on_gpu) { return on_gpu ? 1 : omp_get_max_threads(); }

}  // namespace sbd
