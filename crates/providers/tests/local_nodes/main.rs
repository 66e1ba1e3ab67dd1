//! The local provider on real machines.
#![cfg(target_os = "linux")]

mod lab;

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use hullwright_model::{MachineNetwork, Power, Role};
use hullwright_providers::Provider;
use hullwright_providers::local::{self, Local};
use hullwright_software::Cache;
use lab::{API_PORT, Lab, OUTSIDE, quiet, shell, tell, until};
use rustix::process::{Pid, Signal, kill_process_group};

const BOOT_ID: &str = "cat /proc/sys/kernel/random/boot_id";

async fn wait_until_off(lab: &Lab, name: &str) {
    until("it is off", async || (lab.machine(name).await.power == Power::Off).then_some(())).await;
}

#[test]
#[ignore = "needs root"]
fn a_machine_keeps_its_disk_and_address_through_every_kind_of_restart() {
    tell(async |lab| {
        let site = lab.raise().await;
        let longest = "w".repeat(63);
        let (one, other) =
            tokio::join!(lab.create("a-1", Role::Worker), lab.create(&longest, Role::Worker));
        assert_eq!(one.address.octets()[..3], [172, 29, 68]);
        assert!(local::cluster_names().unwrap().contains(&lab.name));
        assert_eq!(lab.run("a-1", "systemctl is-system-running --wait").await, "running");
        let identity = "hostname; cat /etc/machine-id /etc/ssh/ssh_host_ed25519_key.pub";
        let identities = [lab.run("a-1", identity).await, lab.run(&longest, identity).await];
        assert!(identities[0].lines().zip(identities[1].lines()).all(|(one, other)| one != other));
        lab.run("a-1", &format!("bash -c '</dev/tcp/{}/22'", other.address)).await;

        let cable = format!("ip -n hullwright-{} link set dev {longest}", lab.name);
        shell(&format!("{cable} down"));
        assert!(lab.local.connect(&other).await.is_err());
        assert_eq!(lab.machine(&longest).await.power, Power::On);
        shell(&format!("{cable} up"));
        lab.run(&longest, "systemd-run --on-active=0.1 --timer-property=AccuracySec=1ms poweroff")
            .await;
        wait_until_off(lab, &longest).await;

        let first_boot = lab.run("a-1", &format!("echo kept >>/etc/hosts; {BOOT_ID}")).await;
        let _ = lab.host("a-1").await.run("systemctl reboot").await;
        until("it has rebooted", async || {
            assert_eq!(lab.machine("a-1").await.power, Power::On);
            let boot = lab.local.connect(&one).await.ok()?.run(BOOT_ID).await.ok()?;
            (boot.status == 0 && boot.stdout.trim() != first_boot).then_some(())
        })
        .await;

        // A frozen process does not die by itself.
        lab.run(
            "a-1",
            "[ -d /sys/fs/cgroup/freezer ] || exit 0; cd /sys/fs/cgroup/freezer; mkdir -p a/b
            systemctl show -P MainPID containerd dbus | grep -m1 '^[1-9]' >a/b/cgroup.procs
            echo FROZEN >a/freezer.state",
        )
        .await;
        lab.local.cut_power("a-1").await.unwrap();
        assert_eq!(lab.machine("a-1").await.power, Power::Off);
        lab.local.start("a-1").await.unwrap();
        assert!(lab.local.take_down_network().await.is_err());
        // At once, before systemd listens for the power button.
        lab.local.stop("a-1").await.unwrap();

        lab.local.take_down_network().await.unwrap();
        assert!(
            lab.processes().is_empty() && !lab.local.observe().await.unwrap().network.unwrap().up
        );
        assert!(lab.local.start("a-1").await.is_err());
        assert_eq!(lab.raise().await, site);
        lab.local.start("a-1").await.unwrap();
        assert_eq!(lab.machine("a-1").await, one);
        assert_eq!(lab.run("a-1", "tail -n 1 /etc/hosts").await, "kept");
        lab.run("a-1", &format!("journalctl -b {} -n 1", first_boot.replace('-', ""))).await;
    });
}

