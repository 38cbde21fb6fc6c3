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
  const RowLink* links;
  const Index* target_rows;
};

/// Adds D V^T for one piece and the first `active` links, which fill `Groups` groups.
template <int Groups, class T>
__device__ void multiply_piece(const Tables& tables, const Staged<T>& staged, const Piece& piece, int active,
                               T* target) {
  const int lane = threadIdx.x % 32;
  const int group = lane / 4;
  const int member = lane % 4;
  const uint2* next_slots = tables.lane_slots + Index{piece.steps.begin} * 32 + lane;
  const unsigned* next_pairs = tables.lane_pairs + Index{piece.steps.begin} * 4 + member;
  const T* v = staged.v + group * staged.v_stride;
  const int group_stride = group_width * staged.v_stride;
  constexpr unsigned sign_bit = 0x80000000U;

  T sums[Groups][4] = {};
  uint2 slots = __ldg(next_slots);
  unsigned pairs = __ldg(next_pairs);
#pragma unroll 2
  for (int step = piece.steps.size(); step > 0; --step) {
    const T a[4] = {gpu::flip_sign(staged.amplitudes[slots.x & 0x7fffU], slots.x << 16 & sign_bit),
                    gpu::flip_sign(staged.amplitudes[slots.x >> 16 & 0x7fffU], slots.x & sign_bit),
                    gpu::flip_sign(staged.amplitudes[slots.y & 0x7fffU], slots.y << 16 & sign_bit),
                    gpu::flip_sign(staged.amplitudes[slots.y >> 16 & 0x7fffU], slots.y & sign_bit)};
    const T* first = v + (pairs & 0xffffU);
    const T* second = v + (pairs >> 16);
    slots = __ldg(next_slots += 32);  // The tables end with a spare step.
    pairs = __ldg(next_pairs += 4);
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
      const T b[2] = {first[g * group_stride], second[g * group_stride]};
      gpu::multiply_add(a, b, sums[g]);
    }
  }

  const int diagonal = tables.step.sector.flip == 0 ? -1 : piece.order;
#pragma unroll
  for (int g = 0; g < Groups; ++g) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      const int k = g * group_width + 2 * member + j;
      if (k >= active) continue;
      const T weight = staged.links[k].order == diagonal ? T{0.5} : T{1};
      T* out = target + staged.target_rows[k] + piece.column + group;
      atomicAdd(out, weight * sums[g][j]);
      atomicAdd(out + 8, weight * sums[g][2 + j]);
    }
  }
}

template <int Groups, class T>
__device__ void multiply_active(const Tables& tables, const Staged<T>& staged, const Piece& piece, int active,
                                T* target) {
  if constexpr (Groups > 1) {
    if (active <= (Groups - 1) * group_width) return multiply_active<Groups - 1>(tables, staged, piece, active, target);
  }
  multiply_piece<Groups>(tables, staged, piece, active, target);
}

/// V[k, slot], with the link's sign. Rows past the last link are zero up to a whole group.
template <class T>
__device__ void fill_v(const Tables& tables, const RowItem& item, const Batch& batch, const RowLink* links, int count,
                       T* v) {
  const int stride = batch.v_stride();
  const int* pairs = tables.indices + batch.pairs.begin;
  const StringView source = tables.alpha_strings[item.source];
  for (int k = threadIdx.x / 32; k < round_up(count, group_width); k += blockDim.x / 32) {
    const RowLink link = k < count ? links[k] : RowLink{0, 0, 0, 0};
    if (link.pair == own_pair) {
      for (int slot = threadIdx.x % 32; slot < batch.pairs.size(); slot += 32) {
        const int pair = pairs[slot];
        double value = 0;
        if (pair >= 0) {
          for_each_difference(source, tables.alpha_reference.data(), [&](int p, int sign) {
            value += sign * tables.integrals.opposite_spin(pair_index(p, p), pair);
          });
        }
        v[k * stride + slot] = gpu::to_operand<T>(value);
      }
    } else {
#pragma unroll 4
      for (int slot = threadIdx.x % 32; slot < batch.pairs.size(); slot += 32) {
        const double value = tables.integrals.opposite_spin(link.pair, max(pairs[slot], ~pairs[slot]));
        v[k * stride + slot] = gpu::to_operand<T>(link.sign * value);
      }
    }
  }
}

