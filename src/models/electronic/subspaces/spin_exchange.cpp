#include "models/electronic/subspaces/spin_exchange.h"

#include "core/grouped.h"
#include "device/kernels.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// An alpha electron hops from q to p. It meets every target column whose source has the beta electron at p, not q.
template <class T>
struct ExchangeSpins {
  PanelStep step;
  const StringAxis::Tile* alpha_tiles;
  int orbitals;
  const Hop* alpha_hops;
  const Index* beta_starts;
  const Hop* beta_hops;
  const T* source;
  T* target;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index k, Lanes<Count> lanes) const {
    const Hop alpha = alpha_hops[k];
    const int target_irrep = alpha_tiles[alpha.link.partner / tile_width].irrep;
    const Block& from = step.source.blocks[alpha_tiles[alpha.position / tile_width].irrep];
    const Block& to = step.target.blocks[target_irrep];
    const Index* group = beta_starts + (Index{target_irrep ^ step.sector.irrep} * orbitals + alpha.link.p) * orbitals;
    const T factor = static_cast<T>((step.sector.flip == 0 ? -1.0 : -0.5) * alpha.link.sign);
    for (Index i = group[alpha.link.q] + lanes.index; i < group[alpha.link.q + 1]; i += Count) {
      const Hop beta = beta_hops[i];
      atomic_add(target + to.at(alpha.link.partner, beta.position),
                 factor * beta.link.sign * source[from.at(alpha.position, beta.link.partner)]);
    }
  }
};

class SpinExchange final : public TermsOf<SpinExchange> {
 public:
  SpinExchange(Device& device, const LocalPartition& partition, const LocalLinks& links)
      : device_(device), partition_(partition) {
    const Index orbitals = partition.alpha().orbitals();
    for (int panel = 0; panel < partition.panels().rows; ++panel) {
      std::vector<Hop> hops;
      for_each_hop(partition.strings(Spin::alpha, panel), links[Spin::alpha],
                   [&](int /*irrep*/, const Hop& hop) { hops.push_back(hop); });
      alpha_hops_.push_back(upload(device, hops));
    }
    for (int panel = 0; panel < partition.panels().columns; ++panel) {
      const Grouped<Hop> hops = group_by_key<Hop>(partition.irreps() * orbitals * orbitals, [&](auto emit) {
        for_each_hop(partition.strings(Spin::beta, panel), links[Spin::beta], [&](int irrep, const Hop& hop) {
          emit((irrep * orbitals + hop.link.p) * orbitals + hop.link.q, hop);
        });
      });
      beta_starts_.push_back(upload(device, hops.starts));
      beta_hops_.push_back(upload(device, hops.values));
    }
  }

  template <class T>
  void add(const PanelStep& step, const T* source, T* target) {
    const Phase phase("spin exchange");
    const Buffer<Hop>& alpha_hops = alpha_hops_[step.row_panel];
    for_each_in_lanes<32>(
        device_, alpha_hops.size(),
        ExchangeSpins<T>{step, partition_.view(Spin::alpha).tiles, partition_.alpha().orbitals(), alpha_hops.data(),
                         beta_starts_[step.column_panel].data(), beta_hops_[step.column_panel].data(), source, target});
  }

  /// As if all orbital pairs were equally common.
  [[nodiscard]] double multiply_adds(const PanelStep& step) const override {
    return static_cast<double>(alpha_hops_[step.row_panel].size() * beta_hops_[step.column_panel].size()) /
           static_cast<double>(beta_starts_[step.column_panel].size());
  }

 private:
  Device& device_;
  const LocalPartition& partition_;
  std::vector<Buffer<Hop>> alpha_hops_;
  std::vector<Buffer<Index>> beta_starts_;
  std::vector<Buffer<Hop>> beta_hops_;
};

}  // namespace

std::unique_ptr<Terms> make_spin_exchange(Device& device, const LocalPartition& partition, const LocalLinks& links) {
  return std::make_unique<SpinExchange>(device, partition, links);
}

}  // namespace sbd
