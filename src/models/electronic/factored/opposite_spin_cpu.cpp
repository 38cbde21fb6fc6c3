// The opposite-spin term on the CPU. D is sparse here: a SIMD register runs along the links of one source row.
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <tuple>

#include "core/grouped.h"
#include "core/simd.h"
#include "models/electronic/factored/opposite_spin.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

constexpr int most_links = 32;
constexpr int widest_register = 16;  // In floats. Rows are padded to whole registers.
constexpr int chunk_width = 256;     // Target columns that a thread collects before it adds them to the panel.

/// A nonzero of D.
struct Entry {
  int signed_source;  ///< Twice the source column, plus 1 for a negative sign.
  int column;         ///< Of the couplings.
};

/// (pq|rs) for the pairs of one irrep that this rank's links use, without gaps.
template <class T>
struct Couplings {
  Buffer<T> values;
  int stride = 0;
  [[nodiscard]] const T* row(int number) const { return values.data() + Index{number} * stride; }
};

/// Gives consecutive numbers, per irrep, to the orbital pairs that occur.
struct PairNumbers {
  explicit PairNumbers(const OppositeSpinSetup& setup)
      : irreps(setup.pair_irreps()), numbers(irreps.size(), -1), pairs(setup.partition().irreps()) {}

  int add(int pair) {
    if (numbers[pair] < 0) {
      numbers[pair] = static_cast<int>(pairs[irreps[pair]].size());
      pairs[irreps[pair]].push_back(pair);
    }
    return numbers[pair];
  }

  const std::vector<std::uint8_t>& irreps;
  std::vector<int> numbers;
  std::vector<std::vector<int>> pairs;
};

/// Threads work on different source rows, whose targets overlap.
class RowLocks {
 public:
  template <class Work>
  void holding(int row, Work work) {
    std::atomic_flag& flag = locks_[row % locks_.size()].flag;
    while (flag.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    work();
    flag.clear(std::memory_order_release);
  }

 private:
  struct alignas(64) Lock {
    std::atomic_flag flag;
  };
  std::array<Lock, 1024> locks_;
};

/// One thread's memory.
template <class T>
struct ThreadScratch {
  T* signed_row;  ///< +C[source, j] and -C[source, j] in turn.
  T* own_row;     ///< Of V.
  T* v;           ///< V^T: [column of the couplings][link].
  T* tile;        ///< [target column][link].
  T* chunk;       ///< [link][target column].
};

class CpuOppositeSpin final : public TermsOf<CpuOppositeSpin> {
 public:
  explicit CpuOppositeSpin(const Factors& factors)
      : factors_(factors), setup_(factors), partition_(factors.partition), alpha_pairs_(setup_), beta_pairs_(setup_) {
    for (int p = 0; p < partition_.alpha().orbitals(); ++p) alpha_pairs_.add(pair_index(p, p));
    for (const RowLink& link : setup_.row_links()) {
      if (link.pair != own_pair) alpha_pairs_.add(link.pair);
    }
    for (int panel = 0; panel < partition_.panels().rows; ++panel) items_.push_back(setup_.items(panel, most_links));
    const Index positions = partition_.beta().positions();
    entries_ = group_by_key<Entry>(partition_.irreps() * positions, [&](auto emit) {
      for (int source_irrep = 0; source_irrep < partition_.irreps(); ++source_irrep) {
        const int first_source = partition_.beta().all(source_irrep).begin;
        for (int irrep = 0; irrep < partition_.irreps(); ++irrep) {
          const Range targets = partition_.beta().owned(irrep, partition_.place().beta);
          for (int target = targets.begin; target < targets.end; ++target) {
            setup_.for_each_entry(target, source_irrep, [&](int source, int pair, int sign) {
              emit(source_irrep * positions + target,
                   Entry{2 * (source - first_source) + (sign < 0 ? 1 : 0), beta_pairs_.add(pair)});
            });
          }
        }
      }
    });
    reload();
    for (const auto& couplings : couplings_of<double>()) longest_row_ = std::max<Index>(longest_row_, couplings.stride);
    thread_elements_ = 2 * positions + (1 + most_links) * longest_row_ + Index{most_links} * (tile_width + chunk_width);
    scratch_ = zeros<double>(factors.device, omp_get_max_threads() * thread_elements_);
  }

