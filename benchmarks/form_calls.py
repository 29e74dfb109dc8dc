"""What Python adds to a form's action: from UFL and from C++, in turns, on the same memory.

After `make test`:
PYTHONPATH=build/python python benchmarks/form_calls.py build/lib/libnative_calls.so
"""

import ctypes
import sys
import time
import timeit

import numpy as np
import ufl

import ricci
from ricci import fem, forms

ROUNDS = 15


def compare(native: ctypes.CDLL, bricks: int, degree: int, calls: int) -> None:
    space = forms.FunctionSpace(
        forms.Mesh(fem.box_of("hexahedron", [bricks] * 3, "vertices")), ("Lagrange", degree)
    )
    k, u, v = ufl.Coefficient(space), ufl.TrialFunction(space), ufl.TestFunction(space)
    start = time.perf_counter()
    form = ricci.from_ufl(k * ufl.inner(ufl.grad(u), ufl.grad(v)) * ufl.dx(degree=2 * degree))
    translating = time.perf_counter() - start

    weight, x, out = arrays = list(np.random.default_rng(1).normal(size=(3, *space.shape)))
    pointers, values = np.array([array.ctypes.data for array in arrays]), {k: weight}
    expected, rounds = form.action(x, values), []
    for _ in range(ROUNDS):
        form.action(x, values, out=out)  # As in C++, an untimed call brings the arrays back into the cache.
        from_python = timeit.timeit(lambda: form.action(x, values, out=out), number=calls) / calls
        out[:] = 0
        rounds.append((from_python, native.time_form(bricks, degree, pointers.ctypes, calls)))
        np.testing.assert_allclose(out, expected, rtol=0, atol=1e-12 * np.abs(expected).max())
    in_python, in_cpp = np.min(rounds, axis=0) * 1e6
    print(f"{bricks**3} cells of degree {degree}: Python {in_python:.1f} us, C++ {in_cpp:.1f} us", end="")
    print(f"; from_ufl took {translating * 1e3:.0f} ms")


if __name__ == "__main__":
    library = ctypes.CDLL(sys.argv[1])
    library.time_form.restype = ctypes.c_double
    compare(library, 1, 1, 1000)
    compare(library, 24, 4, 1)
