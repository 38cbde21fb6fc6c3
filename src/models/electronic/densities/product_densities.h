#pragma once

#include "sbd/chemistry/density_matrices.h"
#include "space/products/links.h"
#include "space/products/panel_operator.h"

namespace sbd {

/// The density matrices of a vector, times its squared norm, in factored form. Collective.
///
/// It takes the steps of a product, but gathers the target panel as the bra where a product would add to it.
DensityMatrices product_density_matrices(const Team& team, const TileLayout& layout, const LocalLinks& links,
                                         PanelBuffers& buffers, const double* vector);

}  // namespace sbd
