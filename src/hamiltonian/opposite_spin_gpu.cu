// The opposite-spin term on tensor cores. A block takes one item and one batch, and a warp one piece at a time.
#include <algorithm>
#include <cstdlib>

#include "sbd/core/phase.h"
#include "sbd/gpu/context.h"
#include "sbd/gpu/tensor_core.h"
#include "sbd/hamiltonian/column_table.h"

namespace sbd {
namespace {

constexpr int group_width = 8;  // Links per tensor-core product.
constexpr int most_groups = 8;
constexpr int steps_ahead = 2;

int tune(const char* name, int value) { return getenv(name) ? atoi(getenv(name)) : value; }

struct Tables {
  Step step;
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
};

/// What a block keeps in shared memory.
template <class T>
struct Staged {
  const T* amplitudes;
  const T* v;
  int v_stride;
  const Index* target_rows;
};

/// The links that a piece needs. Under spin flip, the last of them lead to the diagonal tile and count half.
struct Needed {
  int whole;
  int all;
};

/// Adds D V^T for one piece and the links that it needs, which fill `Groups` groups.
template <int Groups, class T>
__device__ void multiply_piece(const Tables& tables, const Staged<T>& staged, const Piece& piece, Needed needed,
                               T* target) {
  const int lane = threadIdx.x % 32;
  const int group = lane / 4;
  const int member = lane % 4;
  const uint2* next_slots = tables.lane_slots + Index{piece.steps.begin} * 32 + lane;
  const unsigned* next_pairs = tables.lane_pairs + Index{piece.steps.begin} * 4 + member;
  const T* v = staged.v + group * staged.v_stride;
  const int group_stride = group_width * staged.v_stride;
  constexpr unsigned sign_bit = 0x80000000U;

  // The table is read two steps ahead, which hides the latency of the L2 cache.
  uint2 slots[steps_ahead];
  unsigned pairs[steps_ahead];
#pragma unroll
  for (int i = 0; i < steps_ahead; ++i) {
    slots[i] = __ldg(next_slots + 32 * i);
    pairs[i] = __ldg(next_pairs + 4 * i);
  }
  T sums[Groups][4] = {};
#pragma unroll 1
  for (int left = piece.steps.size(); left > 0; left -= steps_ahead) {
    next_slots += 32 * steps_ahead;
    next_pairs += 4 * steps_ahead;
#pragma unroll
    for (int i = 0; i < steps_ahead; ++i) {
      if (i >= left) break;
      const T a[4] = {gpu::flip_sign(staged.amplitudes[slots[i].x & 0x7fffU], slots[i].x << 16 & sign_bit),
                      gpu::flip_sign(staged.amplitudes[slots[i].x >> 16 & 0x7fffU], slots[i].x & sign_bit),
                      gpu::flip_sign(staged.amplitudes[slots[i].y & 0x7fffU], slots[i].y << 16 & sign_bit),
                      gpu::flip_sign(staged.amplitudes[slots[i].y >> 16 & 0x7fffU], slots[i].y & sign_bit)};
      const T* first = v + (pairs[i] & 0xffffU);
      const T* second = v + (pairs[i] >> 16);
      if (i + steps_ahead < left) {
        slots[i] = __ldg(next_slots + 32 * i);
        pairs[i] = __ldg(next_pairs + 4 * i);
      }
#pragma unroll
      for (int g = 0; g < Groups; ++g) {
        const T b[2] = {first[g * group_stride], second[g * group_stride]};
        gpu::multiply_add(a, b, sums[g]);
      }
    }
  }

#pragma unroll
  for (int g = 0; g < Groups; ++g) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      const int k = g * group_width + 2 * member + j;
      if (k >= needed.all) continue;
      T* out = target + staged.target_rows[k] + piece.column + group;
      if (k >= needed.whole) {
        sums[g][j] /= 2;
        sums[g][2 + j] /= 2;
      }
      atomicAdd(out, sums[g][j]);
      atomicAdd(out + 8, sums[g][2 + j]);
    }
  }
}

template <int Groups, class T>
__device__ void multiply_needed(const Tables& tables, const Staged<T>& staged, const Piece& piece, Needed needed,
                                T* target) {
  if constexpr (Groups > 1) {
    if (needed.all <= (Groups - 1) * group_width) {
      return multiply_needed<Groups - 1>(tables, staged, piece, needed, target);
    }
  }
  multiply_piece<Groups>(tables, staged, piece, needed, target);
}

