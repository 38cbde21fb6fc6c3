// With A the strings of a spin, S their single excitations outside A, and D their double ones outside both, H c lies
// outside the product in three regions: (S + D) x A, A x (S + D), and S x S. Under spin flip, the first two have the
// same sums. What is sampled are whole columns of the regions.
#include "methods/pt2/product_pt2.h"

#include <algorithm>
#include <numeric>

#include "device/tuning.h"
#include "methods/pt2/outside_block.h"
#include "methods/pt2/strata.h"
#include "methods/selection/best_keys.h"

namespace sbd {
namespace {

double single_moves(const StringList& strings) {
  return static_cast<double>(strings.size()) * strings.electrons() * (strings.orbitals() - strings.electrons());
}

double double_moves(const StringList& strings) {
  return static_cast<double>(strings.size()) * binomial(strings.electrons(), 2) *
         binomial(strings.orbitals() - strings.electrons(), 2);
}

/// A block, with its place among the columns of all blocks.
struct Part {
  OutsideBlock block;
  Range columns;
  Index first;
  int region;
  bool has_doubles;
  double copies;
};

class OutsideProduct {
 public:
  OutsideProduct(const Workplace& place, const Wavefunction& state, const SecondOrder& terms, bool halves_singles)
      : place_(place), amplitudes_(place, state), pairs_(IrrepNumbering::of_pairs(amplitudes_.group())) {
    const Basis& basis = state.basis();
    const bool same_lists = basis.alpha() == basis.beta();
    const bool flip = amplitudes_.has_spin_flip();
    const double tables = Reach::bytes(basis.alpha()) + (flip ? 0 : Reach::bytes(basis.beta()));
    bytes_ = place.bytes_beside(static_cast<double>(amplitudes_.bytes()) + tables, "PT2 of this product");
    place.ranks().run_together([&] {
      reaches_.reserve(2);
      makers_.reserve(2);
      for (int side = 0; side < (flip ? 1 : 2); ++side) {
        const auto spin = static_cast<Spin>(side);
        if (side == 0 || !same_lists) reaches_.emplace_back(basis.strings(spin), amplitudes_.group(), pairs_);
        makers_.emplace_back(place, amplitudes_.group(), reaches_.back(), spin);
      }
    });
    for (std::size_t side = 0; side < makers_.size(); ++side) {
      const Reach& own = reach(static_cast<Spin>(side));
      bytes_ += static_cast<Index>(Reach::bytes(own.strings()) - Reach::bytes(own.strings(), own.targets()));
    }
    add_region(terms, Spin::alpha, true, flip ? 2 : 1, false);
    if (!flip) add_region(terms, Spin::beta, true, 1, false);
    add_region(terms, Spin::alpha, false, 1, flip && halves_singles);
  }

  [[nodiscard]] Index columns() const { return parts_.back().first + parts_.back().columns.size(); }

  /// A column matters as much as the strings that lead to it, and the integrals by which they do.
  [[nodiscard]] std::vector<Prospect> prospects() const {
    const Integrals& integrals = place_.integrals.host();
    std::vector<double> strengths(pair_count(integrals.orbitals()));
    const double* integral = integrals.two_electron(SpinPair::alpha_beta).data();
    for (double& strength : strengths) {
      strength = std::inner_product(integral, integral + strengths.size(), integral, 0.0) / std::pow(place_.unit, 2);
      integral += strengths.size();
    }
    std::vector<Prospect> prospects;
    for (const Part& part : parts_) {
      const Reach& reach = part.block.column_reach;
      const std::vector<double>& weights =
          amplitudes_.weights(part.block.row_spin == Spin::alpha ? Spin::beta : Spin::alpha);
      for (int column = part.columns.begin; column < part.columns.end; ++column) {
        double importance = part.has_doubles ? weights[reach.position(column)] : 0;
        for (int irrep = 0; irrep < amplitudes_.group().irreps; ++irrep) {
          for (const auto [source, signed_pair] : reach.arrivals(column, irrep)) {
            importance += weights[reach.sources().in(irrep)[source]] *
                          strengths[pairs_.in(irrep ^ part.block.column_irrep())[signed_pair / 2]];
          }
        }
        prospects.push_back({part.region, importance, part.block.work(column)});
      }
    }
    return prospects;
  }

