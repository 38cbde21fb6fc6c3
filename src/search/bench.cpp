#include "search/bench.h"

#include <cmath>

#include "davidson/device_store.h"
#include "davidson/lean_store.h"
#include "device/vector_operations.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

class Fp64Bench final : public Bench {
 public:
  explicit Fp64Bench(const SearchTask& task)
      : task_(task),
        store_(task.team, task.longest_vector(), task.plan.search_space, task.plan.graphs, task.model.energy_unit()) {}

  [[nodiscard]] ResidentStore& store() override { return store_; }

  Operator& turn_to(int sector) override {
    hamiltonian_ = task_.make_operator(sector);
    store_.reset(*hamiltonian_);
    return *hamiltonian_;
  }

  void keep(std::vector<Eigenpair>& pairs, const Davidson& davidson, bool /*is_last_sector*/) override {
    supply(pairs, [&](int root) { return store_.form(davidson.weights(root)); });
    hamiltonian_.reset();
  }

  void lend(std::vector<Eigenpair> pairs, Davidson& /*davidson*/,
            const std::function<void(const std::vector<Eigenpair>&)>& use) override {
    supply(pairs, [&](int root) { return Buffer<double>::borrowed(store_.vector(root), hamiltonian_->size()); });
    use(pairs);
  }

  void close(std::vector<Eigenpair>& /*pairs*/) override {}

 private:
  template <class Source>
  void supply(std::vector<Eigenpair>& pairs, Source vector_of_root) const {
    auto* penalized = dynamic_cast<PenalizedHamiltonian*>(hamiltonian_.get());
    for (int root = 0; Eigenpair & pair : pairs) {
      if (pair.vector) continue;
      task_.team.host()->run_together([&] { pair.vector = std::make_shared<Buffer<double>>(vector_of_root(root++)); });
      if (penalized != nullptr) pair.target = penalized->measure(pair.vector->data());
    }
  }

  const SearchTask& task_;
  std::unique_ptr<Operator> hamiltonian_;
  DeviceStore store_;
};

/// States are parked as floats, until the store has made room for them.
class LeanBench final : public Bench {
 public:
  LeanBench(const SearchTask& task, Index hints) : task_(task), device_(task.team.device()) {
    store_.emplace(task.team, task.longest_vector(), task.request.followed(hints), task.plan.search_space,
                   task.model.energy_unit());
  }

  [[nodiscard]] ResidentStore& store() override { return store_.value(); }

  Operator& turn_to(int sector) override {
    task_.team.host()->run_together([&] { hamiltonian_ = task_.model.make_lean_operator(sector); });
    store_.value().reset(*hamiltonian_);
    return *hamiltonian_;
  }

  void keep(std::vector<Eigenpair>& pairs, const Davidson& davidson, bool is_last_sector) override {
    const Phase phase("park");
    const Index length = std::exchange(hamiltonian_, nullptr)->size();
    LeanStore& store = store_.value();
    if (is_last_sector) store.free_scratch();
    const bool on_host = task_.plan.parks_on_host && !is_last_sector;
    const std::shared_ptr<Device> host = borrow_device(cpu_ordinal);
    for (int root = 0; Eigenpair & pair : pairs) {
      if (pair.parked) continue;
      task_.team.host()->run_together([&] {
        if (on_host && host->free_bytes() < length * Index{sizeof(float)})
          throw MemoryError("neither the GPU nor the host has room for a state while other sectors are searched");
        // All threads fault the host's pages in sooner than a copy would.
        pair.parked =
            std::make_shared<Buffer<float>>(on_host ? zeros<float>(*host, length) : Buffer<float>(device_, length));
      });
      float* formed = on_host ? reinterpret_cast<float*>(store.scratch(0)) : pair.parked->data();
      store.form(davidson.weights(root++), formed);
      if (on_host) copy(device_, formed, length, pair.parked->data());
    }
  }

  void lend(std::vector<Eigenpair> pairs, Davidson& davidson,
            const std::function<void(const std::vector<Eigenpair>&)>& use) override {
    const LeanStore& store = store_.value();
    for (int k = 0, root = 0; Eigenpair & pair : pairs) {
      auto vector = Buffer<double>::borrowed(store.scratch(k++), task_.model.length(pair.sector));
      if (!pair.parked) store.form(davidson.weights(root++), vector.data());
      finish(pair, std::move(vector));
    }
    use(pairs);
    davidson.forget_directions();
  }

  void close(std::vector<Eigenpair>& pairs) override {
    const Phase phase("park");
    store_.reset();
    for (Eigenpair& pair : pairs) {
      Buffer<double> vector;
      task_.team.host()->run_together([&] { vector = {device_, pair.parked->size()}; });
      finish(pair, std::move(vector));
    }
  }

 private:
  /// Gives a pair that vector, normalized, and with what is parked if anything is.
  void finish(Eigenpair& pair, Buffer<double> vector) const {
    const Index length = vector.size();
    Buffer<float> slab;
    task_.team.host()->run_together([&] { slab = {device_, LeanOperator::slab_for(length)}; });
    for (Index first = 0; first < length && pair.parked; first += slab.size()) {
      const Index count = std::min(slab.size(), length - first);
      copy(device_, pair.parked->data() + first, count, slab.data());
      convert(device_, count, slab.data(), vector.data() + first);
    }
    const double norm = std::sqrt(task_.team.dot(vector.data(), vector.data(), length));
    scale_and_add(device_, length, 0, vector.data(), 1 / norm, vector.data());
    pair.parked.reset();
    pair.vector = std::make_shared<Buffer<double>>(std::move(vector));
  }

  const SearchTask& task_;
  Device& device_;
  std::unique_ptr<LeanOperator> hamiltonian_;
  std::optional<LeanStore> store_;
};

}  // namespace

std::unique_ptr<Bench> make_bench(const SearchTask& task, Index hints) {
  std::unique_ptr<Bench> bench;
  task.team.host()->run_together([&] {
    bench = task.plan.lean_vectors ? std::unique_ptr<Bench>(std::make_unique<LeanBench>(task, hints))
                                   : std::make_unique<Fp64Bench>(task);
  });
  return bench;
}

}  // namespace sbd
