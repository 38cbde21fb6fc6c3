// Integrals from an FCIDUMP file. docs/inputs.md describes the forms that are read.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "sbd/chemistry/integrals.h"
#include "sbd/io/remarks.h"

namespace sbd::io {

/// What a file says of its system. The electron counts are as written, and may be unusable.
struct Header {
  int orbitals = 0;               ///< Spatial orbitals, even if NORB counts spin orbitals.
  std::optional<int> electrons;   ///< NELEC.
  std::optional<int> twice_spin;  ///< MS2: alpha minus beta electrons.
};

/// A file that has been read and checked. Its size follows the file's; only integrals() allocates orbitals^4 numbers.
class Fcidump {
 public:
  /// Reads plain, gzip or xz text in one pass, on all OpenMP threads. Throws InputError with the file, line and cause.
  ///
  /// `screen` sees the header before any integral is read, and may throw. For unrestricted integrals, the orbitals may
  /// turn out to be twice as many as it is told.
  Fcidump(const std::filesystem::path& path, Remarks& remarks, const std::function<void(const Header&)>& screen = {});

  [[nodiscard]] const Header& header() const;
  [[nodiscard]] Integrals integrals() const;

  /// The memory of this and of its integrals() together.
  [[nodiscard]] Index peak_bytes() const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace sbd::io
