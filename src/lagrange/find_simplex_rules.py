"""Finds symmetric quadrature rules with few points, and prints simplex_rules.inc.

A rule starts with as many orbits as it has equations. Orbits are then dropped, or moved onto
a plane of symmetry, for as long as Newton's method restores exactness. Weights and barycentric
coordinates are held as logarithms, so that they stay positive. It takes about two minutes.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

Reals = NDArray[Any]
DEGREES = {2: [2, 4, 5, *range(6, 29, 2)], 3: [2, 5, *range(6, 21, 2)]}


class Rule(NamedTuple):
    """A row for each orbit. Coordinates with the same group are equal."""

    groups: NDArray[np.int64]
    logarithms: Reals  # of the orbit's weight, and then of its coordinates, up to a factor

    def places(self) -> Reals:
        places: Reals = np.exp(self.logarithms[:, 1:])
        return np.asarray(places / places.sum(axis=1, keepdims=True))

    def sizes(self) -> list[int]:
        return [
            math.factorial(len(row)) // math.prod(map(math.factorial, np.bincount(row)))
            for row in self.groups
        ]


def jacobi(degree: int, alphas: Reals, low: Reals, high: Reals) -> Reals:
    """[degree, alpha, place]: P(alpha, 0) from `low` to `high`, times a power of their sum."""
    a, x, total = alphas[:, None], high - low, high + low
    rows = [np.ones_like(a * x), ((a + 2) * x + a * total) / 2]
    for n in range(2, degree + 1):
        s = 2 * n + a
        first = (s - 1) * (s * (s - 2) * x + a * a * total) * rows[-1]
        second = 2 * (n + a - 1) * (n - 1) * s * total**2 * rows[-2]
        rows.append((first - second) / (2 * n * (n + a) * (s - 2)))
    return np.array(rows)


class Basis:
    """The symmetric polynomials up to a degree: orthonormal combinations of Dubiner's."""

    def __init__(self, dimension: int, degree: int) -> None:
        # These are even under a swap of two coordinates, which with a cycle gives all symmetries.
        indices = itertools.product(range(degree + 1), repeat=dimension)
        self.indices = np.array([i for i in indices if sum(i) <= degree and i[0] % 2 == 0])
        self.degree = degree
        places = np.random.default_rng(0).dirichlet([0.7] * (dimension + 1), 2000)
        changes = self.dubiner(places) - self.dubiner(np.roll(places, 1, axis=1))
        blocks = []
        for level in range(degree + 1):
            own = self.indices.sum(axis=1) == level
            left, sizes, _ = np.linalg.svd(changes[own], full_matrices=False)
            blocks.append(left[:, sizes < 1e-6].T @ np.eye(len(own))[own])
        self.mix = np.vstack([np.abs(blocks[0]), *blocks[1:]])
        self.moments = np.eye(len(self.mix))[0]

    def dubiner(self, places: Reals) -> Reals:
        rows, before = np.ones((1, 1)), np.zeros(len(self.indices), int)
        for axis, index in enumerate(self.indices.T):
            low, high = places[:, : axis + 1].sum(axis=1), places[:, axis + 1]
            factors = jacobi(self.degree, 2.0 * np.arange(self.degree + 1) + axis, low, high)
            scale = np.sqrt(2 * (before + index) / (axis + 1) + 1)
            rows, before = rows * factors[index, before] * scale[:, None], before + index
        return rows

    def at(self, places: Reals) -> Reals:
        return np.asarray(self.mix @ self.dubiner(places))

    def with_slopes(self, places: Reals) -> Reals:
        """[polynomial, place, its value and then its slopes], by complex steps."""
        count, corners = places.shape
        rows = self.dubiner((places[:, None] + 1e-30j * np.eye(corners)).reshape(-1, corners))
        rows = rows.reshape(-1, count, corners)
        return np.tensordot(self.mix, np.dstack([rows[..., 0].real, rows.imag * 1e30]), 1)

    def linearised(self, rule: Rule) -> tuple[Reals, Reals]:
        """The errors of the moments, and their slopes along the logarithms."""
        places = rule.places()
        rows = self.with_slopes(places) * np.exp(rule.logarithms[:, :1])
        slopes = places * (rows[..., 1:] - (rows[..., 1:] * places).sum(axis=2, keepdims=True))
        alike = rule.groups[:, :, None] == rule.groups[:, None, :]
        rows[..., 1:] = np.einsum("koi,oij->koj", slopes, alike / alike.sum(axis=1, keepdims=True))
        errors = rows[..., 0].sum(axis=1) - self.moments
        return errors, rows.reshape(len(rows), -1)


