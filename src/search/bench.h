#pragma once

#include <memory>

#include "davidson/davidson.h"
#include "search/task.h"

namespace sbd {

/// The store that the plan has chosen, the operator of one sector at a time, and how states leave them. All methods are
/// collective.
class Bench {
 public:
  virtual ~Bench() = default;

  [[nodiscard]] virtual ResidentStore& store() = 0;

  /// Empties the store, for that sector's operator.
  virtual Operator& turn_to(int sector) = 0;

  /// Gives those pairs their vectors that have none, from Davidson's roots in their order.
  virtual void keep(std::vector<Eigenpair>& pairs, const Davidson& davidson, bool is_last_sector) = 0;

  /// The same for as long as use() runs, after Davidson::examine() has exposed the roots.
  virtual void lend(std::vector<Eigenpair> pairs, Davidson& davidson,
                    const std::function<void(const std::vector<Eigenpair>&)>& use) = 0;

  /// Frees the store, and finishes the pairs that have been kept.
  virtual void close(std::vector<Eigenpair>& pairs) = 0;
};

/// The task must outlive it.
std::unique_ptr<Bench> make_bench(const SearchTask& task, Index hints);

}  // namespace sbd
