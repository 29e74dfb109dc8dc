// Structured patches on several levels.
#pragma once

#include "ricci/grid/level.hpp"
#include "ricci/grid/schedule.hpp"
#include "ricci/grid/task.hpp"
