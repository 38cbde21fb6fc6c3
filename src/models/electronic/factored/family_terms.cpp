#include "device/vector_operations.h"
#include "flags/use_cuda.h"
#include "models/electronic/factored/factored.h"
#include "models/electronic/factored/families.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

class FamilyTerms final : public TermsOf<FamilyTerms> {
 public:
  FamilyTerms(const Factors& factors, Spin spin)
      : factors_(factors),
        spin_(spin),
        irreps_(factors.partition.irreps()),
        particles_(factors.partition.basis().orbitals(), factors.partition.basis().strings(spin).electrons()),
        fp64_(factors.device, Index{particles_.pairs()} * particles_.pairs()),
        single_(factors.device, factors.mixed ? fp64_.size() : 0),
        tables_(Index{factors.partition.panel_count(spin)} * irreps_) {
    const Phase phase("families");
    const LocalPartition& partition = factors.partition;
    Index most_strings = 0;
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      const Range all = partition.axis(spin).all(irrep);
      const Families families(factors.device, partition.view(spin), all, particles_);
      for (int panel = 0; panel < (takes_columns() ? 1 : partition.panel_count(spin)); ++panel) {
        const Range local = takes_columns() ? all : partition.strings(spin, panel)[irrep];
        tables_[panel * irreps_ + irrep] =
            spin == Spin::alpha ? families.table(all, local) : families.table(local, all);
      }
      most_strings = std::max<Index>(most_strings, all.size());
    }
    if (spin == Spin::beta && factors.device.gpu() != nullptr)
      scratch_ = {factors.device, most_strings * gpu::family_scratch_bytes};
    if (factors.device.gpu() == nullptr) factors.device.memory()->trim(0);  // The sort has left more than the tables.
    per_string_ = sample_connectivity(partition.axis(spin)).in_families(particles_.count);
    reload();
  }

  void reload() override {
    const Buffer<double> one = upload(factors_.device, screened_one_electron(factors_, spin_));
    SameSpinIntegrals integrals = factors_.integrals.view().of(spin_);
    integrals.one = one.data();
    fill_pair_matrix(factors_.device, integrals, particles_, fp64_.data());
    convert(factors_.device, single_.size(), fp64_.data(), single_.data());
  }

  template <class T>
  void add(const PanelStep& step, const T* source, T* target) {
    const Phase phase("same spin");
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      const Block& from = step.source.blocks[irrep];
      const Block& to = step.target.blocks[irrep];
      if (from.size() == 0 || to.size() == 0) continue;
      const auto [in, out] = same_spin_operands(spin_, from, to, source, target);
      const auto* matrix =
          reinterpret_cast<const T*>(sizeof(T) == sizeof(float) ? static_cast<void*>(single_.data()) : fp64_.data());
      const FamilyProduct<T> product{table(step, irrep), matrix, particles_.pairs(), in, out, vectors(step, irrep)};
      if (factors_.device.gpu() == nullptr) {
        add_families_on_cpu(product);
      } else if constexpr (build::use_cuda) {
        gpu::add_family_product(factors_.device, product, scratch_);
      }
    }
  }

  [[nodiscard]] bool takes_columns() const override {
    return spin_ == Spin::alpha && gathers_columns(factors_.partition.grid(), factors_.partition.panels());
  }

  /// From a sample.
  [[nodiscard]] double multiply_adds(const PanelStep& step) const override {
    double count = 0;
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      const FamilyTable& block = table(step, irrep);
      count += std::min(block.source_strings.size(), block.target_strings.size()) * per_string_ * vectors(step, irrep);
    }
    return count;
  }

 private:
  [[nodiscard]] const FamilyTable& table(const PanelStep& step, int alpha_irrep) const {
    return tables_[same_spin_block(spin_, step, irreps_, alpha_irrep)];
  }

  /// The strings of the other spin, without the padding at their end.
  [[nodiscard]] int vectors(const PanelStep& step, int alpha_irrep) const {
    Range others = other_strings(spin_, step, alpha_irrep);
    const StringAxis& axis = factors_.partition.axis(spin_ == Spin::alpha ? Spin::beta : Spin::alpha);
    while (others.size() > 0 && axis.string_at()[others.end - 1] < 0) --others.end;
    return others.size();
  }

  Factors factors_;
  Spin spin_;
  int irreps_;
  Particles particles_;
  Buffer<double> fp64_;  // W.
  Buffer<float> single_;
  std::vector<FamilyTable> tables_;
  Buffer<std::byte> scratch_;
  double per_string_ = 0;
};

}  // namespace

std::unique_ptr<Terms> make_family_terms(const Factors& factors, Spin spin) {
  return std::make_unique<FamilyTerms>(factors, spin);
}

}  // namespace sbd
