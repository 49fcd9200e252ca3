//! What to time, and one running copy of it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use fajin::{Engine, Options, Tier};
use fajin_script::session::Statement;

use crate::clock::Clock;
use crate::error::error;
use crate::files::Files;
use crate::sandbox::{Sandbox, Warnings};
use crate::{Error, Result};

type Step = Box<dyn FnMut(&mut Engine) -> fajin::Result<()>>;
type WithEngine<T> = Rc<dyn Fn(&mut Engine) -> fajin::Result<T>>;

/// A program, and which part of it is a *step*, the thing that is timed.
///
/// Unless it is told otherwise, the step of a file that defines `setup()` and `step()` is `step()`, and that of any
/// other file is a whole run. The program can read files. What it prints is dropped, and what it writes is kept in
/// memory.
#[derive(Clone)]
#[must_use]
pub struct Workload {
    name: Option<String>,
    pub(crate) path: PathBuf,
    pub(crate) files: Arc<Files>,
    /// How messages speak of this version.
    pub(crate) title: String,
    pub(crate) entry: Entry,
    pub(crate) setup: Option<String>,
    pub(crate) options: Options,
    pub(crate) tiers: Vec<Tier>,
    pub(crate) old_file: Option<PathBuf>,
    prepare: Option<WithEngine<()>>,
    warnings: Warnings,
}

#[derive(Clone)]
pub(crate) enum Entry {
    Unknown,
    Whole { is_guess: bool },
    Code(String),
    Driver(WithEngine<Step>),
}