  /// Gets this rank's share of the rows' corrections.
  using RowVisitor = std::function<void(const Part&, const RowsView&, const double*)>;

  [[nodiscard]] std::vector<Sums> sums_of(std::span<const Index> numbers, const RowVisitor& visit = {}) const {
    std::vector<Sums> sums(numbers.size());
    for (const Part& part : parts_) {
      const Index begin = std::ranges::lower_bound(numbers, part.first) - numbers.begin();
      const Index end = std::ranges::lower_bound(numbers, part.first + part.columns.size()) - numbers.begin();
      if (begin == end) continue;
      std::vector<int> columns;
      for (Index k = begin; k < end; ++k)
        columns.push_back(static_cast<int>(numbers[k] - part.first) + part.columns.begin);
      const std::span<Sums> own = std::span(sums).subspan(begin, end - begin);
      add_part(part, columns, own, visit);
      for (Sums& sum : own) sum = {part.copies * sum.first, part.copies * sum.second};
    }
    if (!sums.empty()) place_.ranks().allreduce({&sums.front().first, 2 * sums.size()}, Reduction::sum);
    return sums;
  }

  /// A single excitation has its parts of S x S as a row or as a column, beside those of its own region.
  [[nodiscard]] std::array<ScoredStrings, 2> scores(Index most) const;

 private:
  [[nodiscard]] const Reach& reach(Spin spin) const { return spin == Spin::alpha ? reaches_.front() : reaches_.back(); }
  [[nodiscard]] const RowMaker& maker(Spin spin) const { return makers_[static_cast<int>(spin)]; }

  void add_region(const SecondOrder& terms, Spin spin, bool has_doubles, double copies, bool is_triangle) {
    const Reach& rows = reach(spin);
    const Reach& columns = reach(spin == Spin::alpha ? Spin::beta : Spin::alpha);
    const int irreps = amplitudes_.group().irreps;
    const int region = parts_.empty() ? 0 : parts_.back().region + 1;
    for (int irrep = 0; irrep < irreps; ++irrep) {
      const int column_irrep = irrep ^ amplitudes_.irrep();
      const double per_layer =
          static_cast<double>(rows.arrivals_at(rows.outside(irrep)) + rows.strings().size()) / irreps;
      const double per_column = 1 + rows.outside(irrep).size() * (4.0 + rows.strings().electrons()) +
                                (has_doubles ? 2 * maker(spin).couplings(irrep) : 0);
      parts_.push_back(
          {{place_, amplitudes_, pairs_, terms, spin, rows, columns, irrep, is_triangle, per_layer, per_column},
           has_doubles ? columns.inside(column_irrep) : columns.outside(column_irrep),
           parts_.empty() ? 0 : this->columns(),
           region,
           has_doubles,
           copies});
    }
  }

  /// The ranks share out the rows of a part with doubles, which are dear to make, and the columns of any other.
  void add_part(const Part& part, std::span<const int> columns, std::span<Sums> sums, const RowVisitor& visit) const {
    const Communicator& ranks = place_.ranks();
    const RowMaker& rows_of = maker(part.block.row_spin);
    const int irrep = part.block.row_irrep;
    const double pieces = std::max(4 * rows_of.bytes(irrep) / static_cast<double>(bytes_),
                                   rows_of.couplings(irrep) / tuning::pt2_couplings(place_.on_gpu()));
    const Index turns = part.has_doubles ? ceil_div(static_cast<Index>(pieces) + 1, ranks.size()) : 1;
    for (Index turn = 0; turn < turns; ++turn) {
      Rows rows;
      Buffer<double> row_sums;
      ranks.run_together([&] {
        const HashRange range = HashRange{}.part(turn * ranks.size() + ranks.rank(), turns * ranks.size());
        rows = part.has_doubles ? rows_of.singles_and_doubles(irrep, range) : rows_of.singles(irrep);
        if (visit) row_sums = zeros<double>(place_.device(), rows.view.count);
      });
      part.block.add_columns(rows.view, columns, !part.has_doubles, bytes_ - (part.has_doubles ? bytes_ / 4 : 0), sums,
                             row_sums.data());
      if (visit) ranks.run_together([&] { visit(part, rows.view, row_sums.data()); });
    }
  }

