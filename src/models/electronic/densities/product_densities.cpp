#include "models/electronic/densities/product_densities.h"

#include <future>
#include <optional>

#include "core/grouped.h"
#include "device/kernels.h"
#include "models/electronic/densities/density_sums.h"
#include "models/electronic/factored/factored.h"
#include "sbd/core/phase.h"

namespace sbd {
namespace {

constexpr int warp = 32;

/// The two panels of a step.
struct BraKet {
  PanelStep step;
  const double* bra;
  const double* ket;
};

// Same spin: rho[I, J] = sum over the other spin's strings of bra[I] ket[J], on the pattern of the one-spin
// Hamiltonian.

constexpr int slab_length = 256;  // Of the other spin's strings. Slabs are to stay in a cache.

struct PackSlab {
  StridedVectors<const double> in;
  int length;
  double* slab;
  SBD_HOST_DEVICE void operator()(Index string, int k) const {
    slab[string * slab_length + k] = k < length ? in.at(string, k) : 0;
  }
};

/// The rows of a pattern, of which only the lower triangle counts.
struct Triangle {
  const Index* starts;
  const int* indices;
  Range targets;
  Range sources;

  [[nodiscard]] SBD_HOST_DEVICE bool has(Index row, Index k) const {
    return k < starts[row + 1] && sources.begin + indices[k] <= targets.begin + row;
  }
};

struct AddOverlaps {
  static constexpr int parts = 4;  // Of a row, for more parallel work.
  Triangle pattern;
  const double* bra;
  const double* ket;
  double* rho;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index task, Lanes<Count> lanes) const {
    const Index row = task / parts;
    for (Index k = pattern.starts[row] + task % parts; pattern.has(row, k); k += parts) {
      const double* left = bra + row * slab_length + lanes.index;
      const double* right = ket + Index{pattern.indices[k]} * slab_length + lanes.index;
      std::array<double, 4> sums{};
      for (int i = 0; i < slab_length; i += 4 * Count) {
        for (int j = 0; j < 4; ++j) sums[j] += left[i + j * Count] * right[i + j * Count];
      }
      const double sum = lanes.sum(sums[0] + sums[1] + sums[2] + sums[3]);
      if (lanes.index == 0) rho[k] += sum;
    }
  }
};

struct CountOverlaps {
  Triangle pattern;
  StringTable strings;
  const double* rho;
  SameSpinSums sums;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index row, Lanes<Count> lanes) const {
    for (Index k = pattern.starts[row] + lanes.index; pattern.has(row, k); k += Count) {
      sums.count(strings[pattern.targets.begin + row], strings[pattern.sources.begin + pattern.indices[k]], rho[k],
                 [](double* address, double value) { atomic_add(address, value); });
    }
  }
};

void add_same_spin(Device& device, AxisView axis, Range targets, StridedVectors<const double> bra, Range sources,
                   StridedVectors<const double> ket, int length, SameSpinSums sums) {
  const StringPattern pattern(device, axis, targets, sources, true);
  const Triangle triangle{pattern.starts.data(), pattern.indices.data(), targets, sources};
  const Buffer<double> rho = zeros<double>(device, pattern.indices.size());
  const Buffer<double> bra_slab(device, Index{targets.size()} * slab_length);
  const Buffer<double> ket_slab(device, Index{sources.size()} * slab_length);
  for (int first = 0; first < length; first += slab_length) {
    const auto pack = [&](StridedVectors<const double> in, Range strings, double* slab) {
      in.data = &in.at(0, first);
      for_each<slab_length>(device, strings.size(), PackSlab{in, length - first, slab});
    };
    pack(bra, targets, bra_slab.data());
    pack(ket, sources, ket_slab.data());
    for_each_in_lanes<warp>(device, Index{targets.size()} * AddOverlaps::parts,
                            AddOverlaps{triangle, bra_slab.data(), ket_slab.data(), rho.data()});
  }
  for_each_in_lanes<warp>(device, targets.size(), CountOverlaps{triangle, axis.strings, rho.data(), sums});
}

