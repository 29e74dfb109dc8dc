"""Writes the inputs that each fuzzer starts from, into a folder of its own under the one given."""

import io
import itertools
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gmsh
import numpy as np

ROOT = Path(__file__).parents[2]


def language() -> Iterator[bytes]:
    """The kernels of the library, the manual and the tests."""
    for file in sorted(ROOT.glob("kernels/*.ric")):
        yield from file.read_bytes().split(b"\n\n")
    yield from (ROOT / "docs/language.md").read_bytes().split(b"```")[1::2]
    for file in sorted(ROOT.glob("tests/*/*.cpp")):
        for raw, plain in re.findall(rb'R"\((.*?)\)"|"(kernel [^"]*)"', file.read_bytes(), re.DOTALL):
            if b"kernel " in raw + plain:
                yield raw + plain.replace(b"\\n", b"\n")


def mesh() -> Iterator[bytes]:
    """Gmsh's files, of one or two elements. The program mesh_seeds adds the other formats."""
    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    model = gmsh.model
    for dimension, order in itertools.product([2, 3], [1, 2]):
        gmsh.clear()
        model.occ.addBox(0, 0, 0, 1, 1, 1) if dimension == 3 else model.occ.addRectangle(0, 0, 0, 1, 1)
        model.occ.synchronize()
        model.mesh.setTransfiniteAutomatic()
        for _, curve in model.getEntities(1):
            model.mesh.setTransfiniteCurve(curve, 3 if dimension == 2 and curve % 2 else 2)
        master = 1 if dimension == 3 else 4
        model.mesh.setPeriodic(dimension - 1, [2], [master], [1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1])
        model.addPhysicalGroup(dimension - 1, [master, 2, 3], name="sides")
        model.addPhysicalGroup(dimension, [1])
        model.mesh.generate(dimension)
        model.mesh.setOrder(order)
        if (dimension, order) == (2, 2):
            model.mesh.partition(2)
        for version, binary in itertools.product([2.2, 4.1, 4.2], [0, 1]):
            gmsh.option.setNumber("Mesh.MshFileVersion", version)
            gmsh.option.setNumber("Mesh.Binary", binary)
            with tempfile.NamedTemporaryFile(suffix=".msh") as file:
                gmsh.write(file.name)
                yield Path(file.name).read_bytes()


def npy() -> Iterator[bytes]:
    types = ["?", "<i4", ">i8", "<u4", ">u8", ">f4", "<f8", "<c16", "i4,f8"]
    for dtype, shape, major in itertools.product(types, [(), (0, 2), (3,), (2, 3, 2)], [1, 2, 3]):
        file = io.BytesIO()
        array = np.ones(shape, dtype, order="F" if major == 2 else "C")
        np.lib.format.write_array(file, array, (major, 0))
        yield file.getvalue()


if __name__ == "__main__":
    for seeds in [language, mesh, npy]:
        folder = Path(sys.argv[1], seeds.__name__)
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (folder / f"seed-{number}").write_bytes(seed)
