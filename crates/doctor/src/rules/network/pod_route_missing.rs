use crate::rules::prelude::*;

pub static RULE: Rule =
    Rule::new("pod-route-missing", Kind::Cause, EXPLAIN, check).breaks(&[Part::PodNetwork]);

const EXPLAIN: &str = "\
Cause: With a plain bridge network, each node needs a route to every other node's pod range, and one \
    is missing.
Evidence: A live node whose routing table lacks a peer's `podCIDR`. On a cloud, the network's own \
    route table may carry these, so it is not checked.
Cure: Add the route, and make it return at boot. `hullwright apply` does both on a cluster that it \
    built.";

fn check(facts: &Facts) -> Vec<Finding> {
    per_machine(facts, |machine| {
        let (_, config) =
            machine.files.iter().find(|(path, _)| path.starts_with("/etc/cni/net.d/"))?;
        let own = facts
            .cluster
            .node(&machine.name)
            .filter(|_| config.contains("\"bridge\"") && !machine.on_cloud)?;
        let routes: std::collections::HashSet<_> =
            machine.routes.value()?.iter().copied().collect();
        let is_routed = |range: ipnet::IpNet| {
            std::iter::successors(Some(range), ipnet::IpNet::supernet)
                .any(|wider| routes.contains(&wider))
        };
        let peers = facts.cluster.named_nodes().filter(|peer| peer.name != own.name);
        let missing: Vec<_> = peers
            .filter_map(|peer| {
                Some((
                    peer,
                    (*peer.pod_range.value()?).filter(|range| !is_routed(*range))?,
                    peer.address.value()?,
                ))
            })
            .take(50)
            .collect();
        let (peer, range, _) = missing.first()?;
        let mut finding = Finding::on(
            &machine.name,
            format!("there is no route to {range}, the pods of {}", peer.name),
        )
        .evidence(peer.pod_range.origin());
        let mut cure = Cure::on(machine);
        for (_, range, via) in &missing {
            let on_link = machine.addresses()?.iter().any(|own| {
                ipnet::IpNet::new(own.ip, own.prefix_length).is_ok_and(|link| link.contains(*via))
            });
            finding = finding.run(format!("ip route replace {range} via {via}"));
            cure = cure.filter(|_| on_link).map(|cure| {
                cure.run(&["ip", "route", "replace", &range.to_string(), "via", &via.to_string()])
            });
        }
        Some(finding.cure(cure))
    })
}
