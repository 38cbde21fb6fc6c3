#include "io/hdf5/hdf5_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "sbd/core/error.h"

namespace sbd::io::hdf5 {
namespace {

/// Passes on the result of a call, or throws the innermost entry of HDF5's error stack, which names the cause.
template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string cause = "HDF5 failed";
  const auto keep_first = [](unsigned /*depth*/, const H5E_error2_t* entry, void* text) -> herr_t {
    *static_cast<std::string*>(text) = entry->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  std::erase(cause, '\n');
  throw Error(cause);
}

/// The properties with which files are opened. As the first call into HDF5, it also sets the library up.
hid_t file_access() {
  H5dont_atexit();  // The exit handler crashes on a file that could not be closed, as on a full disk.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  checked(H5Pset_file_locking(access, false, true));  // No file is changed in place, and clusters often lack locks.
  return access;
}

/// Chunks of consecutive elements that fit HDF5's default cache, and divide the array about evenly.
Shape chunk_shape(const Shape& shape) {
  Index room = Index{1} << 16;
  Shape chunk(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto length = static_cast<Index>(shape[axis]);
    chunk[axis] = ceil_div(length, ceil_div(length, room));
    room = std::max<Index>(room / length, 1);
  }
  return chunk;
}

hid_t simple_space(const Shape& shape) {
  return H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr);
}

}  // namespace

Handle::Handle(hid_t id) : id_(checked(id)) {}

Handle::~Handle() {
  if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
}

void Handle::close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

Dataset::Dataset(hid_t id) : handle_(id) {
  const Handle space(H5Dget_space(id));
  shape_.resize(checked(H5Sget_simple_extent_ndims(space.id())));
  checked(H5Sget_simple_extent_dims(space.id(), shape_.data(), nullptr));
}

Index Dataset::size() const {
  return static_cast<Index>(std::accumulate(shape_.begin(), shape_.end(), hsize_t{1}, std::multiplies{}));
}

std::vector<Dataset::Box> Dataset::cover(Index first, Index count) const {
  std::vector<Box> boxes;
  for (Index done = 0; done < count;) {
    // Grow a box from the last axis outward, for as long as it spans whole axes.
    Box box{Shape(shape_.size(), 0), Shape(shape_.size(), 1), done};
    hsize_t position = first + done;
    hsize_t elements = 1;
    bool spans_inner_axes = true;
    for (std::size_t axis = shape_.size(); axis-- > 0; position /= shape_[axis]) {
      box.start[axis] = position % shape_[axis];
      if (!spans_inner_axes) continue;
      box.extent[axis] = std::min<hsize_t>(shape_[axis] - box.start[axis], (count - done) / elements);
      elements *= box.extent[axis];
      spans_inner_axes = box.extent[axis] == shape_[axis];
    }
    done += static_cast<Index>(elements);
    boxes.push_back(std::move(box));
  }
  return boxes;
}

hid_t Dataset::select(const Box& box) const {
  const hid_t space = checked(simple_space(shape_));
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, box.start.data(), nullptr, box.extent.data(), nullptr));
  return space;
}

void Dataset::write_box(const Box& box, hid_t type, const void* values) const {
  const Handle in_memory(simple_space(box.extent));
  const Handle in_file(select(box));
  checked(H5Dwrite(handle_.id(), type, in_memory.id(), in_file.id(), H5P_DEFAULT, values));
  checked(H5Dflush(handle_.id()));  // A failure to write cached chunks would otherwise be lost in the destructor.
}

void Dataset::read_box(const Box& box, hid_t type, void* values) const {
  const Handle in_memory(simple_space(box.extent));
  const Handle in_file(select(box));
  checked(H5Dread(handle_.id(), type, in_memory.id(), in_file.id(), H5P_DEFAULT, values));
}

File File::create(const std::filesystem::path& path) {
  const Handle access(file_access());
  return File(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access.id()));
}

File File::open(const std::filesystem::path& path) {
  const Handle access(file_access());
  return File(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()));
}

Dataset File::create_dataset(const char* name, const Shape& shape, hid_t type) const {
  const Handle space(simple_space(shape));
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_chunk(layout.id(), static_cast<int>(shape.size()), chunk_shape(shape).data()));
  checked(H5Pset_fletcher32(layout.id()));
  return Dataset(H5Dcreate2(handle_.id(), name, type, space.id(), H5P_DEFAULT, layout.id(), H5P_DEFAULT));
}

Dataset File::dataset(const char* name) const { return Dataset(H5Dopen2(handle_.id(), name, H5P_DEFAULT)); }

bool File::has_dataset(const char* name) const { return checked(H5Lexists(handle_.id(), name, H5P_DEFAULT)) > 0; }

void File::set_attribute(const char* name, hid_t type, const void* value) const {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(handle_.id(), name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute.id(), type, value));
}

void File::set_integer(const char* name, int value) const { set_attribute(name, H5T_NATIVE_INT, &value); }

void File::set_text(const char* name, const std::string& text) const {
  const Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type.id(), text.size() + 1));
  set_attribute(name, type.id(), text.c_str());
}

bool File::has_attribute(const char* name) const { return checked(H5Aexists(handle_.id(), name)) > 0; }

int File::integer(const char* name) const {
  const Handle attribute(H5Aopen(handle_.id(), name, H5P_DEFAULT));
  const Handle space(H5Aget_space(attribute.id()));
  if (H5Sget_simple_extent_npoints(space.id()) != 1) throw Error(fmt::format("{} is not one number", name));
  int value = 0;
  checked(H5Aread(attribute.id(), H5T_NATIVE_INT, &value));
  return value;
}

}  // namespace sbd::io::hdf5
