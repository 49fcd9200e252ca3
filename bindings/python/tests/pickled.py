"""A solver with one of each thing that a pickle must keep. `sample.pickle` is `Solver()`, from the first release."""

import fajin as ti


@ti.dataclass
class Grain:
    at: ti.math.vec2
    mass: ti.f32

    @ti.func
    def moment(self):
        return self.at.x * self.mass


@ti.data_oriented
class Solver:
    def __init__(self):
        self.heat = ti.field(ti.f64, (2, 3), offset=(-1, 4), order="ji", needs_grad=True, names=("x", "y"))
        self.slope, self.grains = self.heat.grad, Grain.field(shape=2)
        self.flow, self.cells, self.level = ti.Vector.field(2, ti.f32), ti.field(ti.i16), ti.field(ti.u8)
        builder = ti.FieldsBuilder()
        self.blocks = builder.pointer(ti.i, 4)
        self.blocks.bitmasked(ti.i, 2).place(self.flow, offset=-4)
        self.blocks.dynamic(ti.j, 100, chunk_size=16).place(self.cells)
        builder.dense(ti.i, 2).place(self.level)
        quant = ti.types.quant
        self.colour, self.depth = ti.Vector.field(2, quant.float(4, 6)), ti.field(quant.fixed(10, max_value=8))
        self.bits, word = ti.field(quant.int(1, False)), ti.BitpackedFields(32)
        word.place(self.colour, shared_exponent=True)
        word.place(self.depth)
        builder.dense(ti.i, 2).place(word)
        builder.quant_array(ti.i, 8, 8).place(self.bits)
        builder.finalize()
        self.weights, self.spare = ti.ndarray(ti.math.vec2, 2, needs_grad=True), ti.ndarray(Grain, 1)
        self.settings = ti.cpu, ti.f16, ti.math.mat2, ti.ij, ti.Layout.SOA, ti.Matrix([[1, 2]]), Grain([1, 2], 3)
        self.heat.units, self.advance = "K", self.step
        self.heat[0, 6], self.slope[-1, 4], self.grains[1], self.flow[-3] = 0.1, 7, Grain([2, 0], 5), [1, 2]
        self.colour[1], self.depth[0], self.bits[5], self.level[1] = [0.5, -3], 2.5, 1, 200
        self.weights[1], self.weights.grad[0], self.spare[0] = [8, 9], [1, 1], Grain([3, 4], 6)
        self.step()

    @ti.kernel
    def step(self):
        self.cells[2].append(ti.i16(self.grains[1].moment()))
        self.heat[0, 6] += 1

    @ti.kernel
    def active(self) -> tuple[int, int, int]:
        blocks, flows = 0, 0
        for _ in self.blocks:
            blocks += 1
        for _ in self.flow:
            flows += 1
        return blocks, flows, self.cells[2].length()
