#include <omp.h>

#include <algorithm>
#include <vector>

#include "core/simd.h"
#include "device/atomics.h"
#include "models/electronic/factored/families.h"

namespace sbd {
namespace {

/// A large family spreads its amplitudes over all pairs, so that whole rows of W are multiplied in SIMD registers.
template <class T, int Bytes>
void multiply_family(const FamilyProduct<T>& product, std::span<const Member> targets, int vector, T* by_pair,
                     bool is_alone) {
  using Register = simd::Register<T, Bytes>;
  const std::span sources(product.table.sources() + targets.front().first_source, targets.front().sources);
  for (const Member& source : sources) by_pair[source.pair()] = source.sign() * product.in.at(source.string, vector);
  const bool is_large = std::ssize(sources) * Register::lanes > product.pairs;
  for (const Member& target : targets) {
    const T* row = product.matrix + Index{target.pair()} * product.pairs;
    T sum = 0;
    if (is_large) {
      typename Register::Type sums[2] = {};
      int k = 0;
      for (; k + 2 * Register::lanes <= product.pairs; k += 2 * Register::lanes) {
        for (int r = 0; r < 2; ++r)
          sums[r] += Register::at(row + k + r * Register::lanes) * Register::at(by_pair + k + r * Register::lanes);
      }
      if (k < product.pairs) sums[0] += Register::at(row + k) * Register::at(by_pair + k);
      sums[0] += sums[1];
      for (int width = Register::lanes / 2; width > 0; width /= 2) {
        for (int lane = 0; lane < width; ++lane) sums[0][lane] += sums[0][lane + width];
      }
      sum = sums[0][0];
    } else {
      for (const Member& source : sources) sum += row[source.pair()] * by_pair[source.pair()];
    }
    T& out = product.out.at(target.string, vector);
    is_alone ? static_cast<void>(out += target.sign() * sum) : atomic_add(&out, target.sign() * sum);
  }
  for (const Member& source : sources) by_pair[source.pair()] = 0;
}

}  // namespace

template <class T>
void add_families_on_cpu(const FamilyProduct<T>& product) {
  constexpr Index window = 4096;
  const std::span members(product.table.targets.data(), product.table.targets.size());
  const auto family_from = [&](Index k) {
    while (k > 0 && k < std::ssize(members) && members[k].first_source == members[k - 1].first_source) ++k;
    return std::min(k, std::ssize(members));
  };
#pragma omp parallel
  {
    std::vector<T> by_pair(product.pairs);
#pragma omp for schedule(dynamic)
    for (Index first = 0; first < std::ssize(members); first += window) {
      simd::dispatch([&](auto bytes) {
        for (Index begin = family_from(first), last = family_from(first + window); begin < last;) {
          const Index end = family_from(begin + 1);
          for (int vector = 0; vector < product.count; ++vector) {
            multiply_family<T, bytes>(product, members.subspan(begin, end - begin), vector, by_pair.data(),
                                      omp_get_num_threads() == 1);
          }
          begin = end;
        }
      });
    }
  }
}

template void add_families_on_cpu(const FamilyProduct<float>&);
template void add_families_on_cpu(const FamilyProduct<double>&);

}  // namespace sbd
