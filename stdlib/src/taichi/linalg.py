"""Decompositions of small matrices. `linalg.rs` checks the arguments, and makes `float` mean the type asked for.

No path depends on the data, so a loop around one of these vectorises. Each first scales its input to a largest
entry of one, so that squares cannot overflow and what underflows is negligible.

An iteration is not differentiated, since its derivative is wrong where it has nothing to do, as for the identity. It
works on a `constant` matrix, and `differentiated_as(value, model)` gives each result its first-order change instead.
"""

from typing import Any

import taichi as ti
from taichi.math import clamp, eye, mat2, vec2, vec3

PLANES = ((0, 1), (0, 2), (1, 2))


def tiny() -> float:
    """Far below the rounding error of one, but with a square that is still a normal float."""
    return 1e-150 if is_double() else 1e-18


def sweeps() -> int:
    """How many rounds of Jacobi rotations bring a 3x3 matrix down to rounding error."""
    return 5 if is_double() else 4


def least_gap() -> float:
    """Two singular values or eigenvalues that are closer than this, for their size, count as equal."""
    return 1e-9 if is_double() else 1e-4


@ti.func
def constant(x: Any) -> Any:
    return differentiated_as(x, 0.0)


@ti.func
def scaled(a: Any) -> Any:
    scale = max(abs(a).max(), 1e-307 if ti.static(is_double()) else 2e-38)
    return a * (1.0 / scale), scale


@ti.func
def sign_of(x: Any) -> Any:
    return ti.select(x < 0.0, -1.0, 1.0)


@ti.func
def direction(x: Any, y: Any) -> Any:
    """The unit vector along (x, y), or the first axis if that is negligible."""
    square = x * x + y * y
    return ti.select(square < tiny() ** 2, vec2(1.0, 0.0), vec2(x, y) * ti.rsqrt(square))


@ti.func
def diagonal(values: Any) -> Any:
    return ti.Matrix([[values[i] if ti.static(i == j) else 0.0 for j in range(values.n)] for i in range(values.n)])


@ti.func
def symmetric_part(a: Any) -> Any:
    return 0.5 * (a + a.transpose())


@ti.func
def jacobi_turn(p: Any, q: Any, r: Any) -> Any:
    """The cosine and sine of the least rotation that makes [[p, q], [q, r]] diagonal."""
    gap = 0.5 * (p - r)
    turn = vec2(abs(gap) + ti.sqrt(gap * gap + q * q) + tiny(), sign_of(gap) * q)
    return turn * turn.norm_inv()


@ti.func
def turn_columns(m: ti.template(), i: ti.template(), j: ti.template(), turn: Any) -> None:
    for row in ti.static(range(m.n)):
        m[row, i], m[row, j] = turn.x * m[row, i] + turn.y * m[row, j], turn.x * m[row, j] - turn.y * m[row, i]


@ti.func
def swap_columns_if(wanted: Any, m: ti.template(), i: ti.template(), j: ti.template()) -> None:
    """Negates one of the two, which keeps the determinant."""
    for row in ti.static(range(m.n)):
        m[row, i], m[row, j] = ti.select(wanted, m[row, j], m[row, i]), ti.select(wanted, -m[row, i], m[row, j])


@ti.func
def symmetric_axes(a: Any) -> Any:
    """The eigenvalues of a scaled symmetric 2x2 matrix, descending, and the rotation that holds its eigenvectors."""
    middle, gap = 0.5 * (a[0, 0] + a[1, 1]), 0.5 * (a[0, 0] - a[1, 1])
    radius = ti.sqrt(gap * gap + a[0, 1] * a[0, 1])
    # The two forms are parallel, and the one chosen does not cancel.
    c, s = direction(ti.select(gap < 0.0, a[0, 1], radius + gap), ti.select(gap < 0.0, radius - gap, a[0, 1]))
    return vec2(middle + radius, middle - radius), mat2(c, -s, s, c)


@ti.func
def nearest_orthogonal(a: Any) -> Any:
    """For a scaled 2x2 matrix. It is a reflection if the determinant is negative."""
    flip = sign_of(a.determinant())
    c, s = direction(a[0, 0] + flip * a[1, 1], a[1, 0] - flip * a[0, 1])
    return mat2(c, -flip * s, s, flip * c)


@ti.func
def polar_decompose2(matrix: Any) -> Any:
    a, _ = scaled(matrix)
    r = nearest_orthogonal(a)
    return r, symmetric_part(r.transpose() @ matrix)


