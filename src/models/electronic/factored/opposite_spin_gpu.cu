// The opposite-spin term on tensor cores. A block takes one item and one batch, and a warp one piece at a time.
#include <algorithm>
#include <type_traits>

#include "device/gpu/context.h"
#include "device/gpu/tensor_core.h"
#include "models/electronic/factored/column_table.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

constexpr int group_width = 8;  // Links per tensor-core product.
constexpr int most_groups = 8;
constexpr unsigned sign_bit = 0x80000000U;

struct Tables {
  PanelStep step;
  const RowItem* items;
  const RowLink* links;
  std::array<Range, max_irreps * max_irreps> batches_of;
  const Batch* batches;
  const Piece* pieces;
  const int* indices;
  const uint2* lane_slots;
  const unsigned* lane_pairs;
  IntegralsView integrals;
  StringTable alpha_strings;
  std::array<Word, max_words> alpha_reference;
  int table_links;  ///< The rows of V that the table was made for.
  bool doubled;     ///< V has twice as many, and two spare ones.
};

/// Where a lane finds what its block keeps in shared memory.
template <class T>
struct Staged {
  unsigned amplitudes;
  unsigned v;        ///< At this lane's link of the first group.
  unsigned doubled;  ///< The bits of a LanePairs that count twice if V has twice the links of the table.
  T* const* target_rows;
};

/// The links that a piece needs. Under spin flip, the last of them lead to the diagonal tile and count half.
struct Needed {
  int whole;
  int all;
};

/// An element of D. Floats are staged with both signs. Doubles are not loaded where they are zero, which spares bank
/// conflicts.
template <class T>
__device__ T element_of_d(unsigned amplitudes, unsigned code) {
  if constexpr (sizeof(T) == 4) return gpu::load_shared<T>(amplitudes + 4 * code);
  return code == 0 ? T{0} : gpu::flip_sign(gpu::load_shared<T>(amplitudes + 4 * (code & ~1U)), code << 31);
}

template <int Groups, class T>
__device__ void multiply_step(const Staged<T>& staged, uint2 slots, unsigned pairs, bool has_last,
                              T (&sums)[Groups][4]) {
  const T a[4] = {
      element_of_d<T>(staged.amplitudes, slots.x & 0xffffU), element_of_d<T>(staged.amplitudes, slots.x >> 16),
      element_of_d<T>(staged.amplitudes, slots.y & 0xffffU), element_of_d<T>(staged.amplitudes, slots.y >> 16)};
  if constexpr (sizeof(T) == 4) pairs += pairs & staged.doubled;
  constexpr unsigned bytes = sizeof(T);
  const unsigned first = staged.v + bytes * (pairs & 0xffffU);
  const unsigned second = staged.v + bytes * (pairs >> 16);
#pragma unroll
  for (int g = 0; g < Groups; ++g) {
    const unsigned group = bytes * v_offset(0, g * group_width, 0);
    // Half a warp of doubles fills the banks, so a last group of four links costs half.
    const bool skip = sizeof(T) == 8 && g == Groups - 1 && !has_last;
    const T b[2] = {skip ? 0 : gpu::load_shared<T>(first + group), skip ? 0 : gpu::load_shared<T>(second + group)};
    gpu::multiply_add(a, b, sums[g]);
  }
}

/// Adds D V^T for one piece and the links that it needs, which fill `Groups` groups.
template <int Groups, class T>
__device__ void multiply_piece(const Tables& tables, const Staged<T>& staged, const Piece& piece, Needed needed) {
  const int lane = threadIdx.x % 32;
  const uint2* slots = tables.lane_slots + Index{piece.steps.begin} * 32 + lane;
  const unsigned* pairs = tables.lane_pairs + Index{piece.steps.begin} * 4 + lane % 4;

  // The table is read two steps ahead, which hides the latency of the L2 cache. It ends with a spare step.
  T sums[Groups][4] = {};
  uint2 next_slots[2] = {__ldg(slots), __ldg(slots + 32)};
  unsigned next_pairs[2] = {__ldg(pairs), __ldg(pairs + 4)};
  const bool has_last = (Groups - 1) * group_width + lane / 4 < needed.all;
  int left = piece.steps.size();
#pragma unroll 1
  for (; left >= 2; left -= 2) {
    slots += 64;
    pairs += 8;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const uint2 these_slots = next_slots[i];
      const unsigned these_pairs = next_pairs[i];
      if (left > 2 + i) {
        next_slots[i] = gpu::load_now(slots + 32 * i);
        next_pairs[i] = gpu::load_now(pairs + 4 * i);
      }
      multiply_step(staged, these_slots, these_pairs, has_last, sums);
    }
  }
  if (left == 1) multiply_step(staged, next_slots[0], next_pairs[0], has_last, sums);

  const int column = piece.column + lane / 4;
