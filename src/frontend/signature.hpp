#pragma once

#include "frontend/syntax.hpp"
#include "runtime/signature.hpp"

namespace ricci::frontend {

/// What callers see of a kernel. It follows from the syntax alone.
runtime::Signature signature_of(const Definition& kernel);

/// Reports a name that stands where a type must.
[[noreturn]] void fail_unknown_type(const Span& name);

}  // namespace ricci::frontend
