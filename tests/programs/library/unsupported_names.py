"""What fajin lacks can be named and imported, and is an error where it is used."""
import taichi as ti
import taichi.lang.impl as impl
import taichi.aot
from taichi import Texture, simt
from taichi.lang.util import cook_dtype, to_numpy_type
from taichi.simt import block
from taichi.types.texture_type import TextureType

ti.init()
FORMATS = {"colour": ti.Format.rgba8}
shuffle, sync = simt.warp.shfl_down_f32, block.sync


@ti.kernel
def paint(image: ti.types.rw_texture(num_dimensions=2)):
    pass


@ti.kernel
def total(on_gpu: ti.template()) -> int:
    if ti.static(on_gpu):
        sync()
    return 5


print(total(False), isinstance(total, Texture), hasattr(sync, "__wrapped__"), to_numpy_type(ti.f32))
vectors = ti.Vector.field(2, ti.f32, 3)
print(isinstance(vectors, ti.lang.MatrixField), isinstance(vectors, ti.lang.field.ScalarField))
for use in (
    lambda: total(True),
    lambda: paint(None),
    shuffle,
    impl.begin_frontend_if,
    cook_dtype,
    taichi.aot.Module,
    lambda: ti.field(TextureType, 1),
    lambda: 1 if ti.lang.impl.default_cfg.debug else 0,
    lambda: 1 + FORMATS["colour"],
    lambda: ti.graph.kinds[0],
):
    try:
        use()
    except (NotImplementedError, ti.TaichiCompilationError) as error:
        print(str(error).splitlines()[0])