#pragma unroll
  for (int g = 0; g < Groups; ++g) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      const int k = g * group_width + 2 * (lane % 4) + j;
      if (g == Groups - 1 && k >= needed.all) continue;
      T* out = staged.target_rows[k] + column;
      __builtin_assume(__isGlobal(out));
      const T weight = k < needed.whole ? 1 : 0.5;
      atomicAdd(out, weight * sums[g][j]);
      atomicAdd(out + 8, weight * sums[g][2 + j]);
    }
  }
}

template <int Groups, class T>
__device__ void multiply_needed(const Tables& tables, const Staged<T>& staged, const Piece& piece, Needed needed) {
  if constexpr (Groups > 1) {
    if (needed.all <= (Groups - 1) * group_width) {
      return multiply_needed<Groups - 1>(tables, staged, piece, needed);
    }
  }
  multiply_piece<Groups>(tables, staged, piece, needed);
}

/// The terms of an item's own link: pair_index(p, p), complemented where d_pp is negative.
struct OwnTerms {
  int count;
  int codes[max_orbitals];
};

__device__ double own_coupling(const IntegralsView& integrals, const OwnTerms& terms, int pair) {
  double sum = 0;
#pragma unroll 4
  for (int i = 0; i < terms.count; ++i) {
    const int code = terms.codes[i];
    sum += gpu::flip_sign(integrals.opposite_spin(max(code, ~code), pair), code & sign_bit);
  }
  return sum;
}

/// V[k, slot], with the link's sign. A thread keeps to one pair, and loads a group's couplings at once. Rows past the
/// last link are left as they are, and their results are not used.
template <class T>
__device__ void fill_v(const Tables& tables, const Batch& batch, const RowLink* links, int count, const OwnTerms& terms,
                       T* v) {
  const int rows = tables.doubled ? 2 * tables.table_links + 1 : tables.table_links;
  const int slots = batch.pairs.size();
  const int threads_per_slot = max(static_cast<int>(blockDim.x) / slots, 1);
  for (int task = threadIdx.x; task < slots * threads_per_slot; task += blockDim.x) {
    const int slot = task % slots;
    const int code = tables.indices[batch.pairs.begin + slot];
    for (int first = task / slots * group_width; first < count; first += threads_per_slot * group_width) {
      double values[group_width];
      bool has_own = false;
#pragma unroll
      for (int k = 0; k < group_width; ++k) {
        const int pair = links[min(first + k, count - 1)].pair;
        values[k] = tables.integrals.opposite_spin(max(pair, 0), max(code, ~code));
        has_own |= pair == own_pair;
      }
      const double own = has_own && code >= 0 ? own_coupling(tables.integrals, terms, code) : 0;
#pragma unroll
      for (int k = 0; k < group_width; ++k) {
        if (first + k >= count) break;
        const RowLink& link = links[first + k];
        v[v_offset(slot, first + k, rows)] =
            gpu::flip_sign(gpu::to_operand<T>(link.pair == own_pair ? own : values[k]), link.sign & sign_bit);
      }
    }
  }
}

/// What the registers of a multiprocessor allow.
template <class T, int Groups>
inline constexpr int most_threads = sizeof(T) == 4 ? 1024
                                    : Groups <= 5  ? 768
                                                   : 512;

