#include "methods/selection/children.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.h"
#include "methods/selection/lists.h"

namespace sbd {
namespace {

/// The most important of the determinants that are offered. Of equal ones, the smaller key wins, so the order of the
/// offers makes no difference.
class Children {
 public:
  Children(int width, Index most) : width_(width), most_(most), keys_(width) {}

  /// No offer below this can win any more.
  [[nodiscard]] double bar() const { return bar_; }
  [[nodiscard]] Index most() const { return most_; }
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

  /// Leaves `other` empty, with the bar of this.
  void take_from(Children& other) {
    offer_all(other.keys_.words(), other.importances_);
    const double bar = std::max(bar_, other.bar_);
    other = {width_, most_};
    other.bar_ = bar;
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
/// Threads hand theirs over before these outgrow `children` together.
template <class Work>
void gather_from_threads(Index count, Children& children, Work work) {
  const Index share = std::max<Index>(children.most() / omp_get_max_threads(), 1024);
  const Children blank = children;
  FirstFailure failure;
#pragma omp parallel
  {
    Children own = blank;
    const auto hand_over = [&](Index item) {
#pragma omp critical(heat_bath_merge)
      failure.attempt(item, [&] { children.take_from(own); });
    };
#pragma omp for schedule(dynamic, 16) nowait
    for (Index i = 0; i < count; ++i) {
      if (failure.attempt(i, [&] { work(i, own); }) && own.keys().size() > share) hand_over(i);
    }
    hand_over(count);
  }
  failure.rethrow();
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

}  // namespace

std::optional<Basis> with_children(std::span<const State> states, const ChildRule& rule, SortedExcitations& excitations,
                                   const Communicator& communicator) {
  const Basis& basis = states.front().amplitudes->basis();
  const int orbitals = basis.orbitals();
  const Parents parents = find_parents(states, rule.truncation, communicator);
  WordSet kept(key_width(orbitals));
  Children children(key_width(orbitals), rule.most_children);
  communicator.run_together([&] {
    excitations.refer_to(strings_of(key_of(basis, parents.heaviest).data(), orbitals));
    for (Index i = 0; i < basis.size(); ++i) {
      if (rule.keeps_all || parents.is_parent[i]) kept.insert(key_of(basis, i).data());
    }
    gather_from_threads(std::ssize(parents.magnitudes), children, [&](Index k, Children& own) {
      if (parents.magnitudes[k] == 0) return;
      const Key parent = key_of(basis, k * communicator.size() + communicator.rank());
      excitations.for_each(strings_of(parent.data(), orbitals), parents.magnitudes[k],
                           std::max(rule.cutoff, std::nextafter(own.bar(), 0.0)),
                           [&](const Word* child, double importance) {
                             if (!kept.contains(child)) own.offer(child, importance);
                           });
    });
  });
  if (kept.size() == 0) return std::nullopt;
  if (communicator.size() > 1) gather_from_ranks(children, communicator);

  std::optional<Basis> selected;
  communicator.run_together([&] {
    children.prune();
    const bool unchanged = kept.size() == basis.size() && children.keys().size() == 0 && !basis.is_product();
    selected = unchanged ? basis : list_of(orbitals, {&kept, &children.keys()});
  });
  return selected;
}

}  // namespace sbd
