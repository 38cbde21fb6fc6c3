#include "io/text/record_file.h"

#include <strings.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "io/text/file_error.h"

namespace sbd::io {

bool is_binary_name(const std::filesystem::path& path) { return strcasecmp(path.extension().c_str(), ".bin") == 0; }

void read_records(const std::filesystem::path& path, std::size_t record_bytes, std::string_view record,
                  const std::function<void(std::string_view, Index)>& visit) {
  constexpr std::size_t records_per_chunk = 4096;
  const FilePlace place{path.native()};
  std::ifstream file(path, std::ios::binary);
  if (!file) place.fail("cannot open the file: {}", std::generic_category().message(errno));
  std::string chunk(records_per_chunk * record_bytes, '\0');
  for (Index number = 0; file;) {
    file.read(chunk.data(), std::ssize(chunk));
    if (file.bad()) place.fail("cannot read the file: {}", std::generic_category().message(errno));
    std::string_view rest(chunk.data(), file.gcount());
    if (rest.size() % record_bytes != 0) {
      place.fail("{} bytes are no whole number of {}, which take {} bytes each in a .bin file",
                 number * record_bytes + rest.size(), record, record_bytes);
    }
    for (; !rest.empty(); rest.remove_prefix(record_bytes)) visit(rest.substr(0, record_bytes), ++number);
  }
}

}  // namespace sbd::io