/// V[k, slot], with the link's sign. A thread loads one pair's couplings for a whole group at once. Rows past the last
/// link repeat it, and their results are not used.
template <class T>
__device__ void fill_v(const Tables& tables, const RowItem& item, const Batch& batch, const RowLink* links, int count,
                       T* v) {
  const int stride = batch.v_stride();
  const int slots = batch.pairs.size();
  for (int task = threadIdx.x; task < slots * static_cast<int>(ceil_div(count, group_width)); task += blockDim.x) {
    const int slot = task % slots;
    const int first = task / slots * group_width;
    const int code = tables.indices[batch.pairs.begin + slot];
    double values[group_width];
    bool has_own = false;
#pragma unroll
    for (int k = 0; k < group_width; ++k) {
      const int pair = links[min(first + k, count - 1)].pair;
      values[k] = tables.integrals.opposite_spin(max(pair, 0), max(code, ~code));
      has_own |= pair == own_pair;
    }
    double own = 0;
    if (has_own && code >= 0) {
      for_each_difference(tables.alpha_strings[item.source], tables.alpha_reference.data(), [&](int p, int sign) {
        own += sign * tables.integrals.opposite_spin(pair_index(p, p), code);
      });
    }
#pragma unroll
    for (int k = 0; k < group_width; ++k) {
      const RowLink& link = links[min(first + k, count - 1)];
      v[(first + k) * stride + slot] =
          gpu::flip_sign(gpu::to_operand<T>(link.pair == own_pair ? own : values[k]), link.sign < 0 ? 0x80000000U : 0);
    }
  }
}

/// What the registers of a multiprocessor allow.
template <class T, int Groups>
inline constexpr int most_threads = sizeof(T) == 4 ? 1024
                                    : Groups <= 4  ? 768
                                                   : 512;

template <class T, int Groups>
__global__ void __launch_bounds__(most_threads<T, Groups>)
    opposite_spin(const __grid_constant__ Tables tables, int first_batch, const T* __restrict__ source, T* target) {
  extern __shared__ __align__(16) unsigned char shared[];
  __shared__ RowLink links[most_groups * group_width];
  __shared__ Index target_rows[most_groups * group_width];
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
    target_rows[threadIdx.x] = tables.step.target.blocks[item.target_irrep].at(link.target, 0);
    is_needed = link.order >= order_of(tables.pieces[batch.pieces.begin]);
  }
  const int count = __syncthreads_count(is_needed);
  if (count == 0) return;

  T* amplitudes = reinterpret_cast<T*>(shared);
  T* v = amplitudes + batch.sources.size() + 1;
  const Block& from = tables.step.source.blocks[item.source_irrep];
  const T* row = source + from.at(item.source, from.columns.begin);
  bool has_amplitude = false;
  if (threadIdx.x == 0) {
    amplitudes[0] = 0;
    next_piece = batch.pieces.begin + blockDim.x / 32;
  }
#pragma unroll 8
  for (int slot = threadIdx.x; slot < batch.sources.size(); slot += blockDim.x) {
    const T amplitude = row[__ldg(tables.indices + batch.sources.begin + slot)];
    amplitudes[slot + 1] = gpu::to_operand(amplitude);
    has_amplitude |= amplitude != 0;
  }
  if (!__syncthreads_or(has_amplitude)) return;  // The first vectors of a solve are mostly zero.
  fill_v(tables, item, batch, links, count, v);
  __syncthreads();

  const Staged<T> staged{amplitudes, v, batch.v_stride(), target_rows};
  const int lane = threadIdx.x % 32;
  const auto links_from = [&](int order) {
    int found = 0;
#pragma unroll
    for (int k = lane; k < Groups * group_width; k += 32) {
      found += __popc(__ballot_sync(~0U, k < count && links[k].order >= order));
    }
    return found;
  };
  for (int number = batch.pieces.begin + threadIdx.x / 32; number < batch.pieces.end;) {
    const Piece piece = tables.pieces[number];
    const Needed needed =
        sector.flip == 0 ? Needed{count, count} : Needed{links_from(piece.order + 1), links_from(piece.order)};
    if (needed.all == 0) return;
    multiply_needed<Groups>(tables, staged, piece, needed, target);
    number = __shfl_sync(~0U, lane == 0 ? atomicAdd(&next_piece, 1) : 0, 0);
  }
}