def moved(rule: Rule, errors: Reals, slopes: Reals, damping: float) -> Rule:
    step = slopes.T @ np.linalg.solve(slopes @ slopes.T + damping * np.eye(len(errors)), errors)
    step = step.reshape(rule.logarithms.shape) / max(1, abs(step).max())
    return Rule(rule.groups, rule.logarithms - step)


def solved(basis: Basis, rule: Rule) -> Rule | None:
    """Levenberg and Marquardt's method, which gives up when it stalls."""
    errors, slopes = basis.linearised(rule)
    history, caution = [float(np.linalg.norm(errors))], 0.1
    while history[-1] > 1e-10:
        if len(history) > 8 and history[-1] > 0.7 * history[-9]:
            return None
        trial = moved(rule, errors, slopes, caution * history[-1] ** 2 + 1e-15)
        found = basis.linearised(trial)
        is_better = np.linalg.norm(found[0]) < history[-1]
        if is_better:
            rule, (errors, slopes) = trial, found
        caution *= 0.4 if is_better else 8
        history.append(float(np.linalg.norm(errors)))
    return rule


def smaller(rule: Rule) -> Iterator[tuple[int, Rule | None]]:
    """An orbit's number, and what may take its place: nothing, or a more symmetric one."""
    for orbit, (groups, logarithms) in enumerate(zip(*rule, strict=True)):
        yield orbit, None
        for a, b in itertools.combinations(np.unique(groups), 2):
            joined, mean = np.where(groups == b, a, groups), logarithms.copy()
            mean[1:][joined == a] = np.log(np.exp(mean[1:][joined == a]).mean())
            yield orbit, Rule(joined[None], mean[None])


def joined_rules(rules: list[Rule]) -> Rule:
    return Rule(np.vstack([r.groups for r in rules]), np.vstack([r.logarithms for r in rules]))


def reduced(basis: Basis, rule: Rule, tries: int) -> Rule | None:
    """Tries the changes in the order of how far the rest must move for each point saved."""
    changes = list(smaller(rule))
    news = joined_rules([rule, *(new for _, new in changes if new)])
    terms = basis.at(news.places()) * np.exp(news.logarithms[:, 0])
    moves = np.linalg.pinv(basis.linearised(rule)[1], 1e-9) @ terms
    sizes, numbers = news.sizes(), itertools.count(len(rule.groups))

    def effort(orbit: int, number: int | None) -> float:
        move, size = (0, 0) if number is None else (moves[:, number], sizes[number])
        return float(np.linalg.norm(moves[:, orbit] - move) / (sizes[orbit] - size))

    efforts = [effort(orbit, next(numbers) if new else None) for orbit, new in changes]
    for change in np.argsort(efforts)[:tries]:
        orbit, new = changes[change]
        rest = Rule(np.delete(rule.groups, orbit, 0), np.delete(rule.logarithms, orbit, 0))
        trial = joined_rules([rest, new] if new else [rest])
        freedom = sum(len(set(groups)) for groups in trial.groups)
        if freedom >= len(basis.moments) and (found := solved(basis, trial)):
            return found
    return None


def found_from(basis: Basis, dimension: int, seed: int) -> Rule:
    count = 30 * len(basis.moments)
    places = np.random.default_rng(seed).dirichlet([0.7] * (dimension + 1), count)
    weights = nnls(basis.at(places), basis.moments, maxiter=100 * count)[0]
    kept = np.c_[weights, places][weights > 0]
    rule = Rule(np.tile(np.arange(dimension + 1), (len(kept), 1)), np.log(kept))
    while better := reduced(basis, rule, tries=12):
        rule = better
    return rule


def best_rule(dimension: int, degree: int) -> Rule:
    basis = Basis(dimension, degree)
    seeds = range(max(2, 250 // (len(basis.moments) + 5)))
    rule = min((found_from(basis, dimension, seed) for seed in seeds), key=lambda r: sum(r.sizes()))
    for _ in range(8):
        rule = moved(rule, *basis.linearised(rule), 1e-15)
    if abs(basis.linearised(rule)[0]).max() > 2e-14:
        raise ArithmeticError(f"no rule of degree {degree} in {dimension} dimensions")
    return rule


def main() -> None:
    print("// Written by find_simplex_rules.py.")
    for dimension, degrees in DEGREES.items():
        for degree in degrees:
            rule = best_rule(dimension, degree)
            print(f"// {sum(rule.sizes())} points", flush=True)
            weights = np.exp(rule.logarithms[:, 0]) / rule.sizes() / math.factorial(dimension)
            for weight, place, groups in zip(weights, rule.places(), rule.groups, strict=True):
                numbers = ", ".join(map(repr, sorted(map(float, place[groups]))))
                print(f"{{{dimension}, {degree}, {float(weight)!r}, {{{numbers}}}}},")


if __name__ == "__main__":
    main()
