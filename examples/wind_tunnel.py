"""Wind past a cylinder, by the lattice Boltzmann method, drawn in the terminal.

The wake starts out symmetric, begins to wobble, and ends as a street of vortices that turn in alternate
directions. Run it with `fajin run examples/wind_tunnel.py`, and add `-- STEPS` to choose how long.
"""

import sys

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

HEIGHT, WIDTH = 80, 312
RADIUS = 7
CENTRE = tm.vec2(48, HEIGHT / 2 + 1.3)  # Off the axis, so that the wake need not wait for rounding to tip it.
WIND = 0.1
REYNOLDS = 150
RELAXATION = 1 / (3 * WIND * 2 * RADIUS / REYNOLDS + 0.5)

# Each cell holds nine populations of particles: one at rest, and one moving to each neighbour.
DIRECTIONS = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
WEIGHTS = [4 / 9 / 4 ** (abs(dx) + abs(dy)) for dx, dy in DIRECTIONS]

front = ti.Vector.field(9, ti.f32, shape=(HEIGHT, WIDTH), layout=ti.Layout.SOA)
back = ti.Vector.field(9, ti.f32, shape=(HEIGHT, WIDTH), layout=ti.Layout.SOA)

ROWS, COLUMNS = 13, 78
SHADES = "@%=- .:oO#"  # From clockwise through still to anticlockwise, then the cylinder.
picture = ti.field(ti.i32, shape=(ROWS, COLUMNS))

Populations = ti.types.vector(9, ti.f32)


@ti.func
def is_solid(y: int, x: int) -> bool:
    return (tm.vec2(x, y) - CENTRE).norm_sqr() < RADIUS**2


@ti.func
def velocity(cell: Populations) -> tm.vec2:
    return sum(cell[k] * tm.vec2(direction) for k, direction in enumerate(DIRECTIONS)) / cell.sum()


@ti.func
def equilibrium(density: float, flow: tm.vec2) -> Populations:
    along = Populations([3 * flow.dot(tm.vec2(direction)) for direction in DIRECTIONS])
    return density * Populations(WEIGHTS) * (1 + along + 0.5 * along * along - 1.5 * flow.norm_sqr())


@ti.kernel
def start() -> None:
    """The outermost cells keep this state for ever, and so drive the wind."""
    for y, x in front:
        front[y, x] = back[y, x] = equilibrium(1, tm.vec2(WIND, 0))


@ti.kernel
def advance(old: ti.template(), new: ti.template()) -> None:
    for y, x in ti.ndrange((1, HEIGHT - 1), (1, WIDTH - 1)):
        cell = Populations([old[y - dy, x - dx][k] for k, (dx, dy) in enumerate(DIRECTIONS)])
        relaxed = cell + RELAXATION * (equilibrium(cell.sum(), velocity(cell)) - cell)
        # The cylinder sends each population back the way it came.
        new[y, x] = ti.select(is_solid(y, x), cell[::-1], relaxed)


@ti.kernel
def draw() -> None:
    for row, column in picture:
        y, x = int((row + 0.5) * HEIGHT / ROWS), int((column + 0.5) * WIDTH / COLUMNS)
        spin = velocity(front[y, x + 1]).y - velocity(front[y, x - 1]).y
        spin -= velocity(front[y + 1, x]).x - velocity(front[y - 1, x]).x
        shade = tm.clamp(ti.round(18 * spin / WIND, int), -4, 4) + 4
        picture[row, column] = len(SHADES) - 1 if is_solid(y, x) else shade


def main(steps: int, frames: int = 3) -> None:
    pairs = steps // frames // 2
    start()
    for frame in range(1, frames + 1):
        for _ in range(pairs):
            advance(front, back)
            advance(back, front)
        draw()
        print(f" step {2 * pairs * frame} ".center(COLUMNS, "-"))
        for row in range(ROWS):
            print("".join(SHADES[picture[row, column]] for column in range(COLUMNS)).rstrip())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 6000)