impl Workload {
    /// The program in a file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        Self {
            name: None,
            path: path.into(),
            files: Arc::new(Files::on_disk()),
            title: path.display().to_string(),
            entry: Entry::Unknown,
            setup: None,
            options: Options::default(),
            tiers: Vec::new(),
            old_file: None,
            prepare: None,
            warnings: Warnings::default(),
        }
    }

    /// A program that is given as text, as by `include_str!`. Its modules are looked for beside `path`.
    pub fn source(path: impl AsRef<Path>, source: impl Into<String>) -> Self {
        let workload = Self::file(path);
        workload.files.add_source(&workload.path, source.into());
        workload
    }

    /// Names it in Criterion's reports.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// By default it is the file's stem, and the name of any entry, as in `cloth/advance`.
    pub fn name(&self) -> String {
        let stem = self.path.file_stem().unwrap_or(self.path.as_os_str()).to_string_lossy();
        match (&self.name, &self.entry) {
            (Some(name), _) => name.clone(),
            (None, Entry::Code(code)) => format!("{stem}/{}", code.split('(').next().unwrap_or_default()),
            (None, _) => stem.into(),
        }
    }

    /// Makes the step a kernel or a function, such as `cloth.advance`, or a line of Python, such as `blur(image, 3)`.
    ///
    /// The file is then loaded as a file of kernels: it needs no `ti.init()`, and its `__name__` is not `"__main__"`.
    pub fn entry(self, entry: &str) -> Self {
        Self { entry: Entry::Code(as_code(entry)), ..self }
    }

    /// Names a function, or gives Python, to run before the first step. By default it is the file's `setup()`, if any.
    pub fn setup(self, setup: &str) -> Self {
        Self { setup: Some(as_code(setup)), ..self }
    }

    /// Makes the step a whole run of the program in a new engine, with its compilation.
    pub fn whole(self) -> Self {
        Self { entry: Entry::Whole { is_guess: false }, ..self }
    }

    /// Makes the step Rust's, for kernels that work on the application's own memory.
    ///
    /// `driver` is given each new engine, with the file loaded and set up. It makes the data, and returns the step.
    ///
    /// ```
    /// # use fajin::{Engine, Tier};
    /// # use fajin_bench::Workload;
    /// let source = "
    /// import taichi as ti
    /// @ti.kernel
    /// def halve(values: ti.types.ndarray()):
    ///     for i in values:
    ///         values[i] *= 0.5
    /// ";
    /// let workload = Workload::source("halve.py", source).driver(|engine| {
    ///     let (halve, mut values) = (engine.kernel("halve")?, vec![1f32; 1000]);
    ///     Ok(move |engine: &mut Engine| engine.call(halve, (&mut values,)).map(drop))
    /// });
    /// workload.start(Tier::Auto)?.run(10)?;
    /// # Ok::<(), fajin_bench::Error>(())
    /// ```
    pub fn driver<S: FnMut(&mut Engine) -> fajin::Result<()> + 'static>(
        self,
        driver: impl Fn(&mut Engine) -> fajin::Result<S> + 'static,
    ) -> Self {
        Self { entry: Entry::Driver(Rc::new(move |engine| Ok(Box::new(driver(engine)?)))), ..self }
    }

    /// Has each new engine go through `prepare` before it gets the program, as for [`Engine::define_constant`].
    pub fn prepare(self, prepare: impl Fn(&mut Engine) -> fajin::Result<()> + 'static) -> Self {
        Self { prepare: Some(Rc::new(prepare)), ..self }
    }

    /// The engines' settings, apart from the tier. Unless they give a count of threads, there is one.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Times it on these tiers only. By default it is timed on each that the machine has.
    pub fn tiers(self, tiers: impl IntoIterator<Item = Tier>) -> Self {
        Self { tiers: tiers.into_iter().collect(), ..self }
    }

    /// Compares it with an older version in another file, which gets the same entry and settings.
    pub fn against(self, old_file: impl AsRef<Path>) -> Self {
        Self { old_file: Some(old_file.as_ref().into()), ..self }
    }

    /// Makes an engine, sets the program up in it, and takes the first step, which compiles its kernels.
    pub fn start(&self, tier: Tier) -> Result<Running> {
        let mut running = self.resolved()?.load(tier)?;
        running.run(1).map(|()| running)
    }

    /// With a known entry.
    pub(crate) fn resolved(&self) -> Result<Self> {
        let entry = match &self.entry {
            Entry::Unknown if self.defines("step")? && (self.setup.is_some() || self.defines("setup")?) => {
                Entry::Code(as_code("step"))
            }
            Entry::Unknown if self.setup.is_some() => {
                return Err(error!("{} has no `step()` to follow the setup: name an entry too", self.title));
            }
            Entry::Code(code) if code.is_empty() => return Err(error!("the entry is empty")),
            Entry::Unknown => Entry::Whole { is_guess: true },
            known => known.clone(),
        };
        Ok(Self { entry, ..self.clone() })
    }

    /// Goes by the text, since running an ordinary program to find out would run all of it.
    fn defines(&self, function: &str) -> Result<bool> {
        let is_definition = |line: &str| {
            line.strip_prefix("def ").is_some_and(|rest| rest.replace(' ', "").starts_with(&format!("{function}()")))
        };
        Ok(self.files.main(&self.path)?.trim_start_matches('\u{feff}').lines().any(is_definition))
    }

    pub(crate) fn setup_code(&self) -> Result<Option<String>> {
        let own = self.defines("setup")?.then(|| as_code("setup"));
        Ok(self.setup.clone().or(own).filter(|_| !self.is_whole()))
    }

    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.entry, Entry::Whole { .. })
    }

    pub(crate) fn describe_step(&self) -> &str {
        match &self.entry {
            Entry::Code(code) => code,
            Entry::Driver(_) => "a step of its driver",
            Entry::Whole { .. } | Entry::Unknown => "a whole run",
        }
    }

    /// The version that [`Self::against`] named.
    pub(crate) fn old_version(&self) -> Option<Self> {
        let Self { path, files, title, .. } = Self::file(self.old_file.as_ref()?);
        Some(Self { path, files, title, old_file: None, ..self.clone() })
    }

    pub(crate) fn threads(&self) -> NonZeroUsize {
        self.options.threads.unwrap_or(NonZeroUsize::MIN)
    }

    pub(crate) fn clock(&self) -> Clock {
        Clock::new(self.threads() == NonZeroUsize::MIN)
    }

    /// The JIT's instruction set, or why there is none.
    pub(crate) fn instruction_set(&self) -> Result<&'static str, String> {
        self.empty_engine(Tier::Auto).instruction_set().map_err(String::from)
    }

    pub(crate) fn chosen_tiers(&self) -> Vec<Tier> {
        match self.tiers[..] {
            [] if self.instruction_set().is_ok() => vec![Tier::Interpreter, Tier::Jit, Tier::Auto],
            [] => vec![Tier::Interpreter],
            _ => self.tiers.clone(),
        }
    }

    fn empty_engine(&self, tier: Tier) -> Engine {
        let mut options = self.options.clone();
        (options.tier, options.threads) = (tier, Some(self.threads()));
        Engine::new(options, Sandbox::new(self.files.clone(), self.warnings.clone()))
    }

    fn prepared_engine(&self, tier: Tier) -> fajin::Result<Engine> {
        let mut engine = self.empty_engine(tier);
        self.prepare.iter().try_for_each(|prepare| prepare(&mut engine))?;
        Ok(engine)
    }

    /// Stops short of the first step.
    pub(crate) fn load(&self, tier: Tier) -> Result<Running> {
        let (source, setup) = (self.files.main(&self.path)?, self.setup_code()?);
        let load = || {
            let mut engine = self.prepared_engine(tier)?;
            if !self.is_whole() {
                allowing_exit(engine.run_kernel_file(&self.path))?;
            }
            if let Some(setup) = &setup {
                parse(&mut engine, "<setup>", setup)?(&mut engine)?;
            }
            let step = match &self.entry {
                Entry::Code(code) => parse(&mut engine, "<entry>", code)?,
                Entry::Driver(driver) => driver(&mut engine)?,
                Entry::Whole { .. } | Entry::Unknown => self.whole_run(tier, source),
            };
            Ok(Running { workload: self.clone(), tier, engine, step })
        };
        load().map_err(|cause| self.failure(tier, &cause))
    }

    fn whole_run(&self, tier: Tier, source: String) -> Step {
        let workload = self.clone();
        Box::new(move |engine| {
            *engine = workload.prepared_engine(tier)?;
            allowing_exit(engine.run_source(&workload.path, &source))
        })
    }

    fn failure(&self, tier: Tier, cause: &fajin::Error) -> Error {
        let help = match self.entry {
            Entry::Whole { is_guess: true } => {
                "\nIt was run as a whole program, since it does not define both `setup()` and `step()`. \
                 To time a part of it, name an entry."
            }
            Entry::Code(_) if cause.position().is_some_and(|(file, _)| file == "<entry>") => {
                "\nAn entry may be a whole call, such as `blur(image, 3)`, and the setup may make its arguments."
            }
            _ => "",
        };
        error!("{} failed on the tier `{}`\n{cause}{help}", self.title, name_of(tier))
    }
}

