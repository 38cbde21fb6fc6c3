#include "methods/selection/selector.h"

#include <algorithm>

#include "methods/selection/children.h"

namespace sbd {
namespace {

/// The user's tolerance decides on it, so that a loose round has the sectors of the last.
Symmetry all_symmetry(SharedIntegrals& integrals, Options options) {
  options.symmetry = true;
  return integrals.symmetry(options);
}

}  // namespace

Selector::Selector(const Integrals& integrals, const Growth& growth, const Options& options,
                   std::shared_ptr<const Communicator> communicator)
    : integrals_(integrals),
      options_(options),
      session_(std::make_shared<SharedIntegrals>(borrowed(integrals)), std::move(communicator)),
      unit_(session_.integrals()->unit()),
      last_cutoff_(growth.rule.cutoff_for(integrals)),
      truncation_(growth.rule.truncation),
      least_element_(least_element(std::min(last_cutoff_, usual_cutoff * unit_))),
      symmetry_(all_symmetry(*session_.integrals(), options)),
      excitation_bytes_(SortedExcitations::bytes(integrals, least_element_)) {}

Result Selector::solve(const Basis& list, Options options, const Purpose& purpose, Index held) {
  options.max_seconds =
      stop_ && stop_ != Stop::memory_limit ? 0 : std::max(options_.max_seconds - clock_.seconds(), 0.0);
  if (options.max_memory > 0)
    options.max_memory = std::max<Index>(options.max_memory - held - (excitations_ ? excitation_bytes_ : 0), 1);
  Result result = session_.solve(list, options, purpose);
  if (result.stop == Stop::time_limit || result.stop == Stop::requested) stop_for(result.stop);
  costs_.products += result.products;
  costs_.solve_seconds += result.solve_seconds;
  costs_.observables_seconds += result.observables_seconds;
  costs_.counters.sent_bytes += result.counters.sent_bytes;
  costs_.counters.multiply_adds += result.counters.multiply_adds;
  return result;
}

Index Selector::longest_expansion(Index size, Index held) {
  Options on_host;
  on_host.backend = Backend::cpu;
  Index bytes = session_.site_for(on_host, size).available_bytes() - (excitations_ ? 0 : excitation_bytes_);
  if (options_.max_memory > 0) {
    bytes = std::min(bytes, options_.max_memory - integrals_.bytes() - excitation_bytes_ - held);
  }
  const int orbitals = integrals_.orbitals();
  return size + std::max<Index>(bytes - size * bytes_per_parent(orbitals), 0) / bytes_per_child(orbitals);
}

Basis Selector::enlarge(std::span<const State> states, double cutoff, Index size) {
  const Basis& list = states.front().amplitudes->basis();
  if (list.size() >= size) return list;
  session_.unload();
  return with_children(states, {cutoff, truncation_, true, size - list.size()}, excitations(), communicator()).value();
}

std::vector<MissingEnergy> Selector::missing_energy(std::span<const State> states, double cutoff) {
  return estimate_missing_energy(integrals_, excitations(), states, std::max(cutoff / 30, least_element_));
}

SortedExcitations& Selector::excitations() {
  if (excitations_) return *excitations_;
  if (longest_expansion(0, 0) == 0) throw MemoryError("the sorted integrals do not fit in memory");
  communicator().run_together([&] { excitations_.emplace(integrals_, least_element_); });
  return *excitations_;
}

void Selector::charge(Result& result) const {
  result.products = costs_.products;
  result.solve_seconds = costs_.solve_seconds;
  result.observables_seconds = costs_.observables_seconds;
  result.setup_seconds = clock_.seconds() - result.solve_seconds - result.observables_seconds;
  result.counters.sent_bytes = costs_.counters.sent_bytes;
  result.counters.multiply_adds = costs_.counters.multiply_adds;
}

Index held_bytes(const Result& result) {
  if (result.states.empty()) return 0;
  const Basis& list = result.states.front().amplitudes->basis();
  const Index owners = Index{result.plan.grid.alpha} * result.plan.grid.beta;
  return 2 * list.bytes() + std::ssize(result.states) * list.size() * Index{sizeof(double)} / owners;
}

}  // namespace sbd
