"""A curtain of stiff springs in the wind, at one implicit step for each frame. Hold the mouse to draw it aside.

Each step solves `(M + h² K) v' = M v + h f` for the new velocities, where `K` is how the forces change with position.
"""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIDE, STEP = 25, 1 / 60
STIFFNESS, HOOK_STIFFNESS, DRAG = 2e4, 1e6, 1.5
# The springs that start at a node: two threads, and two weak diagonals.
NEIGHBOURS = ((1, 0, 1.0), (0, 1, 1.0), (1, 1, 0.01), (1, -1, 0.01))

position, velocity = (ti.Vector.field(3, ti.f32, (SIDE, SIDE)) for _ in range(2))
momentum = ti.Vector.field(3, ti.f32, (SIDE, SIDE))
corners = ti.Vector.field(2, ti.f32, (2, 3, (SIDE - 1) ** 2))
colours = ti.field(ti.i32, (2, (SIDE - 1) ** 2))
Builder = ti.types.sparse_matrix_builder()


@ti.func
def hanging(node, width):
    return tm.vec3(width * node.x / (SIDE - 1), node.y / (SIDE - 1), 0.02 * ti.sin(node.x * tm.pi / 3))


@ti.func
def add_block(matrix: ti.template(), first, second, block):
    for a, b in ti.static(ti.ndrange(3, 3)):
        matrix[3 * (first.x * SIDE + first.y) + a, 3 * (second.x * SIDE + second.y) + b] += block[a, b]


@ti.kernel
def hang():
    for node in ti.grouped(position):
        position[node] = hanging(node, 1.0)


@ti.kernel
def assemble(matrix: Builder, time: ti.f32, width: ti.f32):
    for node in ti.grouped(position):
        wind = tm.vec3(0.5, 0, 1) * (1.5 + ti.sin(1.7 * time + 4 * position[node].x))
        force, inertia = tm.vec3(0, -9.8, 0) + DRAG * wind, 1 + STEP * DRAG
        if node.y == SIDE - 1 and node.x % 6 == 0:
            force += HOOK_STIFFNESS * (hanging(node, width) - position[node])
            inertia += STEP**2 * HOOK_STIFFNESS
        momentum[node] = velocity[node] + STEP * force
        add_block(matrix, node, node, inertia * tm.eye(3))
    for node in ti.grouped(position):
        for across, up, share in ti.static(NEIGHBOURS):
            other = node + tm.ivec2(across, up)
            if other.x < SIDE and 0 <= other.y < SIDE:
                span = position[other] - position[node]
                slack = tm.vec2(across, up).norm() / (SIDE - 1) / span.norm()
                impulse = STEP * share * STIFFNESS * (1 - slack) * span
                momentum[node] += impulse
                momentum[other] -= impulse
                # A compressed spring would make the matrix indefinite, so it gets no stiffness sideways.
                along = span.outer_product(span) / span.norm_sqr()
                block = STEP**2 * share * STIFFNESS * (along + max(1 - slack, 0) * (tm.eye(3) - along))
                add_block(matrix, node, node, block)
                add_block(matrix, other, other, block)
                add_block(matrix, node, other, -block)
                add_block(matrix, other, node, -block)


@ti.kernel
def move(solution: ti.types.ndarray()):
    for i, j in position:
        velocity[i, j] = [solution[3 * (i * SIDE + j) + axis] for axis in ti.static(range(3))]
        position[i, j] += STEP * velocity[i, j]


@ti.kernel
def shade():
    for half, i, j in ti.ndrange(2, SIDE - 1, SIDE - 1):
        a, b, c = position[i + 1, j], position[i, j + 1], position[i + half, j + half]
        for corner, point in ti.static(enumerate((a, b, c))):
            corners[half, corner, i * (SIDE - 1) + j] = tm.vec2(0.15, 0.27) + 0.65 * point.xy + 0.1 * point.z
        light = 0.25 + 0.75 * abs((b - a).cross(c - a).normalized().dot(tm.vec3(0.6, 0.3, 0.74)))
        red, green, blue = int(light * tm.vec3(220, 60, 70))
        colours[half, i * (SIDE - 1) + j] = red << 16 | green << 8 | blue


builder = ti.linalg.SparseMatrixBuilder(3 * SIDE**2)
# The pattern never changes, so the solver analyses it only once.
solver = ti.linalg.SparseSolver(solver_type="LLT")
gui = ti.GUI("Curtain", 600, background_color=0x14161C)
width = 1.0
hang()
while gui.running and not gui.get_event(gui.ESCAPE):
    width += 0.03 * ((0.3 if gui.is_pressed(gui.LMB) else 0.85) - width)
    assemble(builder, gui.frame * STEP, width)
    solver.compute(builder.build())
    move(solver.solve(momentum))
    shade()
    for points, fill in zip(corners.to_numpy(), colours.to_numpy()):
        gui.triangles(*points, color=fill)
    gui.show()