void add_same_spin(Device& device, const LocalPartition& partition, const BraKet& panels, const DensitySums& sums) {
  const Phase phase("same spin");
  for (int irrep = 0; irrep < partition.irreps(); ++irrep) {
    const Block& from = panels.step.source.blocks[irrep];
    const Block& to = panels.step.target.blocks[irrep];
    if (from.size() == 0 || to.size() == 0) continue;
    const int bra_stride = to.columns.size();
    const int ket_stride = from.columns.size();
    add_same_spin(device, partition.view(Spin::alpha), to.rows, {panels.bra + to.offset, bra_stride, 1}, from.rows,
                  {panels.ket + from.at(from.rows.begin, to.columns.begin), ket_stride, 1}, to.columns.size(),
                  sums.same_spin(Spin::alpha));
    if (partition.spin_flip()) continue;
    add_same_spin(device, partition.view(Spin::beta), to.columns,
                  {panels.bra + to.at(from.rows.begin, to.columns.begin), 1, bra_stride}, from.columns,
                  {panels.ket + from.offset, 1, ket_stride}, from.rows.size(), sums.same_spin(Spin::beta));
  }
}

// Opposite spin: <d_pq d_rs> = sum over alpha hops of pq and beta hops of rs of sign bra[Ia, Ib] ket[Ja, Jb], with d as
// in factored.h. The rows of 32 alpha hops are interleaved, so that each beta hop is one coalesced product of two
// lines.

/// Hops that share an orbital pair and the irreps at both ends.
struct Bundle {
  Range hops;
  int irrep;  ///< Of the hops' own positions.
  int p;
  int q;
};

struct Bundles {
  std::vector<Bundle> bundles;  ///< By irrep, then by that of the pair, then by pair.
  std::vector<Range> ranges;    ///< Of the bundles, by those two irreps.
  Buffer<Hop> hops;
  Buffer<Bundle> on_device;
};

/// By the irreps of the position and of the pair, then by pair and direction. They include the hops of d_pp. Alpha hops
/// are kept only for p >= q.
Grouped<Hop> sorted_hops(const LocalPartition& partition, const LocalLinks& links, Spin spin, int panel) {
  const StringAxis& axis = partition.axis(spin);
  const std::vector<Range> strings = partition.strings(spin, panel);
  const int pairs = pair_count(axis.orbitals());
  const auto& labels = partition.group().orbital_irreps;
  const Index keys_per_range = Index{2} * pairs;
  return group_by_key<Hop>(keys_per_range * axis.irreps() * axis.irreps(), [&](auto emit) {
    const auto add = [&](int irrep, const Hop& hop) {
      const int range = irrep * axis.irreps() + (labels[hop.link.p] ^ labels[hop.link.q]);
      const bool down = hop.link.p < hop.link.q;
      if (spin == Spin::beta || !down) emit(range * keys_per_range + Index{2} * hop.link.pair() + (down ? 1 : 0), hop);
    };
    for_each_hop(strings, links[spin], add);
    for (int irrep = 0; irrep < axis.irreps(); ++irrep) {
      for (int position = strings[irrep].begin; position < strings[irrep].end; ++position) {
        if (axis.string_at()[position] < 0) continue;
        for_each_difference(axis.strings()[position], axis.reference().data(), [&](int p, int sign) {
          const auto orbital = static_cast<std::uint8_t>(p);
          add(irrep, {position, {position, orbital, orbital, static_cast<std::int8_t>(sign)}});
        });
      }
    }
  });
}

Bundles bundle_hops(Device& device, const StringAxis& axis, const Grouped<Hop>& hops, int most_hops) {
  const Index keys_per_range = Index{2} * pair_count(axis.orbitals());
  Bundles result;
  for (int range = 0; range < axis.irreps() * axis.irreps(); ++range) {
    const auto first = static_cast<int>(result.bundles.size());
    for (Index key = range * keys_per_range; key < (range + 1) * keys_per_range; ++key) {
      const auto end = static_cast<int>(hops.starts[key + 1]);
      for (auto begin = static_cast<int>(hops.starts[key]); begin < end; begin += most_hops) {
        const Link& link = hops.values[begin].link;
        result.bundles.push_back({{begin, std::min(begin + most_hops, end)}, range / axis.irreps(), link.p, link.q});
      }
    }
    result.ranges.push_back({first, static_cast<int>(result.bundles.size())});
  }
  result.hops = upload(device, hops.values);
  result.on_device = upload(device, result.bundles);
  return result;
}

