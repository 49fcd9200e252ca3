//! An engine that follows its source files.

use std::time::{Duration, Instant};

use bevy_asset::{Assets, Handle};
use bevy_ecs::component::Component;
use bevy_platform::cell::SyncCell;
use fajin::{Engine, Options};

use crate::host::{BevyHost, Modules};
use crate::{KernelFile, jobs};

/// An [`Engine`] that loads a [`KernelFile`] when that is ready, and again whenever it changes.
///
/// A reload is [`Engine::load`]: fields keep their data, handles stay valid, and a version that has an error, or
/// would lose data, leaves the old one running. Programs share nothing, even if they have the same file.
#[derive(Component)]
pub struct Program {
    engine: SyncCell<Engine>,
    /// The main file, and then its modules.
    handles: Vec<Handle<KernelFile>>,
    /// What the handles led to at the latest attempt, so that a broken version is tried only once.
    attempted: Vec<KernelFile>,
    modules: Modules,
    load_time_limit: Option<Duration>,
    is_loaded: bool,
}

impl Program {
    /// Makes one with the default options.
    ///
    /// # Panics
    /// If Bevy's `TaskPoolPlugin` has not been added yet.
    pub fn new(file: Handle<KernelFile>) -> Self {
        Self::with_options(file, Options::default())
    }

    /// As [`Program::new`]. Unless `options` name a job system, Bevy's task pools are used.
    pub fn with_options(file: Handle<KernelFile>, mut options: Options) -> Self {
        jobs::use_task_pools(&mut options);
        let modules = Modules::default();
        Self {
            engine: SyncCell::new(Engine::new(options, BevyHost::new(modules.clone()))),
            handles: vec![file],
            attempted: Vec::new(),
            modules,
            load_time_limit: None,
            is_loaded: false,
        }
    }

    /// Lets the program import a file that lies beside it, or in [`Options::import_path`]. It has no other files.
    ///
    /// The program waits for all its modules, and reloads when any of them changes.
    #[must_use]
    pub fn with_module(mut self, module: Handle<KernelFile>) -> Self {
        self.handles.push(module);
        self
    }

    /// Fails any load that takes longer with a `TimeoutError`, so that an endless loop in an edit cannot hang the game.
    /// There is no limit by default.
    #[must_use]
    pub fn with_load_time_limit(mut self, limit: Duration) -> Self {
        self.load_time_limit = Some(limit);
        self
    }

    /// Whether some version has loaded. Until then the engine has no kernels.
    pub fn is_loaded(&self) -> bool {
        self.is_loaded
    }

    /// For calling kernels and reaching fields, and before the first load for defining constants and functions.
    ///
    /// Each load clears the engine's deadline.
    pub fn engine_mut(&mut self) -> &mut Engine {
        self.engine.get()
    }

    /// All its files, if they are all there and one has changed since the latest attempt.
    pub(crate) fn changed_files(&self, assets: &Assets<KernelFile>) -> Option<Vec<KernelFile>> {
        let files = || self.handles.iter().map(|handle| assets.get(handle));
        let is_unchanged = self.attempted.len() == self.handles.len()
            && files().zip(&self.attempted).all(|(now, then)| now.is_some_and(|now| now.is_same_version(then)));
        if is_unchanged { None } else { files().map(Option::<&KernelFile>::cloned).collect() }
    }

    pub(crate) fn load(&mut self, files: Vec<KernelFile>) -> fajin::Result<()> {
        self.attempted = files;
        let (engine, main) = (self.engine.get(), &self.attempted[0]);
        // This also lifts a deadline from an earlier frame, which would fail a good version.
        engine.set_deadline(self.load_time_limit.and_then(|limit| Instant::now().checked_add(limit)))?;
        let earlier_modules = self.modules.replace(self.attempted[1..].to_vec());
        let outcome = engine.load(&main.path, &main.source);
        if outcome.is_err() && self.is_loaded {
            // The version that goes on running may yet import one of them.
            self.modules.replace(earlier_modules);
        }
        self.is_loaded |= outcome.is_ok();
        outcome.and(engine.set_deadline(None))
    }
}
