//! A saved version of a program, which a later comparison runs again. docs/profiling.md has the format.
//!
//! Invariant: every later release opens `cli/tests/baseline-1.json`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, thread};

use atomic_write_file::AtomicWriteFile;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::error::error;
use crate::files::Files;
use crate::{Error, Result, Workload};

const FORMAT: &str = "fajin-baseline";
const VERSION: u64 = 1;

/// What every version of the format starts with.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    #[serde(flatten)]
    header: Header,
    pub machine: String,
    pub settings: String,
    /// For a step, on each tier that was timed. No verdict depends on them.
    pub seconds: BTreeMap<String, f64>,
    main: String,
    setup: Option<String>,
    pub arguments: Vec<String>,
    /// The CRC-32 of each other file that the program read.
    data: BTreeMap<String, u32>,
    sources: BTreeMap<String, String>,
}

impl Baseline {
    /// The workload must have run, or its modules are not yet known.
    pub fn of(workload: &Workload, seconds: BTreeMap<String, f64>) -> Self {
        Self {
            header: Header { format: FORMAT.into(), version: VERSION },
            machine: this_machine(),
            settings: settings_of(workload),
            seconds,
            main: workload.files.key(&workload.path),
            setup: workload.setup.clone(),
            arguments: workload.options.arguments.clone(),
            data: workload.files.checksums_of_data(),
            sources: workload.files.sources(),
        }
    }

    /// The saved version of a workload.
    pub fn version_of(&self, new: &Workload, title: String) -> Workload {
        let mut old = new.clone();
        (old.files, old.title, old.setup) = (Arc::new(Files::saved(&self.sources)), title, self.setup.clone());
        if new.files.key(&new.path) != self.main {
            old.path = self.main.clone().into();
        }
        old.options.arguments.clone_from(&self.arguments);
        old
    }

    pub fn changed_data(&self) -> impl Iterator<Item = &String> {
        let is_changed = |path, checksum| !fs::read(path).is_ok_and(|bytes| crc32fast::hash(&bytes) == checksum);
        self.data.iter().filter(move |&(path, &checksum)| is_changed(path, checksum)).map(|(path, _)| path)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(Error::cannot("read", path))?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let damaged = |cause: String| error!("{} is damaged, or is not a baseline: {cause}", path.display());
        let Header { format, version } = serde_json::from_slice(json).map_err(|cause| damaged(cause.to_string()))?;
        if format != FORMAT {
            return Err(damaged(format!("its format is `{format}`")));
        }
        if version != VERSION {
            return Err(error!("{} has format version {version}, and this fajin reads only {VERSION}", path.display()));
        }
        let baseline: Self = serde_json::from_slice(json).map_err(|cause| damaged(cause.to_string()))?;
        if !baseline.sources.contains_key(&baseline.main) {
            return Err(damaged(format!("it lacks the source of {}", baseline.main)));
        }
        Ok(baseline)
    }

    /// If it fails, the old file is left as it was.
    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = AtomicWriteFile::open(path)?;
            file.write_all((serde_json::to_string_pretty(self)? + "\n").as_bytes())?;
            file.commit()
        };
        write().map_err(Error::cannot("write", path))
    }
}

/// The baselines of one step of one program.
pub(crate) struct Shelf(PathBuf);

impl Shelf {
    pub fn of(workload: &Workload, root: &Path) -> Self {
        let mut folder = root.to_owned();
        folder.extend(workload.files.key(&workload.path).split('/').map(file_name));
        Self(folder.join(if workload.is_whole() { "whole".into() } else { file_name(workload.describe_step()) }))
    }

    pub fn path(&self, name: &str) -> Result<PathBuf> {
        check_name(name).map(|()| self.0.join(file_name(name) + ".json"))
    }

    pub fn names(&self) -> Vec<String> {
        let files = self.0.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let name = |file: &str| Some(percent_decode_str(file.strip_suffix(".json")?).decode_utf8_lossy().into());
        let mut names: Vec<String> = files.filter_map(|file| name(file.to_str()?)).collect();
        names.sort();
        names
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.is_empty() { Err(error!("a baseline's name cannot be empty")) } else { Ok(()) }
}

/// Makes any text one component of a path, so that `fix/bounds` and `..` are names like any other.
pub(crate) fn file_name(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'(').remove(b')');
    const LONGEST: usize = 120;
    // Windows drops dots from the end of a name.
    let escaped = utf8_percent_encode(text, if text.ends_with('.') { NON_ALPHANUMERIC } else { ESCAPED }).to_string();
    if escaped.len() <= LONGEST {
        return escaped;
    }
    format!("{}~{:08x}", &escaped[..LONGEST], crc32fast::hash(text.as_bytes()))
}

pub(crate) fn this_machine() -> String {
    let (name, cpus) = (gethostname::gethostname(), thread::available_parallelism().map_or(1, usize::from));
    format!("{}: {cpus} x {}, {}", name.display(), cpu_model().as_deref().unwrap_or(env::consts::ARCH), env::consts::OS)
}

#[cfg(target_arch = "x86_64")]
fn cpu_model() -> Option<String> {
    Some(raw_cpuid::CpuId::new().get_processor_brand_string()?.as_str().trim().into())
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_model() -> Option<String> {
    None
}

/// What moves a time, apart from the program and the machine.
pub(crate) fn settings_of(workload: &Workload) -> String {
    let (version, threads) = (env!("CARGO_PKG_VERSION"), workload.threads().get());
    format!(
        "fajin {version}{}, {}, {threads} thread{}{}",
        if cfg!(debug_assertions) { " (a debug build)" } else { "" },
        workload.instruction_set().unwrap_or("no native code"),
        if threads == 1 { "" } else { "s" },
        if workload.options.deterministic { ", deterministic" } else { "" },
    )
}
