#pragma once

#include "space/products/partition.h"

namespace sbd {

/// One step of a product: a panel of source rows, over all beta strings, acts on a panel of target columns, over all
/// alpha strings.
struct PanelStep {
  Sector sector;
  int row_panel = 0;
  int column_panel = 0;
  Panel source;
  Panel target;
  bool overwrite = false;  ///< The target is to be taken as zero. Only for terms that can_overwrite().
};

/// Whether terms should take whole columns if they can. Across ranks, that would double the messages of a target.
inline bool gathers_columns(const Grid& grid, const PanelCounts& panels) {
  return panels.rows > 1 && grid.alpha * grid.beta * grid.tasks == 1;
}

/// The off-diagonal part of an operator on a product basis. It knows nothing of ranks or of how vectors are stored.
class Terms {
 public:
  virtual ~Terms() = default;

  /// Adds the step's contribution to `target`, and leaves padding alone. Under spin flip it adds only a half: any S for
  /// which S + flip S^T, summed over all steps, is the product. It allocates nothing, and only queues work.
  virtual void accumulate(const PanelStep& step, const double* source, double* target) = 0;
  virtual void accumulate(const PanelStep& step, const float* source, float* target) = 0;

  /// Takes up new values of the coefficients that it was made from. Its tables stay.
  virtual void reload() {}

  /// Whether it only mixes alpha strings, and wants all of them at once: in one step per panel of columns, whose source
  /// has the shape of the target. See gathers_columns().
  [[nodiscard]] virtual bool takes_columns() const { return false; }

  [[nodiscard]] virtual bool can_overwrite(const PanelStep& /*step*/) const { return false; }

  [[nodiscard]] virtual double multiply_adds(const PanelStep& step) const = 0;
};

/// Serves both precisions from one member template, Derived::add<T>().
template <class Derived>
class TermsOf : public Terms {
 public:
  void accumulate(const PanelStep& step, const double* source, double* target) final {
    static_cast<Derived*>(this)->add(step, source, target);
  }
  void accumulate(const PanelStep& step, const float* source, float* target) final {
    static_cast<Derived*>(this)->add(step, source, target);
  }

 private:
  TermsOf() = default;
  friend Derived;
};

}  // namespace sbd
