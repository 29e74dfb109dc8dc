// The C++ side of python_calls.py and form_calls.py: the same calls on the same memory, in loops of its own.
#include <chrono>

#include "ricci/fem/form.hpp"
#include "ricci/ricci.hpp"

namespace {

double seconds_of(const auto& work, ricci::Device device, int count) {
  work();
  device.wait();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < count; ++call) work();
  device.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

}  // namespace

/// The seconds of one of `count` calls of laplace_stored. `pointers` are to D on the host, and to g, h1, u
/// and w on the target. If the last is null, each call makes its result.
extern "C" double time_calls(const char* target, int n, int elements, double* const* pointers, int count) {
  using namespace ricci;
  static const Kernel unbound = standard("helmholtz").kernel("laplace_stored");
  const Kernel ax = unbound.bind({{"D", View(pointers[0], {n, n})}});
  const Device device(target);
  const auto field = [&](int index) { return View(pointers[index], {elements, n, n, n}).on(device); };
  std::vector<Argument> arguments{
      {"g", View(pointers[1], {6, elements, n, n, n}).on(device)}, {"h1", field(2)}, {"u", field(3)}};
  if (pointers[4] != nullptr) arguments.emplace_back("w", field(4));

  return seconds_of([&] { ax(arguments); }, device, count);
}

/// The seconds of one of `count` actions of k grad u . grad v on a cube of hexahedra, for form_calls.py.
/// `pointers` are to k, u and w.
extern "C" double time_form(int bricks, int degree, double* const* pointers, int count) {
  using namespace ricci;
  using namespace ricci::fem;
  const LagrangeSpace space(box_of(CellShape::Hexahedron, {bricks, bricks, bricks}, Distortion::Vertices),
                            degree);
  const auto diffusion = [](const AtPoint& at) {
    return TestFactors{.gradient = at.coefficients[0].value * at.u.gradient};
  };
  const WeakForm form(space.mesh(),
                      {space, space, {space}, 0, {{.integrand = diffusion, .degree = 2 * degree}}},
                      Device::host());
  const auto vector = [&](int index) { return View(pointers[index], {space.size()}); };
  return seconds_of([&] { form.action({}, vector(1), vector(2), {{vector(0)}}); }, Device::host(), count);
}
