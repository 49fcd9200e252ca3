"""Determinants and inverses of any size. Each has one outermost loop, which its caller makes serial.

No loop over the pivots is static, so the code grows only as the matrix does. The compiler unrolls those that are short.
"""

from typing import Any


@pyfunc
def pivot_of(column: Any, first: int) -> int:
    """The row, from `first` on, of the entry that is largest in magnitude."""
    best, largest = first, abs(column[first])
    for row in static(range(1, column.n)):
        is_larger = (row > first) & (abs(column[row]) > largest)
        best, largest = (row, abs(column[row])) if is_larger else (best, largest)
    return best


@pyfunc
def determinant(a: Any, product: Any) -> Any:
    """Gaussian elimination with partial pivoting. `product` starts as one."""
    for step in range(a.n):
        best = pivot_of(a[:, step], step)
        row = a[best, :]
        a[best, :] = a[step, :]
        pivot = row[step]
        product = product * (pivot if best == step else -pivot)
        # Rows that are done with must not grow without bound.
        a[step, :] = 0
        a = a - (a[:, step] / (pivot + (pivot == 0))).outer_product(row)
    return product + 0


@pyfunc
def solve(a: Any, b: Any) -> Any:
    """Gauss-Jordan elimination with partial pivoting, for a matrix `b`."""
    for step in range(a.n):
        best = pivot_of(a[:, step], step)
        left, right = a[best, :], b[best, :]
        a[best, :], b[best, :] = a[step, :], b[step, :]
        left, right, factors = left / left[step], right / left[step], a[:, step]
        a, b = a - factors.outer_product(left), b - factors.outer_product(right)
        a[step, :], b[step, :] = left, right
    return b


@pyfunc
def integer_determinant(a: Any) -> Any:
    """Bird's method, which never divides, and so is exact wherever the result fits the type."""
    x, below = a * 1, a[0, 0] * 0
    for step in range((a.n - 1) * a.n):
        at = a.n - 1 - step % a.n
        row, below = x[at, :], below * (at < a.n - 1)
        diagonal = row[at]
        for column in static(range(a.n)):
            row[column] = row[column] if column > at else -below * (column == at)
        x[at, :], below = row @ a, below + diagonal
    return x[0, 0] if a.n % 2 else -x[0, 0]