template <class T, int Groups>
inline constexpr int most_threads = sizeof(T) * Groups <= 32 ? 1024 : 512;

template <class T, int Groups>
__global__ void __launch_bounds__(most_threads<T, Groups>)
    opposite_spin(const __grid_constant__ Tables tables, int first_batch, const T* __restrict__ source, T* target) {
  extern __shared__ __align__(16) unsigned char shared[];
  __shared__ RowLink links[most_groups * group_width];
  __shared__ Index target_rows[most_groups * group_width];

  const RowItem item = tables.items[blockIdx.x];
  const Sector sector = tables.step.sector;
  const Range batches =
      tables.batches_of[(item.target_irrep ^ sector.irrep) * max_irreps + (item.source_irrep ^ sector.irrep)];
  if (first_batch + blockIdx.y >= batches.size()) return;
  const Batch batch = tables.batches[batches.begin + first_batch + blockIdx.y];
  const auto order_of = [&](const Piece& piece) { return sector.flip == 0 ? -1 : piece.order; };
  const int first_order = order_of(tables.pieces[batch.pieces.begin]);

  bool is_needed = false;
  if (threadIdx.x < item.link_count) {
    const RowLink link = tables.links[item.first_link + threadIdx.x];
    links[threadIdx.x] = link;
    target_rows[threadIdx.x] = tables.step.target.blocks[item.target_irrep].at(link.target, 0);
    is_needed = link.order >= first_order;
  }
  int active = __syncthreads_count(is_needed);
  if (active == 0) return;

  T* amplitudes = reinterpret_cast<T*>(shared);
  T* v = amplitudes + batch.sources.size() + 1;
  const Block& from = tables.step.source.blocks[item.source_irrep];
  const T* row = source + from.at(item.source, from.columns.begin);
  bool has_amplitude = false;
  if (threadIdx.x == 0) amplitudes[0] = 0;
#pragma unroll 4
  for (int slot = threadIdx.x; slot < batch.sources.size(); slot += blockDim.x) {
    const T amplitude = row[tables.indices[batch.sources.begin + slot]];
    amplitudes[slot + 1] = gpu::to_operand(amplitude);
    has_amplitude |= amplitude != 0;
  }
  if (!__syncthreads_or(has_amplitude)) return;  // The first vectors of a solve are mostly zero.
  fill_v(tables, item, batch, links, active, v);
  __syncthreads();

  const Staged<T> staged{amplitudes, v, batch.v_stride(), links, target_rows};
  for (int number = batch.pieces.begin + threadIdx.x / 32; number < batch.pieces.end; number += blockDim.x / 32) {
    const Piece piece = tables.pieces[number];
    while (active > 0 && links[active - 1].order < order_of(piece)) --active;
    if (active == 0) return;
    multiply_active<Groups>(tables, staged, piece, active, target);
  }
}

class GpuOppositeSpin final : public TermsOf<GpuOppositeSpin> {
 public:
  explicit GpuOppositeSpin(const Factors& factors) : setup_(factors), context_(*factors.device.gpu()) {
    const LocalPartition& partition = factors.partition;
    tables_.integrals = factors.integrals.view();
    tables_.alpha_strings = partition.view(Spin::alpha).strings;
    tables_.alpha_reference = setup_.alpha_reference();

    constexpr int static_bytes = most_groups * group_width * (sizeof(RowLink) + sizeof(Index));
    dynamic_bytes_ = static_cast<int>(context_.properties().sharedMemPerBlockOptin) - static_bytes;
    // Two blocks in single precision are to fit where one in FP64 does, and each block has memory reserved for it.
    const int capacity = std::min(tune("CAP", (dynamic_bytes_ - 4 * static_bytes) / int{sizeof(double)}), 0x7fff);
    most_links_ = tune("LINKS", choose_links(capacity));

    for (int panel = 0; panel < partition.panels().rows; ++panel) {
      const RowTable table = setup_.rows(panel, most_links_);
      rows_.push_back({upload(factors.device, table.items), upload(factors.device, table.links)});
    }
    for (int panel = 0; panel < partition.panels().columns; ++panel) {
      columns_.push_back(upload_columns(factors.device, ColumnTable(setup_, panel, most_links_, capacity)));
    }
  }

