#include "sbd/chemistry/integral_arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "models/electronic/integrals/rounding.h"
#include "sbd/core/error.h"

namespace sbd {
namespace {

using Shape = std::vector<Index>;

ArrayView with_strides(ArrayView array) {
  if (array.strides.empty()) {
    array.strides.resize(array.shape.size());
    std::exclusive_scan(array.shape.rbegin(), array.shape.rend(), array.strides.rbegin(), Index{1}, std::multiplies{});
  }
  if (array.strides.size() != array.shape.size()) throw InputError("an array needs one stride for each axis, or none");
  return array;
}

template <class... Indices>
double element(const ArrayView& array, Indices... indices) {
  std::size_t axis = 0;
  Index offset = 0;
  ((offset += indices * array.strides[axis++]), ...);
  return array.data[offset];
}

struct ImageCheck {
  double assumed_largest;
  double largest = 0;

  /// The mean of values that should be equal, unless they differ. One that is not finite passes through, for Integrals
  /// to refuse.
  std::optional<double> common_value(std::initializer_list<double> images) {
    const auto [low, high] = std::minmax(images);
    if (differ_beyond_rounding(assumed_largest, low, high)) return std::nullopt;
    const double first = *images.begin();
    largest = std::max(largest, std::abs(first));
    const auto add_difference = [&](double sum, double image) { return sum + (image - first); };
    return first +
           std::accumulate(images.begin(), images.end(), 0.0, add_difference) / static_cast<double>(images.size());
  }
};

void set_one_electron(Integrals& integrals, const ArrayView& h1, Spin spin, ImageCheck& check) {
  const int orbitals = integrals.orbitals();
  if (h1.shape != Shape{orbitals, orbitals}) {
    throw InputError(
        fmt::format("h1 has shape ({}), which is not square, or not alike for both spins", fmt::join(h1.shape, ", ")));
  }
  for (int p = 0; p < orbitals; ++p) {
    for (int q = 0; q <= p; ++q) {
      const auto value = check.common_value({element(h1, p, q), element(h1, q, p)});
      if (!value) throw InputError(fmt::format("h1 is not symmetric: [{0}, {1}] differs from [{1}, {0}]", p, q));
      integrals.set_one_electron(p, q, *value, spin);
    }
  }
}

/// Sets a block from at(p, q, r, s), which is (pq|rs).
template <class Accessor>
void fill_two_electron(Integrals& integrals, SpinPair spins, ImageCheck& check, Accessor at) {
  const bool same_spin = spins != SpinPair::alpha_beta;
  const auto set = [&](int p, int q, int r, int s) {
    const double first = at(p, q, r, s);
    const auto value = check.common_value({first, at(q, p, r, s), at(p, q, s, r), at(q, p, s, r),
                                           same_spin ? at(r, s, p, q) : first, same_spin ? at(s, r, p, q) : first,
                                           same_spin ? at(r, s, q, p) : first, same_spin ? at(s, r, q, p) : first});
    if (!value) {
      throw InputError(
          fmt::format("eri[{}, {}, {}, {}] differs from its images under the symmetry of (pq|rs) for real orbitals. "
                      "If eri is in physicists' order, pass eri.transpose(0, 2, 1, 3)",
                      p, q, r, s));
    }
    integrals.set_two_electron(p, q, r, s, *value, spins);
  };
  for (int p = 0; p < integrals.orbitals(); ++p) {
    for (int q = 0; q <= p; ++q) {
      for (int r = 0; r < (same_spin ? p + 1 : integrals.orbitals()); ++r) {
        for (int s = 0; s <= (same_spin && r == p ? q : r); ++s) set(p, q, r, s);
      }
    }
  }
}

void set_two_electron(Integrals& integrals, const ArrayView& eri, SpinPair spins, ImageCheck& check) {
  const Index n = integrals.orbitals();
  const Index pairs = pair_count(integrals.orbitals());
  const auto fill = [&](auto at) { fill_two_electron(integrals, spins, check, at); };
  const Shape& shape = eri.shape;
  if (shape == Shape{n, n, n, n}) {
    fill([&](int p, int q, int r, int s) { return element(eri, p, q, r, s); });
  } else if (shape == Shape{n * n, n * n}) {
    fill([&](int p, int q, int r, int s) { return element(eri, p * n + q, r * n + s); });
  } else if (shape == Shape{pairs, pairs}) {
    fill([&](int p, int q, int r, int s) { return element(eri, pair_index(p, q), pair_index(r, s)); });
  } else if (shape == Shape{pairs * (pairs + 1) / 2} && spins != SpinPair::alpha_beta) {
    fill([&](int p, int q, int r, int s) { return element(eri, pair_index(pair_index(p, q), pair_index(r, s))); });
  } else {
    throw InputError(
        fmt::format("eri has shape ({0}), but {1} orbitals need ({1}, {1}, {1}, {1}), ({2}, {2}) with 4-fold symmetry, "
                    "or ({3},) with 8-fold symmetry within one spin",
                    fmt::join(shape, ", "), n, pairs, pairs * (pairs + 1) / 2));
  }
}

Integrals from_blocks(std::span<const ArrayView> h1, std::span<const ArrayView> eri, double constant) {
  constexpr std::array block_order = {SpinPair::alpha_alpha, SpinPair::alpha_beta, SpinPair::beta_beta};
  const Index orbitals = h1.front().shape.empty() ? 0 : std::min<Index>(h1.front().shape.front(), 1 << 30);
  Integrals integrals(static_cast<int>(orbitals), h1.size() == 1 ? Orbitals::restricted : Orbitals::unrestricted);
  integrals.set_constant(constant);
  const auto fill = [&](double assumed_largest) {
    ImageCheck check{assumed_largest};
    for (std::size_t k = 0; k < h1.size(); ++k)
      set_one_electron(integrals, with_strides(h1[k]), static_cast<Spin>(k), check);
    for (std::size_t k = 0; k < eri.size(); ++k)
      set_two_electron(integrals, with_strides(eri[k]), block_order[k], check);
    return check.largest;
  };
  if (const double largest = fill(1); largest < 1) fill(largest);  // The rule may be stricter for small integrals.
  return integrals;
}

}  // namespace

Integrals integrals_from_arrays(const ArrayView& h1, const ArrayView& eri, double constant) {
  return from_blocks({&h1, 1}, {&eri, 1}, constant);
}

Integrals unrestricted_integrals_from_arrays(const std::array<ArrayView, 2>& h1, const std::array<ArrayView, 3>& eri,
                                             double constant) {
  return from_blocks(h1, eri, constant);
}

}  // namespace sbd
