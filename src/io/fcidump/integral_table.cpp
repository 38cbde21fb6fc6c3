// Any real, Hermitian operator has (ij|kl) = (kl|ij) = (ji|lk) = (lk|ji). Real orbitals add (ij|kl) = (ji|kl), which
// makes the symmetry 8-fold. Complex orbitals, such as plane waves, give real integrals without it, and their files
// seldom say so. Reading one as 8-fold gives a plausible, wrong energy, so three kinds of evidence are sought here.
#include "io/fcidump/integral_table.h"

#include <algorithm>
#include <cmath>

#include "models/electronic/integrals/rounding.h"
#include "sbd/core/bits.h"

namespace sbd::io::fcidump {
namespace {

constexpr std::string_view four_fold =
    "integrals with only 4-fold symmetry, as over complex orbitals, are not supported; write them over real orbitals";

/// Whether the two pairs are listed in opposite directions. 4-fold symmetry relates only images that agree in this.
constexpr bool is_crossed(unsigned image) { return ((image ^ image >> 1) & 1) != 0; }

/// Over eigenfunctions of Lz, every (ij|kl) has m_i - m_j + m_k - m_l = 0, which (ji|kl) then breaks unless m_i = m_j.
/// Some programs write SYMLZ for real orbitals too, but their integrals do not conserve it.
void check_angular_momentum(FilePlace file, const Listing& listing, std::span<const int> symlz) {
  if (std::ranges::all_of(symlz, [](int m) { return m == 0; })) return;
  double largest = 0;
  listing.for_each(
      [&](const Entry& entry) { largest = std::max(largest, entry.is_constant() ? 0 : std::abs(entry.value)); });
  bool conserved = true;
  Index transfer_line = 0;
  listing.for_each([&](const Entry& entry) {
    if (!entry.is_two_electron() || !differ_beyond_rounding(largest, entry.value, 0)) return;
    const auto m = [&](int k) -> Index { return entry.index[k] <= std::ssize(symlz) ? symlz[entry.index[k] - 1] : 0; };
    conserved = conserved && m(0) - m(1) + m(2) - m(3) == 0;
    if (transfer_line == 0 && m(0) != m(1)) transfer_line = entry.line;
  });
  if (conserved && transfer_line != 0) {
    FilePlace{file.file, transfer_line}.fail("by SYMLZ, the orbitals of this integral are eigenfunctions of Lz; {}",
                                             four_fold);
  }
}

}  // namespace

struct IntegralTable::Evidence {
  bool lists_conjugates = true;  ///< Every (ij|kl) so far comes with its (ji|lk).
  Index lone_line = 0;           ///< Of an (ij|kl) that comes without any image of (ji|kl).
  Index replaced = 0;            ///< Lines that a later one with the same indices and another value replaces.
  std::array<Index, 2> replaced_lines{};
};

IntegralTable::IntegralTable(FilePlace file, Listing listing, const IndexScheme& scheme, std::span<const int> symlz,
                             Remarks& remarks)
    : scheme_(scheme) {
  check_angular_momentum(file, listing, symlz);
  for (int p = 0; p < scheme.orbitals; ++p) {
    for (int q = 0; q <= p; ++q) pairs_.push_back({p, q});
  }
  for (auto& rows : two_electron_) rows.resize(pairs_.size());
  int block = 0;
  std::move(listing).drain([&](const Entry& entry) {
    if (entry.is_constant()) {
      block = std::min(block + 1, IndexScheme::block_count);
    } else {
      largest_ = std::max(largest_, std::abs(entry.value));
      add(entry, block);
    }
  });

  Evidence evidence;
  for (auto& rows : two_electron_) {
    for (std::size_t pair = 0; pair < rows.size(); ++pair) {
      merge_repeats(file, rows[pair], is_off_diagonal(pair), evidence);
    }
  }
  for (Row& row : one_electron_) merge_repeats(file, row, false, evidence);
  if (evidence.lists_conjugates && evidence.lone_line != 0) {
    FilePlace{file.file, evidence.lone_line}.fail(
        "the file lists (ji|lk) with every (ij|kl), but lacks (ji|kl) for this one; {}", four_fold);
  }
  if (evidence.replaced > 0) {
    remarks.warnings.push_back(FilePlace{file.file, evidence.replaced_lines[1]}.message(
        "the integral replaces another value on line {}; the last value counts for all {} such repeats",
        evidence.replaced_lines[0], evidence.replaced));
  }
}

void IntegralTable::add(const Entry& entry, int block) {
  struct Pair {
    Spin spin;
    unsigned index;
    unsigned ascending;
    bool flips_spin;
  };
  const auto pair_at = [&](int k, bool beta_block) {
    const Spin spin = beta_block ? Spin::beta : Spin::alpha;
    const SpinOrbital p = scheme_.resolve(entry.index[k], spin);
    const SpinOrbital q = scheme_.resolve(entry.index[k + 1], spin);
    return Pair{p.spin, static_cast<unsigned>(pair_index(p.orbital, q.orbital)), p.orbital < q.orbital ? 1U : 0U,
                p.spin != q.spin};
  };
  const auto line = static_cast<std::uint64_t>(entry.line);

  Pair row = pair_at(0, block == 1 || block == 4);
  if (row.flips_spin) return;  // The scheme allows this only for a value of 0.
  if (entry.is_one_electron()) {
    one_electron_[static_cast<std::size_t>(row.spin)].push_back({entry.value, row.index, row.ascending, line});
    return;
  }
  Pair column = pair_at(2, block == 1 || block == 2);
  if (column.flips_spin) return;
  const bool swapped = row.spin == column.spin ? row.index < column.index : row.spin == Spin::beta;
  if (swapped) std::swap(row, column);
  const SpinPair spins = row.spin != column.spin   ? SpinPair::alpha_beta
                         : row.spin == Spin::alpha ? SpinPair::alpha_alpha
                                                   : SpinPair::beta_beta;
  const unsigned image = column.ascending | row.ascending << 1 | (swapped ? 4 : 0);
  two_electron_[static_cast<std::size_t>(spins)][row.index].push_back({entry.value, column.index, image, line});
}

/// Leaves the last line of each integral. A line replaces one with the same indices, and must agree with other images.
void IntegralTable::merge_repeats(FilePlace file, Row& row, bool off_diagonal, Evidence& evidence) const {
  const auto by_column = [](const Cell& left, const Cell& right) { return left.column < right.column; };
  if (!std::ranges::is_sorted(row, by_column)) std::ranges::stable_sort(row, by_column);

  auto kept = row.begin();
  for (auto next = row.begin(); next != row.end();) {
    std::array<const Cell*, 8> images{};
    unsigned listed = 0;  // A bit per image.
    for (const unsigned column = next->column; next != row.end() && next->column == column; ++next) {
      const Cell* earlier = std::exchange(images[next->image], &*next);
      listed |= 1U << next->image;
      if (earlier != nullptr && differ(earlier->value, next->value) && evidence.replaced++ == 0) {
        evidence.replaced_lines = {static_cast<Index>(earlier->line), static_cast<Index>(next->line)};
      }
    }

    const Cell last = *(next - 1);
    const bool eight_images = off_diagonal && is_off_diagonal(last.column);
    const bool significant = eight_images && differ(last.value, 0);
    bool lone = significant;
    for (; listed != 0; listed &= listed - 1) {
      const Cell& cell = *images[lowest_bit(listed)];
      const bool unrelated = eight_images && is_crossed(cell.image) != is_crossed(last.image);
      if (differ(last.value, cell.value)) {
        FilePlace{file.file, static_cast<Index>(last.line)}.fail(
            "the integral is {}, but its image under 8-fold symmetry on line {} is {}; {}", last.value,
            static_cast<Index>(cell.line), cell.value,
            unrelated ? four_fold : "integrals must be Hermitian, in chemists' order, and over real orbitals");
      }
      lone = lone && !unrelated;
      if (significant && images[cell.image ^ 3U] == nullptr) evidence.lists_conjugates = false;
    }
    if (lone && evidence.lone_line == 0) evidence.lone_line = static_cast<Index>(last.line);
    *kept++ = last;
  }
  row.erase(kept, row.end());
}

bool IntegralTable::differ(double left, double right) const { return differ_beyond_rounding(largest_, left, right); }

Orbitals IntegralTable::kind() const {
  return scheme_.kind == IndexScheme::Kind::restricted ? Orbitals::restricted : Orbitals::unrestricted;
}

Index IntegralTable::peak_bytes() const {
  Index bytes = Integrals::bytes(scheme_.orbitals, kind());
  for (const std::vector<Row>& rows : two_electron_) {
    for (const Row& row : rows) bytes += static_cast<Index>(sizeof(Row) + row.capacity() * sizeof(Cell));
  }
  return bytes;
}

Integrals IntegralTable::integrals() const {
  Integrals integrals(scheme_.orbitals, kind());
  integrals.set_constant(scheme_.constant);
  for (const Spin spin : {Spin::alpha, Spin::beta}) {
    for (const Cell& cell : one_electron_[static_cast<std::size_t>(spin)]) {
      const auto [p, q] = pairs_[cell.column];
      integrals.set_one_electron(p, q, cell.value, spin);
    }
  }
  for (const SpinPair spins : {SpinPair::alpha_alpha, SpinPair::beta_beta, SpinPair::alpha_beta}) {
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      const auto [p, q] = pairs_[pair];
      for (const Cell& cell : two_electron_[static_cast<std::size_t>(spins)][pair]) {
        const auto [r, s] = pairs_[cell.column];
        integrals.set_two_electron(p, q, r, s, cell.value, spins);
      }
    }
  }
  return integrals;
}

}  // namespace sbd::io::fcidump
