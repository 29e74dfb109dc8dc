"""The entry to weak forms. UFL is imported only when it is called."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .forms import Form


def from_ufl(
    form: Any,
    mesh: Any = None,
    *,
    dofs: Mapping[Any, Any] | None = None,
    dirichlet: Any = None,
    atomics: bool = False,
) -> "Form":
    """A matrix-free operator from a functional, a linear form or a bilinear form of UFL.

    A form on a plain ufl.Mesh needs `mesh`: one of Ricci's, or (coordinates, cells). Ricci numbers its
    spaces, unless `dofs` maps them to arrays [E,n]. `dirichlet` is a list of dofs, or a mask in the shape of
    a function: a vector is 0 there, and a matrix has the rows and columns of the identity. With `atomics` a
    GPU adds up shared dofs in any order.
    """
    from .forms import Form

    return Form(form, mesh, dofs, dirichlet, atomics)