template <class T, int Groups>
__global__ void __launch_bounds__(most_threads<T, Groups>)
    opposite_spin(const __grid_constant__ Tables tables, int first_batch, const T* __restrict__ source, T* target) {
  extern __shared__ __align__(16) unsigned char shared[];
  __shared__ RowLink links[most_groups * group_width];
  __shared__ T* target_rows[most_groups * group_width];
  __shared__ OwnTerms own_terms;
  __shared__ int next_piece;

  const RowItem item = tables.items[blockIdx.x];
  const Sector sector = tables.step.sector;
  const Range batches =
      tables.batches_of[(item.target_irrep ^ sector.irrep) * max_irreps + (item.source_irrep ^ sector.irrep)];
  if (first_batch + blockIdx.y >= batches.size()) return;
  const Batch batch = tables.batches[batches.begin + first_batch + blockIdx.y];
  const auto order_of = [&](const Piece& piece) { return sector.flip == 0 ? -1 : piece.order; };

  bool is_needed = false;
  if (threadIdx.x < item.link_count) {
    const RowLink link = tables.links[item.first_link + threadIdx.x];
    links[threadIdx.x] = link;
    target_rows[threadIdx.x] = target + tables.step.target.blocks[item.target_irrep].at(link.target, 0);
    is_needed = link.order >= order_of(tables.pieces[batch.pieces.begin]);
  }
  if (threadIdx.x == blockDim.x - 1) {
    int terms = 0;
    for_each_difference(tables.alpha_strings[item.source], tables.alpha_reference.data(), [&](int p, int sign) {
      own_terms.codes[terms++] = sign > 0 ? pair_index(p, p) : ~pair_index(p, p);
    });
    own_terms.count = terms;
  }
  const int count = __syncthreads_count(is_needed);
  if (count == 0) return;

  using Amplitude = std::conditional_t<sizeof(T) == 4, float2, double>;
  Amplitude* amplitudes = reinterpret_cast<Amplitude*>(shared);
  T* v = reinterpret_cast<T*>(amplitudes + batch.sources.size() + 1);
  const Block& from = tables.step.source.blocks[item.source_irrep];
  const T* row = source + from.at(item.source, from.columns.begin);
  bool has_amplitude = false;
  if (threadIdx.x == 0) {
    amplitudes[0] = {};
    next_piece = batch.pieces.begin + blockDim.x / 32;
  }
#pragma unroll 8
  for (int slot = threadIdx.x; slot < batch.sources.size(); slot += blockDim.x) {
    const T amplitude = gpu::to_operand(row[__ldg(tables.indices + batch.sources.begin + slot)]);
    if constexpr (sizeof(T) == 4) {
      amplitudes[slot + 1] = {amplitude, -amplitude};
    } else {
      amplitudes[slot + 1] = amplitude;
    }
    has_amplitude |= amplitude != 0;
  }
  if (!__syncthreads_or(has_amplitude)) return;  // The first vectors of a solve are mostly zero.
  fill_v(tables, batch, links, count, own_terms, v);
  __syncthreads();

  const Staged<T> staged{gpu::shared_address(amplitudes), gpu::shared_address(v + v_offset(0, threadIdx.x % 32 / 4, 0)),
                         tables.doubled ? 0xfffcfffcU : 0, target_rows};
  const int lane = threadIdx.x % 32;
  const auto links_from = [&](int order) {
    int found = 0;
#pragma unroll
    for (int first = 0; first < Groups * group_width; first += 32) {
      found += __popc(__ballot_sync(~0U, first + lane < count && links[first + lane].order >= order));
    }
    return found;
  };
  for (int number = batch.pieces.begin + threadIdx.x / 32; number < batch.pieces.end;) {
    const Piece piece = tables.pieces[number];
    const Needed needed =
        sector.flip == 0 ? Needed{count, count} : Needed{links_from(piece.order + 1), links_from(piece.order)};
    if (needed.all == 0) return;
    multiply_needed<Groups>(tables, staged, piece, needed);
    number = __shfl_sync(~0U, lane == 0 ? atomicAdd(&next_piece, 1) : 0, 0);
  }
}

class GpuOppositeSpin final : public TermsOf<GpuOppositeSpin> {
 public:
  explicit GpuOppositeSpin(const Factors& factors)
      : setup_(factors), integrals_(factors.integrals), context_(*factors.device.gpu()) {
    const LocalPartition& partition = factors.partition;
    tables_.integrals = factors.integrals.view();
    tables_.alpha_strings = partition.view(Spin::alpha).strings;
    tables_.alpha_reference = partition.alpha().reference();

    constexpr int static_bytes = most_groups * group_width * (sizeof(RowLink) + sizeof(Index)) + sizeof(OwnTerms) + 32;
    dynamic_bytes_ = static_cast<int>(context_.properties().sharedMemPerBlockOptin) - static_bytes;
    const int capacity = std::min(dynamic_bytes_ / int{sizeof(double)}, 0x7fff);
    const int links = tables_.table_links = choose_links(capacity);
    for (int panel = 0; panel < partition.panels().rows; ++panel) {
      fp64_items_.push_back(upload(factors.device, setup_.items(panel, links)));
      if (factors.mixed) single_items_.push_back(upload(factors.device, setup_.items(panel, links_for<float>())));
    }
    links_ = upload(factors.device, setup_.row_links());
    for (int panel = 0; panel < partition.panels().columns; ++panel) {
      columns_.push_back(upload_columns(factors.device, ColumnTable(setup_, panel, links, capacity)));
    }
  }

  template <class T>
  void add(const PanelStep& step, const T* source, T* target) {
    const Phase phase("opposite spin");
    if constexpr (sizeof(T) == 8) {
      if (tables_.table_links <= 5 * group_width) return launch<T, 5>(step, source, target);
    }
    launch<T, most_groups>(step, source, target);
  }

  void reload() override { tables_.integrals = integrals_.view(); }

  [[nodiscard]] double multiply_adds(const PanelStep& step) const override { return setup_.multiply_adds(step); }

