"""Finds the throw that bounces a ball into a cup, by gradient descent through the simulation.

The flight is a `while` loop of hundreds of steps with drag and bounces, and its length depends on the throw.
Run it with `fajin run examples/trick_shot.py`.
"""

import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

GRAVITY, DRAG, BOUNCINESS, DT = 9.81, 0.08, 0.8, 0.004
HAND, CUP, BOUNCES = (0.0, 1.5), 9.0, 2
LEARNING_RATE = 0.1

throw = ti.Vector.field(2, float, shape=(), needs_grad=True)
landing = ti.field(float, shape=(), needs_grad=True)
loss = ti.field(float, shape=(), needs_grad=True)


@ti.kernel
def fly() -> None:
    position, velocity = ti.math.vec2(HAND), throw[None]
    impacts = 0
    while impacts <= BOUNCES:
        dt = DT
        # A step ends exactly at the floor, so that the time of the impact has a derivative too.
        hits = position.y + DT * velocity.y < 0.0
        if hits:
            dt = -position.y / velocity.y
        position += dt * velocity
        velocity -= dt * (ti.math.vec2(0.0, GRAVITY) + DRAG * velocity.norm() * velocity)
        if hits:
            velocity.y *= -BOUNCINESS
            impacts += 1
    landing[None] = position.x


@ti.kernel
def score() -> None:
    loss[None] = (landing[None] - CUP) ** 2


throw[None] = [2.0, 1.0]
for step in range(41):
    with ti.ad.Tape(loss):
        fly()
        score()
    if step % 5 == 0:
        forward, up = throw[None]
        print(f"step {step:2}  throw ({forward:.3f}, {up:.3f})  lands at {landing[None]:.3f}  loss {loss[None]:.6f}")
    throw[None] -= LEARNING_RATE * throw.grad[None]
