// The kernels that gather a cell's dofs, work out the integrand and send the result on.
#pragma once

#include "forms/integral_data.hpp"

namespace ricci::forms {

struct Request {
  const Fields& fields;
  const std::optional<FieldData>& test;
  fem::FormTask task;
  const fem::FormOptions& options;
  Device device;
};

struct IntegralKernels {
  std::int64_t dofs_to_clear = 0;  ///< as of its Scatter
  std::vector<Writer> launches;    ///< none if the integral adds nothing to the task
  std::optional<Writer> finish;
};

/// With `is_first`, they overwrite the result, once the scatter has its zeros. Otherwise they add to it.
IntegralKernels kernels_of(IntegralData& integral, const Request& request, bool is_first);

}  // namespace ricci::forms
