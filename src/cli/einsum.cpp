#include "ricci/einsum.hpp"

#include "cli/command.hpp"
#include "ricci/npy.hpp"

namespace ricci::cli {
namespace {

struct Settings {
  std::string subscripts;
  std::vector<std::string> operands;
  std::string output;
  std::string target;
};

void run(const Settings& settings) {
  const Einsum contract(settings.subscripts);
  const Device device = open_target(settings.target);
  std::vector<Array> operands;
  for (const std::string& file : settings.operands) operands.push_back(read_npy(file, device));
  const Array result = contract(std::vector<View>(operands.begin(), operands.end()));
  device.wait();
  write_npy(settings.output, result);
}

}  // namespace

Command einsum_command() {
  const auto settings = std::make_shared<Settings>();
  return {"einsum",
          "NumPy's einsum on .npy files",
          {{"SPEC", "The subscripts, such as 'ij,jk->ik'", &settings->subscripts, true},
           {"OPERANDS", "A .npy file for each operand", &settings->operands, true},
           {"--out", "The .npy file for the result", &settings->output, true},
           target_option(&settings->target)},
          [=] { run(*settings); }};
}

}  // namespace ricci::cli