  template <class T>
  void add(const Step& step, const T* source, T* target) {
    const Phase phase("opposite spin");
    if (most_links_ <= 4 * group_width) {
      launch<T, 4>(step, source, target);
    } else {
      launch<T, most_groups>(step, source, target);
    }
  }

  [[nodiscard]] double multiply_adds(const Step& step) const override { return setup_.multiply_adds(step); }

 private:
  struct Rows {
    Buffer<RowItem> items;
    Buffer<RowLink> links;
  };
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

  /// More links per item share each gather of D, but leave less room for the source row, and so make more batches.
  [[nodiscard]] int choose_links(int capacity) const {
    const LocalPartition& partition = setup_.partition();
    const Index pairs = std::count(setup_.pair_irreps().begin(), setup_.pair_irreps().end(), 0) + 8;
    const Index row = std::min(partition.beta().positions() / partition.irreps(), capacity / 4);
    const Index groups = (capacity - row) / pairs / group_width;
    return group_width * static_cast<int>(std::clamp<Index>(groups, 2, partition.irreps() > 1 ? 4 : most_groups));
  }

  Columns upload_columns(Device& device, const ColumnTable& table) const {
    std::vector<LaneSlots> slots((table.steps + 1) * 32);
    std::vector<LanePairs> pairs((table.steps + 1) * 4);
    table.write_steps(setup_, slots.data(), pairs.data());
    Columns columns{table.batches_of,              upload(device, table.batches), upload(device, table.pieces),
                    upload(device, table.indices), upload(device, slots),         upload(device, pairs)};
    for (const Range batches : table.batches_of) columns.most_batches = std::max(columns.most_batches, batches.size());
    for (const Batch& batch : table.batches) {
      columns.most_pieces = std::max(columns.most_pieces, batch.pieces.size());
      columns.shared_elements = std::max(columns.shared_elements, batch.shared_elements(most_links_));
    }
    return columns;
  }

  template <class T, int Groups>
  void launch(const Step& step, const T* source, T* target) {
    const Rows& rows = rows_[step.row_panel];
    const Columns& columns = columns_[step.column_panel];
    if (rows.items.size() == 0) return;
    tables_.step = step;
    tables_.items = rows.items.data();
    tables_.links = rows.links.data();
    tables_.batches_of = columns.batches_of;
    tables_.batches = columns.batches.data();
    tables_.pieces = columns.pieces.data();
    tables_.indices = columns.indices.data();
    tables_.lane_slots = reinterpret_cast<const uint2*>(columns.lane_slots.data());
    tables_.lane_pairs = reinterpret_cast<const unsigned*>(columns.lane_pairs.data());

    // As many blocks as fit share a multiprocessor's threads, so that one computes while another loads.
    const int bytes = columns.shared_elements * sizeof(T);
    const int resident = std::clamp(dynamic_bytes_ / (bytes + 2560), 1, 8);
    const int warps = std::min(most_threads<T, Groups> / 32 / resident, columns.most_pieces);
    const int threads = tune(sizeof(T) == 4 ? "T32" : "T64", 32 * std::max(warps, 4));
    const auto kernel = opposite_spin<T, Groups>;
    SBD_CHECK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic_bytes_));
    constexpr int most_grid_rows = 65535;
    for (int first = 0; first < columns.most_batches; first += most_grid_rows) {
      const dim3 blocks(rows.items.size(), std::min(columns.most_batches - first, most_grid_rows));
      kernel<<<blocks, threads, bytes, context_.stream()>>>(tables_, first, source, target);
      context_.check_launch();
    }
  }

  OppositeSpinSetup setup_;
  const gpu::Context& context_;
  Tables tables_{};
  int dynamic_bytes_ = 0;
  int most_links_ = 0;
  std::vector<Rows> rows_;
  std::vector<Columns> columns_;
};

}  // namespace

std::unique_ptr<Terms> make_gpu_opposite_spin(const Factors& factors) {
  return std::make_unique<GpuOppositeSpin>(factors);
}

}  // namespace sbd
