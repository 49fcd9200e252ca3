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
    Native::new("kernel", define_kernel),
    Native::new("func", |interp, args| stage::func(interp, args, false)),
    Native::new("pyfunc", |interp, args| stage::func(interp, args, true)),
    Native::new("real_func", stage::real_func),
    Native::new("ndrange", stage::ndrange),
    Native::new("grouped", stage::grouped),
    Native::new("loop_config", stage::loop_config),
    Native::new("stop_grad", stage::stop_grad),
];
