"""Coral grows in a sparse grid, and every few seconds the whole reef is destroyed and seeded again."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIZE, BLOCK, SPORES = 384, 8, 30_000
FRAMES_IN_A_LIFE = 240

spores = ti.Vector.field(2, ti.i32, SPORES)
picture = ti.Vector.field(3, ti.f32, (SIZE, SIZE))


@ti.data_oriented
class Reef:
    def __init__(self):
        # The frame in which a cell grew, or zero.
        self.born = ti.field(ti.i32)
        builder = ti.FieldsBuilder()
        self.blocks = builder.pointer(ti.ij, SIZE // BLOCK)
        self.blocks.dense(ti.ij, BLOCK).place(self.born)
        self.tree = builder.finalize()
        self.seed()

    @ti.kernel
    def seed(self):
        for _ in range(3):
            self.born[int(SIZE * (0.2 + 0.6 * tm.vec2(ti.random(), ti.random())))] = 1
        for n in spores:
            spores[n] = int(SIZE * tm.vec2(ti.random(), ti.random()))

    @ti.kernel
    def grow(self, frame: ti.i32):
        for n in spores:
            if self.born[spores[n]] == 0:
                ahead = (spores[n] + int(3 * tm.vec2(ti.random(), ti.random())) - 1) % SIZE
                if self.born[ahead] == 0:
                    spores[n] = ahead
                else:
                    self.born[spores[n]] = frame

    @ti.kernel
    def draw(self):
        picture.fill(tm.vec3(0.01, 0.03, 0.07))
        for i, j in self.born:
            age = self.born[i, j] / FRAMES_IN_A_LIFE
            water = tm.vec3(0.04, 0.12, 0.2) * (1 if i % BLOCK and j % BLOCK else 1.5)
            picture[i, j] = tm.mix(tm.vec3(1, 0.2, 0.4), tm.vec3(1, 1, 0.6), age) if age > 0 else water


gui = ti.GUI("Coral", SIZE)
reef = Reef()
while gui.running and not gui.get_event(gui.ESCAPE):
    for _ in range(14):
        reef.grow(gui.frame % FRAMES_IN_A_LIFE + 1)
    reef.draw()
    gui.set_image(picture)
    gui.show()
    if gui.frame % FRAMES_IN_A_LIFE == 0:
        reef.tree.destroy()
        reef = Reef()
