//! All that is read of a node and of the API for a plan.

use hullwright_facts::probe::{Depth, NEEDED_SETTINGS, Probe, Readout};
use hullwright_model::record;
use hullwright_model::software::manifest::MANIFESTS;

pub use crate::addons::cloud_integration::further_api_paths;
use crate::addons::{cloud_integration, local_registry, network, releases, storage};
use crate::prelude::*;
use crate::{ApiFacts, Distribution, HostFacts, NodeObject, Probed, health, helm, nodes};

fn sections(distribution: &dyn Distribution) -> Vec<Section> {
    let mut sections = HostFacts::basic_sections();
    sections.extend([nodes::keys::section(), health::host::section()]);
    sections.extend(network::sections());
    sections.push(releases::images::section());
    sections.extend(storage::sections());
    sections.extend(distribution.sections());
    sections
}

/// The read-only script whose output [`read`] takes.
pub fn script(distribution: &dyn Distribution, budget: Duration) -> String {
    let probe = Probe::new(Depth::Settings).within(budget);
    sections(distribution).into_iter().fold(probe, Probe::section).script()
}

pub fn read(name: &str, distribution: &dyn Distribution, readout: &Readout) -> Probed {
    Probed::of(name, &sections(distribution), readout)
}

/// The labels of all that a plan needs of a node.
pub fn labels(distribution: &dyn Distribution) -> Vec<&'static str> {
    let own = sections(distribution).into_iter().filter(|section| section.is_needed);
    NEEDED_SETTINGS.into_iter().chain(own.map(|section| section.label)).collect()
}

pub fn api_paths(distribution: &dyn Distribution) -> Vec<String> {
    let record = record::secret_path();
    let mut paths = vec![NodeObject::LIST, ApiFacts::VOLUMES, &record];
    paths.extend(distribution.api_paths());
    paths.extend([helm::Revision::OURS, releases::DAEMON_SETS, local_registry::PATH]);
    paths.extend(storage::API_PATHS);
    paths.extend(MANIFESTS.map(|manifest| manifest.daemon_set));
    paths.extend(cloud_integration::API_PATHS);
    paths.into_iter().map(String::from).collect()
}
