"""Scalar arithmetic as a list of steps, and the factors of a test function in it."""

from collections.abc import Iterable

#: A name, the earlier steps that it applies to, and a number. A leaf has a side, a field and an entry.
Step = tuple[str, tuple[int, ...], float]

TEST_LEAVES = ("test value", "test gradient")


class Steps:
    """Each distinct step occurs once, and is known by its place."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._places: dict[Step, int] = {}
        self._leaves: set[int] = set()
        self._tested: set[int] = set()
        self.zero, self.one = self.number(0), self.number(1)

    def _place_of(self, step: Step) -> int:
        place = self._places.setdefault(step, len(self.steps))
        if place == len(self.steps):
            self.steps.append(step)
        return place

    def number(self, value: float) -> int:
        return self._place_of(("number", (), float(value)))

    def leaf(self, name: str, side: int, field: int, entry: int) -> int:
        place = self._place_of((name, (side, field, entry), 0))
        self._leaves.add(place)
        if name in TEST_LEAVES:
            self._tested.add(place)
        return place

    def apply(self, name: str, *operands: int) -> int:
        """The operation that NumPy knows by this name."""
        if name in ("add", "multiply"):
            low, high = operands = tuple(sorted(operands))
            if low == self.zero:
                return high if name == "add" else low
            if low == self.one and name == "multiply":
                return high
        if name == "divide" and operands[0] == self.zero:
            return self.zero
        if name == "where" and self._tested.intersection(operands):
            return self._select_factors(*operands)
        place = self._place_of((name, operands, 0))
        if self._tested.intersection(operands):
            self._tested.add(place)
        return place

    def sum(self, terms: Iterable[int]) -> int:
        total = self.zero
        for term in terms:
            total = self.apply("add", total, term)
        return total

    def _select_factors(self, condition: int, yes: int, no: int) -> int:
        """The choice goes round each whole factor, so that a NaN in the other arm stays there."""
        arms = self.factors(yes), self.factors(no)
        chosen = {
            leaf: self.apply("where", condition, *(arm.get(leaf, self.zero) for arm in arms))
            for leaf in arms[0] | arms[1]
        }
        return self.sum(self.apply("multiply", leaf, factor) for leaf, factor in chosen.items())

    def factors(self, result: int) -> dict[int, int]:
        """What multiplies each leaf of the test function, in which the result is linear. One backward sweep
        finds them all, at about the cost of the result itself."""
        terms = {result: [self.one]}
        found = {}
        for place in range(result, -1, -1):
            if place not in terms or place not in self._tested:
                continue
            factor = self.sum(terms[place])
            name, operands, _ = self.steps[place]
            if place in self._leaves:
                found[place] = factor
                continue
            for own, other in (operands, operands[::-1]):
                if own in self._tested:
                    terms.setdefault(own, []).append(
                        factor if name == "add" else self.apply(name, factor, other)
                    )
        return found

    def needed_for(self, results: list[list[int]]) -> tuple[list[Step], list[list[int]]]:
        """Only the steps that these results need, and the results' places among them."""
        needed = {place for group in results for place in group}
        for place in reversed(range(len(self.steps))):
            if place in needed and place not in self._leaves:
                needed.update(self.steps[place][1])
        new = {place: rank for rank, place in enumerate(sorted(needed))}
        kept = []
        for place in new:
            name, operands, number = self.steps[place]
            kept.append(
                (name, operands if place in self._leaves else tuple(new[k] for k in operands), number)
            )
        return kept, [[new[place] for place in group] for group in results]