  template <class T>
  void add(const PanelStep& step, const T* source, T* target) {
    const Phase phase("opposite spin");
#pragma omp parallel num_threads(std::min <Index>(omp_get_max_threads(), scratch_.size() / thread_elements_))
    {
      const ThreadScratch<T> work = scratch_of<T>(omp_get_thread_num());
#pragma omp for schedule(dynamic, 2)
      for (const RowItem& item : items_[step.row_panel]) {
        const std::span links = setup_.row_links().subspan(item.first_link, item.link_count);
        simd::dispatch([&](auto bytes) { add_item<T, bytes>(step, item, links, source, target, work); });
      }
    }
  }

  void reload() override {
    couplings_ = {};
    copy_couplings<double>(factors_);
    if (factors_.mixed) copy_couplings<float>(factors_);
  }

  [[nodiscard]] double multiply_adds(const PanelStep& step) const override { return setup_.multiply_adds(step); }

 private:
  template <class T>
  std::vector<Couplings<T>>& couplings_of() {
    return std::get<std::vector<Couplings<T>>>(couplings_);
  }

  template <class T>
  void copy_couplings(const Factors& factors) {
    const IntegralsView& integrals = factors.integrals.view();
    for (int irrep = 0; irrep < partition_.irreps(); ++irrep) {
      const std::vector<int>& rows = alpha_pairs_.pairs[irrep];
      const std::vector<int>& columns = beta_pairs_.pairs[irrep];
      const auto stride = static_cast<int>(round_up(std::ssize(columns), widest_register));
      Buffer<T> values(factors.device, std::ssize(rows) * stride);
#pragma omp parallel for if (values.size() > 50000)
      for (Index i = 0; i < std::ssize(rows); ++i) {
        for (Index j = 0; j < stride; ++j) {
          values.data()[i * stride + j] = j < std::ssize(columns) ? integrals.opposite_spin(rows[i], columns[j]) : 0;
        }
      }
      couplings_of<T>().push_back({std::move(values), stride});
    }
  }

  template <class T>
  [[nodiscard]] ThreadScratch<T> scratch_of(int thread) const {
    ThreadScratch<T> work{};
    work.signed_row = reinterpret_cast<T*>(scratch_.data() + thread * thread_elements_);
    work.own_row = work.signed_row + Index{2} * partition_.beta().positions();
    work.v = work.own_row + longest_row_;
    work.tile = work.v + most_links * longest_row_;
    work.chunk = work.tile + Index{most_links} * tile_width;
    return work;
  }

  template <class T>
  void fill_own_row(int source, T* row) {
    const Couplings<T>& couplings = couplings_of<T>().front();
    std::fill_n(row, couplings.stride, T{0});
    for_each_difference(partition_.alpha().strings()[source], partition_.alpha().reference().data(),
                        [&](int p, int sign) {
                          const T* term = couplings.row(alpha_pairs_.numbers[pair_index(p, p)]);
                          for (int column = 0; column < couplings.stride; ++column)
                            row[column] += static_cast<T>(sign) * term[column];
                        });
    for (int r = 0; r < partition_.beta().orbitals(); ++r) {
      if (const int column = beta_pairs_.numbers[pair_index(r, r)]; column >= 0) row[column] = 0;
    }
  }

  /// Returns the stride of V^T. Lanes past the last link repeat it, and their results are not used.
  template <class T, int Bytes>
  int fill_v(const RowItem& item, std::span<const RowLink> links, const ThreadScratch<T>& work) {
    using Register = simd::Register<T, Bytes>;
    const Couplings<T>& couplings = couplings_of<T>()[item.source_irrep ^ item.target_irrep];
    const auto stride = static_cast<int>(round_up(std::ssize(links), Register::lanes));
    std::array<const T*, most_links> rows{};
    for (int k = 0; k < std::ssize(links); ++k) {
      if (links[k].pair == own_pair) fill_own_row(item.source, work.own_row);
      rows[k] = links[k].pair == own_pair ? work.own_row : couplings.row(alpha_pairs_.numbers[links[k].pair]);
    }
    std::fill(rows.begin() + std::ssize(links), rows.end(), rows[links.size() - 1]);
    for (int k = 0; k < stride; k += Register::lanes) {
      for (Index column = 0; column < couplings.stride; column += Register::lanes) {
        Register::transpose(&rows[k], column, work.v + column * stride + k, stride);
      }
    }
    return stride;
  }

