// A row's length is not known before its search. So the search writes to pages of notes, which it claims one by one,
// and those are then copied to their places.
#include "models/electronic/fringe/fringe_store.h"

#include <algorithm>

#include "device/kernels.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

/// A page has its row, the number of that row's neighbours before it, and then the next ones.
struct Page {
  static constexpr int length = 32;
  static constexpr int head = 2;
  static constexpr int lines = length - head;
};

struct AnyNeighbour : EveryNeighbour {
  template <class String>
  [[nodiscard]] SBD_HOST_DEVICE static int same_spin(Spin /*spin*/, const String& /*bra*/, const String& /*ket*/,
                                                     const String& /*other*/) {
    return 0;
  }
  [[nodiscard]] SBD_HOST_DEVICE static int opposite_spin(Single /*alpha*/, Single /*beta*/) { return 0; }
};

/// When the pages have run out, it only counts those that it would need.
struct NoteNeighbours {
  FringePairs pairs;
  Index first_row;
  int* notes;
  Index pages;
  Index* claimed;
  Index* counts;

  SBD_HOST_DEVICE void operator()(Index row) const {
    int count = 0;
    int* page = nullptr;
    pairs.for_each(first_row + row, AnyNeighbour{}, [&](int neighbour, int /*worth*/) {
      if (count % Page::lines == 0) {
        const Index number = atomic_claim(claimed, 1);
        page = number < pages ? notes + number * Page::length : nullptr;
        if (page != nullptr) {
          page[0] = static_cast<int>(row);
          page[1] = count;
        }
      }
      if (page != nullptr) page[Page::head + count % Page::lines] = neighbour;
      ++count;
    });
    counts[row] = count;
  }
};

struct NarrowStart {
  const Index* wide;
  int* starts;
  SBD_HOST_DEVICE void operator()(Index row) const { starts[row] = static_cast<int>(wide[row]); }
};

struct CopyNote {
  const int* notes;
  const int* starts;
  int* neighbours;

  SBD_HOST_DEVICE void operator()(Index number, int line) const {
    const int* page = notes + number * Page::length;
    const int place = starts[page[0]] + page[1] + line;
    if (place < starts[page[0] + 1]) neighbours[place] = page[Page::head + line];
  }
};

struct ComputeValues {
  PairElements elements;
  StoredRows stored;
  double* values;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index row, Lanes<Count> lanes) const {
    elements.for_each(stored, row, lanes.index, Count, [&](int k, double value) { values[k] = value; });
  }
};

}  // namespace

FringeStore::FringeStore(const Fringe& fringe, const IntegralsView& integrals, Index bytes)
    : fringe_(fringe), integrals_(integrals), room_(bytes), batches_(fringe.owners()) {}

void FringeStore::fill(const double* x) {
  const Phase phase("store fringe");
  Device& device = fringe_.team().device();
  const std::shared_ptr<const Communicator> owners =
      fringe_.owners() > 1 ? fringe_.team().host() : serial_communicator();
  const auto tour = [&](Luggage luggage, auto work) {
    fringe_.for_each_shard(x, luggage,
                           [&](int owner, const double* /*source*/) { owners->run_together([&] { work(owner); }); });
  };

  // The counts of a batch take a sixteenth as much as its notes at most.
  const Index note_bytes = std::min(room_ / 3, tuning::fringe_note_bytes(device.gpu() != nullptr));
  Buffer<int> notes;
  owners->run_together([&] { notes = {device, note_bytes / Index{sizeof(int)} * 16 / 17}; });
  room_ -= note_bytes;
  tour(Luggage::lines, [&](int owner) { find_neighbours(owner, notes); });
  notes = {};
  room_ += note_bytes;
  tour(Luggage::determinants, [&](int owner) { compute_values(owner); });

  Luggage needed = Luggage::none;
  for (int owner = 0; owner < fringe_.owners(); ++owner) {
    for (const Batch& batch : batches_[owner]) {
      if (batch.values.size() < batch.neighbours.size()) needed = std::max(needed, Luggage::determinants);
    }
    if (rows_with(owner) < fringe_.rows().count()) needed = Luggage::lines;
  }
  luggage_ = static_cast<Luggage>(most_over(*owners, static_cast<Index>(needed)));
}

// Each batch is as long as the last one suggests. One that needs more pages than there are is begun anew.
void FringeStore::find_neighbours(int owner, const Buffer<int>& notes) {
  const Phase phase("search");
  Device& device = fringe_.team().device();
  const Index pages = notes.size() / Page::length;
  const Index all_rows = fringe_.rows().count();
  for (Index first = 0, rows = ceil_div(pages, 3); first < all_rows && rows > 0;) {
    rows = std::min(rows, all_rows - first);
    const Buffer<Index> counts = zeros<Index>(device, rows + 2);  // The last counts pages.
    for_each_task(
        device, rows,
        NoteNeighbours{fringe_.pairs(owner), first, notes.data(), pages, counts.data() + rows + 1, counts.data() + 1});
    device.accumulate(counts.data(), rows + 1);
    const std::vector<Index> totals = download(device, counts.data() + rows, 2);
    const Index bytes = (totals[0] + rows + 1) * Index{sizeof(int)};
    const double excess = std::max(static_cast<double>(totals[1]) / static_cast<double>(pages),
                                   static_cast<double>(bytes) / static_cast<double>(std::max<Index>(room_, 1)));
    if (excess <= 1) {
      const Batch& batch = batches_[owner].emplace_back(Batch{first, {device, rows + 1}, {device, totals[0]}, {}});
      for_each(device, rows + 1, NarrowStart{counts.data(), batch.starts.data()});
      for_each<Page::lines>(device, totals[1], CopyNote{notes.data(), batch.starts.data(), batch.neighbours.data()});
      first += rows;
      room_ -= bytes;
      pairs_ += totals[0];
    }
    rows = std::min(static_cast<Index>(0.7 * static_cast<double>(rows) / std::max(excess, 0.1)), pages);
  }
}

void FringeStore::compute_values(int owner) {
  const Phase phase("values");
  Device& device = fringe_.team().device();
  for (Batch& batch : batches_[owner]) {
    if (batch.neighbours.size() * Index{sizeof(double)} > room_) continue;
    batch.values = {device, batch.neighbours.size()};
    room_ -= batch.values.bytes();
    for_each_in_lanes<lanes>(device, batch.view().rows,
                             ComputeValues{elements(owner), batch.view(), batch.values.data()});
  }
}

std::vector<StoredRows> FringeStore::batches(int owner) const {
  std::vector<StoredRows> views;
  for (const Batch& batch : batches_[owner]) {
    if (batch.neighbours.size() > 0) views.push_back(batch.view());
  }
  return views;
}

Index FringeStore::rows_with(int owner) const {
  return batches_[owner].empty() ? 0 : batches_[owner].back().first_row + batches_[owner].back().view().rows;
}

PairElements FringeStore::elements(int owner) const {
  return {fringe_.rows(), fringe_.determinants(owner), fringe_.pairs(owner).parts[0].strings, integrals_};
}

}  // namespace sbd
