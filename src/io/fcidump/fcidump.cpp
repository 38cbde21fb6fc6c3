#include "sbd/io/fcidump.h"

#include <new>

#include "io/fcidump/integral_table.h"

namespace sbd::io {

struct Fcidump::Data {
  Header header;
  fcidump::IntegralTable table;
};

Fcidump::Fcidump(const std::filesystem::path& path, Remarks& remarks,
                 const std::function<void(const Header&)>& screen) {
  TextFile file(open_text(path));
  const fcidump::Namelist namelist = fcidump::read_namelist(file);
  if (screen) screen({namelist.uhf ? namelist.norb / 2 : namelist.norb, namelist.nelec, namelist.ms2});
  fcidump::Listing listing(file, namelist.norb);
  const fcidump::IndexScheme scheme = fcidump::find_scheme(file, namelist, listing, remarks);
  data_ =
      std::make_shared<const Data>(Data{{scheme.orbitals, namelist.nelec, namelist.ms2},
                                        {FilePlace{file.name()}, std::move(listing), scheme, namelist.symlz, remarks}});
}

const Header& Fcidump::header() const { return data_->header; }

Index Fcidump::peak_bytes() const { return data_->table.peak_bytes(); }

Integrals Fcidump::integrals() const {
  try {
    return data_->table.integrals();
  } catch (const std::bad_alloc&) {
    const double pairs = pair_count(header().orbitals);
    throw MemoryError(
        fmt::format("the integrals of {} orbitals do not fit in memory; each spin block takes {:.3g} bytes",
                    header().orbitals, pairs * pairs * sizeof(double)));
  }
}

}  // namespace sbd::io
