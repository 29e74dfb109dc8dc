// Projects a function onto Nektar++'s modes on curved triangles and quadrilaterals, and differentiates it.
#include <iostream>
#include <ricci/fem/expansion.hpp>
#include <ricci/ricci.hpp>

int main() try {
  namespace fem = ricci::fem;
  using enum fem::Operation;
  using ricci::Array;
  const ricci::Device device = ricci::Device::best();
  const fem::Expansion expansion(fem::mixed_box(2, {4, 4}, fem::Distortion::Curved), 6);
  const ricci::Module tools = ricci::compile(R"(
    kernel wave(in x: f64[2,N], out f: f64[N]) { f = sin(2 * x[0]) }
    kernel miss(in x: f64[2,N], in slope: f64[2,N], out most: f64) {
      most = maximum(i, abs(slope[0,i] - 2 * cos(2 * x[0,i])))
    }
    kernel step(in q: f64[M], inout u: f64[M], inout r: f64[M], inout p: f64[M], out goes_on: bool) {
      rr = sum(m, r[m] * r[m])
      length = rr / sum(m, p[m] * q[m])
      u += length * p
      r -= length * q
      next = sum(m, r[m] * r[m])
      p = r + next / rr * p
      goes_on = next > 1e-28
    })");
  const auto make = [&](fem::Operation operation) {
    return fem::ShapeOperator(expansion, operation, device);
  };

  // Conjugate gradients solve Mass u = IProductWRTBase f. A field holds the cells of each shape in turn.
  const Array x = expansion.coordinates().to(device);
  const Array r = make(IProductWRTBase)(Array(tools.kernel("wave")({{"x", x}})));
  const Array u = Array::zeros(device, ricci::Type::F64, r.shape()), p(device, r), q(device, r);
  const Array goes_on = Array::full(device, ricci::Type::Bool, {}, true);
  const ricci::TaskGraph solve;
  const ricci::Stream stream = solve.stream(device);
  solve.repeat_while(goes_on, 10000, [&] {
    make(Mass)(p, q, stream);  // a task for each shape, and neither waits for the other
    tools.kernel("step")({{"q", q}, {"u", u}, {"r", r}, {"p", p}, {"goes_on", goes_on}}, stream);
  });
  solve.run();

  const Array slope = make(PhysDeriv)(make(BwdTrans)(u));
  const double error = Array(tools.kernel("miss")({{"x", x}, {"slope", slope}})).to_vector<double>()[0];
  for (const fem::Expansion::Group& group : expansion.groups())
    std::cout << name_of(group.basis.shape) << ": " << group.cells << " cells of " << group.basis.size()
              << " modes\n";
  std::cout << "the derivative is off by at most " << error << '\n';
  return error < 1e-4 ? 0 : 1;
} catch (const ricci::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