pub(crate) fn name_of(tier: Tier) -> &'static str {
    match tier {
        Tier::Interpreter => "interp",
        Tier::Jit => "jit",
        _ => "auto",
    }
}

/// A bare name stands for a call of it.
fn as_code(text: &str) -> String {
    let text = text.trim();
    let is_name = text != "pass" && text.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c));
    if is_name && !text.is_empty() { format!("{text}()") } else { text.into() }
}

fn parse(engine: &mut Engine, title: &str, code: &str) -> fajin::Result<Step> {
    let statements: Vec<Statement> = engine.with_interp(|interp| interp.parse_input(title, code))?;
    Ok(Box::new(move |engine| {
        engine
            .with_interp(|interp| statements.iter().try_for_each(|statement| interp.run_statement(statement).map(drop)))
    }))
}

/// `exit(0)` is a good end, and so is the last frame of a window.
fn allowing_exit(outcome: fajin::Result<()>) -> fajin::Result<()> {
    outcome.or_else(|error| if error.exit_status() == Some(0) { Ok(()) } else { Err(error) })
}

/// A [`Workload`] in an engine of its own.
pub struct Running {
    workload: Workload,
    tier: Tier,
    engine: Engine,
    step: Step,
}

impl Running {
    /// Takes so many steps.
    pub fn run(&mut self, steps: u64) -> Result<()> {
        let outcome = (0..steps).try_for_each(|_| (self.step)(&mut self.engine));
        outcome.map_err(|cause| self.workload.failure(self.tier, &cause))
    }

    /// For a whole program, it is the engine of the latest run.
    pub fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }

    /// A file of kernels runs as a whole program too, but its time would say nothing of them.
    pub(crate) fn check_guess(&self) -> Result<()> {
        let is_guess = matches!(self.workload.entry, Entry::Whole { is_guess: true });
        if !is_guess || self.engine.loaded_kernels().next().is_some() {
            return Ok(());
        }
        let kernels = self.engine.kernels().unwrap_or_default();
        let mut names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        if self.workload.defines("step")? && !names.contains(&"step") {
            names.insert(0, "step");
        }
        if names.is_empty() {
            return Ok(());
        }
        let (title, names) = (&self.workload.title, names.join(", "));
        Err(error!(
            "{title} launches none of its kernels: name an entry to time, or ask for a whole run. It has {names}"
        ))
    }

    /// What the file's `checksum()` gives now, as text.
    pub(crate) fn checksum(&mut self) -> Result<Option<String>> {
        if self.workload.is_whole() || !self.workload.defines("checksum")? {
            return Ok(None);
        }
        let text = self.engine.with_interp(|interp| {
            let call = interp.parse_expression("<checksum>", "checksum()")?;
            let value = interp.run_statement(&call)?;
            interp.str(&value)
        });
        text.map(Some).map_err(|cause| self.workload.failure(self.tier, &cause))
    }
}
