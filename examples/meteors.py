"""The kernels of `meteors.rs`: meteors wear away a voxel world that streams past a digger."""

import taichi as ti

vec3 = ti.math.vec3
Meteor = ti.types.struct(position=vec3, velocity=vec3, bounces=ti.u16, is_spent=ti.u8)

# The world is a ring of LENGTH voxels, of which the host keeps only a stretch loaded.
LENGTH, HEIGHT, WIDTH, BLOCK = 1024, 32, 16, 8
SPARKLE = 1.0

rock = ti.field(ti.u8)
blocks = ti.root.pointer(ti.ijk, (LENGTH // BLOCK, HEIGHT // BLOCK, WIDTH // BLOCK))
blocks.dense(ti.ijk, BLOCK).place(rock)
ore = ti.field(ti.i32, shape=())


@ti.func
def voxel_at(position: vec3) -> ti.math.ivec3:
    cell = ti.floor(position, ti.i32)
    return ti.math.ivec3(cell.x % LENGTH, ti.math.clamp(cell.y, 0, HEIGHT - 1), cell.z % WIDTH)


@ti.kernel
def unload(x: ti.i32):
    for y, z in ti.ndrange(HEIGHT // BLOCK, WIDTH // BLOCK):
        ti.deactivate(blocks, [x // BLOCK, y, z])


@ti.kernel
def fall(meteors: ti.types.ndarray(Meteor), digger: ti.f32):
    for i in meteors:
        meteor = meteors[i]
        if meteor.is_spent or meteor.position.y < 0:
            start = vec3(digger + 24 * ti.random(), HEIGHT - 1, WIDTH * ti.random())
            meteor = Meteor(position=start, velocity=vec3(ti.random() - 0.5, -ti.random(), 0))
        meteor.velocity.y -= 0.02
        meteor.position += meteor.velocity
        if rock[voxel_at(meteor.position)] != 0:
            meteor.velocity.y *= -0.5
            meteor.bounces += ti.u16(1)
            meteor.is_spent = ti.u8(meteor.bounces > 2)
        meteors[i] = meteor
    # In a loop of its own, so that no meteor's bounce depends on which thread came first.
    for i in meteors:
        voxel = voxel_at(meteors[i].position)
        if meteors[i].is_spent and rock[voxel] != 0:
            rock[voxel] = ti.u8(0)


@ti.kernel
def cast(origin: vec3, direction: vec3) -> ti.f32:
    """How far a ray goes. It only reads, so any number of threads can cast at once."""
    distance = 0.0
    while distance < 40 and rock[voxel_at(origin + direction * distance)] == 0:
        distance += 0.5
    return distance


@ti.kernel
def dig(position: vec3):
    voxel = voxel_at(position)
    if rock[voxel] != 0:
        ore[None] += rock[voxel]
        rock[voxel] = ti.u8(0)


@ti.kernel
def sparkle() -> ti.f32:
    """Only for the eye: it is drawn once for each frame that is shown, and never rolled back."""
    return SPARKLE * ti.random()
