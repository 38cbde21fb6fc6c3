#include "models/electronic/direct/excitation_list.h"

#include <algorithm>

#include "core/grouped.h"
#include "flags/reorder_block_size.h"
#include "flags/reorder_index_array.h"
#include "models/electronic/factored/string_hamiltonian.h"

namespace sbd {
namespace {

template <class T>
Buffer<T> upload_field(Device& device, const std::vector<Excitation>& entries, T Excitation::*field) {
  std::vector<T> values(entries.size());
  std::ranges::transform(entries, values.begin(), field);
  return upload(device, values);
}

std::vector<Index> row_starts(const std::vector<Excitation>& entries) {
  std::vector<Index> starts{0};
  for (Index k = 1; k <= std::ssize(entries); ++k) {
    if (k == std::ssize(entries) || entries[k].bra != entries[k - 1].bra) starts.push_back(k);
  }
  return starts;
}

ExcitationList in_kernel_order(Device& device, const std::vector<Excitation>& entries) {
  if constexpr (build::reorder_index_array) return {device, in_ket_blocks(entries, build::reorder_block_size)};
  return {device, entries};
}

/// Only a rank's own strings have links: the kets for alpha, and the bras for beta.
std::vector<Excitation> find_singles(const LinkTable& links, Spin spin, Range own, int partner_irrep, Range bras) {
  const auto generate = [&](auto emit) {
    for (int position = own.begin; position < own.end; ++position) {
      for (const Link& link : links.of(position, partner_irrep)) {
        const Excitation entry = spin == Spin::alpha ? Excitation{link.partner, position, {link.p}, {link.q}}
                                                     : Excitation{position, link.partner, {link.q}, {link.p}};
        emit(entry.bra - bras.begin, entry);
      }
    }
  };
  return group_by_key<Excitation>(bras.size(), generate).values;
}

std::vector<Excitation> find_doubles(Device& device, const LocalPartition& partition, Spin spin, Range bras,
                                     Range kets) {
  const StringPattern pattern(device, partition.view(spin), bras, kets);
  const std::vector<Index> starts = download(device, pattern.starts);
  const std::vector<int> columns = download(device, pattern.indices);
  const StringTable strings = partition.axis(spin).strings();
  const auto narrow = [](int first, int second) {
    return MovedOrbitals{static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(second)};
  };
  std::vector<Excitation> entries;
  entries.reserve(columns.size());
  for (int bra = bras.begin; bra < bras.end; ++bra) {
    for (Index k = starts[bra - bras.begin]; k < starts[bra - bras.begin + 1]; ++k) {
      const int ket = kets.begin + columns[k];
      if (excitation_level(strings[bra], strings[ket]) != 2) continue;
      const Double move = double_between(strings[bra], strings[ket]);
      entries.push_back({bra, ket, narrow(move.p, move.r), narrow(move.q, move.s)});
    }
  }
  return entries;
}

}  // namespace

std::vector<Excitation> in_ket_blocks(const std::vector<Excitation>& entries, int block_size) {
  if (entries.empty()) return {};
  const auto range = std::ranges::minmax(entries, {}, &Excitation::ket);
  const auto block = [&](const Excitation& entry) { return (entry.ket - range.min.ket) / block_size; };
  const auto generate = [&](auto emit) {
    for (const Excitation& entry : entries) emit(block(entry), entry);
  };
  return group_by_key<Excitation>(block(range.max) + 1, generate).values;
}

ExcitationList::ExcitationList(Device& device, const std::vector<Excitation>& entries)
    : bra_(upload_field(device, entries, &Excitation::bra)),
      ket_(upload_field(device, entries, &Excitation::ket)),
      creation_(upload_field(device, entries, &Excitation::creation)),
      annihilation_(upload_field(device, entries, &Excitation::annihilation)) {}

ExcitationRows::ExcitationRows(Device& device, const std::vector<Excitation>& entries)
    : list(device, entries), starts(upload(device, row_starts(entries))) {}

PanelExcitations::PanelExcitations(Device& device, const LocalPartition& partition, const LinkTable& links, Spin spin,
                                   int panel)
    : irreps_(partition.irreps()) {
  const bool alpha = spin == Spin::alpha;
  const std::vector<Range> own = partition.strings(spin, panel);
  for (int bra_irrep = 0; bra_irrep < irreps_; ++bra_irrep) {
    const Range all = partition.axis(spin).all(bra_irrep);
    const Range bras = alpha ? all : own[bra_irrep];
    for (int ket_irrep = 0; ket_irrep < irreps_; ++ket_irrep) {
      const std::vector<Excitation> singles =
          find_singles(links, spin, own[alpha ? ket_irrep : bra_irrep], alpha ? bra_irrep : ket_irrep, bras);
      singles_.push_back(in_kernel_order(device, singles));
      if (alpha) rows_.emplace_back(device, singles);
    }
    if (!alpha && partition.spin_flip()) continue;
    const Range kets = alpha ? own[bra_irrep] : all;
    doubles_.push_back(in_kernel_order(device, find_doubles(device, partition, spin, bras, kets)));
  }
}

}  // namespace sbd