#[test]
#[ignore = "needs root"]
fn a_machine_cannot_change_its_hosts_kernel() {
    tell(async |lab| {
        lab.raise().await;
        lab.create("a-1", Role::Worker).await;
        // None of these would do harm if its guard were missing.
        let run = async |script| lab.run("a-1", script).await;
        run("systemd-detect-virt --container").await;
        assert!(run("touch /plain; ! swapoff /plain 2>&1").await.contains("Not superuser"));
        let capabilities = run("setpriv --dump | grep bounding").await;
        assert!(capabilities.contains("sys_admin"));
        assert!(!capabilities.contains("sys_module") && !capabilities.contains("sys_time"));
        run("test ! -w /proc/sys/vm/swappiness && test -w /proc/sys/net/ipv4/ip_forward").await;
        let kinds =
            run("stat -fc %T /proc/sys/kernel/panic /proc/sys/vm/overcommit_memory /proc/swaps");
        assert_eq!(kinds.await, "tmpfs\ntmpfs\ntmpfs");
    });
}

fn ask(endpoint: SocketAddr) -> Option<String> {
    let mut answer = String::new();
    TcpStream::connect(endpoint).ok()?.read_to_string(&mut answer).ok()?;
    (!answer.is_empty()).then_some(answer)
}

#[test]
#[ignore = "needs root"]
fn the_api_follows_a_replaced_control_plane_with_no_cache() {
    let serve = format!(
        "systemd-run systemd-socket-activate -l {API_PORT} --accept --inetd cat /etc/machine-id"
    );
    tell(async |lab| {
        let endpoint = lab.raise().await.api_endpoint;
        let no_cache = tempfile::tempdir().unwrap();
        lab.local =
            Local::new(&lab.name, Cache::new(no_cache.path().into()), lab::program()).unwrap();
        let mut addresses = Vec::new();
        for _ in 0..2 {
            lab.local.destroy("a-1").await.unwrap();
            let machine = lab.create("a-1", Role::ControlPlane).await;
            lab.run("a-1", &serve).await;
            assert_eq!(until("the API answers", async || ask(endpoint)).await.trim(), machine.id);
            addresses.push(machine.address);
        }
        assert_ne!(addresses[0], addresses[1]);

        let other = MachineNetwork { cluster_id: "second".into(), ..lab.site.clone() };
        let refusal = lab.local.set_up_network(&other, None, quiet()).await.unwrap_err();
        assert!(refusal.message.ends_with("has the id first, not second"));

        lab.local.stop("a-1").await.unwrap();
        lab.local.take_down_network().await.unwrap();
        let _squatter = TcpListener::bind(endpoint).unwrap();
        assert_ne!(lab.raise().await.api_endpoint, endpoint);
        assert_eq!(fs::read_dir(no_cache.path()).unwrap().count(), 0);
    });
}

/// Answers every HTTP request, on the outside's address and on the host's loopback alike.
fn serve_http() -> u16 {
    let listener = TcpListener::bind("0.0.0.0:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client.read(&mut [0; 1024]);
            let _ = client.write_all(b"HTTP/1.0 200 OK\r\nContent-Length: 7\r\n\r\noutside");
        }
    });
    port
}

/// A resolver on the host's loopback, like systemd's, that knows one address for every name.
fn serve_dns() {
    let socket = UdpSocket::bind("127.0.0.53:53").unwrap();
    shell(
        "file=$(mktemp); echo nameserver 127.0.0.53 >$file; mount --bind $file /etc/resolv.conf; rm $file",
    );
    std::thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((length, client)) = socket.recv_from(&mut query) {
            let header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0];
            let answer = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 1, 0, 4, 198, 51, 100, 1];
            socket.send_to(&[&header, &query[12..length], &answer].concat(), client).unwrap();
        }
    });
}

