#pragma once

#include <map>
#include <string>
#include <utility>

#include "io/text/bit_rows.h"
#include "sbd/io/electrons.h"

namespace sbd::io {

/// The electron counts of all shots of a file, which tell why some of them are of no use.
class ShotCensus {
 public:
  explicit ShotCensus(Electrons wanted) : wanted_(wanted) {}

  /// `in_halves` are the electrons of the shot in Qiskit's layout. A count of 0 or less takes no part.
  void add(const Bits& shot, Electrons in_halves, double count);

  /// Says how many shots were dropped, and warns with the likely cause if most were. Throws InputError if none is left,
  /// or if the file is a list of interleaved determinants.
  void report(FilePlace file, Remarks& remarks) const;

 private:
  /// Shots by their alpha and beta electrons.
  using Histogram = std::map<std::pair<int, int>, double>;

  [[nodiscard]] static double shots_with(const Histogram& histogram, int alpha, int beta);
  [[nodiscard]] std::string likely_cause() const;

  Electrons wanted_;
  Histogram as_halves_;
  Histogram as_interleaved_;
  double total_ = 0;
  Index negative_ = 0;
};

}  // namespace sbd::io