 private:
  struct Columns {
    std::array<Range, max_irreps * max_irreps> batches_of;
    Buffer<Batch> batches;
    Buffer<Piece> pieces;
    Buffer<int> indices;
    Buffer<LaneSlots> lane_slots;
    Buffer<LanePairs> lane_pairs;
    int most_batches = 0;
    int most_pieces = 0;
    int shared_elements = 0;
  };

  /// More links per item share each gather of D. But the sources of a few tiles lie all over a row, so each further
  /// batch loads much of it again: the whole row comes first.
  [[nodiscard]] int choose_links(int capacity) const {
    const LocalPartition& partition = setup_.partition();
    const Index pairs = std::count(setup_.pair_irreps().begin(), setup_.pair_irreps().end(), 0) + 3;
    int row = 0;
    for (int irrep = 0; irrep < partition.irreps(); ++irrep)
      row = std::max(row, partition.beta().strings_in(irrep) + 64);
    const Index links = ((capacity - row) / pairs - 1) / 4 * 4;
    if (links < group_width) return 2 * group_width;  // There will be several batches in any case.
    return static_cast<int>(std::min<Index>(links, group_width * (partition.irreps() > 1 ? 5 : most_groups)));
  }

  /// In single precision, twice the links take the same memory.
  template <class T>
  [[nodiscard]] int links_for() const {
    return std::min((sizeof(T) == 4 ? 2 : 1) * tables_.table_links, most_groups * group_width);
  }

  Columns upload_columns(Device& device, const ColumnTable& table) const {
    const Buffer<LaneSlots> slots(device.pinned_memory(), (table.steps + 1) * 32);
    const Buffer<LanePairs> pairs(device.pinned_memory(), (table.steps + 1) * 4);
    table.write_steps(setup_, slots.data(), pairs.data());
    Columns columns{table.batches_of,
                    upload(device, table.batches),
                    upload(device, table.pieces),
                    upload(device, table.indices),
                    upload(device, std::span(slots.data(), slots.size())),
                    upload(device, std::span(pairs.data(), pairs.size()))};
    device.synchronize();  // Copies from pinned memory read it later.
    for (const Range batches : table.batches_of) columns.most_batches = std::max(columns.most_batches, batches.size());
    for (const Batch& batch : table.batches) {
      columns.most_pieces = std::max(columns.most_pieces, batch.pieces.size());
      columns.shared_elements = std::max(columns.shared_elements, batch.shared_elements(tables_.table_links));
    }
    return columns;
  }

  template <class T, int Groups>
  void launch(const PanelStep& step, const T* source, T* target) {
    const Buffer<RowItem>& items = (sizeof(T) == 4 ? single_items_ : fp64_items_)[step.row_panel];
    const Columns& columns = columns_[step.column_panel];
    if (items.size() == 0) return;
    tables_.step = step;
    tables_.doubled = links_for<T>() > tables_.table_links;
    tables_.items = items.data();
    tables_.links = links_.data();
    tables_.batches_of = columns.batches_of;
    tables_.batches = columns.batches.data();
    tables_.pieces = columns.pieces.data();
    tables_.indices = columns.indices.data();
    tables_.lane_slots = reinterpret_cast<const uint2*>(columns.lane_slots.data());
    tables_.lane_pairs = reinterpret_cast<const unsigned*>(columns.lane_pairs.data());

    // As many blocks as fit share a multiprocessor's threads, so that one computes while another loads.
    const int bytes = columns.shared_elements * sizeof(double);
    const int resident = std::clamp(dynamic_bytes_ / (bytes + 4096), 1, 8);
    const int warps = std::min(most_threads<T, Groups> / 32 / resident, columns.most_pieces);
    const int threads = 32 * std::max(warps, 4);
    const auto kernel = opposite_spin<T, Groups>;
    SBD_CHECK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic_bytes_));
    constexpr int most_grid_rows = 65535;
    for (int first = 0; first < columns.most_batches; first += most_grid_rows) {
      const dim3 blocks(items.size(), std::min(columns.most_batches - first, most_grid_rows));
      kernel<<<blocks, threads, bytes, context_.stream()>>>(tables_, first, source, target);
      context_.check_launch();
    }
  }

  OppositeSpinSetup setup_;
  const DeviceIntegrals& integrals_;
  const gpu::Context& context_;
  Tables tables_{};
  int dynamic_bytes_ = 0;
  std::vector<Buffer<RowItem>> fp64_items_;  // Per row panel.
  std::vector<Buffer<RowItem>> single_items_;
  Buffer<RowLink> links_;
  std::vector<Columns> columns_;
};

}  // namespace

std::unique_ptr<Terms> make_gpu_opposite_spin(const Factors& factors) {
  return std::make_unique<GpuOppositeSpin>(factors);
}

}  // namespace sbd
