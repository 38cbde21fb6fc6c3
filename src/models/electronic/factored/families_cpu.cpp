#include <omp.h>

#include <algorithm>
#include <vector>

#include "core/simd.h"
#include "device/atomics.h"
#include "models/electronic/factored/families.h"

namespace sbd {
namespace {

/// A thread's amplitudes of one family, by pair, and where each register of them begins that is not zero.
template <class T>
struct Spread {
  std::vector<T> by_pair;
  std::vector<int> registers;
};

/// For a large family, rows of W are multiplied in whole SIMD registers.
template <class T, int Bytes>
void multiply_family(const FamilyProduct<T>& product, std::span<const Member> targets, int vector, Spread<T>& spread,
                     bool is_alone) {
  using Register = simd::Register<T, Bytes>;
  const std::span sources(product.table.sources() + targets.front().first_source, targets.front().sources);
  T* by_pair = spread.by_pair.data();
  std::vector<int>& registers = spread.registers;
  registers.clear();
  for (const Member& source : sources) {
    by_pair[source.pair()] = source.sign() * product.in.at(source.string, vector);
    const int first = source.pair() / Register::lanes * Register::lanes;
    if (registers.empty() || registers.back() != first) registers.push_back(first);
  }
  std::ranges::sort(registers);
  registers.erase(std::unique(registers.begin(), registers.end()), registers.end());
  const bool is_large = sources.size() > registers.size() + Register::lanes;
  for (const Member& target : targets) {
    const T* row = product.matrix + Index{target.pair()} * product.pairs;
    T sum = 0;
    if (is_large) {
      typename Register::Type sums[2] = {};
      std::size_t k = 0;
      for (; k + 2 <= registers.size(); k += 2) {
        for (int r = 0; r < 2; ++r)
          sums[r] += Register::at(row + registers[k + r]) * Register::at(by_pair + registers[k + r]);
      }
      if (k < registers.size()) sums[0] += Register::at(row + registers[k]) * Register::at(by_pair + registers[k]);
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
    Spread<T> spread{std::vector<T>(product.pairs), {}};
    const bool is_alone = omp_get_num_threads() == 1;
#pragma omp for schedule(dynamic)
    for (Index first = 0; first < std::ssize(members); first += window) {
      simd::dispatch([&](auto bytes) {
        for (Index begin = family_from(first), last = family_from(first + window); begin < last;) {
          const Index end = family_from(begin + 1);
          for (int vector = 0; vector < product.count; ++vector) {
            multiply_family<T, bytes>(product, members.subspan(begin, end - begin), vector, spread, is_alone);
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