class GpuOppositeSpin final : public TermsOf<GpuOppositeSpin> {
 public:
  explicit GpuOppositeSpin(const Factors& factors) : setup_(factors), context_(*factors.device.gpu()) {
    const LocalPartition& partition = factors.partition;
    tables_.integrals = factors.integrals.view();
    tables_.alpha_strings = partition.view(Spin::alpha).strings;
    tables_.alpha_reference = partition.alpha().reference();

    constexpr int static_bytes = most_groups * group_width * (sizeof(RowLink) + sizeof(Index)) + 16;
    dynamic_bytes_ = static_cast<int>(context_.properties().sharedMemPerBlockOptin) - static_bytes;
    // Two blocks in single precision are to fit where one in FP64 does, and each block has memory reserved for it.
    const int capacity = std::min(tune("CAP", (dynamic_bytes_ - 4 * static_bytes) / int{sizeof(double)}), 0x7fff);
    const int links = tune("LINKS", choose_links(capacity));
    most_links_ = {links, std::min(64, tune("L32", 1) * links)};
    for (int panel = 0; panel < partition.panels().rows; ++panel) {
      items_[0].push_back(upload(factors.device, setup_.items(panel, most_links_[0])));
      items_[1].push_back(upload(factors.device, setup_.items(panel, most_links_[1])));
    }
    links_ = upload(factors.device, setup_.row_links());
    for (int panel = 0; panel < partition.panels().columns; ++panel) {
      columns_.push_back(upload_columns(factors.device, ColumnTable(setup_, panel, links, capacity)));
    }
  }

  template <class T>
  void add(const Step& step, const T* source, T* target) {
    const Phase phase("opposite spin");
    if (most_links_[sizeof(T) == 4] <= 4 * group_width) {
      launch<T, 4>(step, source, target);
    } else {
      launch<T, most_groups>(step, source, target);
    }
  }

  [[nodiscard]] double multiply_adds(const Step& step) const override { return setup_.multiply_adds(step); }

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
    std::array<int, 2> shared_elements{};
  };

  /// More links per item share each gather of D, but leave less room for the source row, and so make more batches.
  [[nodiscard]] int choose_links(int capacity) const {
    const LocalPartition& partition = setup_.partition();
    const Index pairs = std::count(setup_.pair_irreps().begin(), setup_.pair_irreps().end(), 0) + 8;
    const Index row = std::min(partition.beta().positions() / partition.irreps(), capacity / 4);
    const Index groups = (capacity - row) / pairs / group_width;
    return group_width * static_cast<int>(std::clamp<Index>(groups, 2, partition.irreps() > 1 ? 4 : most_groups));
  }

  Columns upload_columns(Device& device, const ColumnTable& table) const {
    const Buffer<LaneSlots> slots(device.pinned_memory(), (table.steps + steps_ahead) * 32);
    const Buffer<LanePairs> pairs(device.pinned_memory(), (table.steps + steps_ahead) * 4);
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
      for (int i = 0; i < 2; ++i)
        columns.shared_elements[i] = std::max(columns.shared_elements[i], batch.shared_elements(most_links_[i]));
    }
    return columns;
  }

  template <class T, int Groups>
  void launch(const Step& step, const T* source, T* target) {
    const Buffer<RowItem>& items = items_[sizeof(T) == 4][step.row_panel];
    const Columns& columns = columns_[step.column_panel];
    if (items.size() == 0) return;
    tables_.step = step;
    tables_.items = items.data();
    tables_.links = links_.data();
    tables_.batches_of = columns.batches_of;
    tables_.batches = columns.batches.data();
    tables_.pieces = columns.pieces.data();
    tables_.indices = columns.indices.data();
    tables_.lane_slots = reinterpret_cast<const uint2*>(columns.lane_slots.data());
    tables_.lane_pairs = reinterpret_cast<const unsigned*>(columns.lane_pairs.data());

    // As many blocks as fit share a multiprocessor's threads, so that one computes while another loads.
    const int bytes = columns.shared_elements[sizeof(T) == 4] * sizeof(T);
    const int resident = std::clamp(dynamic_bytes_ / (bytes + 2560), 1, 8);
    const int warps = std::min(most_threads<T, Groups> / 32 / resident, columns.most_pieces);
    const int threads = tune(sizeof(T) == 4 ? "T32" : "T64", 32 * std::max(warps, 4));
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
  const gpu::Context& context_;
  Tables tables_{};
  int dynamic_bytes_ = 0;
  std::array<int, 2> most_links_{};
  std::array<std::vector<Buffer<RowItem>>, 2> items_;
  Buffer<RowLink> links_;
  std::vector<Columns> columns_;
};

}  // namespace

std::unique_ptr<Terms> make_gpu_opposite_spin(const Factors& factors) {
  return std::make_unique<GpuOppositeSpin>(factors);
}

}  // namespace sbd
