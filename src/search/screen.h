#pragma once

#include <cmath>
#include <vector>

#include "davidson/dense_eigen.h"
#include "search/task.h"

namespace sbd {

/// A first look at a sector: the spectrum of H among its basis functions with the lowest diagonal elements.
struct Screen {
  int sector = 0;
  std::vector<Label> labels;
  Spectrum spectrum;
  bool complete = false;  ///< They are the whole sector, so the spectrum is exact.

  /// Overwrites `vector` with the start for one of the lowest `block` roots.
  ///
  /// Davidson's method cannot reach a state that its start lacks, and a symmetry that the sectors do not
  /// resolve may hide the lowest. So the start also has some of every higher state of the screen, more of the close
  /// ones, and a little of every basis function.
  void write_start(const SearchTask& task, Operator& hamiltonian, int root, int block, double* vector) const;
};

/// The basis functions in the screen of a sector of that dimension.
Index screen_size(const SearchRequest& request, Index dimension);

/// The typical overlap of a start vector's noise with a low state.
inline double noise_overlap(Index dimension) { return 0.2 / std::sqrt(dimension); }

/// Screens the given sectors, and orders them by their lowest estimates. Collective.
std::vector<Screen> screen_sectors(const SearchTask& task, const std::vector<int>& sectors);

}  // namespace sbd