/// lines[bundle][column][hop], from the bra's rows or, with the hop's sign, from the ket's. A thread takes a few
/// columns.
struct InterleaveRows {
  static constexpr int columns_at_once = 8;
  const Bundle* bundles;
  const Hop* hops;
  bool is_bra;
  Block block;
  const double* panel;
  double* lines;

  SBD_HOST_DEVICE void operator()(Index task, int k) const {
    const Index first = task * columns_at_once;
    const Range own = bundles[first / block.columns.size()].hops;
    const Hop hop = hops[std::min(own.begin + k, own.end - 1)];
    const double weight = k >= own.size() ? 0 : is_bra ? 1 : hop.link.sign;
    const double* row = panel + block.at(is_bra ? hop.link.partner : hop.position, block.columns.begin);
    const Index column = first % block.columns.size();
    std::array<double, columns_at_once> values{};
    for (int j = 0; j < columns_at_once; ++j) values[j] = row[column + j];
    for (int j = 0; j < columns_at_once; ++j) lines[(first + j) * warp + k] = weight * values[j];
  }
};

struct ContractLines {
  const Bundle* alpha_bundles;
  const Bundle* beta_bundles;
  int beta_count;
  const Hop* beta_hops;
  Range bra_columns;
  Range ket_columns;
  const double* bra;
  const double* ket;
  bool spin_flip;
  Index orbitals;
  double* sums;

  template <int Count>
  SBD_HOST_DEVICE void operator()(Index task, Lanes<Count> lanes) const {
    const Index number = task / beta_count;
    const int pq = pair_index(alpha_bundles[number].p, alpha_bundles[number].q);
    const Bundle beta = beta_bundles[task % beta_count];
    if (spin_flip && pair_index(beta.p, beta.q) > pq) return;
    const Index bra_line = number * bra_columns.size() - bra_columns.begin;
    const Index ket_line = number * ket_columns.size() - ket_columns.begin;
    std::array<double, warp / Count> partial{};
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
    for (int i = beta.hops.begin; i < beta.hops.end; ++i) {
      const Hop hop = beta_hops[i];
      const double* left = bra + (bra_line + hop.position) * warp + lanes.index;
      const double* right = ket + (ket_line + hop.link.partner) * warp + lanes.index;
      for (int k = 0; k < warp / Count; ++k) partial[k] += hop.link.sign * left[k] * right[k];
    }
    double sum = 0;
    for (const double part : partial) sum += part;
    sum = lanes.sum(sum);
    // A beta hop leads from the bra to the ket by p+ q, so the operator is its adjoint.
    if (lanes.index == 0) atomic_add(sums + (pq * orbitals + beta.q) * orbitals + beta.p, sum);
  }
};

void add_opposite_spin(Device& device, const LocalPartition& partition, const BraKet& panels, const Bundles& alpha,
                       const Bundles& beta, const DensitySums& sums) {
  const Phase phase("opposite spin");
  const int irreps = partition.irreps();
  for (int range = 0; range < irreps * irreps; ++range) {
    const int pair_irrep = range % irreps;
    const int target_irrep = (range / irreps) ^ pair_irrep;
    const Block& from = panels.step.source.blocks[range / irreps];
    const Block& to = panels.step.target.blocks[target_irrep];
    const Range betas = beta.ranges[(target_irrep ^ panels.step.sector.irrep) * irreps + pair_irrep];
    const Range alphas = alpha.ranges[range];
    if (alphas.size() == 0 || betas.size() == 0) continue;

    const Index cached_lines = device.gpu() != nullptr ? 1 << 17 : 1 << 14;
    const auto batch =
        static_cast<int>(std::clamp<Index>(cached_lines / (from.columns.size() + to.columns.size()), 1, alphas.size()));
    const Buffer<double> bra(device, Index{batch} * to.columns.size() * warp);
    const Buffer<double> ket(device, Index{batch} * from.columns.size() * warp);
    for (int first = alphas.begin; first < alphas.end; first += batch) {
      const Index count = std::min(batch, alphas.end - first);
      const Bundle* bundles = alpha.on_device.data() + first;
      const auto interleave = [&](bool is_bra, const Block& block, const double* panel, double* lines) {
        for_each<warp>(device, count * block.columns.size() / InterleaveRows::columns_at_once,
                       InterleaveRows{bundles, alpha.hops.data(), is_bra, block, panel, lines});
      };
      interleave(true, to, panels.bra, bra.data());
      interleave(false, from, panels.ket, ket.data());
      for_each_in_lanes<warp>(device, count * betas.size(),
                              ContractLines{bundles, beta.on_device.data() + betas.begin, betas.size(),
                                            beta.hops.data(), to.columns, from.columns, bra.data(), ket.data(),
                                            partition.spin_flip(), partition.beta().orbitals(), sums.opposite()});
    }
  }
}

