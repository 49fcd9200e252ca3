//! Loads programs between frames, and tells the application how that went.

use bevy_app::{App, Plugin, PreUpdate};
use bevy_asset::{AssetApp, AssetServer, AssetTrackingSystems, Assets};
use bevy_ecs::prelude::*;

use crate::asset::KernelFileLoader;
use crate::{KernelFile, LOG_TARGET, Program};

/// Registers [`KernelFile`] assets, and keeps each [`Program`] up to date. Add it after Bevy's `AssetPlugin`.
///
/// Edits on disk are seen if Bevy has its `file_watcher` feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct FajinPlugin;

impl Plugin for FajinPlugin {
    fn build(&self, app: &mut App) {
        assert!(app.world().contains_resource::<AssetServer>(), "add `AssetPlugin` before `FajinPlugin`");
        app.init_asset::<KernelFile>()
            .register_asset_loader(KernelFileLoader)
            .add_message::<Loaded>()
            .add_message::<LoadFailed>()
            .add_systems(PreUpdate, load_programs.in_set(LoadPrograms).after(AssetTrackingSystems));
    }
}

/// The systems in `PreUpdate` that load programs. All later systems of a frame see one version.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoadPrograms;

/// A [`Program`] has loaded its first version, or a new one. It is the time to warm kernels up.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The one that has the program.
    pub entity: Entity,
}

/// A version of a [`Program`] has an error, which is also logged. Any earlier version goes on running.
///
/// A file that is missing, empty or not UTF-8 never reaches a program: Bevy sends `AssetLoadFailedEvent<KernelFile>`.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct LoadFailed {
    /// The one that has the program.
    pub entity: Entity,
    /// Its [`position`](fajin::Error::position) is the file's path in the asset folder, and the line.
    pub error: fajin::Error,
}

fn load_programs(
    mut programs: Query<(Entity, &mut Program)>,
    assets: Res<Assets<KernelFile>>,
    mut loaded: MessageWriter<Loaded>,
    mut failed: MessageWriter<LoadFailed>,
) {
    for (entity, mut program) in &mut programs {
        let Some(files) = program.changed_files(&assets) else { continue };
        match program.load(files) {
            Ok(()) => _ = loaded.write(Loaded { entity }),
            Err(error) => {
                log::error!(target: LOG_TARGET, "{error}");
                failed.write(LoadFailed { entity, error });
            }
        }
    }
}
