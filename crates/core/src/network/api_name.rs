//! The API's stable name, which each node resolves from its own hosts file.

use crate::plan::{Member, Scene};
use crate::setup::{BootTask, Setup};
use crate::shell::Script;

pub fn ensure(setup: &mut Setup<'_>, scene: &Scene<'_>, _: &Member<'_>) {
    let Some(address) = scene.control_plane().machine.map(|machine| machine.address) else {
        return;
    };
    let cluster = scene.cluster;
    let entry = format!("{address} {} # hullwright", cluster.api_name());
    let in_force = setup.host.section("api-name").trim() == entry;
    setup.boot_task(&BootTask {
        name: "api-name",
        description: "Name of the Kubernetes API in /etc/hosts",
        script: Script::new().set("entry", &entry).text(include_str!("api_name.sh")),
        // cloud-init may write the hosts file anew at each boot.
        ordering: "After=cloud-init.service cloud-init-network.service",
        lapsed: (!in_force).then_some("/etc/hosts does not name the API"),
    });
}
