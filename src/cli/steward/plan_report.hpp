#pragma once

#include <string>

#include "formats/plan.hpp"
#include "model/ids.hpp"

namespace earmark::cli::steward {

enum class PlanStage { planned, applied };

/// A diff and a closing line, fit to print.
std::string plan_text(const formats::Plan& plan, PlanStage stage, Revision revision);
Json plan_json(const formats::Plan& plan, PlanStage stage, Revision revision);

}  // namespace earmark::cli::steward
