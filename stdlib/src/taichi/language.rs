//! The names of `taichi` that define kernels and steer their loops.

use fajin_script::Module;
use fajin_script::python::value::{Native, Value};
use fajin_script::taichi::{define_kernel, stage};

pub fn define(module: &mut Module) {
    module.add(FUNCTIONS);
    // Staging knows these by their addresses.
    for native in [&stage::REF, &stage::STATIC, &stage::TEMPLATE] {
        module.set(native.name, Value::Native(native));
    }
}

const FUNCTIONS: &[Native] = &[
    Native::new("kernel", define_kernel)
        .with_doc("kernel(function, /) -> Kernel\nCompiles a function. Its top-level loops run in parallel."),
    Native::new("func", |interp, args| stage::func(interp, args, false))
        .with_doc("func(function: _T, /) -> _T\nMakes a function that is inlined into kernels."),
    Native::new("pyfunc", |interp, args| stage::func(interp, args, true))
        .with_doc("pyfunc(function: _T, /) -> _T\nMakes a func that can be called at module scope too."),
    Native::new("real_func", stage::real_func)
        .with_doc("real_func(function: _T, /) -> _T\nMakes a function that kernels call, and that may be recursive."),
    Native::new("ndrange", stage::ndrange)
        .with_doc("ndrange(*bounds)\nLoops over several axes. Each bound is a stop, or a start and a stop."),
    Native::new("grouped", stage::grouped)
        .with_doc("grouped(domain)\nLoops over a field, an array or an ndrange, with the indices as one vector."),
    Native::new("loop_config", stage::loop_config)
        .with_doc("loop_config(serialize=False, **hints) -> None\nWith `serialize`, the next loop runs in order."),
    Native::new("stop_grad", stage::stop_grad)
        .with_doc("stop_grad(field)\nKeeps gradients from flowing into a field in this kernel."),
];