@ti.func
def turn_between(values: Any, i: ti.template(), j: ti.template(), coupling: Any) -> Any:
    """The angle by which a small `coupling` turns the axes of two values, and what is left of it if they are equal."""
    gap = values[j] - values[i]
    are_equal = abs(gap) <= least_gap() * abs(values).max()
    return coupling * ti.select(are_equal, 0.0, 1.0 / gap), ti.select(are_equal, coupling, 0.0)


@ti.func
def svd_with_derivative(matrix: Any, u: Any, values: Any, v: Any) -> Any:
    """Equal values have no axes of their own, so what couples them goes off the middle factor's diagonal."""
    change = u.transpose() @ matrix @ v
    u_turn, v_turn = ti.zero(u), ti.zero(v)
    for i, j in ti.static([(i, j) for i, j in PLANES if j < u.n]):
        total = values[i] + values[j]
        apart = 0.5 * (change[i, j] - change[j, i]) * ti.select(total > 0.0, 1.0 / total, 0.0)
        together, rest = turn_between(values, i, j, 0.5 * (change[i, j] + change[j, i]))
        u_turn[i, j], v_turn[i, j], change[i, j] = together + apart, together - apart, rest
        u_turn[j, i], v_turn[j, i], change[j, i] = -u_turn[i, j], -v_turn[i, j], rest
    middle = differentiated_as(diagonal(values), change)
    return differentiated_as(u, u @ u_turn), middle, differentiated_as(v, v @ v_turn)


@ti.func
def sym_eig_with_derivative(matrix: Any, values: Any, vectors: Any) -> Any:
    change = vectors.transpose() @ matrix @ vectors
    turn = ti.zero(vectors)
    for i, j in ti.static([(i, j) for i, j in PLANES if j < values.n]):
        angle, _ = turn_between(values, i, j, change[i, j])
        turn[i, j], turn[j, i] = angle, -angle
    along = ti.Vector([change[i, i] for i in range(values.n)])
    return differentiated_as(values, along), differentiated_as(vectors, vectors @ turn)


@ti.func
def svd2(matrix: Any) -> Any:
    a, scale = scaled(constant(matrix))
    r = nearest_orthogonal(a)
    values, v = symmetric_axes(r.transpose() @ a)
    return svd_with_derivative(matrix, r @ v, max(values, 0.0) * scale, v)


@ti.func
def svd3(matrix: Any) -> Any:
    """One-sided Jacobi: V turns the columns until they are orthogonal, and then U turns them onto the axes."""
    b, scale = scaled(constant(matrix))
    v = eye(3)
    # A `for` loop would be parallel at the top of a kernel.
    sweep = 0
    while sweep < sweeps():
        for i, j in ti.static(PLANES):
            turn = jacobi_turn(b[:, i].norm_sqr(), b[:, i].dot(b[:, j]), b[:, j].norm_sqr())
            turn_columns(b, i, j, turn)
            turn_columns(v, i, j, turn)
        sweep += 1
    for i, j in ti.static(PLANES):
        is_shorter = b[:, i].norm_sqr() < b[:, j].norm_sqr()
        swap_columns_if(is_shorter, b, i, j)
        swap_columns_if(is_shorter, v, i, j)
    u, rows = eye(3), b.transpose()
    for i, j in ti.static(PLANES):
        turn = direction(rows[i, i], rows[i, j])
        turn_columns(rows, i, j, turn)
        turn_columns(u, i, j, turn)
    # Rounding must not put equal values out of order.
    second = clamp(rows[1, 1], 0.0, rows[0, 0])
    return svd_with_derivative(matrix, u, vec3(rows[0, 0], second, clamp(rows[2, 2], -second, second)) * scale, v)


@ti.func
def polar_decompose3(matrix: Any) -> Any:
    u, sigma, v = svd3(matrix)
    return u @ v.transpose(), symmetric_part(v @ sigma @ v.transpose())


@ti.func
def sym_eig2(matrix: Any) -> Any:
    a, scale = scaled(constant(matrix))
    values, vectors = symmetric_axes(a)
    return sym_eig_with_derivative(mat2(matrix[0, :], matrix[0, 1], matrix[1, 1]), values * scale, vectors)


