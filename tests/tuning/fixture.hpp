#pragma once

#include "database/database.hpp"
#include "frontend/frontend.hpp"
#include "ricci/ricci.hpp"
#include "runtime/system.hpp"
#include "support.hpp"

namespace ricci::test {

/// The only kernel of a text, with packed arguments and no compile-time sizes.
struct Elaborated {
  explicit Elaborated(const std::string& source) : text(frontend::Module::parse(source)) {
    const runtime::Signature& signature = text.kernels().at(0);
    specialisation.sizes.resize(signature.sizes.size());
    specialisation.forms.resize(signature.parameters.size());
    program = text.elaborate(0, specialisation);
  }

  std::string key() const { return database::key_of(program, specialisation).value().text; }
  std::string contractions() const { return database::key_of_contractions(program); }

  frontend::Module text;
  runtime::Specialisation specialisation;
  graph::Program program;
};

inline std::string lift_of(const std::string& flux, const std::string& statements = "") {
  return "kernel lift(in L: f64[10,4,6], in Js: f64[4,E], in a: f64[4,E,6], in b: f64[4,E,6],\n"
         "            out w: f64[E,10]) {\n" +
         statements + "\n w[e,i] = sum(f, j, L[i,f,j] * Js[f,e] * " + flux + ")\n}";
}

/// Has an empty database of its own, switched on.
class TuningTest : public testing::Test {
  runtime::TemporaryFolder temporary_;

 protected:
  const std::filesystem::path scratch = temporary_.path();
  const database::Database entries{scratch / "tuning"};

 private:
  ScopedVariable folder_{"RICCI_TUNING_DIR", entries.folder()};
  ScopedVariable switch_{"RICCI_TUNING", "on"};
};

}  // namespace ricci::test
