//! An app with its own asset folder.

use std::time::{Duration, Instant};
use std::{fs, thread};

use bevy_app::TaskPoolOptions;
use bevy_app::prelude::*;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_fajin::fajin::Engine;
use bevy_fajin::{FajinPlugin, KernelFile, Program};
use tempfile::TempDir;

/// Reached only if something is broken.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Game {
    pub app: App,
    folder: TempDir,
}

impl Game {
    /// The files are written before the watcher starts, so that it reports only a test's edits.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, source) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, source).unwrap();
        }
        let file_path = folder.path().canonicalize().unwrap().to_str().unwrap().into();
        let mut app = App::new();
        app.add_plugins((
            // Enough for several compute threads, on any machine.
            TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(6) },
            AssetPlugin { file_path, ..AssetPlugin::default() },
            FajinPlugin,
        ));
        Self { app, folder }
    }

    pub fn edit(&self, name: &str, source: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), source).unwrap();
    }

    pub fn file(&self, name: &'static str) -> Handle<KernelFile> {
        self.app.world().resource::<AssetServer>().load(name)
    }

    pub fn spawn(&mut self, program: Program) -> Entity {
        self.app.world_mut().spawn(program).id()
    }

    /// Spawns it and waits for its first version.
    pub fn start(&mut self, program: Program) -> Entity {
        let entity = self.spawn(program);
        self.run_until("the first load", |game| game.program(entity).is_loaded().then_some(entity))
    }

    pub fn program(&mut self, entity: Entity) -> &mut Program {
        self.app.world_mut().get_mut(entity).map(Mut::into_inner).unwrap()
    }

    pub fn engine(&mut self, entity: Entity) -> &mut Engine {
        self.program(entity).engine_mut()
    }

    /// Calls a kernel that takes nothing and returns an integer.
    pub fn call(&mut self, entity: Entity, name: &str) -> i32 {
        let engine = self.engine(entity);
        let kernel = engine.kernel(name).unwrap();
        engine.call(kernel, ()).unwrap().get().unwrap()
    }

    pub fn take_messages<M: Message>(&mut self) -> Vec<M> {
        self.app.world_mut().resource_mut::<Messages<M>>().drain().collect()
    }

    /// Forgets the messages so far.
    pub fn wait_for<M: Message>(&mut self) -> M {
        self.take_messages::<M>();
        self.run_until(std::any::type_name::<M>(), |game| game.take_messages().pop())
    }

    pub fn run_until<T>(&mut self, awaited: &str, mut outcome: impl FnMut(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            self.app.update();
            if let Some(outcome) = outcome(self) {
                return outcome;
            }
            thread::sleep(Duration::from_millis(5));
        }
        panic!("gave up waiting for {awaited}");
    }
}
