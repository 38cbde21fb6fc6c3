#pragma once

#include <array>
#include <functional>
#include <memory>

#include "device/team.h"
#include "models/electronic/integrals/slater_condon.h"
#include "space/lists/list_layout.h"
#include "space/lists/neighbours.h"

namespace sbd {

/// The determinants of a rank's fringe that it works on: the planes of the task axis take them in turn.
struct FringeRows {
  ShardView shard;
  int task;
  int tasks;

  [[nodiscard]] SBD_HOST_DEVICE Index count() const { return ceil_div(shard.fringe_size - task, tasks); }
  [[nodiscard]] SBD_HOST_DEVICE Index element(Index row) const { return shard.core_size + task + row * tasks; }
};

/// The pairs of a row and a neighbour in one shard. Neighbours in the fringe count only if they precede the row, so
/// over all ranks and shards, every pair with a determinant of the fringe is met exactly once.
struct FringePairs {
  FringeRows rows;
  std::array<Neighbours, 2> parts;  ///< The shard's core, and its fringe.

  /// Calls emit(the neighbour's element in its shard, worth), for a rule as Neighbours describes it.
  template <class Rule, class Emit>
  SBD_HOST_DEVICE void for_each(Index row, const Rule& rule, Emit emit) const {
    for (int part = 0; part < 2; ++part) parts[part].for_each(rows.shard[rows.element(row)], rule, emit);
  }
};

/// The strings of a list on a device, and the links among them. Arrays are indexed by Spin.
struct ListStrings {
  std::array<StringTable, 2> strings;
  std::array<StringLinks::View, 2> links;
};

/// The lines of a shard's core, and after them those of its fringe.
struct ShardLines {
  ShardLines(const ListPartition& partition, const Sector& sector, int owner)
      : core(partition.basis(), partition.shard(sector, owner).core),
        fringe(partition.basis(), partition.shard(sector, owner).fringe) {}

  [[nodiscard]] Index words() const { return core.words() + fringe.words(); }

  Lines core;
  Lines fringe;
};

/// What travels with a shard of a vector. Each has those before it too.
enum class Luggage : std::uint8_t { none, determinants, lines };

/// How the fringe of one sector is connected to the whole sector. The shards of a vector pass by one at a time.
class Fringe {
 public:
  /// Does not communicate. The arguments must outlive it.
  Fringe(const Team& team, const ListLayout& layout, const ListStrings& strings);

  [[nodiscard]] const Team& team() const { return team_; }
  [[nodiscard]] const ListLayout& layout() const { return layout_; }
  [[nodiscard]] int owners() const { return layout_.partition().owners(); }
  [[nodiscard]] Index shard_size(int owner) const { return layout_.partition().shard(layout_.sector(), owner).size(); }
  [[nodiscard]] Index longest_shard() const;
  [[nodiscard]] FringeRows rows() const { return {layout_.view(), team_.place().task, team_.grid().tasks}; }

  /// Both are for this rank, or for the owner that visits with such luggage.
  [[nodiscard]] FringePairs pairs(int owner) const;
  [[nodiscard]] const Determinant* determinants(int owner) const {
    return owner == layout_.owner() ? layout_.view().determinants : visitors_.data();
  }

  /// Calls visit(owner, its shard of x) for every owner, this rank first. Collective; it only queues work.
  void for_each_shard(const double* x, Luggage luggage, const std::function<void(int, const double*)>& visit) const;

  /// Ends a visit to another rank's shard: sends `addend` to that owner, and adds to `y` what this rank gets in turn.
  void send_home(int owner, const double* addend, double* y) const;

 private:
  [[nodiscard]] ShardLines lines_of(int owner) const { return {layout_.partition(), layout_.sector(), owner}; }

  template <class T>
  void pass(const T* sent, Index sent_size, int to, T* received, Index received_size, int from) const;

  const Team& team_;
  const ListLayout& layout_;
  ListStrings strings_;
  Buffer<Word> own_lines_;
  Buffer<Word> visiting_lines_;
  Buffer<Determinant> visitors_;
  Buffer<double> incoming_;
};

/// The bytes that an owner sends in a product: its shard to every other owner, and their images.
Index fringe_traffic(const ListPartition& partition, const Sector& sector, int owner, const Grid& grid,
                     Luggage luggage);

/// The off-diagonal elements of an operator that touch the fringe.
class FringeTerms {
 public:
  virtual ~FringeTerms() = default;

  /// Adds this plane's share of their product with x to y. Collective. With several owners, the first call stores the
  /// elements. Any other only queues work.
  virtual void add(const double* x, double* y) = 0;

  /// Those of stored elements, and two per row and shard for the others, whose number is not known.
  [[nodiscard]] virtual double multiply_adds() const = 0;
  [[nodiscard]] virtual Index sent_bytes() const = 0;
};

/// What it cannot keep in `store_bytes`, it finds anew in every product.
std::unique_ptr<FringeTerms> make_fringe_hamiltonian(const Fringe& fringe, const IntegralsView& integrals,
                                                     Index store_bytes);

std::unique_ptr<FringeTerms> make_fringe_spin_exchange(const Fringe& fringe);

/// In how many copies a product sums up its contributions to a shard: one per thread of the CPU.
int image_copies(bool on_gpu);

}  // namespace sbd
