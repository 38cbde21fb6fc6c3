#include <algorithm>
#include <optional>

#include "models/electronic/factored/factored.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// h_pq plus the Coulomb field of the other spin's reference string.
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

class SameSpin final : public TermsOf<SameSpin> {
 public:
  SameSpin(const Factors& factors, std::array<Storage, 2> storage)
      : factors_(factors), device_(factors.device), irreps_(factors.partition.irreps()) {
    const Phase phase("string Hamiltonians");
    int sparse_columns = 0;
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      if (spin == Spin::beta && factors.partition.spin_flip()) break;
      const Storage kind = storage[static_cast<std::size_t>(spin)];
      for (int panel = 0; panel < factors.partition.panel_count(spin); ++panel) {
        const std::vector<Range> local = factors.partition.strings(spin, panel);
        for (int irrep = 0; irrep < irreps_; ++irrep) {
          const Range all = factors.partition.axis(spin).all(irrep);
          const Range targets = spin == Spin::alpha ? all : local[irrep];
          const Range sources = spin == Spin::alpha ? local[irrep] : all;
          (spin == Spin::alpha ? alpha_ : beta_)
              .emplace_back(device_, factors.partition.view(spin), targets, sources, kind, factors.mixed);
          if (kind == Storage::sparse) sparse_columns = std::max(sparse_columns, sources.size());
        }
      }
    }
    sparse_.emplace(device_, sparse_columns);
    reload();
  }

  void reload() override {
    for (const Spin spin : {Spin::alpha, Spin::beta}) {
      std::vector<StringHamiltonian>& blocks = spin == Spin::alpha ? alpha_ : beta_;
      if (blocks.empty()) continue;
      const Buffer<double> one = upload(device_, screened_one_electron(factors_, spin));
      SameSpinIntegrals integrals = factors_.integrals.view().of(spin);
      integrals.one = one.data();
      for (StringHamiltonian& block : blocks) block.fill(device_, integrals);
    }
  }

  template <class T>
  void add(const PanelStep& step, const T* source, T* target) {
    const Phase phase("same spin");
    add_spin(Spin::alpha, step, source, target);
    if (!beta_.empty()) add_spin(Spin::beta, step, source, target);
  }

  [[nodiscard]] bool can_overwrite(const PanelStep& step) const override {
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      if (step.source.blocks[irrep].size() == 0 && step.target.blocks[irrep].size() > 0) return false;
    }
    return true;
  }

  [[nodiscard]] double multiply_adds(const PanelStep& step) const override {
    Index count = 0;
    for (int irrep = 0; irrep < irreps_; ++irrep) {
      count += alpha_block(step, irrep).stored_elements() * step.target.blocks[irrep].columns.size();
      if (!beta_.empty()) count += beta_block(step, irrep).stored_elements() * step.source.blocks[irrep].rows.size();
    }
    return static_cast<double>(count);
  }

 private:
  /// sigma[all, columns] += H_a[all, rows] C[rows, columns], or sigma[rows, columns] += C[rows, all] H_b[columns,
  /// all]^T.
  template <class T>
  void add_spin(Spin spin, const PanelStep& step, const T* source, T* target) {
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
      const bool is_alpha = spin == Spin::alpha;
      const T* in = source + (is_alpha ? from.at(from.rows.begin, to.columns.begin) : from.offset);
      T* out = target + (is_alpha ? to.offset : to.at(from.rows.begin, to.columns.begin));
      const StringHamiltonian& h = is_alpha ? alpha_block(step, irrep) : beta_block(step, irrep);
      if (h.storage() == Storage::sparse && is_alpha) {
        sparse_->add<T>({h.sparse<T>(), {in, stride, 1}, {out, columns, 1}, columns, step.overwrite});
      } else if (h.storage() == Storage::sparse) {
        sparse_->add<T>({h.sparse<T>(), {in, 1, stride}, {out, 1, columns}, rows});
      } else if (is_alpha) {
        products[count++] = {h.dense<T>(),
                             {in, rows, columns, stride},
                             Transpose::no,
                             {out, to.rows.size(), columns, columns},
                             step.overwrite};
      } else {
        products[count++] = {{in, rows, stride, stride}, h.dense<T>(), Transpose::yes, {out, rows, columns, columns}};
      }
    }
    device_.multiply(std::span<const Gemm<T>>(products.data(), count));
  }

  [[nodiscard]] const StringHamiltonian& alpha_block(const PanelStep& step, int alpha_irrep) const {
    return alpha_[step.row_panel * irreps_ + alpha_irrep];
  }
  [[nodiscard]] const StringHamiltonian& beta_block(const PanelStep& step, int alpha_irrep) const {
    return beta_[step.column_panel * irreps_ + (alpha_irrep ^ step.sector.irrep)];
  }

  Factors factors_;
  Device& device_;
  int irreps_;
  std::vector<StringHamiltonian> alpha_;  // By panel, then irrep.
  std::vector<StringHamiltonian> beta_;
  std::optional<SparseMultiplier> sparse_;
};

}  // namespace

std::unique_ptr<Terms> make_same_spin(const Factors& factors, std::array<Storage, 2> storage) {
  return std::make_unique<SameSpin>(factors, storage);
}

}  // namespace sbd
