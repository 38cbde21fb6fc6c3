// A hash table of strings or determinants, which all threads of a kernel fill at once.
#pragma once

#include "device/atomics.h"
#include "device/buffer.h"
#include "space/strings/string_view.h"

namespace sbd {

/// A set of orbitals or spin orbitals, 63 to a word. The last bit of each word is set, so that none is 0.
class PackedKey {
 public:
  static constexpr int bits_per_word = 63;
  SBD_HOST_DEVICE static constexpr int width_for(int bits) { return (bits + bits_per_word - 1) / bits_per_word; }

  /// An empty one.
  SBD_HOST_DEVICE explicit PackedKey(int bits) : width_(width_for(bits)) {
    for (int i = 0; i < width_; ++i) words_[i] = mark;
  }

  SBD_HOST_DEVICE PackedKey(const StringView& string, int orbitals) : PackedKey(orbitals) { flip(string, 0); }

  SBD_HOST_DEVICE Word operator[](int i) const { return words_[i]; }
  SBD_HOST_DEVICE void flip(int bit) { words_[bit / bits_per_word] ^= Word{1} << bit % bits_per_word; }

  /// Flips the bits of a string's electrons, with its orbital 0 at `first_bit`.
  SBD_HOST_DEVICE void flip(const StringView& string, int first_bit) {
    for_each_occupied(string, [&](int p) { flip(first_bit + p); });
  }

  [[nodiscard]] SBD_HOST_DEVICE Word hash() const {
    Word code = scrambled_bits(words_[0]);
    for (int i = 1; i < width_; ++i) code = scrambled_bits(code ^ words_[i]);
    return code;
  }

  /// Writes the strings of `orbitals` bits each that lie in a stored key.
  SBD_HOST_DEVICE static void unpack(const Word* key, int orbitals, int count, Word* strings) {
    const int words = words_for(orbitals);
    for (int i = 0; i < count * words; ++i) strings[i] = 0;
    for (int i = 0; i < width_for(count * orbitals); ++i) {
      for (Word bits = key[i] & ~mark; bits != 0; bits &= bits - 1) {
        const int bit = i * bits_per_word + lowest_bit(bits);
        flip_orbital(strings + (bit < orbitals ? 0 : words), bit < orbitals ? bit : bit - orbitals);
      }
    }
  }

 private:
  static constexpr Word mark = Word{1} << bits_per_word;
  int width_;
  Word words_[(2 * max_orbitals + bits_per_word - 1) / bits_per_word];
};

/// The keys whose hash codes begin with 32 bits in this range. Work that is too large for one table goes by such parts.
struct HashRange {
  static constexpr Index codes = Index{1} << 32;
  Index begin = 0;
  Index end = codes;

  [[nodiscard]] SBD_HOST_DEVICE bool contains(Word hash) const {
    return static_cast<Index>(hash >> 32U) >= begin && static_cast<Index>(hash >> 32U) < end;
  }
  [[nodiscard]] double share() const { return static_cast<double>(end - begin) / codes; }
  [[nodiscard]] HashRange part(Index number, Index parts) const {
    return {begin + (end - begin) * number / parts, begin + (end - begin) * (number + 1) / parts};
  }
};

/// A slot is a key and a value of 8 bytes, all 0 at first. Each word of a key is set once, by a thread that agrees with
/// the words before it. So a slot ends with one thread's key, and needs no lock.
template <class Value>
struct KeyTableView {
  static_assert(sizeof(Value) == sizeof(Word));
  Word* words;
  Index slots;
  int width;

  [[nodiscard]] SBD_HOST_DEVICE Word* key(Index slot) const { return words + slot * (width + 1); }
  [[nodiscard]] SBD_HOST_DEVICE Value* value(Index slot) const { return reinterpret_cast<Value*>(key(slot) + width); }
  [[nodiscard]] SBD_HOST_DEVICE bool is_used(Index slot) const { return *key(slot) != 0; }
  [[nodiscard]] SBD_HOST_DEVICE Index home(Word hash) const { return (hash & 0xffffffffU) * slots >> 32U; }

  /// The value of a key, new or not.
  [[nodiscard]] SBD_HOST_DEVICE Value* insert(const PackedKey& wanted, Word hash) const {
    Index slot = home(hash);
    for (Index probes = 1; probes < slots; ++probes) {
      int i = 0;
      while (i < width && atomic_settle(key(slot) + i, wanted[i])) ++i;
      if (i == width) break;
      if (++slot == slots) slot = 0;
    }
    return value(slot);
  }

  /// Null if it lacks the key. No thread may be inserting.
  [[nodiscard]] SBD_HOST_DEVICE Value* find(const PackedKey& wanted) const {
    for (Index slot = home(wanted.hash()); is_used(slot); slot = slot + 1 == slots ? 0 : slot + 1) {
      int i = 0;
      while (i < width && key(slot)[i] == wanted[i]) ++i;
      if (i == width) return value(slot);
    }
    return nullptr;
  }
};

/// It does not grow, so its user must know how many keys to expect at most. Results are void if it fills up.
template <class Value>
class KeyTable {
 public:
  /// The margin is many standard deviations of the keys that fall into a HashRange.
  static Index slots_for(double keys) { return static_cast<Index>(1.6 * keys) + 512; }
  static double bytes_per_key(int bits) { return 1.6 * sizeof(Word) * (PackedKey::width_for(bits) + 1); }

  KeyTable(Device& device, int bits, double keys)
      : width_(PackedKey::width_for(bits)), words_(zeros<Word>(device, slots_for(keys) * (width_ + 1))) {}

  [[nodiscard]] KeyTableView<Value> view() const { return {words_.data(), words_.size() / (width_ + 1), width_}; }

 private:
  int width_;
  Buffer<Word> words_;
};

}  // namespace sbd
