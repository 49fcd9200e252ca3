//! Loading a program, replacing it while it runs, and checking one.

use std::fmt;
use std::path::Path;

use fajin_script::session::Change;
use fajin_script::{Interp, error};

use super::{FILE_OF_KERNELS, enter, run};
use crate::{Discard, Engine, Error, Finding, Outcome, Result};

/// What a reload has done. `Display` leaves out what it has kept with no remark.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// One for each kernel and field of either version, and for each variable whose value was not kept.
    pub changes: Vec<Change>,
    /// What checking the new version found: warnings, and the errors that the old version had too.
    pub findings: Vec<Finding>,
}

impl Report {
    /// What has become of the kernel, field or variable of this name.
    pub fn outcome(&self, name: &str) -> Option<Outcome> {
        self.changes.iter().find(|change| change.name == name).map(|change| change.outcome)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_news = |change: &&Change| change.outcome != Outcome::Kept || !change.detail.is_empty();
        self.changes.iter().filter(is_news).try_for_each(|change| writeln!(f, "{change}"))?;
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))
    }
}

impl Engine {
    /// Loads a file of kernels, or a new version of it, by running its module scope.
    ///
    /// `path` names it in messages, and its modules are looked for beside it. It need not call `ti.init()`, and its
    /// `__name__` is not `"__main__"`.
    ///
    /// Loading again is [`Engine::reload`] with [`Discard::Nothing`]: the program keeps all its data, or else the new
    /// version is refused and the old one carries on.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let version = |amount| format!("
    /// import taichi as ti
    /// score = ti.field(ti.i32, shape=())
    /// @ti.kernel
    /// def step():
    ///     score[None] += {amount}
    /// ");
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.load("game.py", &version("1"))?;
    /// let (step, score) = (engine.kernel("step")?, engine.field("score")?);
    /// engine.call(step, ())?;
    ///
    /// engine.load("game.py", &version("10"))?;
    /// engine.call(step, ())?;
    /// assert_eq!(engine.load("game.py", &version("(")).unwrap_err().class(), "SyntaxError");
    /// engine.call(step, ())?;
    /// assert_eq!(engine.slice::<i32>(score)?, [21]);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn load(&mut self, path: impl AsRef<Path>, source: &str) -> Result<()> {
        self.reload(path, source, Discard::Nothing).map(drop)
    }

    /// As [`Engine::load`], with a choice of what may be thrown away, and a report.
    ///
    /// The new version takes the old one's place, with its fields' data and all that the program has made or changed
    /// while it ran. Handles then refer to whatever has their name. It is refused, and nothing changes, if:
    ///
    /// - its module scope fails, or it has an error that a [check](Engine::check) is sure of and the old one did not have;
    /// - it no longer serves a name that the host has looked up, or the [interface](Engine::declare_interface);
    /// - it would lose data, and `discard` does not allow that.
    pub fn reload(&mut self, path: impl AsRef<Path>, source: &str, discard: Discard) -> Result<Report> {
        self.check_isa()?;
        let Self { interp, options, names, interface, .. } = self;
        let load = &mut |next: &mut Interp| run(next, options, FILE_OF_KERNELS, path.as_ref(), source);
        let report = enter(interp, |interp| interp.reload(&names.in_use(), interface.as_ref(), discard, load))?;
        Ok(Report { changes: report.changes, findings: report.findings.iter().map(Finding::of).collect() })
    }

    /// Says what every version of the program must have, in place of any earlier declaration.
    ///
    /// `source` is a Taichi file of stubs: kernels and functions whose bodies do not matter, and fields and ndarrays
    /// whose extents do not. It is an error, and declares nothing, if the program that is loaded does not serve it.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.declare_interface("import taichi as ti\n@ti.kernel\ndef step(seconds: ti.f32): ...")?;
    /// let refusal = engine.load("mod.py", "import taichi as ti\n@ti.kernel\ndef step(): pass").unwrap_err();
    /// assert_eq!(refusal.message(), "`step` is not as the host has declared it: it takes 0 arguments, not 1");
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn declare_interface(&mut self, source: &str) -> Result<()> {
        let Self { interp, options, .. } = self;
        self.interface = Some(enter(interp, |interp| {
            let interface =
                interp.read_interface(&mut |it| run(it, options, FILE_OF_KERNELS, "<interface>".as_ref(), source))?;
            interp.has_program().then(|| interface.check(interp)).transpose().map(|_| interface)
        })?);
        Ok(())
    }

    /// Lets a new version change or drop a kernel or a field that the host has looked up, until it is looked up again.
    pub fn stop_using(&mut self, name: &str) -> Result<()> {
        let unknown = || Error(error!(ValueError, "the host has not looked up `{name}`"));
        self.names.stop_using(name).ok_or_else(unknown)
    }

    /// Finds the errors and warnings of a file, and leaves the engine's own program as it is.
    ///
    /// The file's module scope runs as for a load, but its kernels are only compiled, its main loops are passed over,
    /// and it goes on after an error. The result is an `Err` only if the check was cut short.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// let findings = engine.check("mod.py", "import taichi as ti\n@ti.kernel\ndef step():\n    print(sped)")?;
    /// assert_eq!((findings[0].is_error, findings[0].start), (true, (4, 11)));
    /// assert_eq!(findings[0].message, "name 'sped' is not defined");
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn check(&mut self, path: impl AsRef<Path>, source: &str) -> Result<Vec<Finding>> {
        let Self { interp, options, .. } = self;
        let load = &mut |trial: &mut Interp| run(trial, options, FILE_OF_KERNELS, path.as_ref(), source);
        Ok(enter(interp, |interp| interp.check_file(load))?.iter().map(Finding::of).collect())
    }

    /// Lets a whole program do without `ti.init()`, as a file of kernels does.
    #[doc(hidden)]
    pub fn initialise(&mut self) {
        self.interp.change(|interp| interp.taichi.settings.is_initialised = true);
    }

    /// If the program has never called `ti.init()`, and so is a file of kernels, compiles those that it has not called.
    #[doc(hidden)]
    pub fn compile_uncalled_kernels(&mut self) -> Result<Vec<Finding>> {
        let check = |interp: &mut Interp| (!interp.taichi.trees.have_restarted()).then(|| interp.check_program());
        Ok(enter(&mut self.interp, |interp| check(interp).transpose())?.iter().flatten().map(Finding::of).collect())
    }
}
