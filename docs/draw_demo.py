"""Draws the README's picture from what `make demo` writes: draw_demo.py demo.vtu demo.png"""

import io
import sys

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

STEPS = np.linspace(0, 1, 13)


def middle_plane(file: str) -> list[np.ndarray]:
    """x, y and u on a grid over the top of each lower element, by VTK's own interpolation."""
    reader = vtkXMLUnstructuredGridReader(file_name=file)
    reader.Update()
    grid = reader.GetOutput()
    u = np.asarray(grid.GetPointData().GetArray("u"))
    faces = []
    for number in range(grid.GetNumberOfCells()):
        cell = grid.GetCell(number)
        if cell.GetBounds()[4] > grid.GetBounds()[4] + 1e-9:
            continue
        values = u[[cell.GetPointId(node) for node in range(cell.GetNumberOfPoints())]]
        point, weights = [0.0] * 3, [0.0] * len(values)
        face = np.empty((3, len(STEPS), len(STEPS)))
        for j, i in np.ndindex(face.shape[1:]):
            cell.EvaluateLocation(reference(0), [STEPS[i], STEPS[j], 1], point, weights)
            face[:, j, i] = point[0], point[1], weights @ values
        faces.append(face)
    return faces


def draw(faces: list[np.ndarray]) -> Figure:
    figure = Figure(figsize=(8, 4))
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal", xmargin=0, ymargin=0)
    axes.set_axis_off()
    # No streamline lies at 0, where rounding would draw it on the cylinder at random.
    levels = np.arange(-4.125, 4.2, 0.25)
    for x, y, u in faces:
        axes.contourf(x, y, u, levels, cmap="RdYlBu_r")
        axes.contour(x, y, u, levels, colors="#202030", linewidths=0.7, linestyles="solid")
        for edge in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
            axes.plot(x[edge], y[edge], color="#808080", linewidth=0.4)
    return figure


if __name__ == "__main__":
    pixels = io.BytesIO()
    draw(middle_plane(sys.argv[1])).savefig(pixels, dpi=120, format="png")
    Image.open(pixels).convert("RGB").quantize(128).save(sys.argv[2], optimize=True)
