// The finite elements of Ricci.
#pragma once

#include "ricci/fem/basis.hpp"
#include "ricci/fem/borrowed_helmholtz.hpp"
#include "ricci/fem/dg.hpp"
#include "ricci/fem/form.hpp"
#include "ricci/fem/geometry.hpp"
#include "ricci/fem/helmholtz.hpp"
#include "ricci/fem/mesh.hpp"
#include "ricci/fem/part.hpp"
#include "ricci/fem/problem.hpp"
#include "ricci/fem/solver.hpp"
#include "ricci/fem/vtu.hpp"
