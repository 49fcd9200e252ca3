//! The threads that a host lends for drawing.

use parking_lot::Mutex;

/// Work on fewer pixels than this is done before another thread would wake.
const PIXELS_WORTH_SHARING: usize = 1 << 15;

/// Calls a function with each number below a count, on any threads, and returns when all calls have.
type Share<'a> = &'a mut dyn FnMut(usize, &(dyn Fn(usize) + Sync));

pub struct Crew<'a> {
    /// None if there is only the calling thread.
    pub share: Option<Share<'a>>,
    /// Once it is true, drawing ends soon and leaves the picture unfinished.
    pub must_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Crew<'_> {
    pub fn alone() -> Self {
        Self { share: None, must_stop: &|| false }
    }

    /// Does `work` for each part. Together they take as long as painting so many `pixels`.
    pub fn for_each<P: Send>(&mut self, pixels: usize, parts: impl Iterator<Item = P>, work: impl Fn(P) + Sync) {
        match self.share.as_mut().filter(|_| pixels >= PIXELS_WORTH_SHARING) {
            None => parts.for_each(work),
            Some(share) => {
                let parts = Vec::from_iter(parts.map(|part| Mutex::new(Some(part))));
                share(parts.len(), &|number| parts[number].lock().take().into_iter().for_each(&work));
            }
        }
    }
}