#[test]
#[ignore = "needs root"]
fn the_outside_refuses_at_once_unless_there_is_an_uplink() {
    const UNKNOWN_NAME_AND_REFUSED: &str = "6\n7";
    tell(async |lab| {
        let port = serve_http();
        serve_dns();
        lab.raise().await;
        lab.create("a-1", Role::Worker).await;
        // Silence would be curl's status 28. The repeats outlast the kernel's rate limits.
        let get = |host: &str| format!("curl -4sm 4 http://{host}:{port}; echo $?");
        let (by_name, by_address) = (get("outside.test"), get(OUTSIDE));
        let closed = format!("for _ in $(seq 20); do {by_name}; {by_address}; done | sort -u");
        assert_eq!(lab.run("a-1", &closed).await, UNKNOWN_NAME_AND_REFUSED);
        let datagram = format!(
            "timeout 4 bash -c 'exec 3<>/dev/udp/{OUTSIDE}/9; echo >&3; cat <&3' 2>&1; true"
        );
        assert!(lab.run("a-1", &datagram).await.contains("Connection refused"));

        lab.site.links.uplink = true;
        lab.raise().await;
        assert_eq!(lab.run("a-1", &by_address).await, "outside0");
        assert_eq!(lab.run("a-1", &by_name).await, "outside0");
        // Where slirp4netns would offer the host's loopback.
        assert_eq!(lab.run("a-1", &get("172.29.72.2")).await, "7");

        lab.site.links.uplink = false;
        lab.raise().await;
        assert_eq!(lab.run("a-1", &closed).await, UNKNOWN_NAME_AND_REFUSED);
        lab.site.links.uplink = true;
        lab.raise().await;
    });
}

#[test]
#[ignore = "needs root"]
fn nothing_is_deleted_across_a_mount() {
    tell(async |lab| {
        lab.raise().await;
        lab.create("a-1", Role::Worker).await;
        let precious = tempfile::tempdir_in("/var/lib").unwrap();
        fs::write(precious.path().join("file"), "").unwrap();
        let point = lab.folder().join("machines/a-1/containerd/mine");
        fs::create_dir(&point).unwrap();
        rustix::mount::mount_bind(precious.path(), &point).unwrap();
        let refusals = [lab.local.destroy("a-1").await, lab.local.delete(false).await.map(drop)];
        shell(&format!("umount {}", point.display()));

        for refusal in refusals {
            assert!(refusal.unwrap_err().message.contains(point.to_str().unwrap()));
        }
        assert!(precious.path().join("file").exists());
        lab.run("a-1", "true").await;
    });
}

#[test]
#[ignore = "needs root"]
fn a_namespace_that_is_not_ours_is_neither_used_nor_removed() {
    tell(async |lab| {
        shell(&format!("ip netns add hullwright-{}", lab.name));
        let refusal = lab.local.set_up_network(&lab.site, None, quiet()).await;
        lab.local.save_record("").await.unwrap();
        lab.local.delete(false).await.unwrap();
        shell(&format!("ip netns delete hullwright-{}", lab.name));
        assert!(refusal.unwrap_err().message.contains("did not create"));
    });
}

#[test]
#[ignore = "needs root"]
fn a_killed_creation_is_finished_by_the_next_or_deleted() {
    tell(async |lab| {
        let mut up = Command::new(lab::program());
        up.arg(lab::cache_folder()).args([&lab.name, "up", "bare", "a-1", "a-2"]);
        up.stderr(Stdio::null()).process_group(0);
        let landmarks =
            ["image.new", "site.json", "machines/a-1", "machines/a-1/changes", "machines/a-2/run"];
        for (round, landmark) in landmarks.into_iter().chain(landmarks).enumerate() {
            let mut run = up.spawn().unwrap();
            while !lab.folder().join(landmark).exists() && run.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(200));
            }
            if run.try_wait().unwrap().is_none() {
                kill_process_group(Pid::from_child(&run), Signal::KILL).unwrap();
            }
            run.wait().unwrap();
            if round < landmarks.len() {
                assert!(up.status().unwrap().success());
                assert_eq!(lab.run("a-1", "hostname").await, "a-1");
                assert_eq!(lab.run("a-2", "hostname").await, "a-2");
            }
            // A helper that was only just starting takes a moment to find that it is not wanted.
            lab.local.delete(false).await.unwrap();
            until("no helper is left", async || lab.processes().is_empty().then_some(())).await;
            lab.delete().await;
        }
    });
}
