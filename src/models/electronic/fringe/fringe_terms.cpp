// A pair of a row i and a neighbour j serves both triangles of the matrix: y_i += h x_j, and y_j += h x_i. The second
// kind of term is summed up in an image of the neighbours' shard, which then goes to its owner.
#include <omp.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "device/kernels.h"
#include "models/electronic/fringe/fringe.h"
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

/// The elements of rows as they are found.
template <class Rule>
struct FoundRows {
  static constexpr int gpu_lanes = 1;
  FringePairs pairs;
  Rule rule;

  template <class Emit>
  SBD_HOST_DEVICE void for_each(Index row, int /*lane*/, int /*lanes*/, Emit emit) const {
    pairs.for_each(row, rule, emit);
  }
};

struct StoredRows {
  static constexpr int gpu_lanes = 8;
  const Index* starts;
  int* indices;
  double* values;

  template <class Emit>
  SBD_HOST_DEVICE void for_each(Index row, int lane, int lanes, Emit emit) const {
    const Index end = starts[row + 1];
    for (Index k = starts[row] + lane; k < end; k += lanes) emit(indices[k], values[k]);
  }
};

template <class Rule>
struct CountRow {
  FoundRows<Rule> found;
  Index* counts;

  SBD_HOST_DEVICE void operator()(Index row) const {
    Index count = 0;
    found.for_each(row, 0, 1, [&](int /*element*/, double /*value*/) { ++count; });
    counts[row] = count;
  }
};

template <class Rule>
struct StoreRow {
  FoundRows<Rule> found;
  StoredRows stored;

  SBD_HOST_DEVICE void operator()(Index row) const {
    Index next = stored.starts[row];
    found.for_each(row, 0, 1, [&](int element, double value) {
      stored.indices[next] = element;
      stored.values[next++] = value;
    });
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
  Index first_row;
  Operands operands;

  SBD_HOST_DEVICE void operator()(Index k, int lane) const { run(k, lane, Rows::gpu_lanes, operands.image); }

  SBD_HOST_DEVICE void run(Index k, int lane, int lanes, double* image) const {
    const Index own = operands.rows.element(first_row + k);
    const double amplitude = operands.x[own];
    const double* source = operands.source;
    double sum = 0;
    elements.for_each(first_row + k, lane, lanes, [&](int element, double value) {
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
  RuledTerms(const Fringe& fringe, const Rule& rule, Index most_stored)
      : fringe_(fringe),
        device_(fringe.team().device()),
        rule_(rule),
        rows_(fringe.rows().count()),
        stride_(fringe.longest_shard()),
        copies_(static_cast<int>(std::min<Index>(image_copies(device_.gpu() != nullptr), 1 + rows_ / 256))),
        images_(zeros<double>(device_, copies_ * stride_)),
        outgoing_(device_, fringe.owners() == 1 ? 0 : stride_),
        room_(most_stored),
        stores_(fringe.owners()) {
    store_rows(fringe.layout().owner());
  }

  void add(const double* x, double* y) override {
    const Communicator& host = *fringe_.team().host();
    if (!searches_ && fringe_.owners() > 1) {
      if (most_over(host, room_) > 0) {
        fringe_.for_each_shard(x, true, [&](int owner, const double* /*source*/) {
          if (owner != fringe_.layout().owner()) host.run_together([&] { store_rows(owner); });
        });
      }
      searches_ = most_over(host, rows_ * fringe_.owners() - stored_rows_) > 0;
    }
    const Phase phase("fringe");
    fringe_.for_each_shard(x, searches_.value_or(false), [&](int owner, const double* source) {
      const Operands operands{fringe_.rows(), x, source, y, images_.data()};
      const Store& store = stores_[owner];
      multiply(store.rows, MultiplyRow<StoredRows>{store.view(), 0, operands});
      multiply(rows_ - store.rows, MultiplyRow<FoundRows<Rule>>{found(owner), store.rows, operands});

      const bool at_home = owner == fringe_.layout().owner();
      const Index size = fringe_.shard_size(owner);
      if (!at_home) zero(device_, outgoing_.data(), size);
      for_each(device_, size, CollectImage{images_.data(), copies_, stride_, at_home ? y : outgoing_.data()});
      if (!at_home) fringe_.send_home(owner, outgoing_.data(), y);
    });
  }

  [[nodiscard]] double multiply_adds() const override {
    return 2 * static_cast<double>(stored_elements_ + rows_ * fringe_.owners() - stored_rows_);
  }

  [[nodiscard]] Index sent_bytes() const override {
    const ListLayout& layout = fringe_.layout();
    return fringe_traffic(layout.partition(), layout.sector(), layout.owner(), fringe_.team().grid(),
                          searches_.value_or(false));
  }

 private:
  struct Store {
    Index rows = 0;
    Buffer<Index> starts;
    Buffer<int> indices;
    Buffer<double> values;

    [[nodiscard]] StoredRows view() const { return {starts.data(), indices.data(), values.data()}; }
  };

  [[nodiscard]] FoundRows<Rule> found(int owner) const { return {fringe_.pairs(owner), rule_}; }

  void store_rows(int owner) {
    if (room_ <= 0) return;
    const Phase phase("store fringe");
    Buffer<Index> starts = zeros<Index>(device_, rows_ + 1);
    for_each_task(device_, rows_, CountRow<Rule>{found(owner), starts.data() + 1});
    device_.accumulate(starts.data(), rows_ + 1);
    const auto elements_before = [&](Index row) { return download(device_, starts.data() + row, 1).front(); };
    const auto fits = [&](Index rows) { return elements_before(rows) + rows <= room_; };
    Store& store = stores_[owner];
    store.rows = fits(rows_) ? rows_ : *std::ranges::partition_point(std::views::iota(Index{1}, rows_ + 1), fits) - 1;
    const Index elements = elements_before(store.rows);
    store.starts = {device_, store.rows + 1};
    copy(device_, starts.data(), store.rows + 1, store.starts.data());
    starts = {};
    store.indices = {device_, elements};
    store.values = {device_, elements};
    for_each_task(device_, store.rows, StoreRow<Rule>{found(owner), store.view()});
    room_ = store.rows < rows_ ? 0 : room_ - elements - rows_;
    stored_rows_ += store.rows;
    stored_elements_ += elements;
  }

  /// Atomic additions would make the CPU's threads fight over the cache lines of the core, so each has its own image.
  template <class Rows>
  void multiply(Index count, MultiplyRow<Rows> kernel) {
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
  Index room_;
  std::vector<Store> stores_;  // By the owner of the neighbours.
  Index stored_rows_ = 0;
  Index stored_elements_ = 0;
  std::optional<bool> searches_;  // Whether any rank needs the others' lines in every product, once that is known.
};

}  // namespace

std::unique_ptr<FringeTerms> make_fringe_hamiltonian(const Fringe& fringe, const IntegralsView& integrals,
                                                     Index most_stored) {
  return std::make_unique<RuledTerms<EnergyRule>>(fringe, EnergyRule{{}, integrals}, most_stored);
}

std::unique_ptr<FringeTerms> make_fringe_spin_exchange(const Fringe& fringe) {
  return std::make_unique<RuledTerms<ExchangeRule>>(fringe, ExchangeRule{}, 0);
}

int image_copies(bool on_gpu) { return on_gpu ? 1 : omp_get_max_threads(); }

}  // namespace sbd
