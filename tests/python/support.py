"""Kernels and references that several tests share."""

import subprocess
import sys
import textwrap
from typing import Any

import numpy as np

import ricci

TEXT = """
kernel axpy(in a: f64, in x: f64[N], in y: f64[N], out z: f64[N]) { z = a * x + y }
kernel twice<T>(in x: T[M,N], out y: T[M,N]) { y = x + x }
kernel matvec<n>(const A: f64[n,n], in x: f64[E,n], out y: f64[E,n]) { y[e,i] = sum(j, A[i,j] * x[e,j]) }
kernel gather(in x: f64[N], in k: i32[M], out y: f64[M]) { y[m] = x[k[m]] }
kernel add(in x: f64[N], inout total: f64[N]) { total += x }
kernel moments(in x: f64[N], out first: f64, out second: f64) {
  square = x * x
  first = sum(i, x[i])
  second = sum(i, square[i])
}
"""
KERNELS = ricci.compile(TEXT)


def run(kernel: ricci.Kernel | str, device: ricci.Device, updated: str = "", **arguments: Any) -> Any:
    """Takes NumPy arrays. Gives those that are named as updated, and then the results; one comes alone."""
    kernel = ricci.compile(kernel).kernel() if isinstance(kernel, str) else kernel
    placed = {
        name: ricci.Array(a, device) if isinstance(a, np.ndarray) else a for name, a in arguments.items()
    }
    made = kernel.on(device)(**placed)
    results = [placed[name] for name in updated.split()]
    results += made if isinstance(made, tuple) else [] if made is None else [made]
    return np.asarray(results[0]) if len(results) == 1 else [np.asarray(result) for result in results]


def complex_normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def assert_close(found: np.ndarray, expected: np.ndarray, tolerance: float = 2e-14) -> None:
    """Relative to the largest entry."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max(), strict=True)


def integers(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Sums of their products are exact, so results are compared bit for bit."""
    return rng.integers(-4, 5, shape).astype(float)


def ax_arguments(rng: np.random.Generator, elements: int = 3, n: int = 4) -> dict[str, Any]:
    field = (elements, n, n, n)
    shapes = {"D": (n, n), "g": (6, *field), "h1": field, "u": field}
    return {name: integers(rng, *shape) for name, shape in shapes.items()}


def ax_by_numpy(D: Any, g: Any, h1: Any, u: Any) -> np.ndarray:
    along = ["ekjl", "ekli", "elji"]
    du = [np.einsum(f"{axis}l,{field}->ekji", D, u) for axis, field in zip("ijk", along, strict=True)]
    flux = [h1 * sum(g[c] * du[b] for b, c in enumerate(row)) for row in [(0, 3, 4), (3, 1, 5), (4, 5, 2)]]
    return sum(np.einsum(f"l{axis},{along[a]}->ekji", D, flux[a]) for a, axis in enumerate("ijk"))


def run_python(code: str) -> subprocess.CompletedProcess[str]:
    """In a new interpreter, with `np`, `ricci` and the shared kernels as `k`."""
    prelude = f"import numpy as np, ricci\nk = ricci.compile({TEXT!r})\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
