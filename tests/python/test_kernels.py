"""Modules, calls and their errors, on NumPy's arrays."""

import array
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import KERNELS, TEXT, ax_arguments, ax_by_numpy, integers

import ricci

AX = ricci.standard("helmholtz").laplace_stored
X = np.arange(5.0)


def test_ax_by_name_by_position_and_bound(rng: np.random.Generator) -> None:
    arguments = ax_arguments(rng)
    expected = ax_by_numpy(**arguments)
    w = AX(**arguments)
    assert type(w) is np.ndarray
    assert w.flags.writeable
    assert_array_equal(w, expected, strict=True)
    assert_array_equal(AX(*arguments.values()), expected)

    D = arguments.pop("D")
    bound = AX.bind(D=D)
    D[...] = 0
    assert bound.parameters == ["g", "h1", "u", "w"]
    assert_array_equal(bound(*arguments.values()), expected)
    assert_array_equal(bound.on("reference")(**arguments), expected)


def test_a_list_is_a_leading_axis(rng: np.random.Generator) -> None:
    arguments = ax_arguments(rng)
    factors = [factor.copy() for factor in arguments["g"]]
    assert_array_equal(AX(**arguments | {"g": factors}), ax_by_numpy(**arguments))


def test_a_table_given_with_the_call_is_never_stale(rng: np.random.Generator) -> None:
    A, x = integers(rng, 3, 3), integers(rng, 7, 3)
    for _ in range(2):
        assert_array_equal(KERNELS.matvec(A=A, x=x), x @ A.T)
        A *= 3


def test_load_takes_paths_and_kernels_are_attributes(tmp_path: Path) -> None:
    file = tmp_path / "two wörds.ric"
    file.write_bytes(b"\xef\xbb\xbf" + TEXT.replace("\n", "\r\n").encode())
    for module in (ricci.load(file), ricci.load(str(file))):
        assert_array_equal(module.axpy(2, X, X), 3 * X)
        assert {"axpy", "check"} <= set(dir(module))
        assert module.check() == []
        assert module.kernels()[0].name == module.kernel("axpy").name == "axpy"
    with pytest.raises(AttributeError, match="axpy"):
        KERNELS.missing  # noqa: B018
    with pytest.raises(FileNotFoundError, match=r"absent\.ric"):
        ricci.load(tmp_path / "absent.ric")


def test_faults_of_source_name_their_place(tmp_path: Path) -> None:
    with pytest.raises(ricci.Error, match=r"mine:1:"):
        ricci.compile("kernel k(", "mine")
    (tmp_path / "bytes.ric").write_bytes(b"kernel \xff(")
    with pytest.raises(ricci.Error, match=r"bytes\.ric:1:"):
        ricci.load(tmp_path / "bytes.ric")


def test_what_a_call_returns() -> None:
    z = np.full(5, np.nan)
    assert KERNELS.axpy(a=2, x=X, y=1, z=z) is z
    assert_array_equal(z, 2 * X + 1)
    assert_array_equal(KERNELS.axpy(a=2, x=X, y=1, z=None), z)
    assert KERNELS.add(x=X, total=z) is None
    assert_array_equal(z, 3 * X + 1)
    assert_array_equal(KERNELS.add(x=X, total=7), X + 7)

    given = np.zeros(())
    first, second, square = KERNELS.moments.dump("square")(x=X, first=given)
    assert first is given
    assert (first, second) == (10, 30)
    assert_array_equal(square, X * X)


@pytest.mark.parametrize(
    "a", [2, 2.5, True, np.float32(2.5), np.int16(3), np.True_, Fraction(1, 4), 2**63, 2**70]
)
def test_any_real_number_is_a_number(a: Any) -> None:
    assert_array_equal(KERNELS.axpy(a=a, x=X, y=0), float(a) * X)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "uint32", "uint64", "longlong"])
def test_types_come_from_arrays(dtype: str) -> None:
    x = np.arange(6, dtype=dtype).reshape(2, 3)
    assert_array_equal(KERNELS.twice(x), x + x, strict=True)


@pytest.mark.parametrize("T", ["f32", "float32", np.float32, np.dtype("float32")])
def test_types_and_sizes_may_be_given(T: Any) -> None:
    assert_array_equal(KERNELS.twice(x=1.5, T=T, M=1, N=np.int64(2)), np.float32([[3, 3]]), strict=True)


def test_any_layout_is_used_where_it_lies(rng: np.random.Generator) -> None:
    base = integers(rng, 6, 8)
    for x in (base.T, base[::-2, 1::3], np.broadcast_to(base[0], (3, 8)), base[:0]):
        canvas = np.full((x.shape[0], 2 * x.shape[1]), -99.0)
        KERNELS.twice(x, canvas[:, ::2])
        assert_array_equal(canvas[:, ::2], 2 * x)
        assert (canvas[:, 1::2] == -99).all()
    expected = 2 * base
    assert_array_equal(KERNELS.twice(base, base), expected)


def test_buffers_and_indices_from_one() -> None:
    k = ricci.one_based(array.array("i", [5, 1]))
    assert_array_equal(KERNELS.gather(x=memoryview(X), k=k), [4, 0])


