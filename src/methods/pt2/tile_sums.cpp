#include "methods/pt2/tile_sums.h"

#include "core/simd.h"

namespace sbd {

void sum_tiles_on_cpu(const TileSums& kernel, Index tiles) {
#pragma omp parallel for schedule(dynamic)
  for (Index item = 0; item < tiles * kernel.items_per_tile; ++item) {
    simd::dispatch([&](auto /*width*/) { kernel.run<tile_width>(item, 0); });
  }
}

}  // namespace sbd
