//! The files that a program has open. One that a cycle of objects holds is never dropped, yet must be saved.

use std::io::{self, Write};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::output::Output;

#[derive(Default)]
pub struct OpenFiles(Mutex<Vec<Weak<Mutex<Output>>>>);

impl OpenFiles {
    pub fn add(&self, output: Output) -> OpenFile {
        let (output, mut files) = (Arc::new(Mutex::new(output)), self.0.lock());
        files.retain(|file| file.strong_count() > 0);
        files.push(Arc::downgrade(&output));
        OpenFile(output)
    }

    pub fn flush(&self) {
        for output in self.0.lock().iter().filter_map(Weak::upgrade) {
            // Another thread may be blocked in a write for ever, as to a pipe, which has no draft to save.
            output.try_lock_for(Duration::from_secs(1)).iter_mut().for_each(|output| output.flush_or_warn());
        }
    }
}

impl Drop for OpenFiles {
    fn drop(&mut self) {
        self.flush();
    }
}

/// What the program holds.
pub struct OpenFile(Arc<Mutex<Output>>);

impl Write for OpenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().flush()
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        self.0.lock().flush_or_warn();
    }
}