  const Workplace& place_;
  AmplitudeBlocks amplitudes_;
  IrrepNumbering pairs_;
  Index bytes_;
  std::vector<Reach> reaches_;
  std::vector<RowMaker> makers_;
  std::vector<Part> parts_;
};

std::array<ScoredStrings, 2> OutsideProduct::scores(Index most) const {
  const int width = words_for(place_.orbitals());
  std::array best = {BestKeys(width, most), BestKeys(width, most)};
  std::array of_singles = {std::vector<double>(reach(Spin::alpha).targets()),
                           std::vector<double>(reach(Spin::beta).targets())};
  std::vector<Index> all(columns());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Sums> sums = sums_of(all, [&](const Part& part, const RowsView& view, const double* row_sums) {
    const auto side = static_cast<int>(part.block.row_spin);
    const std::vector<OutsideRow> rows = download(place_.device(), view.rows, view.count);
    const std::vector<Word> words = download(place_.device(), view.strings.words, view.count * width);
    const std::vector<double> corrections = download(place_.device(), row_sums, view.count);
    for (Index k = 0; k < view.count; ++k) {
      if (rows[k].target < 0) best[side].offer(&words[k * width], std::abs(corrections[k]));
      if (rows[k].target >= 0) of_singles[side][rows[k].target] += std::abs(corrections[k]);
    }
  });

  std::array<ScoredStrings, 2> scored;
  for (int side = 0; side < std::ssize(makers_); ++side) {
    place_.ranks().allreduce(of_singles[side], Reduction::sum);
    for (const Part& part : parts_) {
      for (int k = 0; side == 1 && !part.has_doubles && k < part.columns.size(); ++k) {
        of_singles[side][part.columns.begin + k] += std::abs(sums[part.first + k].first);
      }
    }
    const Reach& own = reach(static_cast<Spin>(side));
    for (Index target = own.strings().size(); target < own.targets() && place_.ranks().rank() == 0; ++target) {
      best[side].offer(own.string(target).units, of_singles[side][target]);
    }
    best[side].gather(place_.ranks());
    scored[side] = {best[side].words(), best[side].scores()};
  }
  if (makers_.size() == 1) scored[1] = scored[0];
  return scored;
}

}  // namespace

double product_pt2_work(const Basis& basis, const Symmetry& symmetry) {
  const StringList& alpha = basis.alpha();
  const StringList& beta = basis.beta();
  const double work = single_moves(alpha) * single_moves(beta) +
                      double_moves(alpha) * static_cast<double>(beta.size()) +
                      double_moves(beta) * static_cast<double>(alpha.size());
  return work / (symmetry.group.irreps * symmetry.group.irreps * (symmetry.spin_flip && alpha == beta ? 2 : 1));
}

Pt2 product_pt2(const Workplace& place, const Wavefunction& state, const Pt2Request& request) {
  const OutsideProduct outside(place, state, request.terms, true);
  const bool is_quick = product_pt2_work(state.basis(), place.symmetry) < tuning::exact_pt2_work(place.on_gpu());
  const double error = is_quick && !request.must_sample ? 0 : request.error;
  const auto make_terms = [&](std::span<const Index> numbers) { return outside.sums_of(numbers); };
  return sum_by_strata(error > 0 ? outside.prospects() : std::vector<Prospect>(outside.columns()), make_terms, error,
                       request.seed);
}

std::array<ScoredStrings, 2> score_outside_strings(const Workplace& place, const Wavefunction& state,
                                                   const SecondOrder& terms, Index most) {
  return OutsideProduct(place, state, terms, false).scores(most);
}

}  // namespace sbd
