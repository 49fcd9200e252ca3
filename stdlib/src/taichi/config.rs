//! `ti.cfg`: the options that are in force.

use fajin_script::python::value::{BuiltinType, Object, Value};
use fajin_script::taichi::data::DefaultScalar;
use fajin_script::{Interp, Result, bail, error};

use super::init::{cpu, is_ignored};

/// None before `ti.init`, as in Taichi.
pub fn current(interp: &Interp) -> Value {
    if interp.taichi.settings.is_initialised { Value::object(Config) } else { Value::None }
}

struct Config;

impl Object for Config {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("CompileConfig", "The options of the latest `ti.init`.")
            .with_attributes(
                "arch default_fp default_ip default_up debug check_out_of_bound fast_math deterministic random_seed \
                 cpu_max_num_threads kernel_profiler",
            );
        &TYPE
    }

    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        let (taichi, settings) = (&interp.taichi, interp.taichi.settings);
        Ok(Some(match name {
            "arch" => cpu(),
            "default_fp" => settings.default_float.into(),
            "default_ip" => settings.default_int.into(),
            "default_up" => DefaultScalar::Unsigned.under(&settings).into(),
            "debug" | "check_out_of_bound" => settings.debug.into(),
            "fast_math" => settings.fast_math.into(),
            "deterministic" => (settings.deterministic || taichi.is_always_deterministic).into(),
            "random_seed" => Value::Int(settings.random_seed),
            "cpu_max_num_threads" => interp.runtime.config().threads.into(),
            "kernel_profiler" => taichi.profile.as_ref().is_some_and(|profile| profile.trace.is_some()).into(),
            _ if is_ignored(name) => {
                bail!(AttributeError, "the option `{name}` means nothing in fajin, and has no value")
            }
            _ => return Ok(None),
        }))
    }

    fn set_attribute(&self, interp: &mut Interp, name: &str, value: Value) -> Result<()> {
        if name == "debug" {
            interp.require_host("change `ti.cfg.debug`")?;
            interp.taichi.settings.debug = interp.truth(&value)?;
            interp.forget_instances();
            return Ok(());
        } else if is_ignored(name) {
            return Ok(());
        }
        Err(error!(AttributeError, "cannot set `ti.cfg.{name}`").with_help("pass the option to `ti.init`"))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}
