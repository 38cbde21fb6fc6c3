#include "methods/selection/configurations.h"

#include <cmath>
#include <string>

#include "core/bisection.h"
#include "device/kernels.h"
#include "sbd/core/error.h"
#include "sbd/core/phase.h"
#include "sbd/methods/spin_completion.h"

namespace sbd {
namespace {

SBD_HOST_DEVICE Configuration nth(const Configuration& first, Index k) {
  return {first.key + 2 * k * first.words, first.words, first.beta_electrons};
}

struct MakeInfinite {
  double* values;
  SBD_HOST_DEVICE void operator()(Index k) const { values[k] = HUGE_VAL; }
};

struct ForgetSpins {
  Word* keys;
  int words;
  SBD_HOST_DEVICE void operator()(Index k) const { Configuration::forget_spins(keys + 2 * k * words, words); }
};

struct ShareValue {
  Configuration first;
  double* values;
  double* sizes;

  SBD_HOST_DEVICE Sums operator()(Index k) const {
    sizes[k] = nth(first, k).determinants();
    values[k] /= sizes[k];
    return {sizes[k]};
  }
};

struct CountPartners {
  Configuration first;
  Index* counts;
  SBD_HOST_DEVICE void operator()(Index k) const { counts[k] = llround(nth(first, k).determinants()); }
};

struct WritePartner {
  Configuration first;
  const Index* starts;
  Index configurations;
  Word* keys;

  SBD_HOST_DEVICE void operator()(Index i) const {
    const Index k = first_without(Index{0}, configurations, [&](Index j) { return starts[j + 1] <= i; });
    nth(first, k).write_determinant(i - starts[k], keys + 2 * i * first.words);
  }
};

}  // namespace

Configurations::Configurations(const Team& team, Basis like, ScoredKeys determinants)
    : team_(team), like_(std::move(like)) {
  const Phase phase("spin partners");
  Device& device = team.device();
  for_each(device, determinants.count(), ForgetSpins{determinants.words.data(), words_for(like_.orbitals())});
  keys_ = merged(team, like_.orbitals(), std::move(determinants), Reduction::sum, Infinite::kept);
  team.host()->run_together([&] { sizes_ = {device, keys_.count()}; });
  const Sums own = sums_of(device, keys_.count(), ShareValue{first(), keys_.values.data(), sizes_.data()});
  determinants_ = team.host()->reduced(own.first, Reduction::sum);
}

Configuration Configurations::first() const {
  return {keys_.words.data(), words_for(like_.orbitals()), like_.beta().electrons()};
}

std::optional<Basis> Configurations::closed_list(Index most) {
  const Phase phase("spin partners");
  Device& device = team_.device();
  keep_best(team_, like_.orbitals(), keys_, most, std::exchange(sizes_, {}).data());
  if (sum_over(*team_.host(), keys_.count()) == 0) return std::nullopt;
  Buffer<Word> partners;
  team_.host()->run_together([&] {
    const Buffer<Index> starts = zeros<Index>(device, keys_.count() + 1);
    for_each(device, keys_.count(), CountPartners{first(), starts.data() + 1});
    device.accumulate(starts.data(), starts.size());
    const Index count = download(device, starts.data() + keys_.count(), 1).front();
    partners = {device, count * key_width(like_.orbitals())};
    for_each(device, count, WritePartner{first(), starts.data(), keys_.count(), partners.data()});
  });
  keys_ = {};
  return make_list(team_, like_, std::move(partners));
}

ScoredKeys indispensable(const Team& team, const Basis& basis) {
  ScoredKeys keys{own_keys(team, basis), {}};
  team.host()->run_together([&] { keys.values = {team.device(), keys.words.size() / key_width(basis.orbitals())}; });
  for_each(team.device(), keys.count(), MakeInfinite{keys.values.data()});
  return keys;
}

Basis spin_completed(const Team& team, const Basis& basis, Index max_determinants) {
  Configurations configurations(team, basis, indispensable(team, basis));
  if (const double size = configurations.determinants(); size > static_cast<double>(max_determinants)) {
    throw MemoryError("with all its spin partners, the list would have " +
                      std::to_string(std::llround(std::min(size, 1e18))) + (size > 1e18 ? " or more" : "") +
                      " determinants, but there is room for " + std::to_string(max_determinants));
  }
  return configurations.closed_list(max_determinants).value();
}

Basis spin_completed(const Basis& basis, Index max_determinants) {
  const std::shared_ptr<Device> host = borrow_device(cpu_ordinal);
  return spin_completed(Team(*host, basis.ranks(), complete_grid({}, basis.ranks()->size())), basis, max_determinants);
}

}  // namespace sbd
