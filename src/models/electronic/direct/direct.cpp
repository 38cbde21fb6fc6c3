#include "models/electronic/direct/direct.h"

#include <stdexcept>

#include "device/tuning.h"
#include "models/electronic/direct/excitation_kernels.h"
#include "sbd/core/phase.h"

#ifdef __CUDACC__
#include "device/gpu/thrust_for_each.h"
#endif

namespace sbd {
namespace direct {
namespace {

template <class Kernel>
struct Flattened {
  Kernel kernel;
  Index inner_count;
  SBD_HOST_DEVICE void operator()(Index i) const { kernel(i / inner_count, i % inner_count); }
};

template <class Kernel>
void launch([[maybe_unused]] Device& device, const Kernel kernel) {
  const Index outer_count = kernel.outer_count();
  const Index inner_count = kernel.inner_count();
  if (outer_count * inner_count == 0) return;
#ifdef __CUDACC__
  if (const gpu::Context* context = device.gpu()) {
    return gpu::thrust_for_each(*context, outer_count * inner_count, Flattened<Kernel>{kernel, inner_count});
  }
#endif
#pragma omp parallel for schedule(dynamic) \
    firstprivate(kernel) if (outer_count * inner_count > tuning::parallel_excitations)
  for (Index outer = 0; outer < outer_count; ++outer) {
    for (Index inner = 0; inner < inner_count; ++inner) kernel(outer, inner);
  }
}

template <class String>
class DirectTerms final : public Terms {
 public:
  DirectTerms(Device& device, const DeviceIntegrals& integrals, const LocalPartition& partition,
              const LocalLinks& links)
      : device_(device), integrals_(integrals.view()), partition_(partition) {
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      for (int panel = 0; panel < partition.panel_count(spin); ++panel) {
        (spin == Spin::alpha ? alpha_ : beta_).emplace_back(device, partition, links[spin], spin, panel);
      }
    }
  }

  void accumulate(const PanelStep& step, const double* source, double* target) override {
    add_same_spin<SingleElement<String>>("singles", step, source, target);
    add_same_spin<DoubleElement<String>>("doubles", step, source, target);
    const Phase phase("alpha-beta");
    for_each_alpha_beta(step, [&](const ExcitationRows& alpha, const ExcitationList& beta, int from, int to) {
      launch(device_, AlphaBetaKernel<String>{integrals_,
                                              partition_.view(Spin::alpha),
                                              partition_.view(Spin::beta),
                                              alpha.list.view(),
                                              alpha.starts.data(),
                                              alpha.count(),
                                              beta.view(),
                                              {source, step.source.blocks[from], target, step.target.blocks[to]},
                                              partition_.spin_flip()});
    });
  }

  void accumulate(const PanelStep& /*step*/, const float* /*source*/, float* /*target*/) override {
    throw std::logic_error("the direct engine has no single precision");
  }

  [[nodiscard]] double multiply_adds(const PanelStep& step) const override {
    double count = 0;
    for_each_alpha_beta(step, [&](const ExcitationRows& alpha, const ExcitationList& beta, int /*from*/, int /*to*/) {
      count += (partition_.spin_flip() ? 0.5 : 1) * static_cast<double>(alpha.list.size() * beta.size());
    });
    for (const bool singles : {true, false}) {
      for_each_same_spin(step, singles,
                         [&](Spin /*spin*/, const ExcitationList& list, Range spectators, int /*block*/) {
                           count += static_cast<double>(list.size() * spectators.size());
                         });
    }
    return count;
  }

 private:
  /// Calls visit(spin, its excitations, their spectators, the block of both panels). Under spin flip, alpha is the
  /// half.
  template <class Visitor>
  void for_each_same_spin(const PanelStep& step, bool singles, Visitor visit) const {
    const auto list = [&](const PanelExcitations& panel, int irrep) -> const ExcitationList& {
      return singles ? panel.singles(irrep, irrep) : panel.doubles(irrep);
    };
    for (int irrep = 0; irrep < partition_.irreps(); ++irrep) {
      visit(Spin::alpha, list(alpha_[step.row_panel], irrep), step.target.blocks[irrep].columns, irrep);
      if (partition_.spin_flip()) continue;
      visit(Spin::beta, list(beta_[step.column_panel], irrep ^ step.sector.irrep), step.source.blocks[irrep].rows,
            irrep);
    }
  }

  /// Calls visit(alpha singles, beta singles, source block, target block).
  template <class Visitor>
  void for_each_alpha_beta(const PanelStep& step, Visitor visit) const {
    for (int to = 0; to < partition_.irreps(); ++to) {
      for (int from = 0; from < partition_.irreps(); ++from) {
        visit(alpha_[step.row_panel].rows(to, from),
              beta_[step.column_panel].singles(to ^ step.sector.irrep, from ^ step.sector.irrep), from, to);
      }
    }
  }

  template <class Element>
  void add_same_spin(const char* name, const PanelStep& step, const double* source, double* target) const {
    const Phase phase(name);
    constexpr int warp_bits = 5;
    constexpr bool singles = std::is_same_v<Element, SingleElement<String>>;
    for_each_same_spin(step, singles, [&](Spin spin, const ExcitationList& list, Range spectators, int block) {
      const MovingSpin moving{spin, integrals_.of(spin), integrals_, partition_.view(spin).strings,
                              partition_.view(spin == Spin::alpha ? Spin::beta : Spin::alpha).strings};
      const Operands operands{source, step.source.blocks[block], target, step.target.blocks[block]};
      const int lane_bits = spin == Spin::alpha && device_.gpu() != nullptr ? warp_bits : 0;
      launch(device_, SameSpinKernel<Element>{moving, list.view(), operands, spectators, lane_bits});
    });
  }

  Device& device_;
  const IntegralsView& integrals_;  // It follows their values.
  const LocalPartition& partition_;
  std::vector<PanelExcitations> alpha_;  // By panel.
  std::vector<PanelExcitations> beta_;
};

}  // namespace
}  // namespace direct

std::unique_ptr<Terms> make_direct(Device& device, const DeviceIntegrals& integrals, const LocalPartition& partition,
                                   const LocalLinks& links, StringLength length) {
  using direct::DirectTerms;
  const Phase phase("excitation lists");
  const int bits = length == StringLength::fixed ? partition.alpha().orbitals() : max_orbitals;
  if (bits <= String32::bits) return std::make_unique<DirectTerms<String32>>(device, integrals, partition, links);
  if (bits <= String64::bits) return std::make_unique<DirectTerms<String64>>(device, integrals, partition, links);
  if (bits <= String128::bits) return std::make_unique<DirectTerms<String128>>(device, integrals, partition, links);
  return std::make_unique<DirectTerms<StringView>>(device, integrals, partition, links);
}

}  // namespace sbd
