"""Derives the constants of the elementary functions. Needs mpmath.

python tools/math_constants.py > compiler/src/math/constants.rs && cargo fmt
"""

from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 300
Curve = Callable[[mpf], mpf]
NODES = 120
REWEIGHTINGS = 12


def rounded(value: mpf, bits: int, rounding: str = "n") -> mpf:
    return mp.fadd(value, 0, prec=bits, rounding=rounding)


def split(value: mpf, *widths: int) -> list[mpf]:
    """Parts of `value` with so many bits each. All are positive, so that taking none of each from -0 leaves -0."""
    parts: list[mpf] = []
    for bits in widths:
        parts.append(rounded(value - sum(parts), bits, "d"))
    return parts


def least_squares(rows: list[list[mpf]], goals: list[mpf], weights: list[mpf]) -> list[mpf]:
    columns = list(zip(*rows))
    weighted = [[weight * entry for weight, entry in zip(weights, column)] for column in columns]
    gram = mp.matrix([[mp.fdot(left, right) for right in columns] for left in weighted])
    return list(mp.lu_solve(gram, [mp.fdot(left, goals) for left in weighted]))


@dataclass
class Fit:
    """A polynomial that starts with `fixed` and approaches `curve - less`, with errors measured against `scale`."""

    name: str
    doc: str
    curve: Curve
    interval: tuple[mpf, mpf]
    fixed: list[mpf]
    terms: dict[int, int]
    scale: Curve | None = None
    less: Callable[[mpf, int], mpf] | None = None

    def solve(self, bits: int) -> tuple[list[mpf], mpf]:
        """Lawson's reweighting nears the minimax fit. Each term then makes up for the rounding of earlier ones."""
        low, high = self.interval
        nodes = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / (2 * NODES)) ** 2 for i in range(NODES)]
        scale = self.scale or self.curve
        rows = [[x**power / scale(x) for power in range(self.terms[bits])] for x in nodes]
        goals = [(self.curve(x) - (self.less(x, bits) if self.less else 0)) / scale(x) for x in nodes]
        weights = [mpf(1)] * NODES

        def errors(known: list[mpf]) -> list[mpf]:
            return [goal - mp.fdot(row, known) for row, goal in zip(rows, goals)]

        def rest(known: list[mpf]) -> list[mpf]:
            return least_squares([row[len(known) :] for row in rows], errors(known), weights)

        known = [rounded(value, bits) for value in self.fixed]
        for _ in range(REWEIGHTINGS):
            weights = [weight * abs(error) for weight, error in zip(weights, errors(known + rest(known)))]
        while len(known) < self.terms[bits]:
            known.append(rounded(rest(known)[0], bits))
        return known, max(map(abs, errors(known)))


def of_square(curve: Curve) -> Curve:
    return lambda square: curve(mp.sqrt(square))


def sine_headroom(square: mpf, bits: int) -> mpf:
    """Lowers the crest, so that rounding does not lift it above one. With more than this, cos(0) falls below one."""
    return mp.ldexp(0.21, -bits) * (square / (PI / 2) ** 2) ** 2 / (PI / 2)


def log_ratio(u: mpf) -> mpf:
    return 2 * mp.atanh(u / 2) / u


# The intervals have a margin, since a quotient that is rounded to a whole number is itself inexact.
MARGIN = mpf("1.005")
PI, LN2 = mp.pi, mp.ln2
LOG_SQUARES = (0, (2 * (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2)

# fmt: off
FITS = [
    Fit("sin", "`sin(r) / r` in `r²`, for `|r| ≤ π/2`", of_square(mp.sinc),
        (0, (MARGIN * PI / 2) ** 2), [1], {24: 5, 53: 9}, less=sine_headroom),
    Fit("cot", "`r / tan(r)` in `r²`, for `|r| ≤ π/4`", of_square(lambda r: r * mp.cot(r)),
        (0, (MARGIN**2 * PI / 4) ** 2), [1], {24: 5, 53: 10}),
    Fit("coth", "`r coth(r) / 2` in `r²`, for `|r| ≤ ln(2)/4`", of_square(lambda r: r * mp.coth(r) / 2),
        (0, (MARGIN * LN2 / 4) ** 2), [0.5], {24: 3, 53: 6}),
    Fit("asin", "`asin(x) / x` in `x²`, for `|x| ≤ 1/2`", of_square(lambda x: mp.asin(x) / x),
        (0, 0.25), [1], {24: 6, 53: 13}),
    Fit("acos", "`acos(x) / √(1 - x)`, for `0 ≤ x ≤ 1`", lambda x: mp.acos(x) / mp.sqrt(1 - x),
        (0, 1), [PI / 2], {24: 8, 53: 20}),
    Fit("atan", "`atan(t) / t` in `t²`, for `|t| ≤ 1`", of_square(lambda t: mp.atan(t) / t),
        (0, 1), [1], {24: 9, 53: 20}),
    Fit("exp", "`exp(r)`, for `|r| ≤ ln(2)`", mp.exp,
        (-MARGIN * LN2, MARGIN * LN2), [1], {24: 8, 53: 14}),
    Fit("exp_narrow", "`exp(r)`, for `|r| ≤ ln(2)/2`", mp.exp,
        (-MARGIN * LN2 / 2, MARGIN * LN2 / 2), [1], {24: 7, 53: 12}),
    Fit("log", "`ln(m) / u` in `u²`, where `u = 2(m - 1)/(m + 1)` and `√½ ≤ m ≤ √2`", of_square(log_ratio),
        LOG_SQUARES, [1], {24: 4, 53: 8}),
    Fit("log_tail", "`(ln(m) - u) / u³` in `u²`, less the float nearest to 1/12",
        lambda s: (of_square(log_ratio)(s) - 1) / s,
        LOG_SQUARES, [], {24: 4, 53: 8}, scale=lambda s: 1 / s, less=lambda _, bits: rounded(mpf(1) / 12, bits)),
    Fit("log_slope", "The derivative of `ln(m)` by `u`, in `u²`", lambda s: 1 / (1 - s / 4),
        LOG_SQUARES, [1], {24: 2, 53: 2}),
]
# fmt: on


def literals(values: list[mpf], bits: int) -> str:
    return ", ".join(repr(float(mp.nstr(value, 9) if bits == 24 else value)) for value in values)


def print_table(name: str, bits: int, exponent_bits: int) -> None:
    print(f"\npub const {name}: Constants = Constants {{")
    print(f"pi: [{literals(split(PI, bits, bits, bits), bits)}],")
    print(f"ln2: [{literals(split(LN2, bits - exponent_bits - 1, bits), bits)}],")
    for fit in FITS:
        coefficients, error = fit.solve(bits)
        print(f"// Error: 2^{float(mp.log(error, 2)):.1f}\n{fit.name}: &[{literals(coefficients, bits)}],")
    print("};")


if __name__ == "__main__":
    print("//! Written by `tools/math_constants.py`. A polynomial lists its lowest power first.\n")
    print('#![expect(clippy::approx_constant, reason = "fitted values lie near well-known ones")]\n')
    print("pub struct Constants {")
    print("/// Parts that add up to π.\npub pi: [f64; 3],")
    print("/// Parts that add up to ln(2). The first is so short that any exponent times it is exact.")
    print("pub ln2: [f64; 2],")
    for fit in FITS:
        print(f"/// {fit.doc}.\npub {fit.name}: &'static [f64],")
    print("}")
    print_table("SINGLE", 24, 8)
    print_table("DOUBLE", 53, 11)
