//! `time`.

use std::time::{Duration, Instant, SystemTime};

use fajin_script::python::builtins::BUILTIN_FUNCTION;
use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Library, Module, Result, error};

pub const LIBRARY: Library = Library { name: "time", define, source: Some(source!("python/time.py")) };

/// How long `sleep` may take to notice an interrupt.
const LONGEST_NAP: Duration = Duration::from_millis(2);

fn define(_: &Interp, module: &mut Module) {
    module.add(FUNCTIONS);
    let start = Instant::now();
    for name in ["perf_counter", "monotonic"] {
        module.set(name, Value::object(Clock { start, reading: seconds }));
        module.set(&format!("{name}_ns"), Value::object(Clock { start, reading: nanoseconds }));
    }
}

const FUNCTIONS: &[Native] = &[
    Native::new("time", |interp, args| since_epoch(interp, args).map(seconds)),
    Native::new("time_ns", |interp, args| since_epoch(interp, args).map(nanoseconds)),
    Native::new("sleep", |interp, args| {
        let length = Duration::try_from_secs_f64(args.exactly::<1>()?[0].as_float()?);
        let (length, started) = (length.map_err(|error| error!(ValueError, "{error}"))?, Instant::now());
        while let Some(left) = length.checked_sub(started.elapsed()) {
            interp.poll()?;
            std::thread::sleep(left.min(LONGEST_NAP));
        }
        Ok(Value::None)
    }),
];

fn since_epoch(interp: &mut Interp, args: Args) -> Result<Duration> {
    interp.note_unrepeatable("time");
    args.exactly().map(|[]| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

fn seconds(duration: Duration) -> Value {
    duration.as_secs_f64().into()
}

fn nanoseconds(duration: Duration) -> Value {
    (duration.as_nanos() as i128).into()
}

/// A monotonic clock, which starts when the module is imported.
struct Clock {
    start: Instant,
    reading: fn(Duration) -> Value,
}

impl Object for Clock {
    fn builtin_type(&self) -> &'static BuiltinType {
        &BUILTIN_FUNCTION
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        interp.note_unrepeatable("time");
        Args { callee: "clock", ..args }.exactly().map(|[]| (self.reading)(self.start.elapsed()))
    }
}
