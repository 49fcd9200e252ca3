//! Source files as assets.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, LoadContext};
use bevy_reflect::TypePath;

/// The source of a file of kernels, or of a module that one imports. The asset server makes one of any `.py` file.
///
/// Replacing it in `Assets<KernelFile>`, as Bevy's file watcher does, reloads each [`Program`](crate::Program) that
/// uses it.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct KernelFile {
    pub(crate) path: PathBuf,
    pub(crate) source: Arc<str>,
}

impl KernelFile {
    /// For source that comes from no asset folder. `path` names it in messages and for `import`.
    pub fn new(path: impl Into<PathBuf>, source: &str) -> Self {
        Self { path: path.into(), source: source.into() }
    }

    /// Compares no text, since it is asked in every frame.
    pub(crate) fn is_same_version(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
    }
}

#[derive(TypePath)]
pub(crate) struct KernelFileLoader;

impl AssetLoader for KernelFileLoader {
    type Asset = KernelFile;
    type Settings = ();
    type Error = io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> io::Result<KernelFile> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        // An editor empties a file as it starts to save. That is no edit to try.
        if bytes.is_empty() {
            return Err(io::Error::other("the file is empty; if it is meant to be, put a comment in it"));
        }
        Ok(KernelFile::new(context.path().path(), str::from_utf8(&bytes).map_err(io::Error::other)?))
    }

    fn extensions(&self) -> &[&str] {
        &["py"]
    }
}
