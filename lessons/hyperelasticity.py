"""A rubber bar is twisted: from its energy in UFL to a Newton-CG solution and a picture.

With a folder as its argument, it leaves bar.png there, and bar.vtu for ParaView.
"""

import sys
import tempfile
from pathlib import Path

import basix
import numpy as np
import ufl
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy.sparse import diags_array
from scipy.sparse.linalg import cg

import ricci
from ricci import fem, forms

LENGTH, TWIST, STEPS = 4, np.pi, 3

cube = forms.Mesh(fem.box_of("tetrahedron", (16, 4, 4)))  # or forms.Mesh("bar.msh")
mesh = forms.Mesh("tetrahedron", (cube.coordinates - [0, 0.5, 0.5]) * [LENGTH, 1, 1], cube.cells)
space = forms.FunctionSpace(mesh, ("Lagrange", 2, (3,)))

# A compressible neo-Hookean material. Its energy is all that is written by hand.
u, mu, lmbda = ufl.Coefficient(space), ufl.Constant(mesh), ufl.Constant(mesh)
F = ufl.Identity(3) + ufl.grad(u)
log_J = ufl.ln(ufl.det(F))
density = mu / 2 * (ufl.inner(F, F) - 3) - mu * log_J + lmbda / 2 * log_J**2
dx = ufl.dx(degree=4)
forces = ufl.derivative(density * dx, u)

# Both ends are held. There the residual is 0 and the Jacobian is the identity, so no Newton step moves them.
points = space.coordinates()
held = np.isin(points[:, 0], [0, LENGTH])
residual = ricci.from_ufl(forces, dirichlet=held)
jacobian = ricci.from_ufl(ufl.derivative(forces, u), dirichlet=held)

# Each call reads these afresh. With CuPy's or PyTorch's arrays it would run on their GPU.
displacement = np.zeros(space.shape)
values = {u: displacement, mu: 1.0, lmbda: 4.0}

for step in range(1, STEPS + 1):
    # The first guess turns each cross-section a little further.
    _, y, z = (points + displacement).T
    turned = (y + 1j * z) * np.exp(1j * TWIST / STEPS * points[:, 0] / LENGTH)
    displacement[:, 1:] = np.column_stack([turned.real, turned.imag]) - points[:, 1:]

    norms = [np.linalg.norm(r := residual(values))]
    while not norms[-1] < 1e-10 * norms[0]:
        assert len(norms) < 8, "Newton's method should converge quadratically"
        jacobi = diags_array(1 / jacobian.diagonal(values).ravel())
        change, failure = cg(jacobian.linear_operator(values), -r.ravel(), rtol=1e-4, M=jacobi)
        assert not failure
        displacement += change.reshape(space.shape)
        norms.append(np.linalg.norm(r := residual(values)))
    print(f"{step * 180 * TWIST / np.pi / STEPS:4.0f} degrees, residuals", *(f"{norm:.0e}" for norm in norms))

# The mean energy density of each cell is a linear form too. Saint-Venant's theory of small twists, in which
# a unit square has the torsion constant 0.1406, comes close to the total.
cells = forms.FunctionSpace(mesh, ("DG", 0))
energies = ricci.from_ufl(density * ufl.TestFunction(cells) / ufl.CellVolume(mesh) * dx)(values)
total, by_theory = energies.mean() * LENGTH, 0.1406 * TWIST**2 / (2 * LENGTH)
print(f"The energy is {total:.4f}, and by linear theory {by_theory:.4f}")
assert abs(total / by_theory - 1) < 0.1

# Each facet of the surface is drawn through its corners and the middles of its edges.
cell, facet = mesh.exterior_facets().T
on_facet = np.array(
    basix.create_element(basix.ElementFamily.P, basix.CellType.tetrahedron, 2).entity_closure_dofs[2]
)
outlines = (points + displacement)[space.dofs[cell[:, None], on_facet[facet][:, [0, 5, 1, 3, 2, 4]]]]
seen = outlines @ np.array([[0.9, 0.436, 0], [-0.17, 0.35, 0.921], [0.4, -0.83, 0.39]]).T
figure = Figure(figsize=(8, 3.6))
axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
axes.set_axis_off()
for k in np.argsort(seen[:, :, 2].mean(axis=1)):
    colour = colormaps["RdYlBu_r"](energies[cell[k]] / energies.max())
    axes.fill(*seen[k, :, :2].T, facecolor=colour, edgecolor="#202030", linewidth=0.4)

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
    figure.savefig(folder / "bar.png", dpi=100)
    forms.write_vtu(folder / "bar.vtu", mesh, {"energy": (cells, energies), "u": (space, displacement)})
