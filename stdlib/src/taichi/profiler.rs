//! `taichi.profiler`: the records that `profiler.py` sums up.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::profile::Record;
use fajin_script::{Interp, Library, Module, Result};

use super::unsupported;

pub const LIBRARY: Library = Library { name: "taichi.profiler", define, source: Some(source!("taichi/profiler.py")) };

pub const MEMORY: Library = Library::in_python("taichi.profiler.memory_profiler", || {
    "from taichi.profiler import print_memory_profiler_info".into()
});

fn define(_: &Interp, module: &mut Module) {
    module.add(HELPERS);
    module.add_unsupported(unsupported::IN_PROFILER);
}

const HELPERS: &[Native] = &[
    Native::new("_records", records),
    Native::new("_clear", |interp, _| {
        interp.taichi.profile.iter_mut().flat_map(|profile| &mut profile.trace).for_each(Vec::clear);
        Ok(Value::None)
    }),
    Native::new("_is_on", |interp, _| {
        Ok(interp.taichi.profile.as_ref().is_some_and(|profile| profile.trace.is_some()).into())
    }),
    Native::new("_trees", |interp, _| {
        Ok(Value::tuple(interp.taichi.trees.usage().map(|(fields, usage)| {
            let [live, reserved] = [usage.live_bytes, usage.reserved_bytes].map(|bytes| Value::Int(bytes as i64));
            Value::tuple([fields.join(", ").as_str().into(), live, reserved])
        })))
    }),
];

/// For each run of a task: the kernel's name, the task's number and title, and the milliseconds.
fn records(interp: &mut Interp, _: Args) -> Result<Value> {
    let Some(profile) = &interp.taichi.profile else { return Ok(Value::tuple([])) };
    let names = profile.kernels().map(|kernel| {
        let titles = kernel.tasks.iter().map(|task| Value::from(task.title().as_str()));
        (Value::from(kernel.code.name()), Vec::from_iter(titles))
    });
    let names: Vec<_> = names.collect();
    Ok(Value::tuple(profile.trace.iter().flatten().map(|&Record { kernel, task, time }| {
        let (name, titles) = &names[kernel as usize];
        let milliseconds = time.as_secs_f64() * 1e3;
        Value::tuple([name.clone(), Value::Int(task.into()), titles[task as usize].clone(), milliseconds.into()])
    })))
}
