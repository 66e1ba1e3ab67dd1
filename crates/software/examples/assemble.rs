//! Fills a cache with the node image and every bundled version: `assemble FOLDER`.

use hullwright_model::Preloaded;
use hullwright_model::software::BUNDLED_VERSIONS;
use hullwright_software::Cache;

fn main() -> hullwright_model::Result<()> {
    let [_, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(hullwright_model::Error::usage("usage: assemble FOLDER"));
    };
    let started = std::time::Instant::now();
    let progress = |doing: &str| eprintln!("{:6.1}s {doing}", started.elapsed().as_secs_f32());
    for version in BUNDLED_VERSIONS {
        let preload =
            Cache::new(folder.into()).preload(&Preloaded::Assembled(version.into()), &progress)?;
        progress(&preload.folder.display().to_string());
    }
    Ok(())
}
