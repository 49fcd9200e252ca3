"""A mistake with a quantised type names its cause."""
import taichi as ti

ti.init(arch=ti.cpu)
quant = ti.types.quant
five, small = quant.int(5), quant.float(exp=4, frac=4)


def attempt(action):
    try:
        print("ran:", action())
    except Exception as error:
        print(f"{type(error).__name__}: {str(error).splitlines()[0]}")


def field(dtype):
    return ti.field(dtype, name="x")


def packed(bits, *fields, **options):
    word = ti.BitpackedFields(max_num_bits=bits)
    word.place(*fields, **options)
    return word


attempt(lambda: (five, small, quant.fixed(4, False, max_value=2), field(five).dtype))
attempt(lambda: quant.int(0))
attempt(lambda: quant.int(8, compute=ti.f32))
attempt(lambda: quant.fixed(8, max_value=0))
attempt(lambda: quant.float(exp=9, frac=4))
attempt(lambda: quant.float(exp=5, frac=4, compute=ti.f64))
attempt(lambda: ti.field(five, shape=4, name="x"))
attempt(lambda: ti.ndarray(five, 4))
attempt(lambda: ti.types.vector(3, five))
attempt(lambda: ti.field(small, needs_grad=True, name="x"))
attempt(lambda: ti.Vector.field(2, dtype=[five, small]))
attempt(lambda: ti.Vector.field(3, dtype=[five, five]))
attempt(lambda: ti.root.dense(ti.i, 4).place(field(five)))
attempt(lambda: packed(24))
attempt(lambda: packed(8, field(five), field(five)))
attempt(lambda: packed(32, field(ti.i8)))
attempt(lambda: packed(32, field(small), shared_exponent=True))
attempt(lambda: packed(32, field(small), field(five), shared_exponent=True))
twice = field(five)
attempt(lambda: ti.root.place(packed(32, twice, twice)))
word = packed(32, twice)
ti.root.dense(ti.i, 4).place(word)
attempt(lambda: word.place(field(five)))
attempt(lambda: twice[1:3])
array = ti.root.quant_array(ti.i, 7, max_num_bits=32)
attempt(lambda: array.place(field(five)))
attempt(lambda: array.place(field(ti.i32)))
attempt(lambda: array.dense(ti.j, 2))
attempt(lambda: array.place(field(quant.int(2)), field(quant.int(2))))

voxel = ti.Struct.field({"kind": five, "weight": ti.f32, "glow": small})
ti.root.dense(ti.i, 2).place(packed(16, voxel.kind, voxel.glow), voxel.weight)
voxel.fill(3)
voxel[1] = {"kind": 17, "weight": 0.5, "glow": 1.3}
attempt(lambda: (voxel[0], voxel[1], voxel.to_numpy()["kind"].tolist()))
