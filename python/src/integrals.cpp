// Integrals from NumPy arrays of any strides, dense or in PySCF's packed forms, with their symmetry checked.
#include "sbd/chemistry/integrals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bindings.h"
#include "sbd/chemistry/energy_scale.h"
#include "sbd/core/error.h"

namespace sbd::python {
namespace {

using Array = nb::ndarray<const double, nb::device::cpu>;
using Shape = std::vector<std::int64_t>;

Shape shape_of(const Array& array) { return {array.shape_ptr(), array.shape_ptr() + array.ndim()}; }

template <class... Indices>
double element(const Array& array, Indices... indices) {
  std::size_t axis = 0;
  std::int64_t offset = 0;
  ((offset += indices * array.stride(axis++)), ...);
  return array.data()[offset];
}

/// The mean of values that should be equal, unless they differ by more than an integral transformation's rounding.
/// A value that is not finite passes through, for Integrals to refuse.
std::optional<double> common_value(std::initializer_list<double> images, double unit) {
  const auto [low, high] = std::minmax(images);
  if (high - low > 1e-7 * unit) return std::nullopt;
  const double first = *images.begin();
  const auto add_difference = [&](double sum, double image) { return sum + (image - first); };
  return first +
         std::accumulate(images.begin(), images.end(), 0.0, add_difference) / static_cast<double>(images.size());
}

void set_one_electron(Integrals& integrals, const Array& h1, Spin spin, double unit) {
  const int orbitals = integrals.orbitals();
  if (shape_of(h1) != Shape{orbitals, orbitals}) {
    throw InputError(fmt::format("h1 has shape ({}), which is not square", fmt::join(shape_of(h1), ", ")));
  }
  for (int p = 0; p < orbitals; ++p) {
    for (int q = 0; q <= p; ++q) {
      const auto value = common_value({element(h1, p, q), element(h1, q, p)}, unit);
      if (!value) throw InputError(fmt::format("h1 is not symmetric: [{0}, {1}] differs from [{1}, {0}]", p, q));
      integrals.set_one_electron(p, q, *value, spin);
    }
  }
}

/// Sets a block from at(p, q, r, s), which is (pq|rs).
template <class Accessor>
void fill_two_electron(Integrals& integrals, SpinPair spins, double unit, Accessor at) {
  const bool same_spin = spins != SpinPair::alpha_beta;
  const auto set = [&](int p, int q, int r, int s) {
    const double first = at(p, q, r, s);
    const auto value = common_value(
        {first, at(q, p, r, s), at(p, q, s, r), at(q, p, s, r), same_spin ? at(r, s, p, q) : first,
         same_spin ? at(s, r, p, q) : first, same_spin ? at(r, s, q, p) : first, same_spin ? at(s, r, q, p) : first},
        unit);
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

void set_two_electron(Integrals& integrals, const Array& eri, SpinPair spins, double unit) {
  const std::int64_t n = integrals.orbitals();
  const std::int64_t pairs = pair_count(integrals.orbitals());
  const auto fill = [&](auto at) { fill_two_electron(integrals, spins, unit, at); };
  const Shape shape = shape_of(eri);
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

/// PySCF's order of the blocks.
constexpr std::array block_order = {SpinPair::alpha_alpha, SpinPair::alpha_beta, SpinPair::beta_beta};

/// Takes one array of each kind, or for unrestricted orbitals, two of h1 and three of eri.
void construct(Integrals* self, int orbitals, const std::vector<Array>& h1, const std::vector<Array>& eri,
               double constant) {
  const bool restricted = h1.size() == 1 && eri.size() == 1;
  if (!restricted && (h1.size() != 2 || eri.size() != 3)) {
    throw InputError("unrestricted integrals need h1 as (alpha, beta) and eri as (alpha-alpha, alpha-beta, beta-beta)");
  }
  const nb::gil_scoped_release unlocked;
  Integrals integrals(orbitals, restricted ? Orbitals::restricted : Orbitals::unrestricted);
  integrals.set_constant(constant);
  const auto fill = [&](double unit) {
    for (std::size_t k = 0; k < h1.size(); ++k) set_one_electron(integrals, h1[k], static_cast<Spin>(k), unit);
    for (std::size_t k = 0; k < eri.size(); ++k) set_two_electron(integrals, eri[k], block_order[k], unit);
  };
  fill(1);
  if (const double unit = energy_unit(integrals); unit < 1) fill(unit);  // Tiny integrals pass any test in hartree.
  new (self) Integrals(std::move(integrals));
}

}  // namespace

void bind_integrals(nb::module_& module) {
  nb::class_<Integrals>(module, "Integrals")
      .def("__init__", construct)
      .def_prop_ro("orbitals", &Integrals::orbitals)
      .def_prop_ro("restricted", &Integrals::restricted)
      .def_prop_ro("constant", &Integrals::constant)
      .def("one_electron", [](const Integrals& integrals,
                              bool beta) { return to_array(integrals.one_electron(beta ? Spin::beta : Spin::alpha)); })
      .def("two_electron", [](const Integrals& integrals, std::size_t block) {
        return to_array(integrals.two_electron(block_order.at(block)));
      });
}

}  // namespace sbd::python
