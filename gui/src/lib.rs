//! `ti.GUI`, `ti.ui` and `ti.tools`, as modules that a host may give its programs.
//!
//! Taichi's classes are written in Python, in `modules/`, over a few native objects: a canvas, the shapes of a
//! scene, a window, and the [`Display`] that decides where frames go. `fajin-raster` does the drawing.

#![forbid(unsafe_code)]

mod arrays;
mod canvas;
mod crew;
mod display;
mod gif;
mod images;
mod ply;
mod recorder;
mod scene;
mod shape;
mod video;
mod window;

use fajin_script::python::value::Value;
use fajin_script::{Interp, Library};

pub use self::display::Display;
pub use self::recorder::Destination;
pub use self::shape::Shape;

static LIBRARIES: &[Library] = &[
    Library {
        name: "_pictures",
        define: |_, module| {
            [canvas::FUNCTIONS, images::FUNCTIONS, ply::FUNCTIONS, scene::FUNCTIONS, video::FUNCTIONS]
                .into_iter()
                .for_each(|table| module.add(table))
        },
        source: None,
    },
    Library::in_python("_screen", || include_str!("modules/screen.py").into()),
    Library::in_python("taichi.ui", || include_str!("modules/ui.py").into()),
    Library::in_python("taichi.ui.camera", || include_str!("modules/camera.py").into()),
    Library::in_python("taichi.ui.canvas", || include_str!("modules/canvas.py").into()),
    Library::in_python("taichi.ui.scene", || include_str!("modules/scene.py").into()),
    Library::in_python("taichi.ui.gui", || include_str!("modules/gui.py").into()),
    Library::in_python("taichi.ui.imgui", || include_str!("modules/imgui.py").into()),
    Library {
        define: |_, module| {
            module.add_unsupported(&[("VTK files", "vtk write_vtk"), ("Taichi's internals", "diagnose image")])
        },
        ..Library::in_python("taichi.tools", || include_str!("modules/tools.py").into())
    },
    Library::in_python("taichi.tools.np2ply", || include_str!("modules/ply.py").into()),
    Library::in_python("taichi.tools.video", || include_str!("modules/video.py").into()),
];

/// Nothing is parsed or opened until a program asks for it.
pub fn install(interp: &mut Interp, display: &Display) {
    interp.python.libraries.extend(LIBRARIES);
    interp.define_builtin("__display__", Value::object(display.clone()));
}
