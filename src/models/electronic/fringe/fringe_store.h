// The elements of H that a rank keeps of its rows of the fringe.
//
// Finding a row's neighbours costs far more than computing their elements. So memory goes to the neighbours of all rows
// first, and what is left to their values.
#pragma once

#include <vector>

#include "models/electronic/fringe/fringe.h"

namespace sbd {

/// Consecutive rows with their neighbours in one shard, as kernels see them.
struct StoredRows {
  Index first_row;
  Index rows;
  const int* starts;
  const int* neighbours;
  const double* values;  ///< Or null.
};

/// Computes the element between a row and a neighbour.
struct PairElements {
  FringeRows rows;
  const Determinant* neighbours;
  std::array<StringTable, 2> strings;
  IntegralsView integrals;

  /// Calls emit(k, value) for a lane's neighbours k of one of the stored rows.
  template <class Emit>
  SBD_HOST_DEVICE void for_each(const StoredRows& stored, Index row, int lane, int lanes, Emit emit) const {
    if (strings[0].words_per_string == 1) return for_each_as<String64>(stored, row, lane, lanes, emit);
    for_each_as<StringView>(stored, row, lane, lanes, emit);
  }

  template <class String, class Emit>
  SBD_HOST_DEVICE void for_each_as(const StoredRows& stored, Index row, int lane, int lanes, Emit emit) const {
    const Determinant ket = rows.shard[rows.element(stored.first_row + row)];
    const auto alpha = string_at<String>(strings[0], ket.alpha);
    const auto beta = string_at<String>(strings[1], ket.beta);
    for (int k = stored.starts[row] + lane; k < stored.starts[row + 1]; k += lanes) {
      const Determinant bra = neighbours[stored.neighbours[k]];
      emit(k, integrals.element(string_at<String>(strings[0], bra.alpha), string_at<String>(strings[1], bra.beta),
                                alpha, beta));
    }
  }
};

class FringeStore {
 public:
  /// The lanes of a GPU that share a stored row.
  static constexpr int lanes = 8;

  /// The memory with which it keeps everything of so many pairs, and of so many rows over all shards.
  static Index bytes(Index pairs, Index rows) {
    return pairs * Index{sizeof(int) + sizeof(double)} + rows * Index{sizeof(int)};
  }

  /// An empty one. The fringe must outlive it.
  FringeStore(const Fringe& fringe, const IntegralsView& integrals, Index bytes);

  /// Keeps as much as fits. It needs a vector of the sector for the shards to travel with. Collective, if they do.
  void fill(const double* x);

  /// The first rows, up to rows_with(), for the shard of an owner.
  [[nodiscard]] std::vector<StoredRows> batches(int owner) const;
  [[nodiscard]] Index rows_with(int owner) const;
  [[nodiscard]] Index pairs() const { return pairs_; }

  /// While that owner's determinants are here.
  [[nodiscard]] PairElements elements(int owner) const;

  /// What the shards must bring for the rank that keeps least.
  [[nodiscard]] Luggage luggage() const { return luggage_; }

 private:
  struct Batch {
    Index first_row;
    Buffer<int> starts;
    Buffer<int> neighbours;
    Buffer<double> values;

    [[nodiscard]] StoredRows view() const {
      return {first_row, starts.size() - 1, starts.data(), neighbours.data(), values.data()};
    }
  };

  void find_neighbours(int owner, const Buffer<int>& notes);
  void compute_values(int owner);

  const Fringe& fringe_;
  IntegralsView integrals_;
  Index room_;
  std::vector<std::vector<Batch>> batches_;  // By the owner of the neighbours.
  Index pairs_ = 0;
  Luggage luggage_ = Luggage::lines;
};

}  // namespace sbd
