#include "search/hint.h"

#include <algorithm>

namespace sbd {

Hint hint_from(Device& device, const Eigenpair& pair) {
  return [&device, pair](int sector, double* vector) {
    if (sector != pair.sector) return 0.0;
    copy(device, pair.vector->data(), pair.vector->size(), vector);
    return 1.0;
  };
}

std::vector<double> shares_of(const SearchTask& task, const Hint& hint, double* scratch) {
  std::vector<double> shares;
  for (int sector = 0; sector < task.model.sectors(); ++sector) {
    zero(task.team.device(), scratch, task.model.length(sector));
    shares.push_back(hint(sector, scratch));
  }
  return shares;
}

std::optional<int> heaviest_sector(const SearchTask& task, const Hint& hint, double* scratch) {
  const std::vector<double> shares = shares_of(task, hint, scratch);
  const double most = std::ranges::max(shares);
  if (most == 0) return std::nullopt;
  return std::ranges::find_if(shares, [&](double share) { return share > most - 1e-9; }) - shares.begin();
}

}  // namespace sbd
