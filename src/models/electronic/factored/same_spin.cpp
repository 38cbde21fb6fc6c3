#include <algorithm>
#include <optional>

#include "models/electronic/factored/factored.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

class SameSpin final : public TermsOf<SameSpin> {
 public:
  SameSpin(const Factors& factors, Spin spin, Storage storage)
      : factors_(factors), device_(factors.device), spin_(spin), irreps_(factors.partition.irreps()) {
    const Phase phase("string Hamiltonians");
    int sparse_columns = 0;
    for (int panel = 0; panel < factors.partition.panel_count(spin); ++panel) {
      const std::vector<Range> local = factors.partition.strings(spin, panel);
      for (int irrep = 0; irrep < irreps_; ++irrep) {
        const Range all = factors.partition.axis(spin).all(irrep);
        const Range targets = spin == Spin::alpha ? all : local[irrep];
        const Range sources = spin == Spin::alpha ? local[irrep] : all;
        blocks_.emplace_back(device_, factors.partition.view(spin), targets, sources, storage, factors.mixed);
        if (storage == Storage::sparse) sparse_columns = std::max(sparse_columns, sources.size());
      }
    }
    sparse_.emplace(device_, sparse_columns);
    reload();
  }

  void reload() override {
    const Buffer<double> one = upload(device_, screened_one_electron(factors_, spin_));
    SameSpinIntegrals integrals = factors_.integrals.view().of(spin_);
    integrals.one = one.data();
    for (StringHamiltonian& block : blocks_) block.fill(device_, integrals);
  }

  template <class T>
  void add(const PanelStep& step, const T* source, T* target) {
    const Phase phase("same spin");
    static_assert(max_irreps <= max_gemms_at_once);
    std::array<Gemm<T>, max_irreps> products{};
    std::size_t count = 0;
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      const Block& from = step.source.blocks[irrep];
      const Block& to = step.target.blocks[irrep];
      if (from.size() == 0 || to.size() == 0) continue;
      const int rows = from.rows.size();
      const int columns = to.columns.size();
      const int stride = from.columns.size();
      const auto [in, out] = same_spin_operands(spin_, from, to, source, target);
      const StringHamiltonian& h = block(step, irrep);
      if (h.storage() == Storage::sparse) {
        sparse_->add<T>({h.sparse<T>(), in, out, vectors(step, irrep), step.overwrite});
      } else if (spin_ == Spin::alpha) {
        products[count++] = {h.dense<T>(),
                             {in.data, rows, columns, stride},
                             Transpose::no,
                             {out.data, to.rows.size(), columns, columns},
                             step.overwrite};
      } else {
        products[count++] = {
            {in.data, rows, stride, stride}, h.dense<T>(), Transpose::yes, {out.data, rows, columns, columns}};
      }
    }
    device_.multiply(std::span<const Gemm<T>>(products.data(), count));
  }

  [[nodiscard]] bool can_overwrite(const PanelStep& step) const override {
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      if (step.source.blocks[irrep].size() == 0 && step.target.blocks[irrep].size() > 0) return false;
    }
    return spin_ == Spin::alpha;
  }

  [[nodiscard]] double multiply_adds(const PanelStep& step) const override {
    Index count = 0;
    for (int irrep = 0; irrep < irreps_; ++irrep) count += block(step, irrep).stored_elements() * vectors(step, irrep);
    return static_cast<double>(count);
  }

 private:
  [[nodiscard]] const StringHamiltonian& block(const PanelStep& step, int alpha_irrep) const {
    return blocks_[same_spin_block(spin_, step, irreps_, alpha_irrep)];
  }
  [[nodiscard]] int vectors(const PanelStep& step, int alpha_irrep) const {
    return other_strings(spin_, step, alpha_irrep).size();
  }

  Factors factors_;
  Device& device_;
  Spin spin_;
  int irreps_;
  std::vector<StringHamiltonian> blocks_;
  std::optional<SparseMultiplier> sparse_;
};

}  // namespace

std::vector<double> screened_one_electron(const Factors& factors, Spin spin) {
  const Integrals& integrals = factors.integrals.host();
  const IntegralsView host = view_of(integrals);
  const auto& reference = factors.partition.axis(spin == Spin::alpha ? Spin::beta : Spin::alpha).reference();
  std::vector<double> one(pair_count(integrals.orbitals()));
  for (int pair = 0; pair < std::ssize(one); ++pair) {
    one[pair] = host.of(spin).one[pair] + host.field(spin, pair, StringView{reference.data(), max_words});
  }
  return one;
}

std::unique_ptr<Terms> make_same_spin(const Factors& factors, Spin spin, Storage storage) {
  if (storage == Storage::families) return make_family_terms(factors, spin);
  return std::make_unique<SameSpin>(factors, spin, storage);
}

}  // namespace sbd
