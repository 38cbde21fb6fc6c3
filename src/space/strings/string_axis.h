#pragma once

#include <array>
#include <vector>

#include "device/buffer.h"
#include "sbd/basis/string_list.h"
#include "space/strings/point_group.h"

namespace sbd {

/// Strings go in tiles of one irrep, as high as a tensor core's operand. Vectors are made of square tiles.
inline constexpr int tile_width = 16;
inline constexpr int tile_size = tile_width * tile_width;

struct Range {
  int begin = 0;
  int end = 0;

  [[nodiscard]] SBD_HOST_DEVICE int size() const { return end - begin; }
  [[nodiscard]] SBD_HOST_DEVICE bool contains(int value) const { return value >= begin && value < end; }

  /// The tiles of a range of positions.
  [[nodiscard]] SBD_HOST_DEVICE Range tiles() const { return {begin / tile_width, end / tile_width}; }
};

/// How the tiles of an axis are dealt out: to owners, then to the shares of the task axis, then into panels.
struct Split {
  int owners = 1;
  int shares = 1;
  int panels = 1;
  int skew = 0;  ///< If not 0: after each run of so many tiles, a multiple of `owners`, the deal skips an owner.
  bool operator==(const Split&) const = default;
};

/// The strings of one spin in their internal order, in which every irrep, owner and panel is a range of positions.
///
/// A tile holds neighbours in the sorted list with equally many electrons in rarely occupied orbitals, which have
/// similar links. Its `order` counts tiles by irrep and then along that sequence, whatever the split. Tiles go to
/// owners cyclically in that order: this evens out the link counts, and also the triangle that spin flip leaves.
class StringAxis {
 public:
  struct Tile {
    int order;
    int irrep;
    int owner;
  };

  StringAxis(const StringList& strings, const PointGroup& group, Split split);

  [[nodiscard]] int orbitals() const { return orbitals_; }
  [[nodiscard]] int irreps() const { return irreps_; }
  [[nodiscard]] int positions() const { return static_cast<int>(string_at_.size()); }
  [[nodiscard]] int strings_in(int irrep) const { return counts_[irrep]; }

  /// The string of the orbitals that the most strings occupy.
  [[nodiscard]] const std::array<Word, max_words>& reference() const { return reference_; }

  [[nodiscard]] Range all(int irrep) const { return parts(irrep * split_.owners, split_.owners); }
  [[nodiscard]] Range owned(int irrep, int owner) const { return parts(irrep * split_.owners + owner, 1); }
  [[nodiscard]] Range panel(int irrep, int owner, int share, int panel) const {
    const int part = ((irrep * split_.owners + owner) * split_.shares + share) * split_.panels + panel;
    return {part_starts_[part], part_starts_[part + 1]};
  }

  [[nodiscard]] const std::vector<Tile>& tiles() const { return tiles_; }
  [[nodiscard]] const Tile& tile_at(int position) const { return tiles_[position / tile_width]; }

  /// The index in the list of the string at each position, or -1 for padding; and the inverse.
  [[nodiscard]] const std::vector<int>& string_at() const { return string_at_; }
  [[nodiscard]] const std::vector<int>& position_of() const { return position_of_; }

  /// By position.
  [[nodiscard]] StringTable strings() const { return {words_.data(), words_for(orbitals_)}; }
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }

 private:
  [[nodiscard]] Range parts(int first_owner, int owners) const {
    const Index parts_per_owner = Index{split_.shares} * split_.panels;
    return {part_starts_[first_owner * parts_per_owner], part_starts_[(first_owner + owners) * parts_per_owner]};
  }

  int orbitals_;
  int irreps_;
  Split split_;
  std::array<Word, max_words> reference_;
  std::vector<int> counts_;
  std::vector<int> part_starts_;
  std::vector<Tile> tiles_;
  std::vector<int> string_at_;
  std::vector<int> position_of_;
  std::vector<Word> words_;
};

/// A StringAxis as kernels see it.
struct AxisView {
  const StringAxis::Tile* tiles;
  const int* string_at;
  const int* position_of;
  StringTable strings;

  [[nodiscard]] SBD_HOST_DEVICE bool is_padding(int position) const { return string_at[position] < 0; }

  /// Orders positions alike on the axes of both spins.
  [[nodiscard]] SBD_HOST_DEVICE int order(int position) const {
    return tiles[position / tile_width].order * tile_width + position % tile_width;
  }
};

/// Keeps an axis where a device can read it. The axis must outlive this.
class DeviceAxis {
 public:
  DeviceAxis(Device& device, const StringAxis& axis)
      : tiles_(mirror(device, axis.tiles())),
        string_at_(mirror(device, axis.string_at())),
        position_of_(mirror(device, axis.position_of())),
        words_(mirror(device, axis.words())),
        words_per_string_(words_for(axis.orbitals())) {}

  [[nodiscard]] AxisView view() const {
    return {tiles_.data(), string_at_.data(), position_of_.data(), {words_.data(), words_per_string_}};
  }

 private:
  Buffer<StringAxis::Tile> tiles_;
  Buffer<int> string_at_;
  Buffer<int> position_of_;
  Buffer<Word> words_;
  int words_per_string_;
};

}  // namespace sbd
