#pragma once

#include <cstdint>

namespace sbd {

/// How a product with H is computed: as matrix products over the two spins' factors, or excitation by excitation.
enum class Engine : std::uint8_t { automatic, factored, direct };

}  // namespace sbd