def test_a_call_keeps_no_reference() -> None:
    x, z, short = X.copy(), X.copy(), np.zeros(2)
    before = [sys.getrefcount(each) for each in (x, z, short)]
    KERNELS.axpy(a=1, x=x, y=x, z=z)
    with pytest.raises(ricci.Error):
        KERNELS.axpy(a=1, x=x, y=short, z=z)
    assert [sys.getrefcount(each) for each in (x, z, short)] == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.float32(X)}, r"'x' is f32\[5\]"),
        ({"x": np.int16(X)}, "'x' holds int16"),
        ({"x": X.astype(">f8")}, "'x' holds >f8"),
        ({"x": X * 1j}, r"'x' is c128.*, but is declared f64"),
        ({"x": X.astype("datetime64[s]")}, "'x' holds datetime64"),
        ({"x": "text"}, "'x' must be an array, not str"),
        ({"x": [1.0, 2.0]}, r"'x\[0\]' must be an array, not float"),
        ({"a": 1j}, "'a' is f64, which cannot hold a complex number"),
        ({"x": None}, "no value is given for 'x'"),
        ({"w": X}, "nothing is named 'w'"),
        ({"N": X}, "'N' is a size"),
        ({"z": 0}, "'z' is an output"),
    ],
)
def test_wrong_types_and_names_are_type_errors(change: dict[str, Any], message: str) -> None:
    with pytest.raises(TypeError, match=message) as caught:
        KERNELS.axpy(**{"a": 1, "x": X, "y": X} | change)
    assert isinstance(caught.value, ricci.Error)


def test_too_many_arguments_are_type_errors() -> None:
    with pytest.raises(TypeError, match="takes 2 arguments"):
        KERNELS.add(X, X, X)
    with pytest.raises(TypeError, match="given twice"):
        KERNELS.add(X, x=X)


LONG = np.zeros(6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": LONG}, r"'y' is f64\[6\]"),
        ({"y": X[None]}, r"'y' is f64\[1,5\]"),
        ({"N": -1}, "cannot be -1"),
        ({"z": np.frombuffer(bytes(40))}, "read-only"),
        ({"x": LONG[:5], "z": LONG[1:]}, "overlaps"),
        ({"x": np.zeros(5, "f8,i4")["f0"]}, "stride of 12 bytes"),
        ({"x": np.frombuffer(bytes(41), offset=1)}, "not aligned"),
        ({"x": []}, "'x': a stack needs"),
        ({"x": np.zeros([1] * 13)}, "at most 12 axes"),
    ],
)
def test_wrong_values_are_value_errors(change: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message) as caught:
        KERNELS.axpy(**{"a": 1, "x": X, "y": X} | change)
    assert type(caught.value) is ricci.Error


def test_a_stray_index_and_a_nan_are_named() -> None:
    with pytest.raises(ricci.Error, match="out of range: it is 5"):
        KERNELS.gather(X, np.int32([5]))
    with pytest.raises(ricci.Error, match="NaN"):
        KERNELS.axpy.check_nan(a=np.inf, x=X, y=0)
    assert_array_equal(KERNELS.axpy.check_nan(a=2, x=X, y=0), 2 * X)


def test_devices() -> None:
    cpu = ricci.Device("cpu")
    assert {cpu, ricci.Device("cpu")} == {cpu} != {ricci.Device("reference")}
    assert cpu in ricci.Device.all()
    assert ricci.Device("cpu", threads=3).threads == 3
    with pytest.raises(ricci.Error, match="abacus"):
        KERNELS.axpy.on("abacus")
    with pytest.raises(ricci.Error, match="'y' is on reference, but 'x' is on sim"):
        KERNELS.axpy(a=1, x=ricci.Array(X, "sim"), y=ricci.Array(X, "reference"))


def test_emit_and_pinned_schedules(rng: np.random.Generator) -> None:
    assert "__global__" in AX.emit("cuda:sm_90", n=4)
    schedule = KERNELS.axpy.emit(stage="schedule", a=2, x=X, y=X)
    assert_array_equal(KERNELS.axpy.with_schedule(schedule)(2, X, X), 3 * X)
    arguments = ax_arguments(rng)
    assert_array_equal(AX.with_recipe("elements=2").on("sim")(**arguments), ax_by_numpy(**arguments))
    with pytest.raises(ricci.Error, match="no stage 'binary'"):
        AX.emit("cpu", stage="binary", n=4)


def test_names_of_options_stay_free_for_parameters() -> None:
    kernel = ricci.compile("kernel k<stage>(in target: f64[stage], out y: f64[stage]) { y = target }").k
    assert "37" in kernel.emit("cpu", stage="graph", arguments={"stage": 37})
    assert_array_equal(kernel.on("reference")(target=X), X)


def test_explain_counts_bytes_without_the_device() -> None:
    explanation = AX.explain("cuda:sm_90", n=4, E=1000)
    assert explanation.sizes == {"n": 4, "E": 1000}
    assert explanation.cost.bytes == explanation.launches[0].cost.bytes == 9 * 8 * 1000 * 4**3
    assert explanation.bound_seconds == explanation.cost.bytes / explanation.limits.bytes_per_second
    assert explanation.seconds is None
    assert "laplace_stored" in str(explanation)
    assert "<svg" in explanation.html()
