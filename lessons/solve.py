"""A whole solve from Python: first as one problem, and then from its parts."""

import numpy as np

from ricci import fem

space = fem.Space(fem.demo_mesh(), 4)  # or fem.read_mesh("channel.msh")

# Heat spreads from a cylinder. Data are expressions of the kernel language, and a Neumann condition gives the
# flux h1 du/dn. The rest of the boundary has the exact solution. With device="cuda" this runs on a GPU.
problem = fem.Problem(space, exact="-log(hypot(x, y))", neumann={"cylinder": 1})
u, convergence = problem.solve(tolerance=1e-10)
error = problem.error(u)
print(convergence, error)
assert convergence.converged and error is not None and error.l2 < 1e-5

# The same by hand: an operator, a load, and the nodes that are held.
laplacian = fem.Operator(space)
b = fem.Quadrature(space, boundary="cylinder").load(1)
held = space.boundary_nodes(["inlet", "outlet", "walls"])
x, y, _ = space.coordinates()[:, held]
v = np.zeros(len(space))
v[held] = -np.log(np.hypot(x, y))
fem.Solver(laplacian, held).solve(b, v, tolerance=1e-10)
np.testing.assert_allclose(v, u, atol=1e-7)

# A vector has an entry for each node. A field has one for each node of each element, as write_vtu wants it.
field = fem.GatherScatter(space).distribute(u)
np.testing.assert_array_equal(field, u[space.nodes()])
