//! CoreDNS's upstream servers. `microk8s disable dns` and `enable dns` would change them too, but
//! each restarts Kubernetes on every node at once, while CoreDNS reloads its file by itself.

use std::net::IpAddr;

use crate::prelude::*;

pub const CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/coredns";
const OF_HOST: &str = "/etc/resolv.conf";

/// `listed` is the add-on's first argument.
pub fn patch(api: &ApiFacts, listed: Option<&String>) -> Result<Op> {
    let servers =
        listed.filter(|it| !it.is_empty()).map_or(OF_HOST, String::as_str).split(',').collect_vec();
    let is_odd = |it: &&&str| it.parse::<IpAddr>().is_err() && servers != [OF_HOST];
    if let Some(odd) = servers.iter().find(is_odd) {
        let why = format!("the add-on dns names `{odd}`, which is no IP address");
        return Err(Error::usage(why).hint("write its servers as in `dns:1.1.1.1,9.9.9.9`"));
    }
    let config = api.objects.get(CONFIG).unwrap_or(&Value::Null);
    let old = config["data"]["Corefile"].as_str().unwrap_or_default();
    let new = forwarding_to(old, &servers.join(" ")).ok_or_else(|| {
        Error::refused("CoreDNS's Corefile has no line `forward .` for the zone `.` to change")
            .hint("put one back in the ConfigMap kube-system/coredns, or give dns its old servers")
    })?;
    let metadata = json!({"resourceVersion": config["metadata"]["resourceVersion"]});
    Ok(Op::patch(CONFIG, json!({"metadata": metadata, "data": {"Corefile": new}})))
}

/// The user's other zones, and the line's own options, stay.
fn forwarding_to(corefile: &str, servers: &str) -> Option<String> {
    let mut lines = corefile.lines().map(String::from).collect_vec();
    let opens_root = |line: &String| matches!(line.split(['{', ' ']).next(), Some("." | ".:53"));
    let start = lines.iter().position(opens_root)?;
    let mut block = lines[start..].iter_mut().take_while(|line| !line.starts_with('}'));
    let line = block.find(|line| line.split_whitespace().take(2).eq(["forward", "."]))?;
    let options = line.find(['{', '#']).map(|at| format!(" {}", &line[at..])).unwrap_or_default();
    *line = format!("{}forward . {servers}{options}", &line[..line.find("forward")?]);
    Some(lines.join("\n") + "\n")
}
