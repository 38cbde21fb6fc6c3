#pragma once

#include <functional>
#include <memory>
#include <string>

#include "search/task.h"

namespace sbd {

/// What the busiest rank needs for a model, beside the vectors of the search.
struct Footprint {
  std::string engine;  ///< For display.
  bool mixed_precision = false;
  int sectors = 1;
  int panels = 1;
  Index vector_length = 0;  ///< Of the longest sector.
  Index panel_bytes = 0;
  Index largest_panel_bytes = 0;  ///< Of one panel that ranks could share, without its messages.
  Index table_bytes = 0;
  Index traffic_bytes = 0;
  double multiply_adds = 0;
  Index host_bytes = 0;  ///< Of what stays on the host with any back end.
  double cost = 0;       ///< The time of a product, as the bytes that the device's memory would move in it.
  bool takes_lean_vectors = false;
};

/// A model before anything large is allocated. All ranks make the same one, and shrink it together.
class Blueprint {
 public:
  virtual ~Blueprint() = default;

  [[nodiscard]] virtual Footprint footprint() const = 0;

  /// Gives up some speed for memory. False if there is nothing left to give.
  virtual bool shrink() = 0;
};

/// What a search needs room for, beside its model's footprint.
struct MemoryRequest {
  SearchRequest search;
  Index dimension = 0;  ///< Of all sectors.
  Index hints = 0;
  bool has_target = false;
  bool may_be_lean = false;  ///< The tolerance and the precision allow it.
  bool on_gpu = false;
  Grid grid{};
  int search_space = 0;    ///< 0 leaves it to the plan.
  Index max_memory = 0;    ///< Of the device and the host together, or 0.
  Index device_bytes = 0;  ///< That the caller needs on each rank, however many there are.
  Index host_bytes = 0;
};

struct MemoryPlan {
  Plan plan;  ///< Without the names of the device and the transport, the tolerance and the graphs.
  bool has_shrunk_blueprint = false;
};

/// Makes a blueprint for any grid, to try out what would fit.
using BlueprintMaker = std::function<std::unique_ptr<Blueprint>(const Grid&)>;

/// Chooses the vectors, and shrinks the blueprint: to the fastest that fit in a rank's memory. `available_bytes`
/// is not asked for a problem that fits anywhere. Throws MemoryError if nothing fits.
MemoryPlan plan_memory(Blueprint& blueprint, const MemoryRequest& request,
                       const std::function<Index()>& available_bytes, const BlueprintMaker& for_grid);

}  // namespace sbd
