"""Other ranks' entries of lazy arrays."""

from collections.abc import Sequence
from typing import Any

from ._core import Communicator, NodeHalo
from ._lazy import Lazy, apply


class LazyHalo:
    """For arrays that end in these axes. A ghost is a rank and an index, which counts those axes as one."""

    def __init__(
        self, communicator: Communicator, axes: Sequence[int], ghosts: Sequence[tuple[int, int]]
    ) -> None:
        self._core = NodeHalo(communicator, axes, ghosts)

    def ghosts_of(self, array: Any) -> Lazy:
        """[...,G], in the order in which the ghosts were listed."""
        return apply(self._core.ghosts_of, array)

    def extended(self, array: Any) -> Lazy:
        """[...,N+G]: the array with those axes as one, and then its ghosts."""
        return apply(self._core.extended, array)