@ti.func
def sym_eig3(matrix: Any) -> Any:
    a, scale = scaled(constant(matrix))
    vectors = eye(3)
    sweep = 0
    while sweep < sweeps():
        for i, j in ti.static(PLANES):
            turn = jacobi_turn(a[i, i], a[i, j], a[j, j])
            turn_columns(vectors, i, j, turn)
            turn_columns(a, i, j, turn)
            a = a.transpose()
            turn_columns(a, i, j, turn)
            a[i, j], a[j, i] = 0.0, 0.0
        sweep += 1
    values = vec3(a[0, 0], a[1, 1], a[2, 2])
    for i, j in ti.static(PLANES):
        swap_columns_if(values[i] > values[j], vectors, i, j)
        values[i], values[j] = min(values[i], values[j]), max(values[i], values[j])
    return sym_eig_with_derivative(symmetric_part(matrix), values * scale, vectors)


@ti.func
def eig2(matrix: Any) -> Any:
    """Row k of the values is (re, im), and column k of the vectors is (re x, im x, re y, im y)."""
    a, scale = scaled(matrix)
    middle, gap = 0.5 * (a[0, 0] + a[1, 1]), 0.5 * (a[0, 0] - a[1, 1])
    discriminant = gap * gap + a[0, 1] * a[1, 0]
    root = ti.sqrt(abs(discriminant))

    # The eigenvector of a value is (value - a[1, 1], a[1, 0]). `far` is the difference that does not cancel,
    # and the other follows from their product, which is -a[0, 1] * a[1, 0].
    far = gap + sign_of(gap) * root
    of_far = direction(far, a[1, 0])
    of_near = direction(far, a[0, 1]).yx * vec2(-1.0, 1.0) * (sign_of(far) * sign_of(a[1, 0]))
    upper, lower = ti.select(gap < 0.0, of_near, of_far), ti.select(gap < 0.0, of_far, of_near)
    real_vectors = ti.Matrix([[upper.x, lower.x], [0.0, 0.0], [upper.y, lower.y], [0.0, 0.0]])

    parts, _ = scaled(vec3(gap, root, a[1, 0]))
    re, im, y = parts.normalized()
    complex_vectors = ti.Matrix([[re, re], [im, -im], [y, y], [0.0, 0.0]])

    is_real = discriminant >= 0.0
    values = ti.select(is_real, mat2(middle + root, 0.0, middle - root, 0.0), mat2(middle, root, middle, -root))
    return values * scale, ti.select(is_real, real_vectors, complex_vectors)


@ti.func
def solve(a: Any, b: Any) -> Any:
    """Gaussian elimination with partial pivoting."""
    for pivot in ti.static(range(a.n)):
        for row in ti.static(range(pivot + 1, a.n)):
            is_larger = abs(a[row, pivot]) > abs(a[pivot, pivot])
            upper, lower = a[pivot, :], a[row, :]
            a[pivot, :], a[row, :] = ti.select(is_larger, lower, upper), ti.select(is_larger, upper, lower)
            b[pivot], b[row] = ti.select(is_larger, b[row], b[pivot]), ti.select(is_larger, b[pivot], b[row])
        for row in ti.static(range(pivot + 1, a.n)):
            factor = a[row, pivot] / a[pivot, pivot]
            a[row, :] = a[row, :] - factor * a[pivot, :]
            b[row] -= factor * b[pivot]
    for row in ti.static(range(a.n - 1, -1, -1)):
        for column in ti.static(range(row + 1, a.n)):
            b[row] -= a[row, column] * b[column]
        b[row] /= a[row, row]
    return b


@ti.func
def randn() -> Any:
    """The Box-Muller transform. `1 - random()` is never zero."""
    return ti.sqrt(-2.0 * ti.log(1.0 - ti.random())) * ti.cos(2.0 * ti.math.pi * ti.random())


@ti.func
def frexp(x: Any) -> Any:
    bits_type, width, bias = ti.static((ti.i64, 52, 1022) if is_double() else (ti.i32, 23, 126))
    # A subnormal has no exponent to read until it is lifted.
    is_subnormal = abs(x) < 2.0**-bias
    bits = ti.bit_cast(constant(ti.select(is_subnormal, x * 2.0**width, x)), bits_type)
    mask = bits_type((2 * bias + 3) << width)
    fraction = ti.bit_cast(bits & ~mask | bits_type(bias << width), float)
    fraction = differentiated_as(fraction, x * (fraction / constant(x)))
    exponent = ti.i32((bits & mask) >> width) - bias - ti.select(is_subnormal, width, 0)
    is_special = x == 0.0 or (bits & mask) == mask
    return ti.select(is_special, x, fraction), ti.i32(ti.select(is_special, 0, exponent))
