# Written by src/python/write_stub.py, from the signatures in src/python/*.cpp.
"""
The compiled part of Ricci. Import its names from `ricci` and `ricci.fem`.
"""

import enum
import os
import pathlib
from collections.abc import Callable, Sequence
from typing import Any, overload

def version() -> str: ...

class Error(ValueError):
    """
    Something the caller can mend: bad source, bad arrays, a missing device.
    """

class ArgumentError(Error, TypeError):
    """An argument is missing, has an unknown name, or is of the wrong type."""

class Device:
    """A place where arrays live and kernels run."""

    def __init__(self, target: str, *, index: int = 0, threads: int = 0) -> None:
        """
        `target` is cpu, cuda, hip, opencl, sim or reference, with an optional architecture.
        """

    @staticmethod
    def best() -> Device:
        """RICCI_TARGET, or else a GPU, or else the CPU."""

    @staticmethod
    def host() -> Device:
        """Where calls on the host's memory run."""

    @staticmethod
    def all() -> list[Device]:
        """Every device of this machine, the best first."""

    @property
    def name(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def is_host(self) -> bool: ...
    @property
    def threads(self) -> int: ...
    @property
    def cache_bytes(self) -> int: ...
    @property
    def memory_bytes(self) -> int: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __repr__(self) -> str: ...

class Array:
    """
    A packed array that Ricci owns. Other libraries take it through DLPack.
    """

    def __init__(self, source: Any, device: Device | str | None = None) -> None:
        """A copy of any array, by default on the device where that is."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> Any: ...
    @property
    def device(self) -> Device: ...
    def to(self, device: Device | str) -> Array:
        """The same entries if it lives on that device, and otherwise a copy."""

    def numpy(self) -> Any:
        """
        A NumPy array: of the same entries on the host, and otherwise of a copy.
        """

    def __array__(self, dtype: Any | None = None, copy: bool | None = None) -> Any: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __repr__(self) -> str: ...

class OneBased:
    """What one_based returns."""

def one_based(array: Any) -> OneBased:
    """
    Says that the array's entries are indices that count from 1. Nothing is copied.
    """

def device_of(array: Any) -> Device:
    """Where any library's array lives."""

def wait(array: Any) -> None:
    """
    Waits for the stream on which a call with this array would run, and raises if a kernel there
    met a subscript out of range.
    """

class CustomCall:
    """Work that XLA's programs may call while it lives."""

    @property
    def key(self) -> str: ...

def xla_handlers() -> dict[str, Any]:
    """A capsule for each of JAX's platforms."""

class TuneProgress:
    @property
    def fraction(self) -> float: ...
    @property
    def timed(self) -> int: ...
    @property
    def speedup(self) -> float: ...

class TuneReport:
    """What a search timed, and what it chose."""

    class Candidate:
        @property
        def recipe(self) -> str: ...
        @property
        def outcome(self) -> str: ...
        @property
        def detail(self) -> str: ...
        @property
        def seconds(self) -> float: ...
        @property
        def registers(self) -> int: ...
        @property
        def spill_bytes(self) -> int: ...

    class Launch:
        @property
        def name(self) -> str: ...
        @property
        def recipe(self) -> str: ...
        @property
        def seconds(self) -> float: ...
        @property
        def untuned_seconds(self) -> float: ...
        @property
        def candidates(self) -> list[TuneReport.Candidate]: ...

    @property
    def key(self) -> str: ...
    @property
    def sizes(self) -> dict[str, int]: ...
    @property
    def launches(self) -> list[TuneReport.Launch]: ...
    @property
    def seconds(self) -> float: ...
    @property
    def untuned_seconds(self) -> float: ...
    @property
    def unchecked(self) -> str: ...
    @property
    def is_stored(self) -> bool: ...
    def __repr__(self) -> str: ...

def export_tuning() -> str:
    """The user's own entries of the tuning database, a line of JSON each."""

def import_tuning(file: str | os.PathLike[str]) -> int:
    """Adds the entries of such a file, and returns how many were new."""

class Cost:
    @property
    def bytes(self) -> float: ...
    @property
    def flops(self) -> float: ...

class Limits:
    @property
    def bytes_per_second(self) -> float: ...
    @property
    def flops_per_second(self) -> float: ...

class Explanation:
    """Why a kernel is as fast as it is. Print it."""

    class Resources:
        @property
        def registers(self) -> int: ...
        @property
        def spill_bytes(self) -> int: ...
        @property
        def occupancy(self) -> float: ...
        @property
        def limiter(self) -> str: ...

    class Launch:
        @property
        def name(self) -> str: ...
        @property
        def cost(self) -> Cost: ...
        @property
        def seconds(self) -> float | None: ...
        @property
        def blocks(self) -> int: ...
        @property
        def threads(self) -> int: ...
        @property
        def local_bytes(self) -> int: ...
        @property
        def recipe(self) -> str: ...
        @property
        def schedule(self) -> str: ...
        @property
        def resources(self) -> Explanation.Resources | None: ...

    @property
    def kernel(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def device(self) -> str: ...
    @property
    def sizes(self) -> dict[str, int]: ...
    @property
    def limits(self) -> Limits | None: ...
    @property
    def cost(self) -> Cost: ...
    @property
    def seconds(self) -> float | None: ...
    @property
    def bound_seconds(self) -> float | None: ...
    @property
    def schedule_origin(self) -> str: ...
    @property
    def launches(self) -> list[Explanation.Launch]: ...
    @property
    def source(self) -> str: ...
    @property
    def notes(self) -> list[str]: ...
    def text(self) -> str: ...
    def html(self) -> str:
        """A whole page, which loads nothing else."""

    def __repr__(self) -> str: ...

class Kernel:
    """
    A kernel, with whatever is bound to it. It is immutable, and threads may share it.
    """

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> list[str]:
        """The names of those that are not bound, in order."""

    def __call__(self, *positional: Any, **named: Any) -> Any:
        """
        Runs where the arrays live. Returns every `out`, each `inout` that was given a number, and
        the dumps: None, the only one, or a tuple.
        """

    def check_nan(self, *positional: Any, **named: Any) -> Any:
        """
        Calls the kernel and waits. If a result holds a NaN, raises an Error that shows where it began.
        """

    def bind(self, **named: Any) -> Kernel:
        """
        The kernel with these sizes, types, and copies of `const` and `fixed` data given for good.
        """

    def on(self, device: Device | str) -> Kernel:
        """
        The kernel that runs on this device, such as "reference". No array is moved.
        """

    def dump(self, *temporaries: Any) -> Kernel:
        """The kernel that also returns the temporaries of these names."""

    def with_recipe(self, recipe: str) -> Kernel:
        """
        The kernel with every launch scheduled by a recipe, such as "elements=4".
        """

    def with_schedule(self, text: str, name: str = "<schedule>") -> Kernel:
        """The kernel pinned to a schedule, as emit prints it."""

    def prepare(
        self, device: Device | str | None = None, *, arguments: dict[str, Any] | None = None, **named: Any
    ) -> None:
        """Compiles what such a call needs, and runs nothing."""

    def emit(
        self,
        target: Device | str | None = None,
        *,
        stage: str = "source",
        arguments: dict[str, Any] | None = None,
        **named: Any,
    ) -> str:
        """
        The source, schedule or graph for a target such as "cuda:sm_90", which need not be present.
        """

    def explain(
        self, target: Device | str | None = None, *, arguments: dict[str, Any] | None = None, **named: Any
    ) -> Explanation:
        """
        For a target's name it runs nothing. For a Device, or by default, it measures. It writes to
        none of the arrays.
        """

    def tune(
        self,
        device: Device | str | None = None,
        *,
        budget: float = 20.0,
        progress: Callable[[TuneProgress], bool | None] | None = None,
        note: str = "",
        arguments: dict[str, Any] | None = None,
        **named: Any,
    ) -> TuneReport:
        """
        Finds the fastest schedule for such a call within `budget` seconds, and stores it. It stops
        with the best so far at Ctrl-C, or if `progress` returns False.
        """

    def __repr__(self) -> str: ...

class Module:
    """The kernels of one .ric text. Each is an attribute."""

    def kernel(self, name: str = "") -> Kernel:
        """The name may be left out if there is just one."""

    def kernels(self) -> list[Kernel]: ...
    def check(self) -> list[str]:
        """
        Returns the warnings, and raises the first error that can be found without arguments.
        """

    def __getattr__(self, arg: str, /) -> Kernel: ...
    def __dir__(self) -> list[str]: ...

def load(file: str | os.PathLike[str]) -> Module:
    """Reads a .ric file. Code is generated at a kernel's first call."""

def compile(text: str, name: str = "<text>") -> Module:
    """The kernels of a text. `name` stands for it in messages."""

def standard(name: str) -> Module:
    """A file of the standard library, such as "helmholtz"."""

class Einsum:
    """One einsum, for repeated calls. It keeps its temporaries."""

    def __init__(self, subscripts: str) -> None: ...
    def bind(self, position: int, operand: Any) -> Einsum:
        """
        With a copy of this operand given for good. Calls pass only the others.
        """

    def with_recipe(self, recipe: str) -> Einsum:
        """See Kernel.with_recipe."""

    def tune(
        self,
        *operands: Any,
        budget: float = 20.0,
        progress: Callable[[TuneProgress], bool | None] | None = None,
        note: str = "",
    ) -> TuneReport:
        """See Kernel.tune. It tunes for the device where the operands live."""

    def __call__(self, *operands: Any, out: Any | None = None) -> Any: ...

class EinsumBatch:
    """Several einsums over one list of operands, as one kernel."""

    def __init__(self, members: Sequence[tuple[str, Sequence[int]]]) -> None:
        """Each member is its subscripts, and the positions of its operands."""

    def bind(self, position: int, operand: Any) -> EinsumBatch:
        """
        With a copy of this operand given for good. Calls pass only the others.
        """

    def with_recipe(self, recipe: str) -> EinsumBatch:
        """See Kernel.with_recipe."""

    def tune(
        self,
        *operands: Any,
        budget: float = 20.0,
        progress: Callable[[TuneProgress], bool | None] | None = None,
        note: str = "",
    ) -> TuneReport:
        """See Kernel.tune. It tunes for the device where the operands live."""

    def __call__(self, *operands: Any, out: Sequence[Any] | None = None) -> list[Any]: ...

class Together:
    """What Communicator.together returns."""

    def __enter__(self) -> None: ...
    def __exit__(self, arg0: object | None, arg1: object | None, arg2: object | None, /) -> None: ...

class Communicator:
    """The ranks of a parallel program. One thread may use it at a time."""

    @overload
    def __init__(self) -> None:
        """This process alone, which needs no MPI."""

    @overload
    def __init__(self, comm: Any) -> None:
        """
        Collective. Works on a copy of mpi4py's communicator, which may be freed afterwards.
        """

    @staticmethod
    def world() -> Communicator:
        """All that mpirun or srun started, or else this process alone."""

    @property
    def rank(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def local_rank(self) -> int:
        """Among the ranks of this machine."""

    def device(self, target: str = "") -> Device:
        """
        Of this target, or else the best. A machine's GPUs are dealt out by local rank.
        """

    def together(self) -> Together:
        """For `with`. If the block raises on any rank, all raise the same Error."""

    def tune_once(self, tune: Callable[[], object]) -> None:
        """
        Calls `tune` on rank 0 alone, and gives the others what it stores in the tuning database.
        """

    def all_reduce(self, values: Any, reduction: str = "sum") -> Any:
        """
        Returns the sum, product, min or max over the ranks. An array that is not lazy gets it in place.
        """

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def __repr__(self) -> str: ...

class Halo:
    """Fetches entries of other ranks' arrays, which are called ghosts."""

    def __init__(
        self,
        communicator: Communicator,
        size: int,
        ghosts: Sequence[tuple[int, int]],
        device: Device | str | None = None,
        *,
        fields: int = 1,
        dtype: Any = "float64",
    ) -> None:
        """
        For arrays [size] or [fields,size]. Each ghost is a rank, and an index there.
        """

    def start(self, values: Any) -> None:
        """Sends the messages. The array is free again at once."""

    def finish(self, ghosts: Any) -> Any:
        """Waits for the messages, and fills and returns the array."""

    def __call__(self, values: Any, ghosts: Any | None = None) -> Any:
        """Both in turn. Returns the result, which is by default a new array."""

    def wanted(self) -> Any:
        """The entries of this rank that go out, which may be computed first."""

class Transpose:
    """
    Takes an array that is shared out along one axis to the same along another.
    """

    def __init__(
        self,
        communicator: Communicator,
        shape: Sequence[int],
        from_axis: int,
        to_axis: int,
        device: Device | str | None = None,
        *,
        dtype: Any = "float64",
    ) -> None:
        """`shape` is that of the whole array, which is cut as by share_of."""

    def start(self, before: Any) -> None:
        """Sends the messages. The array is free again at once."""

    def finish(self, after: Any) -> Any:
        """Waits for the messages, and fills and returns the array."""

    def __call__(self, before: Any, after: Any | None = None) -> Any:
        """Both in turn. Returns the result, which is by default a new array."""

    @property
    def shape_before(self) -> tuple[int, ...]: ...
    @property
    def shape_after(self) -> tuple[int, ...]: ...

def share_of(count: int, part: int, parts: int) -> slice:
    """
    One of the nearly equal stretches into which `count` things are cut. The longer ones come first.
    """

class Basis:
    """
    The Lagrange polynomials at the points of a quadrature rule on [-1, 1].
    """

    @staticmethod
    def gauss_lobatto(count: int) -> Basis: ...
    @staticmethod
    def gauss(count: int) -> Basis: ...
    def __len__(self) -> int: ...
    @property
    def points(self) -> Any: ...
    @property
    def weights(self) -> Any: ...
    @property
    def derivative(self) -> Any:
        """Entry [i, l] is the slope of polynomial l at point i."""

    def interpolation_to(self, targets: Sequence[float]) -> Any:
        """Entry [i, l] is the value of polynomial l at targets[i]."""

class Mesh:
    """A mesh of hexahedra or quadrilaterals."""

    def __len__(self) -> int: ...
    @property
    def dimension(self) -> int: ...
    @property
    def vertices(self) -> Any:
        """
        int64[E,8], or [E,4] in two dimensions: equal where elements share a corner.
        """

    @property
    def element_numbers(self) -> Any:
        """
        int64[E]: where each element lies in the whole mesh, of which this may be a rank's part.
        """

    @property
    def boundary_names(self) -> dict[int, str]:
        """Of the labels that have a name."""

    @property
    def boundary_facets(self) -> Any:
        """
        int32[B,3]: element, facet and label. Facets 0 to 5 are r-, r+, s-, s+, t- and t+.
        """

    @property
    def periodic_facets(self) -> Any:
        """
        int32[P,8]: element, facet, the partner's two, and its corners that the facet's four are joined to.
        """

def box(cells: Sequence[int], periodic: Sequence[bool] | None = None) -> Mesh:
    """The unit square or cube, cut into equal elements along each axis."""

def distorted_box(cells: Sequence[int], periodic: Sequence[bool] | None = None) -> Mesh:
    """The same with every interior vertex moved."""

def kershaw(cells: Sequence[int], epsilon: float = 0.3) -> Mesh:
    """The squeezed box of the CEED benchmarks."""

def demo_mesh() -> Mesh:
    """A channel round a cylinder, with elements of every class."""

@overload
def read_mesh(file: str | os.PathLike[str]) -> Mesh:
    """Reads a .re2, .msh or .nmsh file, by its extension."""

@overload
def read_mesh(file: str | os.PathLike[str], communicator: Communicator) -> Mesh:
    """Collective. This rank's part of it."""

def read_nmsh(file: str | os.PathLike[str]) -> Mesh:
    """Reads a Neko mesh, whatever its name."""

def part_of(whole: Mesh, communicator: Communicator) -> Mesh:
    """Collective. This rank's part of a mesh that every rank has."""

def replicate(mesh: Mesh, copies: int) -> Mesh:
    """Unconnected copies in the same place."""

def node_coordinates(mesh: Mesh, order: int) -> Any:
    """
    Where the Gauss-Lobatto nodes lie: float64[3,E,n,n,n], or [3,E,1,n,n] in two dimensions.
    """

@overload
def write_vtu(file: str | os.PathLike[str], coordinates: Any, fields: dict[str, Any] | None = None) -> None:
    """
    Writes Lagrange cells for ParaView. A field is [E,m,n,n], or [C,E,m,n,n] with C components.
    """

@overload
def write_vtu(
    communicator: Communicator,
    file: str | os.PathLike[str],
    coordinates: Any,
    fields: dict[str, Any] | None = None,
) -> pathlib.Path:
    """
    Collective. Several ranks write a .pvtu and its pieces. Returns the file to open.
    """

class ElementClass:
    """Elements that share a form of geometry."""

    def __len__(self) -> int: ...
    @property
    def elements(self) -> Any: ...
    @property
    def data(self) -> Any: ...

class Geometry:
    """Every element in the cheapest form that reproduces its nodes."""

    @overload
    def __init__(self, coordinates: Any) -> None:
        """
        From float64[3,E,n,n,n], or a list of x, y and z. Nothing refers to them afterwards.
        """

    @overload
    def __init__(self, mesh: Mesh, order: int) -> None: ...
    @overload
    def __init__(self, mesh: Mesh, order: int, quadrature: Basis) -> None:
        """With data at the points of another rule."""

    def of_kind(self, name: str) -> ElementClass:
        """The elements whose cheapest kind of geometry has this name."""

    def __len__(self) -> int: ...
    @property
    def field_shape(self) -> tuple[int, ...]: ...
    @property
    def basis(self) -> Basis: ...
    @property
    def affine(self) -> ElementClass: ...
    @property
    def trilinear(self) -> ElementClass: ...
    @property
    def curved(self) -> ElementClass: ...
    @property
    def volume(self) -> float: ...

def stored_factors(coordinates: Any) -> Any:
    """G11, G22, G33, G12, G13, G23 and B at every node: float64[7,E,n,n,n]."""

class Helmholtz:
    """w = D^T h1 G D u + h2 B u, element by element, with no assembly."""

    def __init__(self, geometry: Geometry, h1: Any = 1.0, h2: Any | None = None) -> None:
        """
        A coefficient is a number, or a field that each application reads afresh. Without h2 it is
        the Laplacian.
        """

    def apply(self, u: Any, w: Any | None = None) -> Any:
        """Runs where u lives, and returns w."""

class Space:
    """The Gauss-Lobatto nodes of a mesh, each numbered once."""

    def __init__(self, mesh: Mesh, order: int, patch: Sequence[int] = [1, 1, 1]) -> None: ...
    def __len__(self) -> int: ...
    @property
    def mesh(self) -> Mesh: ...
    @property
    def order(self) -> int: ...
    @property
    def field_shape(self) -> tuple[int, ...]: ...
    @property
    def communicator(self) -> Communicator: ...
    @property
    def global_size(self) -> int:
        """The number of nodes on all ranks, each counted once."""

    @property
    def first_owned(self) -> int:
        """
        The nodes before this one are other ranks' to count, as in a dot product.
        """

    def share(self, vector: Any, reduction: str = "sum") -> Any:
        """
        Gives the ranks' copies of each node their sum, product, min or max, in place.
        """

    def nodes(self) -> Any:
        """The number of each node of each element: a field of int32."""

    def coordinates(self) -> Any:
        """float64[3,N]. A periodic node has one of its places."""

    def boundary_nodes(self, boundaries: Sequence[str | int]) -> Any:
        """
        Those of the boundaries with these names or numbers, in increasing order.
        """

def patch_for(
    mesh: Mesh,
    order: int,
    device: Device | str | None = None,
    *,
    mass_alone: bool = False,
    components: int = 1,
    gauss_points: int = 0,
    atomics: bool = False,
) -> list[int]:
    """The patches with which a Space serves such an Operator fastest."""

def quadrature_coordinates(space: Space, gauss_points: int = 0) -> Any:
    """Where an Operator wants its coefficients: float64[3,E,q,q,q]."""

class GatherScatter:
    """Moves values between fields and vectors, in a fixed order."""

    def __init__(self, space: Space, device: Device | str | None = None) -> None: ...
    def distribute(self, vector: Any, field: Any | None = None) -> Any:
        """Gives each copy of a node that node's entry, and returns the field."""

    def assemble(self, field: Any, vector: Any | None = None, combine: str = "add") -> Any:
        """
        Combines each node's copies by add, multiply, min or max, and returns the vector.
        """

    def __call__(self, field: Any, combine: str = "add") -> Any:
        """Both in turn, in place."""

class Operator:
    """
    The matrix of the integral of h1 grad u . grad v + h2 u v, which is never stored.
    """

    def __init__(
        self,
        space: Space,
        device: Device | str | None = None,
        *,
        h1: Any = 1.0,
        h2: Any = 0.0,
        components: int = 1,
        gauss_points: int = 0,
        atomics: bool = False,
    ) -> None:
        """
        A coefficient is a number, or its values at the points of quadrature, which each application reads
        afresh. The device is by default theirs, or else the host.
        """

    @property
    def space(self) -> Space: ...
    @property
    def device(self) -> Device: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """Of a vector."""

    def apply(self, u: Any, w: Any | None = None) -> Any:
        """Returns w = A u."""

    def diagonal(self) -> Any:
        """float64[N], the same for each component."""

    def with_recipe(self, recipe: str) -> Operator:
        """With the kernels on elements scheduled by this recipe."""

    def tune(
        self,
        *,
        budget: float = 20.0,
        progress: Callable[[TuneProgress], bool | None] | None = None,
        note: str = "",
    ) -> list[TuneReport]:
        """Tunes those kernels, each within the budget."""

class Convergence:
    @property
    def iterations(self) -> int: ...
    @property
    def residual(self) -> float: ...
    @property
    def converged(self) -> bool: ...
    def __repr__(self) -> str: ...

class Solver:
    """Conjugate gradients with Jacobi's preconditioner."""

    def __init__(self, matrix: Operator, held_nodes: Sequence[int] = ()) -> None:
        """The nodes that are held have Dirichlet conditions."""

    @property
    def has_null_space(self) -> bool: ...
    def solve(
        self,
        b: Any,
        u: Any,
        *,
        tolerance: float = 1e-10,
        most_iterations: int = 100000,
        progress: Callable[[Convergence], bool | None] | None = None,
    ) -> Convergence:
        """
        u gives the values of the nodes that are held and a first guess at the others, and is overwritten.
        """

class Expression:
    """One expression of the kernel language in x, y, z, nx, ny and nz."""

    def __init__(self, text: str, name: str = "expression") -> None: ...
    @property
    def text(self) -> str: ...
    @property
    def components(self) -> int: ...
    @property
    def constant(self) -> list[float] | None:
        """Its components, if it names no coordinate and no normal."""

    def __repr__(self) -> str: ...
    def __call__(self, points: Any, normals: Any | None = None) -> Any:
        """Runs where the points live: float64[3,...]."""

class Distance:
    """From an exact function, relative to the same norm of that."""

    @property
    def l2(self) -> float: ...
    @property
    def maximum(self) -> float: ...
    def __repr__(self) -> str: ...

class Quadrature:
    """Integrals over all elements, or over one boundary."""

    def __init__(
        self,
        space: Space,
        device: Device | str | None = None,
        *,
        boundary: str | int | None = None,
        gauss_points: int = 0,
    ) -> None: ...
    def sample(self, f: Expression | str | float) -> Any:
        """The values at the points."""

    def load(self, f: Expression | str | float) -> Any:
        """The integral of f times each function of the basis."""

    def integral(self, f: Expression | str | float) -> list[float]:
        """One for each component."""

    def distance(self, u: Any, exact: Expression | str | float) -> Distance: ...

class Problem:
    """-div(h1 grad u) + h2 u = source, with its boundary conditions."""

    def __init__(
        self,
        space: Space,
        device: Device | str | None = None,
        *,
        h1: Expression | str | float = 1.0,
        h2: Expression | str | float = 0.0,
        source: Expression | str | float | None = None,
        exact: Expression | str | float | None = None,
        dirichlet: dict[str | int, Expression | str | float | None] | None = None,
        neumann: dict[str | int, Expression | str | float | None] | None = None,
        components: int = 0,
        gauss_points: int = 0,
        atomics: bool = False,
    ) -> None:
        """
        In a condition, the boundary '' is all that no other names, and the value None is the exact
        solution's. With no source, no exact solution and no value on a boundary, they are manufactured.
        """

    @property
    def source(self) -> Expression | None: ...
    @property
    def exact(self) -> Expression | None: ...
    @property
    def is_manufactured(self) -> bool: ...
    @property
    def has_null_space(self) -> bool: ...
    @property
    def imbalance(self) -> float:
        """
        With a null space, the share of the load that does not cancel, and is taken from the source.
        """

    def solve(
        self,
        *,
        tolerance: float = 1e-10,
        most_iterations: int = 100000,
        progress: Callable[[Convergence], bool | None] | None = None,
    ) -> tuple[Any, Convergence]:
        """Returns the vector u, and how far the solve has converged."""

    def error(self, u: Any) -> Distance | None:
        """From a vector to the exact solution; None if there is none."""

class Node:
    """The value of a Lazy, which is C++'s lazy array."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def type(self) -> str: ...
    @property
    def is_weak(self) -> bool: ...
    @staticmethod
    def whole(arg: int, /) -> Node: ...
    @staticmethod
    def real(arg: float, /) -> Node: ...
    @staticmethod
    def arange(arg: int, /) -> Node: ...
    @staticmethod
    def constant(arg: Any, /) -> Node: ...
    @staticmethod
    def borrowed(arg: Any, /) -> Node: ...
    def index(self, arg: tuple[Any, ...], /) -> Node: ...
    def set(self, arg0: tuple[Any, ...], arg1: Node, /) -> Node: ...
    def add(self, arg0: tuple[Any, ...], arg1: Node, /) -> Node: ...
    def reshape(self, arg: Sequence[int], /) -> Node: ...
    def transpose(self, arg: Sequence[int], /) -> Node: ...
    def broadcast_to(self, arg: Sequence[int], /) -> Node: ...
    def roll(self, arg0: int, arg1: int, /) -> Node: ...
    @staticmethod
    def stack(arg0: Sequence[Node], arg1: int, /) -> Node: ...
    @staticmethod
    def concatenate(arg0: Sequence[Node], arg1: int, /) -> Node: ...
    def astype(self, arg: Any, /) -> Node: ...
    @staticmethod
    def pointwise(arg0: str, arg1: Sequence[Node], /) -> Node: ...
    @staticmethod
    def einsum(arg0: str, arg1: Sequence[Node], /) -> Node: ...
    def matmul(self, arg: Node, /) -> Node: ...
    def argmax(self, arg: int, /) -> Node: ...
    def argmin(self, arg: int, /) -> Node: ...
    def cumsum(self, arg: int, /) -> Node: ...
    def cumprod(self, arg: int, /) -> Node: ...
    def sum(self, arg: Sequence[int], /) -> Node: ...
    def mean(self, arg: Sequence[int], /) -> Node: ...
    def amax(self, arg: Sequence[int], /) -> Node: ...
    def amin(self, arg: Sequence[int], /) -> Node: ...
    def prod(self, arg: Sequence[int], /) -> Node: ...
    def any(self, arg: Sequence[int], /) -> Node: ...
    def all(self, arg: Sequence[int], /) -> Node: ...

class NodeHalo:
    """What lies behind LazyHalo."""

    def __init__(
        self, arg0: Communicator, arg1: Sequence[int], arg2: Sequence[tuple[int, int]], /
    ) -> None: ...
    def ghosts_of(self, arg: Node, /) -> Node: ...
    def extended(self, arg: Node, /) -> Node: ...

def signature_of(
    positional: tuple[Any, ...], named: dict[str, Any], static: set[int | str]
) -> tuple[Any, list[Any]]:
    """
    A key for the trace that a call needs, and the call's arrays and numbers.
    """

def input_like(leaf: Any | None) -> Node | None:
    """None for a value that is static."""

def kernel_of(
    inputs: Sequence[Node], results: Sequence[Node], numbers_vary: bool
) -> tuple[str, Kernel, list[Any]]:
    """
    The text, its kernel, and the arguments that come between the inputs and the results.
    """

class Steps:
    """Within `with`, collects the collectives that this thread traces."""

    def __init__(self) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *args: Any) -> None: ...

class Stages:
    """Kernels with collectives between them."""

    def __call__(self, *args: Any) -> Any: ...

def stages_of(
    inputs: Sequence[Node],
    results: Sequence[Node],
    steps: Steps | None,
    numbers_vary: bool,
    device: Device | None,
) -> Stages | None:
    """None if there is no collective."""

def digest_of(array: Any) -> bytes: ...
def still_hold(guards: list[Any]) -> bool:
    """Each is a function, its arguments, and what it once gave."""

def is_array(value: Any | None) -> bool: ...
def is_mutable(array: Any) -> bool: ...
def box_of_tetrahedra(
    arg0: Sequence[int], arg1: Sequence[bool], arg2: Sequence[float], /
) -> tuple[Any, Any]: ...
def part_of_box(
    arg0: Communicator, arg1: Sequence[int], arg2: Sequence[bool], arg3: Sequence[float], /
) -> tuple[Any, Any, Any]: ...
def part_from_pieces(arg0: Communicator, arg1: Any, arg2: Any, /) -> tuple[Any, Any, Any]: ...
def part_of_tetrahedra(arg0: Communicator, arg1: Any, arg2: Any, /) -> tuple[Any, Any, Any]: ...
def runge_kutta(arg0: Callable[[Node], Node], arg1: Node, arg2: Node, /) -> Node: ...

class NodalDG:
    """What lies behind fem.Discretisation."""

    def __init__(self, arg0: Any, arg1: Any, arg2: Any, arg3: int, arg4: Communicator, /) -> None: ...
    def names(self) -> list[str]: ...
    def array(self, arg: str, /) -> Any: ...
    def inner(self, arg: Node, /) -> Node: ...
    def outer(self, arg: Node, /) -> Node: ...
    def exchange(self, arg: Node, /) -> Node: ...
    def normal(self) -> Node: ...
    def at_walls(self, arg0: Node, arg1: Node, /) -> Node: ...
    def gradient(self, arg: Node, /) -> Node: ...
    def divergence(self, arg: Node, /) -> Node: ...
    def weak_divergence(self, arg0: Node, arg1: Node, /) -> Node: ...
    def lift(self, arg: Node, /) -> Node: ...
    def lift_along_normal(self, arg: Node, /) -> Node: ...
    def integral(self, arg0: Node, arg1: Node, /) -> Node: ...
    def waves(self, arg: Node, /) -> Node: ...
    def euler(self, arg0: Sequence[float], arg1: Node, /) -> Node: ...
    def navier_stokes(self, arg0: Sequence[float], arg1: Node, /) -> Node: ...

class MixedMesh:
    """A mesh with cells of any shapes."""

    def __init__(self, mesh: Mesh) -> None:
        """
        Of order 2 if anything is curved. Periodic facets are no longer joined.
        """

    def __len__(self) -> int: ...
    @property
    def dimension(self) -> int: ...
    @property
    def cell_names(self) -> dict[int, str]:
        """Of the labels that have a name."""

    @property
    def facet_names(self) -> dict[int, str]: ...

def read_mixed_mesh(file: str | os.PathLike[str]) -> MixedMesh:
    """
    Reads a Gmsh file with cells of any shapes, or whatever else read_mesh does.
    """

def box_of(shape: str, bricks: Sequence[int], distortion: str = "none") -> MixedMesh:
    """
    The unit square or cube, cut into bricks of cells of one shape, or mixed.
    The distortion is none, vertices or curved.
    """

max_quadrature_degree: int = 127

class QuadratureRule:
    def __init__(self, arg0: str, arg1: Any, arg2: Sequence[float], /) -> None: ...

class LagrangeElement:
    def __init__(self, arg0: str, arg1: int, arg2: Any, /) -> None: ...
    @property
    def shape(self) -> str: ...
    @property
    def degree(self) -> int: ...

class LagrangeMesh:
    """What lies behind forms.Mesh."""

    @overload
    def __init__(self, arg: MixedMesh, /) -> None: ...
    @overload
    def __init__(self, arg0: LagrangeElement, arg1: Any, arg2: Any, /) -> None: ...
    def with_labels(
        self, of_cells: object | None, facets: object | None, of_facets: object | None
    ) -> LagrangeMesh: ...
    def sorted_for_locality(self) -> LagrangeMesh: ...
    @property
    def element(self) -> LagrangeElement: ...
    @property
    def coordinates(self) -> Any: ...
    @property
    def cells(self) -> Any: ...
    @property
    def cell_labels(self) -> Any: ...
    @property
    def facet_labels(self) -> Any: ...
    @property
    def facet_names(self) -> dict[int, str]: ...
    def exterior_facets(self, arg: Sequence[int], /) -> Any: ...
    def interior_facets(self, arg: Sequence[int], /) -> Any: ...
    def write_vtu(
        self, arg0: str | os.PathLike[str], arg1: Sequence[tuple[str, LagrangeSpace, Any]], /
    ) -> None: ...

class LagrangeSpace:
    """What lies behind forms.FunctionSpace."""

    def __init__(self, arg0: LagrangeMesh, arg1: LagrangeElement, arg2: bool, /) -> None: ...
    @staticmethod
    def from_dofs(
        mesh: LagrangeMesh, element: LagrangeElement, dofs: Any, size: int | None
    ) -> LagrangeSpace: ...
    @property
    def size(self) -> int: ...
    @property
    def dofs(self) -> Any: ...
    def coordinates(self) -> Any: ...
    def boundary_dofs(self, arg: Sequence[int], /) -> Any: ...

class ModalBasis:
    """Nektar++'s modified basis on one shape, with its points and weights."""

    def __init__(self, shape: str, modes: int, points: int = 0) -> None: ...
    def __len__(self) -> int: ...
    @property
    def shape(self) -> str: ...
    @property
    def modes(self) -> int:
        """Along an edge."""

    @property
    def indices(self) -> Any:
        """A row p, q, r for each mode."""

    @property
    def points(self) -> Any:
        """A row for each, in the reference cell."""

    @property
    def weights(self) -> Any: ...
    def values(self, points: Sequence[Sequence[float]] | None = None) -> Any:
        """
        Entry [m, i] is mode m at point i: of the basis, or of these in the reference cell.
        """

class ExpansionGroup:
    """The cells of one shape in an Expansion."""

    @property
    def basis(self) -> ModalBasis: ...
    @property
    def cells(self) -> int: ...
    @property
    def is_deformed(self) -> bool: ...
    @property
    def coefficients(self) -> slice:
        """Where it lies in a field of coefficients."""

    @property
    def points(self) -> slice:
        """Where it lies in a field of values."""

class Expansion:
    """A modal basis on every cell of a mixed mesh."""

    def __init__(self, mesh: MixedMesh, modes: int, points: int = 0) -> None: ...
    @property
    def mesh(self) -> MixedMesh: ...
    @property
    def groups(self) -> list[ExpansionGroup]: ...
    @property
    def coefficient_count(self) -> int: ...
    @property
    def point_count(self) -> int: ...
    def coordinates(self) -> Any:
        """Where the points lie: [dimension, point_count]."""

    def weights(self) -> Any:
        """The weights of quadrature times the Jacobian."""

def separate_regular(mesh: MixedMesh) -> MixedMesh:
    """
    Splits each group into its affine cells and the others, since operators are faster on the former.
    """

class ShapeGraph:
    """One call of a ShapeOperator, recorded as a task graph."""

    def run(self) -> None:
        """Reads and writes the arrays that were recorded."""

class ShapeOperator:
    """
    BwdTrans, IProductWRTBase, PhysDeriv, IProductWRTDerivBase, Mass or Helmholtz on an Expansion.
    """

    def __init__(
        self,
        expansion: Expansion,
        operation: str,
        device: Device | str | None = None,
        *,
        lambda_: float = 0.0,
        diffusivity: Any | None = None,
        reaction: Any | None = None,
        method: str | None = None,
    ) -> None: ...
    @property
    def device(self) -> Device: ...
    @property
    def methods(self) -> list[str]:
        """For each group, factorised or dense."""

    def with_lambda(self, lambda_: float) -> ShapeOperator:
        """Shares the factors and the code."""

    def __call__(self, u: Any, out: Any | None = None) -> Any: ...
    def graph(self, u: Any, out: Any) -> ShapeGraph:
        """
        Records that call. On an NVIDIA GPU, all groups then run in one launch.
        """

    def tune(
        self, *, budget: float = 20.0, progress: Callable[[TuneProgress], bool | None] | None = None
    ) -> list[dict[str, float]]:
        """
        Tunes both methods, and takes and stores the faster. Gives their seconds for each group.
        """

class FormTask(enum.Enum):
    residual = 0

    action = 1

    diagonal = 2

class Integral:
    def __init__(
        self,
        arg0: Sequence[tuple[str, Sequence[int], float]],
        arg1: Sequence[Sequence[int]],
        arg2: int,
        arg3: int,
        arg4: Sequence[int],
        arg5: QuadratureRule,
        /,
    ) -> None: ...

class WeakForm:
    """What lies behind the result of from_ufl."""

    def __init__(
        self,
        mesh: LagrangeMesh,
        test: tuple[LagrangeSpace, int] | None,
        unknown: tuple[LagrangeSpace, int] | None,
        coefficients: Sequence[tuple[str, tuple[LagrangeSpace, int]]],
        constants: int,
        integrals: Sequence[Integral],
        dirichlet: Any,
        atomics: bool,
    ) -> None: ...
    def run(
        self,
        task: FormTask,
        x: object | None,
        coefficients: list[Any],
        constants: Sequence[float],
        out: object | None,
        shape: object,
        device: Device | str | None,
    ) -> Any: ...
    def source(self, arg0: FormTask, arg1: Device | str, /) -> str: ...
