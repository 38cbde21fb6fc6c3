#include "models/electronic/factored/column_table.h"

#include <algorithm>

#include "core/threads.h"

namespace sbd {
namespace {

constexpr int longest_piece = 32;  // Steps. Longer ones would keep a block waiting for one warp.

/// A set of small integers that lists its members in the order of their arrival.
class MarkedSet {
 public:
  explicit MarkedSet(Index range) : marks_(range), members_(range + 1) {}

  void insert(int value) {
    members_[size_] = value;
    size_ += 1 - marks_[value];
    marks_[value] = 1;
  }
  void truncate(int size) {
    while (size_ > size) marks_[members_[--size_]] = 0;
  }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool contains(int value) const { return marks_[value] != 0; }
  [[nodiscard]] std::span<int> members() { return std::span(members_).first(size_); }

 private:
  std::vector<std::int16_t> marks_;  // Not bytes, which would alias everything else in insert().
  std::vector<int> members_;
  int size_ = 0;
};

/// Calls visit(row of the tile, source position, pair, sign) for the entries of a tile within a range of pairs.
template <class Visitor>
void for_each_tile_entry(const OppositeSpinSetup& setup, int column, int source_irrep, Range pairs, Visitor visit) {
  for (int row = 0; row < tile_width; ++row) {
    setup.for_each_entry(column + row, source_irrep, [&](int source, int pair, int sign) {
      if (pair >= pairs.begin && pair < pairs.end) visit(row, source, pair, sign);
    });
  }
}

}  // namespace

/// Fills batches greedily.
class ColumnTable::Builder {
 public:
  Builder(ColumnTable& table, const OppositeSpinSetup& setup, int most_links, int capacity)
      : table_(table),
        setup_(setup),
        most_links_(most_links),
        capacity_(capacity),
        sources_(setup.partition().beta().positions()),
        pairs_(std::ssize(setup.pair_irreps())),
        piece_pairs_(std::ssize(setup.pair_irreps())) {}

  void add(Range columns, int source_irrep) {
    source_irrep_ = source_irrep;
    for (int column = columns.begin; column < columns.end; column += tile_width) {
      add_piece(column, {0, static_cast<int>(setup_.pair_irreps().size())});
    }
    end_batch();
  }

 private:
  void add_piece(int column, Range pairs) {
    const int old_sources = sources_.size();
    const int old_pairs = pairs_.size();
    piece_pairs_.truncate(0);
    for_each_tile_entry(setup_, column, source_irrep_, pairs, [&](int /*row*/, int source, int pair, int /*sign*/) {
      sources_.insert(source);
      piece_pairs_.insert(pair);
    });
    if (piece_pairs_.size() == 0) return;
    for (const int pair : piece_pairs_.members()) pairs_.insert(pair);

    if (Batch{{}, {0, sources_.size()}, {0, pairs_.size()}}.shared_elements(most_links_) <= capacity_) {
      const auto first_step = static_cast<int>(table_.steps);
      table_.steps += ceil_div(piece_pairs_.size(), step_width);
      const Range steps{first_step, static_cast<int>(table_.steps)};
      table_.origins_.push_back({static_cast<int>(table_.batches.size()), column, source_irrep_, pairs, steps});
      const auto cuts = static_cast<int>(ceil_div(steps.size(), longest_piece));
      for (int cut = 0; cut < cuts; ++cut) {
        table_.pieces.push_back(
            {column,
             setup_.partition().beta().tile_at(column).order,
             {first_step + steps.size() * cut / cuts, first_step + steps.size() * (cut + 1) / cuts}});
      }
      return;
    }
    sources_.truncate(old_sources);
    pairs_.truncate(old_pairs);
    if (old_pairs > 0) {
      end_batch();
      add_piece(column, pairs);
    } else {
      const int middle = (pairs.begin + pairs.end) / 2;
      add_piece(column, {pairs.begin, middle});
      add_piece(column, {middle, pairs.end});
    }
  }

  /// Lists the members in ascending order, so that a block's loads from global memory coalesce.
  template <class Encode>
  Range list(MarkedSet& set, Encode encode) {
    const auto first = static_cast<int>(table_.indices.size());
    const auto [lowest, highest] = std::ranges::minmax(set.members());
    for (int value = lowest; value <= highest; ++value) {
      if (set.contains(value)) table_.indices.push_back(encode(value));
    }
    set.truncate(0);
    return {first, static_cast<int>(table_.indices.size())};
  }

  void end_batch() {
    if (pairs_.size() == 0) return;
    const int first_source = setup_.partition().beta().all(source_irrep_).begin;
    const Range pieces{table_.batches.empty() ? 0 : table_.batches.back().pieces.end,
                       static_cast<int>(table_.pieces.size())};
    table_.batches.push_back(
        {pieces, list(sources_, [&](int source) { return source - first_source; }),
         list(pairs_, [&](int pair) { return setup_.diagonal_pairs()[pair] != 0 ? ~pair : pair; })});
  }

