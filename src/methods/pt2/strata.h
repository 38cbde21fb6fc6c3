// An unbiased estimate of a sum of many terms, each of which can be computed exactly.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "methods/pt2/second_order.h"

namespace sbd {

/// What is known of a term before it is computed.
struct Prospect {
  int family;  ///< Within one, terms are roughly proportional to their importance.
  double importance;
  double cost;
};

/// Gives the terms of those numbers, which ascend.
using TermMaker = std::function<std::vector<Sums>(std::span<const Index>)>;

/// Computes ever more terms, until the standard error of the first sum is at most `error`, or all have been computed.
/// With an error of 0, it computes all at once. The same arguments ask for the same terms.
Pt2 sum_by_strata(std::span<const Prospect> prospects, const TermMaker& make_terms, double error, std::uint64_t seed);

}  // namespace sbd
