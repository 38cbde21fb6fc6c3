#pragma once

#include "models/electronic/model.h"
#include "sbd/chemistry/state.h"

namespace sbd {

/// A state with only the energy, residual, sector and amplitudes.
State bare_state(const ElectronicModel& model, const Eigenpair& pair);

/// The state with its occupations and S^2, which a spin target has measured already, and with its density matrices if
/// those are wanted. Collective.
State measure(const ElectronicModel& model, const Eigenpair& pair, const Plan& plan, bool had_spin_target,
              bool density_matrices);

}  // namespace sbd
