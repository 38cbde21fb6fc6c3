#include "sbd/observables/heat_bath.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <numeric>

#include "sbd/chemistry/sorted_excitations.h"
#include "sbd/core/error.h"
#include "sbd/core/word_set.h"

namespace sbd {
namespace {

StringPair strings_of(const Basis& basis, Index position) {
  const int words = words_for(basis.orbitals());
  return {{{basis.alpha()[basis[position].alpha].data(), words}, {basis.beta()[basis[position].beta].data(), words}}};
}

/// The most important of the determinants that are offered. Of equal ones, the smaller key wins, so the order of the
/// offers makes no difference.
class Children {
 public:
  Children(int width, Index most) : width_(width), most_(most), keys_(width) {}

  /// No offer below this can win any more.
  [[nodiscard]] double bar() const { return bar_; }
  [[nodiscard]] const WordSet& keys() const { return keys_; }
  [[nodiscard]] const std::vector<double>& importances() const { return importances_; }

  void offer(const Word* key, double importance) {
    if (importance < bar_) return;
    const Index number = keys_.insert(key);
    if (number == std::ssize(importances_)) importances_.push_back(0);
    importances_[number] = std::max(importances_[number], importance);
    if (keys_.size() / 2 > most_) prune();
  }

  void offer_all(std::span<const Word> keys, std::span<const double> importances) {
    for (std::size_t i = 0; i < importances.size(); ++i) offer(&keys[i * width_], importances[i]);
  }

  void prune() {
    if (keys_.size() <= most_) return;
    std::vector<Index> order(keys_.size());
    std::iota(order.begin(), order.end(), 0);
    std::nth_element(order.begin(), order.begin() + most_ - 1, order.end(), [&](Index i, Index j) {
      return importances_[i] == importances_[j] ? is_less(keys_[i], keys_[j]) : importances_[i] > importances_[j];
    });
    Children best(width_, most_);
    for (const Index i : std::span(order).first(most_)) best.offer(keys_[i].data(), importances_[i]);
    best.bar_ = importances_[order[most_ - 1]];
    *this = std::move(best);
  }

