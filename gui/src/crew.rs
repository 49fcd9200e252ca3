//! Lends the threads that run kernels to the rasteriser.

use fajin_raster::Crew;
use fajin_script::{Interp, Result};

/// Fails if the program was interrupted meanwhile.
pub fn with_crew<T>(interp: &mut Interp, draw: impl FnOnce(&mut Crew) -> T) -> Result<T> {
    let drawn = interp.bulk(|runtime| {
        let (stop, is_alone) = (runtime.stop.sibling(), runtime.config().threads == 1);
        let mut share = |parts, work: &(dyn Fn(usize) + Sync)| runtime.share_evenly(0..parts, work);
        let must_stop = &|| stop.reason().is_some();
        Ok(draw(&mut Crew { share: if is_alone { None } else { Some(&mut share) }, must_stop }))
    })?;
    interp.poll_stop().map(|()| drawn)
}
