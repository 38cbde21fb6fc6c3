#include "models/electronic/subspaces/same_spin_estimate.h"

#include <cmath>
#include <limits>

#include "device/tuning.h"
#include "models/electronic/subspaces/shares.h"

namespace sbd {

SameSpinEstimate::SameSpinEstimate(const Partition& partition, const SubspaceRequest& request, Spin spin,
                                   const Connectivity& connectivity)
    : on_gpu_(request.on_gpu),
      mixed_(request.mixed_precision),
      spin_(spin),
      connectivity_(connectivity),
      particles_(partition.basis().orbitals(), partition.basis().strings(spin).electrons()),
      parts_(ranks_along(request.grid, spin)) {
  const Shares shares(partition);
  const Spin other = spin == Spin::alpha ? Spin::beta : Spin::alpha;
  const bool is_needed = spin == Spin::alpha || !partition.spin_flip();
  strings_ = is_needed ? static_cast<double>(partition.basis().strings(spin).size()) : 0;
  square_ = is_needed ? shares.square(spin, parts_) : 0;
  for (int irrep = 0; irrep < partition.irreps() && is_needed; ++irrep)
    longest_irrep_ = std::max(longest_irrep_, shares.strings(spin, irrep));
  vectors_ = static_cast<double>(partition.basis().strings(other).size()) / ranks_along(request.grid, other) /
             partition.irreps();

  // A dense matrix for a long list beside a short one would dwarf the vectors.
  is_dense_affordable_ =
      shares.square(spin, 1) <= std::max(2 * shares.largest(1, 1), static_cast<double>(tuning::small_panel));
}

bool SameSpinEstimate::allows(Storage storage) const {
  if (storage == Storage::dense) return is_dense_affordable_;
  return storage == Storage::sparse ||
         (particles_.count >= 2 && longest_irrep_ * particles_.families() < std::numeric_limits<int>::max());
}

Storage SameSpinEstimate::fastest() const {
  const double dense_from = (mixed_ ? tuning::dense_from_in_single_precision : tuning::dense_from)(on_gpu_);
  const Storage stored = is_dense_affordable_ && connectivity_.density >= dense_from ? Storage::dense : Storage::sparse;
  return allows(Storage::families) && cost(Storage::families, 1) < cost(stored, 1) ? Storage::families : stored;
}

double SameSpinEstimate::elements(Storage storage) const {
  if (storage == Storage::dense) return square_;
  return strings_ / parts_ *
         (storage == Storage::sparse ? connectivity_.same_spin : connectivity_.in_families(particles_.count));
}

// A member counts for every panel that has another of its family. The square root of their number stands for that.
double SameSpinEstimate::members(int panels) const {
  const double per_string = std::min<double>(particles_.families(), connectivity_.in_families(particles_.count));
  return strings_ * per_string * std::sqrt(panels * parts_) / parts_;
}

double SameSpinEstimate::bytes(Storage storage, int panels) const {
  const double value = mixed_ ? sizeof(double) + sizeof(float) : sizeof(double);
  if (storage == Storage::dense || strings_ == 0) return value * square_;
  if (storage == Storage::sparse) {
    return (value + sizeof(int)) * elements(storage) +
           static_cast<double>(SparseMultiplier::scratch_bytes(on_gpu_, static_cast<int>(longest_irrep_)));
  }
  const double scratch = on_gpu_ && spin_ == Spin::beta ? longest_irrep_ * gpu::family_scratch_bytes : 0;
  return sizeof(Member) * members(panels) * (panels * parts_ > 1 ? 2 : 1) + value * std::pow(particles_.pairs(), 2) +
         scratch;
}

// Kernels take so many vectors at once, even if there are fewer. A CPU multiplies a large family by whole rows of W.
double SameSpinEstimate::cost(Storage storage, int panels) const {
  const double slab = storage == Storage::dense    ? tile_width
                      : storage == Storage::sparse ? (on_gpu_ ? 128 : 32)
                      : on_gpu_                    ? 64
                                                   : 1;
  const double work = elements(storage) * std::max(vectors_, slab);
  if (storage == Storage::dense) return work * tuning::dense_cost(on_gpu_);
  if (storage == Storage::sparse)
    return work * tuning::sparse_cost(on_gpu_) + strings_ / parts_ * longest_irrep_ * tuning::string_pair_set_up_cost;
  const double by_rows = on_gpu_ ? HUGE_VAL : 1.5 * members(panels) * particles_.pairs() * vectors_;
  const double set_up = tuning::family_set_up_cost(on_gpu_) +
                        tuning::member_set_up_cost(on_gpu_) * strings_ * particles_.families() +
                        4 * std::pow(particles_.pairs(), 2) * sizeof(double);
  return std::min(work * tuning::family_cost(on_gpu_), by_rows) +
         members(panels) * std::max(vectors_, slab) * tuning::member_cost(on_gpu_) + set_up;
}

}  // namespace sbd