  ColumnTable& table_;
  const OppositeSpinSetup& setup_;
  int most_links_;
  int capacity_;
  int source_irrep_ = 0;
  MarkedSet sources_;
  MarkedSet pairs_;
  MarkedSet piece_pairs_;
};

ColumnTable::ColumnTable(const OppositeSpinSetup& setup, int column_panel, int most_links, int capacity)
    : most_links_(most_links) {
  const std::vector<Range> columns = setup.partition().strings(Spin::beta, column_panel);
  const auto irreps = static_cast<int>(columns.size());
  std::vector<ColumnTable> parts(columns.size() * irreps, ColumnTable());
  const auto build_part = [&](int both) {
    Builder(parts[both], setup, most_links, capacity).add(columns[both / irreps], both % irreps);
  };
  for_each_on_threads(std::ssize(parts), build_part, irreps > 1 ? omp_get_max_threads() : 1);
  for (int both = 0; both < irreps * irreps; ++both) {
    const auto first = static_cast<int>(batches.size());
    append(parts[both]);
    batches_of[both / irreps * max_irreps + both % irreps] = {first, static_cast<int>(batches.size())};
  }
}

void ColumnTable::append(const ColumnTable& part) {
  const auto moved = [](Range range, Index by) {
    return Range{static_cast<int>(range.begin + by), static_cast<int>(range.end + by)};
  };
  for (Origin origin : part.origins_) {
    origin.batch += static_cast<int>(batches.size());
    origin.steps = moved(origin.steps, steps);
    origins_.push_back(origin);
  }
  for (const Batch& batch : part.batches) {
    batches.push_back({moved(batch.pieces, std::ssize(pieces)), moved(batch.sources, std::ssize(indices)),
                       moved(batch.pairs, std::ssize(indices))});
  }
  for (const Piece& piece : part.pieces) pieces.push_back({piece.column, piece.order, moved(piece.steps, steps)});
  indices.insert(indices.end(), part.indices.begin(), part.indices.end());
  steps += part.steps;
}

void ColumnTable::write_steps(const OppositeSpinSetup& setup, LaneSlots* slots, LanePairs* pairs) const {
  const StringAxis& axis = setup.partition().beta();
  std::atomic<std::size_t> next_origin = 0;
  for_each_on_threads(omp_get_max_threads(), [&](Index /*thread*/) {
    std::vector<std::uint16_t> source_slots(axis.positions());
    std::vector<std::uint16_t> pair_slots(setup.pair_irreps().size());
    std::vector<int> places(pair_slots.size());  // Of a pair among the columns of a piece.
    MarkedSet used(std::ssize(pair_slots));
    std::array<std::vector<int>, 4> by_bank;
    int loaded_batch = -1;

    constexpr std::size_t run = 4;  // Neighbours mostly share their batch.
    for (std::size_t k = next_origin.fetch_add(run); k < origins_.size();
         k = (k + 1) % run == 0 ? next_origin.fetch_add(run) : k + 1) {
      const Origin& origin = origins_[k];
      if (std::exchange(loaded_batch, origin.batch) != origin.batch) {
        const Batch& batch = batches[origin.batch];
        for (int i = 0; i < batch.sources.size(); ++i) {
          source_slots[axis.all(origin.source_irrep).begin + indices[batch.sources.begin + i]] = i + 1;
        }
        for (int i = 0; i < batch.pairs.size(); ++i) {
          const int code = indices[batch.pairs.begin + i];
          pair_slots[code < 0 ? ~code : code] = i;
        }
      }
      LaneSlots* piece_slots = slots + Index{origin.steps.begin} * 32;
      LanePairs* piece_pairs = pairs + Index{origin.steps.begin} * 4;
      std::fill_n(piece_slots, origin.steps.size() * 32, LaneSlots{});
      std::fill_n(piece_pairs, origin.steps.size() * 4, LanePairs{});

      // Deal the pairs from their four banks in turn.
      used.truncate(0);
      for_each_tile_entry(setup, origin.column, origin.source_irrep, origin.pairs,
                          [&](int /*row*/, int /*source*/, int pair, int /*sign*/) { used.insert(pair); });
      for (const int pair : used.members()) by_bank[pair_slots[pair] % 4].push_back(pair);
      for (int place = 0, bank = 0; place < used.size(); bank = (bank + 1) % 4) {
        if (by_bank[bank].empty()) continue;
        const int pair = by_bank[bank].back();
        by_bank[bank].pop_back();
        piece_pairs[place / step_width * 4 + place % 4].offsets[place % step_width / 4] =
            v_offset(pair_slots[pair], 0, most_links_);
        places[pair] = place++;
      }

      for_each_tile_entry(
          setup, origin.column, origin.source_irrep, origin.pairs, [&](int row, int source, int pair, int sign) {
            const int place = places[pair];
            LaneSlots& lane = piece_slots[place / step_width * 32 + row % 8 * 4 + place % 4];
            lane.slots[place % step_width / 4 * 2 + row / 8] = 2 * source_slots[source] + (sign < 0 ? 1 : 0);
          });
    }
  });
}

}  // namespace sbd