/// Turns <d_pq d_rs> into <E_pq E_rs>, by E_pq = d_pq + delta_pq n_p. The vector need not have a norm of 1.
void add_reference(const Partition& partition, DensityMatrices& matrices) {
  const Index n = partition.basis().orbitals();
  const std::vector<double>& alpha = matrices.one[0];
  const std::vector<double>& beta = matrices.one[1];
  std::vector<double>& opposite = matrices.two[2];
  const StringView beta_reference{partition.beta().reference().data(), max_words};
  double square_norm = 0;
  for (Index p = 0; p < n; ++p) square_norm += alpha[p * n + p] / std::max(partition.basis().alpha().electrons(), 1);
  for_each_occupied(beta_reference, [&](int r) {
    for (Index pq = 0; pq < n * n; ++pq) opposite[(pq * n + r) * n + r] += alpha[pq];
  });
  for_each_occupied(StringView{partition.alpha().reference().data(), max_words}, [&](int p) {
    double* of_pp = &opposite[(p * n + p) * n * n];
    for (Index rs = 0; rs < n * n; ++rs) of_pp[rs] += beta[rs];
    for_each_occupied(beta_reference, [&](int r) { of_pp[r * n + r] -= square_norm; });
  });
}

}  // namespace

DensityMatrices product_density_matrices(const Team& team, const TileLayout& layout, const LocalLinks& links,
                                         PanelBuffers& buffers, const double* vector) {
  constexpr int beta_bundle_hops = 64;
  Device& device = team.device();
  const LocalPartition& partition = layout.partition();
  std::optional<SectorPanels> panels;
  std::optional<DensitySums> sums;
  team.host()->run_together([&] {
    panels.emplace(team, layout, buffers);
    sums.emplace(device, partition.basis().orbitals(), partition.spin_flip());
  });
  const auto gather = [&](Side side, const PanelExchange& exchange) {
    exchange.pack_vector<double>(vector, buffers.wires(side));
    exchange.send_to_panels<double>(buffers.wires(side));
    exchange.fill_panel(vector, buffers.wires(side), buffers.panel<double>(side));
  };

  for (int column = 0; column < partition.panels().columns; ++column) {
    gather(Side::target, panels->targets[column]);
    for (int row = 0; row < partition.panels().rows; ++row) {
      if (column == 0 || partition.panels().rows > 1) gather(Side::source, panels->sources[row]);
      const BraKet both{panels->step(row, column), buffers.panel<double>(Side::target),
                        buffers.panel<double>(Side::source)};
      team.host()->run_together([&] {
        auto alpha_hops =
            std::async(std::launch::async, [&] { return sorted_hops(partition, links, Spin::alpha, row); });
        auto beta_hops =
            std::async(std::launch::async, [&] { return sorted_hops(partition, links, Spin::beta, column); });
        add_same_spin(device, partition, both, *sums);
        add_opposite_spin(device, partition, both, bundle_hops(device, partition.alpha(), alpha_hops.get(), warp),
                          bundle_hops(device, partition.beta(), beta_hops.get(), beta_bundle_hops), *sums);
      });
    }
  }
  DensityMatrices matrices = sums->assemble(team);
  add_reference(partition, matrices);
  return matrices;
}

}  // namespace sbd