 private:
  int width_;
  Index most_;
  double bar_ = 0;
  WordSet keys_;
  std::vector<double> importances_;
};

struct Parents {
  std::vector<bool> is_parent;     ///< By position in the basis.
  std::vector<double> magnitudes;  ///< |c| at every `ranks`-th position from this rank's on, or 0 for no parent.
  Index heaviest = 0;
};

Parents find_parents(std::span<const State> states, double truncation, const Communicator& communicator) {
  const Index size = states.front().amplitudes->basis().size();
  const int ranks = communicator.size();
  const int rank = communicator.rank();
  Parents parents{std::vector<bool>(size), std::vector<double>(ceil_div(size - rank, ranks))};
  double largest = 0;
  for (const State& state : states) {
    state.amplitudes->for_each_slab([&](Index first, std::span<const double> slab) {
      for (Index i = first; i < first + std::ssize(slab); ++i) {
        const double magnitude = std::abs(slab[i - first]);
        if (magnitude * magnitude <= truncation) continue;
        parents.is_parent[i] = true;
        if (i % ranks == rank) parents.magnitudes[i / ranks] = std::max(parents.magnitudes[i / ranks], magnitude);
        if (magnitude > largest) parents.heaviest = i;
        largest = std::max(largest, magnitude);
      }
    });
  }
  return parents;
}

/// Calls work(i, own) for every i below `count`, with one `own` per thread, and offers all of those to `children`.
template <class Work>
void gather_from_threads(Index count, Children& children, Work work) {
  const Children blank = children;
  std::exception_ptr failure;
  const auto attempt = [&](auto step) {
    try {
      step();
      return true;
    } catch (...) {
#pragma omp critical(heat_bath_failure)
      failure = std::current_exception();
      return false;
    }
  };
#pragma omp parallel
  {
    Children own = blank;
    bool sound = true;
#pragma omp for schedule(dynamic, 16) nowait
    for (Index i = 0; i < count; ++i) sound = sound && attempt([&] { work(i, own); });
#pragma omp critical(heat_bath_merge)
    if (sound) attempt([&] { children.offer_all(own.keys().words(), own.importances()); });
  }
  if (failure) std::rethrow_exception(failure);
}

void gather_from_ranks(Children& children, const Communicator& communicator) {
  const std::vector<Word> own_keys = children.keys().words();
  const std::vector<double> own_importances = children.importances();
  for (int rank = 0; rank < communicator.size(); ++rank) {
    const bool sends = rank == communicator.rank();
    std::vector<Word> keys = sends ? own_keys : std::vector<Word>();
    std::vector<double> importances = sends ? own_importances : std::vector<double>();
    communicator.broadcast_resized(keys, rank);
    communicator.broadcast_resized(importances, rank);
    communicator.run_together([&] {
      if (!sends) children.offer_all(keys, importances);
    });
  }
}

Basis basis_of(int orbitals, std::initializer_list<const WordSet*> parts) {
  const int words = words_for(orbitals);
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (const WordSet* part : parts) {
    for (auto key = part->words().begin(); key != part->words().end(); key += Index{2} * words) {
      alpha.insert(alpha.end(), key, key + words);
      beta.insert(beta.end(), key + words, key + Index{2} * words);
    }
  }
  return Basis::from_determinants(orbitals, alpha, beta);
}

}  // namespace

HeatBath::HeatBath(const Integrals& integrals, const HeatBathRule& rule,
                   std::shared_ptr<const Communicator> communicator)
    : integrals_(integrals), rule_(rule), communicator_(std::move(communicator)) {
  if (!(rule.cutoff >= 0 && rule.truncation >= 0)) {
    throw InputError(fmt::format("the heat-bath cutoff is {} and the truncation is {}; neither may be negative",
                                 rule.cutoff, rule.truncation));
  }
}

std::optional<Basis> HeatBath::expand(const State& state) {
  return select({&state, 1}, false, std::numeric_limits<Index>::max());
}

Basis HeatBath::enlarge(std::span<const State> states, Index max_determinants) {
  if (states.empty()) throw InputError("heat-bath expansion needs a state");
  const Basis& basis = states.front().amplitudes->basis();
  if (basis.size() >= max_determinants) return basis;
  return select(states, true, max_determinants - basis.size()).value();
}

std::optional<Basis> HeatBath::select(std::span<const State> states, bool keep_all, Index most_children) {
  const Basis& basis = states.front().amplitudes->basis();
  if (basis.orbitals() != integrals_.orbitals()) {
    throw InputError(
        fmt::format("the integrals have {} orbitals, but the state has {}", integrals_.orbitals(), basis.orbitals()));
  }
  const Parents parents = find_parents(states, rule_.truncation, *communicator_);
  const int words = words_for(basis.orbitals());
  WordSet kept(2 * words);
  Children children(2 * words, most_children);
  communicator_->run_together([&] {
    if (!excitations_) {  // No amplitude exceeds 1 by more than rounding.
      excitations_ =
          std::make_shared<SortedExcitations>(integrals_, 0.999 * rule_.cutoff, strings_of(basis, parents.heaviest));
    }
    std::vector<Word> key(Index{2} * words);
    for (Index i = 0; i < basis.size(); ++i) {
      if (!keep_all && !parents.is_parent[i]) continue;
      const auto [alpha, beta] = strings_of(basis, i);
      std::copy_n(beta.units, words, std::copy_n(alpha.units, words, key.begin()));
      kept.insert(key.data());
    }
    gather_from_threads(std::ssize(parents.magnitudes), children, [&](Index k, Children& own) {
      if (parents.magnitudes[k] == 0) return;
      excitations_->for_each(strings_of(basis, k * communicator_->size() + communicator_->rank()),
                             parents.magnitudes[k], std::max(rule_.cutoff, std::nextafter(own.bar(), 0.0)),
                             [&](const Word* child, double importance) {
                               if (!kept.contains(child)) own.offer(child, importance);
                             });
    });
  });
  if (kept.size() == 0) return std::nullopt;
  if (communicator_->size() > 1) gather_from_ranks(children, *communicator_);

  std::optional<Basis> selected;
  communicator_->run_together([&] {
    children.prune();
    const bool unchanged = kept.size() == basis.size() && children.keys().size() == 0 && !basis.is_product();
    selected = unchanged ? basis : basis_of(basis.orbitals(), {&kept, &children.keys()});
  });
  return selected;
}

}  // namespace sbd