  /// D V^T for one tile of target columns and the first `Registers` registers of links, into the chunk.
  template <class T, int Bytes, int Registers>
  void multiply_tile(const Index* starts, int v_stride, const ThreadScratch<T>& work, T* chunk) const {
    using Register = simd::Register<T, Bytes>;
    const Entry* entries = entries_.values.data();
    std::array<const T*, tile_width> tile_rows{};
    for (int column = 0; column < tile_width; ++column) {
      typename Register::Type sums[Registers] = {};
      for (const Entry *entry = entries + starts[column], *end = entries + starts[column + 1]; entry != end; ++entry) {
        const T amplitude = work.signed_row[entry->signed_source];
        const T* v = work.v + Index{entry->column} * v_stride;
#pragma GCC unroll 16
        for (int r = 0; r < Registers; ++r) sums[r] += amplitude * Register::at(v + r * Register::lanes);
      }
      T* out = work.tile + Index{column} * most_links;
#pragma GCC unroll 16
      for (int r = 0; r < Registers; ++r) Register::at(out + r * Register::lanes) = sums[r];
      tile_rows[column] = out;
    }
    for (Index k = 0; k < Registers * Register::lanes; k += Register::lanes) {
      for (int column = 0; column < tile_width; column += Register::lanes) {
        Register::transpose(&tile_rows[column], k, chunk + k * chunk_width + column, chunk_width);
      }
    }
  }

  template <class T, int Bytes>
  void add_item(const PanelStep& step, const RowItem& item, std::span<const RowLink> links, const T* source, T* target,
                const ThreadScratch<T>& work) {
    constexpr int lanes = simd::Register<T, Bytes>::lanes;
    const Block& from = step.source.blocks[item.source_irrep];
    const Block& to = step.target.blocks[item.target_irrep];
    const auto order_at = [&](int column) {
      return step.sector.flip == 0 ? -1 : partition_.beta().tile_at(column).order;
    };
    if (to.columns.size() == 0 || order_at(to.columns.begin) > links.front().order) return;

    const T* row = source + from.at(item.source, from.columns.begin);
    if (std::all_of(row, row + from.columns.size(), [](T amplitude) { return amplitude == 0; })) return;
    for (Index j = 0; j < from.columns.size(); ++j) {
      work.signed_row[2 * j] = row[j];
      work.signed_row[2 * j + 1] = -row[j];
    }
    const int v_stride = fill_v<T, Bytes>(item, links, work);
    const Index* starts =
        &entries_.starts[Index{item.source_irrep ^ step.sector.irrep} * partition_.beta().positions()];

    for (int first = to.columns.begin; first < to.columns.end; first += chunk_width) {
      const int end = std::min(first + chunk_width, to.columns.end);
      std::array<int, most_links> widths{};  // How much of the chunk each link needs.
      int active = static_cast<int>(links.size());
      for (int column = first; column < end; column += tile_width) {
        const int order = order_at(column);
        while (active > 0 && links[active - 1].order < order) --active;
        if (active == 0) break;
        T* chunk = work.chunk + (column - first);
        simd::with_constant<most_links / lanes>(static_cast<int>(ceil_div(active, lanes)), [&](auto registers) {
          multiply_tile<T, Bytes, registers>(starts + column, v_stride, work, chunk);
        });
        std::fill_n(widths.begin(), active, column + tile_width - first);
        for (Index k = active - 1; k >= 0 && links[k].order == order; --k) {
          for (int j = 0; j < tile_width; ++j) chunk[k * chunk_width + j] /= 2;
        }
      }
      for (Index k = 0; k < std::ssize(links) && widths[k] > 0; ++k) {
        T* out = target + to.at(links[k].target, first);
        const T* sums = work.chunk + k * chunk_width;
        const auto sign = static_cast<T>(links[k].sign);
        locks_.holding(links[k].target, [&, width = widths[k]] {
          for (int j = 0; j < width; ++j) out[j] += sign * sums[j];
        });
      }
    }
  }

  Factors factors_;
  OppositeSpinSetup setup_;
  const LocalPartition& partition_;
  PairNumbers alpha_pairs_;
  PairNumbers beta_pairs_;
  std::vector<std::vector<RowItem>> items_;
  Grouped<Entry> entries_;  // By source irrep, then target position.
  std::tuple<std::vector<Couplings<double>>, std::vector<Couplings<float>>> couplings_;  // By the pairs' irrep.
  Index longest_row_ = 0;
  Index thread_elements_ = 0;
  Buffer<double> scratch_;
  RowLocks locks_;
};

}  // namespace

std::unique_ptr<Terms> make_cpu_opposite_spin(const Factors& factors) {
  return std::make_unique<CpuOppositeSpin>(factors);
}

}  // namespace sbd
