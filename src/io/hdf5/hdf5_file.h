// The part of HDF5 that state files need: checksummed arrays and attributes in the root group.
#pragma once

#include <hdf5.h>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sbd/core/types.h"

namespace sbd::io::hdf5 {

using Shape = std::vector<hsize_t>;

/// Owns an identifier of any kind. Throws Error, with HDF5's reason, if the call that made it failed.
class Handle {
 public:
  explicit Handle(hid_t id);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  [[nodiscard]] hid_t id() const { return id_; }

  /// Unlike the destructor, reports a failure to write what was cached.
  void close();

 private:
  hid_t id_;
};

template <class T>
hid_t native_type() {
  if constexpr (std::same_as<T, double>) {
    return H5T_NATIVE_DOUBLE;
  } else if constexpr (std::same_as<T, std::uint64_t>) {
    return H5T_NATIVE_UINT64;
  } else {
    static_assert(std::same_as<T, std::int32_t>);
    return H5T_NATIVE_INT32;
  }
}

/// An array of any shape, addressed as if it were flat, with the last index fastest.
class Dataset {
 public:
  explicit Dataset(hid_t id);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Index size() const;

  template <class T>
  void write(Index first, std::span<const T> values) const {
    for (const Box& box : cover(first, std::ssize(values))) write_box(box, native_type<T>(), &values[box.offset]);
  }

  template <class T>
  void read(Index first, std::span<T> values) const {
    for (const Box& box : cover(first, std::ssize(values))) read_box(box, native_type<T>(), &values[box.offset]);
  }

  template <class T>
  [[nodiscard]] std::vector<T> read_all() const {
    std::vector<T> values(size());
    read(0, std::span(values));
    return values;
  }

 private:
  /// A hyperslab whose elements are consecutive, and where they start within the flat range.
  struct Box {
    Shape start;
    Shape extent;
    Index offset;
  };
  [[nodiscard]] std::vector<Box> cover(Index first, Index count) const;
  [[nodiscard]] hid_t select(const Box& box) const;
  void write_box(const Box& box, hid_t type, const void* values) const;
  void read_box(const Box& box, hid_t type, void* values) const;

  Handle handle_;
  Shape shape_;
};

/// Files are made in the format of HDF5 1.10, which has a checksum on all metadata. Arrays get Fletcher's checksum.
class File {
 public:
  static File create(const std::filesystem::path& path);
  static File open(const std::filesystem::path& path);

  template <class T>
  [[nodiscard]] Dataset create_dataset(const char* name, const Shape& shape) const {
    return create_dataset(name, shape, native_type<T>());
  }
  [[nodiscard]] Dataset dataset(const char* name) const;
  [[nodiscard]] bool has_dataset(const char* name) const;

  void set_integer(const char* name, int value) const;
  /// As a string of fixed length, because HDF5 keeps the others in a heap that has no checksum.
  void set_text(const char* name, const std::string& text) const;
  [[nodiscard]] bool has_attribute(const char* name) const;
  [[nodiscard]] int integer(const char* name) const;

  /// Call once all datasets are gone.
  void close() { handle_.close(); }

 private:
  explicit File(hid_t id) : handle_(id) {}
  [[nodiscard]] Dataset create_dataset(const char* name, const Shape& shape, hid_t type) const;
  void set_attribute(const char* name, hid_t type, const void* value) const;

  Handle handle_;
};

}  // namespace sbd::io::hdf5
