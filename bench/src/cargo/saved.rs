//! A build that `--save-baseline` has kept: a folder with the executable, the machine's name, and the programs.
//!
//! Only that executable reads the programs, so the folder needs no version.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::builds::{Build, this_executable};
use crate::baseline::{Baseline, check_name, file_name, this_machine};
use crate::error::error;
use crate::{Error, Result, Workload};

const EXECUTABLE: &str = "benchmark.exe";
const MACHINE: &str = "machine.txt";

pub(super) struct SavedBuild {
    name: String,
    folder: PathBuf,
}

impl SavedBuild {
    /// Beside Criterion's own results if their place has been chosen, and otherwise beside the executable.
    pub fn named(name: &str) -> Result<Self> {
        check_name(name)?;
        let executable = this_executable()?;
        let stem = executable.file_stem().unwrap_or_default().to_string_lossy();
        // Cargo's suffix changes with the dependencies.
        let target = stem.rsplit_once('-').map_or(&*stem, |(target, _)| target);
        let mut folder = env::var_os("CRITERION_HOME").map_or_else(|| executable.with_file_name(""), PathBuf::from);
        folder.push("fajin-baselines");
        folder.extend([&env::var("CARGO_PKG_NAME").unwrap_or_default(), target, name].map(file_name));
        Ok(Self { name: name.into(), folder })
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { name: folder.display().to_string(), folder }
    }

    pub fn exists(&self) -> bool {
        self.folder.exists()
    }

    pub fn open(&self) -> Result<Build> {
        let name = &self.name;
        if !self.exists() {
            return Err(error!("there is no baseline `{name}`: save one with `cargo bench -- --save-baseline NAME`"));
        }
        let path = self.folder.join(MACHINE);
        let machine = fs::read_to_string(&path).map_err(Error::cannot("read", &path))?;
        if machine != this_machine() {
            writeln!(
                io::stdout(),
                "note: the baseline `{name}` is from another machine ({machine}), so Criterion's changes mean little. \
                 The verdicts at the end hold, since its build runs again on this one"
            )?;
        }
        Ok(Build { executable: self.folder.join(EXECUTABLE), saved_programs: Some(self.folder.clone()) })
    }

    /// None if the workload was not part of the run that was saved.
    pub fn version_of(&self, new: &Workload) -> Result<Option<Workload>> {
        let path = program_in(&self.folder, new);
        let old = || Ok(Baseline::read(&path)?.version_of(new, format!("the saved {}", new.title)));
        path.exists().then(old).transpose()
    }

    /// No escaped name has a `+`.
    fn draft(&self) -> PathBuf {
        self.folder.with_added_extension("+draft")
    }

    /// A run that fails leaves its draft, and the earlier baseline as it was.
    pub fn start_draft(&self) -> Result<PathBuf> {
        let (draft, executable) = (self.draft(), this_executable()?);
        let start = || {
            remove(&draft)?;
            fs::create_dir_all(&draft)?;
            fs::copy(executable, draft.join(EXECUTABLE))?;
            fs::write(draft.join(MACHINE), this_machine())
        };
        start().map_err(Error::cannot("write", &draft))?;
        Ok(draft)
    }

    pub fn add_to_draft(&self, workload: &Workload) -> Result<()> {
        Baseline::of(workload, Default::default()).write(&program_in(&self.draft(), workload))
    }

    pub fn replace_with(&self, draft: &Path) -> Result<()> {
        remove(&self.folder)
            .and_then(|()| fs::rename(draft, &self.folder))
            .map_err(Error::cannot("write", &self.folder))
    }
}

fn program_in(folder: &Path, workload: &Workload) -> PathBuf {
    folder.join(file_name(&workload.name()) + ".json")
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
