title: Packages
rules:
- id: package-repo-misconfigured
  breaks: [packages]
  instead-of: [package-key-invalid, package-version-unavailable, package-source-missing]
  cause: A package source has a path, suite or version that does not exist, or is malformed.
    `pkgs.k8s.io` has one flat repository for each minor version, and answers 403 for any other
    path.
  evidence: A 403 or 404 from the repository, a missing Release file, or a source that apt cannot
    parse.
  fix: Write the source on one line as `deb [signed-by=/etc/apt/keyrings/kubernetes-apt-keyring.gpg]
    https://pkgs.k8s.io/core:/stable:/v1.NN/deb/ /`, with a released minor version and no patch
    number. For dnf, the `baseurl` ends in `/v1.NN/rpm/`.
  commands: [grep -rnE 'k8s.io|kubernetes' /etc/apt/sources.list* /etc/yum.repos.d]
  signatures:
  - summary: the source asks pkgs.k8s.io for a suite or version that it does not have
    source: report
      https://github.com/stibbons1990/hex/blob/HEAD/docs/blog/posts/2025-01-10-upgrading-single-node-kubernetes-cluster-on-ubuntu-studio-24-04-lexicon.md;
      report https://github.com/kubernetes/kubernetes/issues/124089; recalled
    phrases: [pkgs.k8s.io * kubernetes-xenial, "pkgs.k8s.io/core:/stable:/"]
    unless: ["sed ", apt.kubernetes.io]
    matching: pkgs\.k8s\.io\S* ?kubernetes-xenial|pkgs\.k8s\.io/core:/stable:/(?:v?1\.\d+\.\d+|1\.\d+|v?)/(?:deb|rpm)
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
    set-up: true
  - summary: the Kubernetes repository has nothing at the path that the source names
    source: report
      https://github.com/huweihuang/kubernetes-notes/blob/HEAD/node_modules/boom/README.md;
      Debian/apt apt-pkg/acquire-item.cc; recalled
    phrases:
    - 403 forbidden
    - 404 not found
    - does not have a release file
    - no longer has a release file
    - "status code: 403"
    - "status code: 404"
    - https error 403
    - https error 404
    - "returned error: 403"
    - "returned error: 404"
    unless: [proxy, apt.kubernetes.io]
    matching: (?:pkgs|packages)\.k8s\.io
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
  - summary: the download of the repository's key is refused, so its path is wrong
    source: public code
    phrases: ["the requested url returned error: 403", "the requested url returned error: 404"]
    near: [pkgs.k8s.io]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
  - summary: apt cannot parse the source in {file}
    source: Debian/apt apt-pkg/sourcelist.cc
    phrases:
    - malformed entry * in list file
    - malformed entry * in sources file
    - malformed line * in source list
    - is not known on line * in source list
    - malformed stanza * in source list
    matching: (?:list file|sources file|source list) ?(?P<file>/\S+)?
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
    fix: Correct the line named. A source is one line that starts with `deb`; one for pkgs.k8s.io
      ends in `/deb/ /`, with the space. Backslashes and curly quotes copied from a web page break
      it.
  - summary: one repository is listed twice, with different keys
    source: Debian/apt apt-pkg/deb/debmetaindex.cc
    phrases:
    - conflicting values set for option signed-by
    - conflicting values set for option trusted
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
    fix: Comment out one of the two sources, so that the repository is listed once.
  - summary: the source for the container runtime names a release that its repository lacks
    source: Debian/apt apt-pkg/acquire-item.cc; report
      https://github.com/kubernetes-sigs/kubespray/issues/5868; recalled
    phrases: [does not have a release file, "status code: 404", https error 404]
    matching: download\.docker\.com|download\.opensuse\.org\S*(?:kubic|cri-o)|cbs\.centos\.org\S*crio
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
    fix: "Name the distribution and release that this system is built on: on Mint or Kali, those of
      Ubuntu or Debian. CRI-O has moved to
      `download.opensuse.org/repositories/isv:/cri-o:/stable:/v1.NN`."
  - summary: dnf cannot parse a repository's file
    source: public code; recalled
    phrases: [file contains no section headers, failed loading * /etc/yum.repos.d/kubernetes.repo]
    near: [kubernetes, docker]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: apt ignores {file}, as its name does not end in `.list`
    source: report https://github.com/kubernetes/kubernetes/issues/122243
    phrases: [as it has an invalid filename extension]
    matching: 'ignoring file (?P<file>kubernetes\.\w+) in directory'
    unless: [.bak, .save, .old, .orig, .backup, .disabled]
    without: [["hit: * k8s.io", "get: * k8s.io"]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
    pasted: true
    fix: Rename the file so that it ends in `.list`, and run `apt-get update`.

- id: package-key-invalid
  breaks: [packages]
  instead-of: [package-version-unavailable, package-source-missing]
  cause: The package source is right, but the key that signs it has expired, is absent or cannot be
    read, so the package manager refuses the repository.
  evidence: "`EXPKEYSIG`, `NO_PUBKEY` or a failed GPG check for the repository of Kubernetes or of a
    runtime."
  fix: Move the old keyring aside, and download `Release.key` from the newest minor version's
    repository through `gpg --dearmor` into the file that `signed-by` names, with mode 644. Do not
    mark the source as trusted.
  commands:
  - gpg --show-keys /etc/apt/keyrings/kubernetes-apt-keyring.gpg
  - grep -rnE 'k8s.io|kubernetes' /etc/apt/sources.list* /etc/yum.repos.d
  signatures:
  - summary: the host's copy of the key for Kubernetes' packages has expired
    source: Debian/apt methods/gpgv.cc
    phrases:
    - expkeysig 234654da9a296436
    - expkeysig * isv:kubernetes
    - expkeysig * isv:cri-o
    - expkeysig * devel:kubic
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
  - summary: apt lacks the key that signs Kubernetes' packages
    source: Debian/apt methods/gpgv.cc; report https://github.com/kubernetes/release/issues/3219;
      recalled
    phrases: [no_pubkey 234654da9a296436, missing key de15b14486cd377b9e876e1a234654da9a296436]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
  - summary: apt cannot verify the Kubernetes repository
    source: Debian/apt methods/gpgv.cc; Debian/apt apt-pkg/acquire-item.cc; Debian/apt
      apt-pkg/indexcopy.cc
    phrases:
    - the following signatures
    - is not signed
    - signature verification failed
    - error occurred during the signature verification
    unless: [nosplit, nodata]
    matching: (?:pkgs|packages)\.k8s\.io|/kubernetes/apt|kubernetes-new
    without: [[403 forbidden]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
  - summary: apt lacks the key that signs the container runtime's packages
    source: Debian/apt methods/gpgv.cc
    phrases: [no_pubkey 7ea0a9c3f273fcd8, no_pubkey 4d64390375060aa4]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
    fix: Download the repository's key again into the file that its source's `signed-by` names, with
      mode 644.
  - summary: apt lacks the key of the old Kubernetes repository, of which this source is a mirror
    source: Debian/apt methods/gpgv.cc
    phrases:
    - no_pubkey b53dc80d13edef05
    - no_pubkey feea9169307ea071
    - no_pubkey 6a030b21ba07f4fb
    - no_pubkey 8b57c5c2836f4beb
    unless: [cloud-sdk]
    with: [[kubernetes-xenial]]
    without:
    - - apt.kubernetes.io
      - yum.kubernetes.io
      - packages.cloud.google.com * kubernetes-xenial
      - packages.cloud.google.com/yum/repos/kubernetes
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
    fix: "Fetch the mirror's own key, or better move to `pkgs.k8s.io` and its `Release.key`: the old
      repository ends at 1.28."
  - summary: the keyring for Kubernetes' packages was not written, or cannot be read
    source: Debian/apt methods/sqv.cc; recalled
    phrases:
    - apt/keyrings/kubernetes * no such file or directory
    - the key(s) in the keyring * are ignored as the file
    - no valid openpgp data found
    near: [kubernetes, k8s.io]
    without:
    - [could not resolve host, failed to connect to]
    - - apt.kubernetes.io
      - yum.kubernetes.io
      - packages.cloud.google.com * kubernetes-xenial
      - packages.cloud.google.com/yum/repos/kubernetes
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"
    fix: Make the folder with `mkdir -p -m 755 /etc/apt/keyrings`, download `Release.key` through
      `gpg --dearmor` into it, and give the file mode 644.
  - summary: dnf or yum cannot verify Kubernetes' packages
    source: rpm-software-management/dnf dnf/base.py; report
      https://github.com/kubernetes/kubernetes/issues/100757; recalled
    phrases:
    - repomd.xml signature could not be verified
    - repomd.xml gpg signature verification error
    - public key for * is not installed
    - gpg keys listed for the * repository are already installed
    matching: kube|cri-tools|cri-o|containerd
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
    fix: Point `gpgkey` at `repodata/repomd.xml.key` under the repository's own `baseurl`, and
      import it with `rpm --import`. Leave `gpgcheck` on.
  - summary: apt's verifier refuses the key that signs Kubernetes' packages
    source: Debian/apt methods/sqv.cc; recalled
    phrases: [signing key on de15b14486cd377b9e876e1a234654da9a296436]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "hit: * packages.k8s.io"
    fix: Keep a copy of the keyring, and download `Release.key` again from the newest minor
      version's repository. If the message speaks of a policy, move the source to a minor version
      that is still published. Do not mark the source as trusted.
  - summary: the host's copy of the key for Kubernetes' packages has expired
    source: report https://github.com/kubernetes/kubernetes/issues/128609
    phrases: ["[sc] [expired:"]
    matching: 'rsa2048\S* 2022-08-25'
    with: [[isv:kubernetes, de15b14486cd377b9e876e1a234654da9a296436]]
    without: [["2022-08-25 [sc] [expires:"]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
    pasted: true
  - summary: yum refuses a Kubernetes package that has no signature
    source: report https://github.com/kubernetes/kubernetes/issues/57855
    phrases: [.rpm is not signed]
    matching: kube(?:let|adm|ctl|rnetes-cni)|cri-tools
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
    pasted: true
    fix: Install a release that is signed, from `pkgs.k8s.io`. Leave `gpgcheck` on.

- id: package-held
  breaks: [packages]
  instead-of: [package-version-unavailable, package-source-missing, package-conflict]
  cause: The Kubernetes packages are held or excluded, so an install or upgrade is refused or passes
    them over.
  evidence: apt's refusal to change held packages, or dnf's exclude filter.
  fix: "Run `apt-mark unhold` on the package, upgrade it, and hold it again. For dnf or yum, add
    `--disableexcludes=kubernetes` (dnf 5: `--setopt=disable_excludes=kubernetes`)."
  commands: [apt-mark showhold, grep -rn exclude /etc/yum.repos.d /etc/dnf/dnf.conf]
  signatures:
  - summary: apt refuses to change held packages
    source: Debian/apt apt-private/private-install.cc
    phrases: [held packages were changed and -y was used]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: dnf's exclude list hides the packages
    source: rpm-software-management/dnf dnf/base.py; report
      https://github.com/kubermatic/kubeone/pull/3690
    phrases: [filtered out by exclude filtering, matches only excluded packages]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: the repository's exclude list hides the packages
    source: rpm-software-management/dnf dnf/base.py; rpm-software-management/dnf
      dnf/cli/commands/install.py; recalled
    phrases:
    - no package kube * available
    - "no match for argument: kube"
    - "unable to find a match: kube"
    with: [[exclude=kube]]
    without: [[disableexcludes, disable_excludes]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: apt keeps the held Kubernetes packages at their version
    source: Debian/apt apt-private/private-output.cc
    phrases: [packages have been kept back]
    near: [install kube, install -y kube, upgrade kube]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: apt will not replace a held Kubernetes package
    source: Debian/apt apt-pkg/algorithms.cc
    phrases: [this may be caused by held packages, you have held broken packages]
    with:
    - [kube * set on hold, hi kubelet, hi kubeadm, apt-mark hold * kube, apt-mark showhold]
    - ["depends: kube * is to be installed"]
    without: [[apt-mark unhold]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "hit: * packages.k8s.io"

- id: package-version-unavailable
  breaks: [packages]
  instead-of: [package-source-missing]
  cause: The version asked for is not in the configured repository. Each one on `pkgs.k8s.io` holds
    a single minor version, and its revisions end in `-1.1`, not `-00`.
  evidence: The package manager finds the package, but not that version.
  fix: Point the source at the minor version that you want, update the lists, and ask for a version
    that they show, such as `kubeadm=1.NN.P-*`.
  commands:
  - apt-cache madison kubeadm
  - dnf list --showduplicates kubeadm --disableexcludes=kubernetes
  signatures:
  - summary: the repository has no {package} {version}
    source: Debian/apt apt-pkg/cacheset.cc
    phrases:
    - version * for kube * was not found
    - version * for cri- * was not found
    - version * for containerd * was not found
    - version * for docker-ce * was not found
    matching: version (?P<version>\S+) for (?P<package>\S+) was
    without:
    - phrases:
      - apt.kubernetes.io
      - yum.kubernetes.io
      - packages.cloud.google.com * kubernetes-xenial
      - packages.cloud.google.com/yum/repos/kubernetes
      matching: "err:|e: |error|404|fail|release file"
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: the repository has no {package}
    source: rpm-software-management/dnf dnf/base.py; rpm-software-management/dnf
      dnf/cli/commands/install.py; report https://github.com/kubernetes/website/issues/34053;
      recalled
    phrases:
    - "no match for argument:"
    - "unable to find a match:"
    - no package * available
    - no available installation candidate for
    - unable to locate package
    - no package matching
    - no provider of
    matching: (?P<package>kube(?:let|adm|ctl)[-=]v?1\.\d[\w.*-]*)
    without:
    - phrases:
      - apt.kubernetes.io
      - yum.kubernetes.io
      - packages.cloud.google.com * kubernetes-xenial
      - packages.cloud.google.com/yum/repos/kubernetes
      matching: "err:|e: |error|404|fail|release file"
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version

- id: package-source-missing
  breaks: [packages]
  follows: [packages]
  cause: No configured repository offers the Kubernetes packages. The source was never added, or the
    lists were not updated after it was.
  evidence: The package manager knows no such package, and reports no fault in a source.
  fix: Add the `pkgs.k8s.io` source and key for one minor version, then run `apt-get update` or `dnf
    makecache`. Docker's repository holds `containerd.io`; a distribution's own is called
    `containerd`.
  commands:
  - apt-cache policy kubeadm
  - grep -rnE 'k8s.io|kubernetes' /etc/apt/sources.list* /etc/yum.repos.d
  signatures:
  - summary: no repository offers {package}
    source: Debian/apt apt-private/private-show.cc; Debian/apt apt-private/private-cacheset.cc;
      rpm-software-management/dnf dnf/base.py; rpm-software-management/dnf
      dnf/cli/commands/install.py
    phrases:
    - unable to locate package
    - has no installation candidate
    - "no match for argument:"
    - "unable to find a match:"
    - no package * available
    - no package matching
    matching: '(?:package|argument:|match:|matching) (?P<package>kube(?:let|adm|ctl|rnetes-cni)|containerd\.io|cri-o|cri-tools|docker-ce)(?: |$|\. |,)'
    without:
    - - apt.kubernetes.io
      - yum.kubernetes.io
      - packages.cloud.google.com * kubernetes-xenial
      - packages.cloud.google.com/yum/repos/kubernetes
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version

- id: package-repo-unreachable
  breaks: [packages]
  instead-of: [package-source-missing, package-key-invalid]
  cause: The machine cannot reach the repository of Kubernetes or of its runtime, for want of DNS, a
    route, a proxy setting or trust in a proxy's certificate.
  evidence: A failed lookup, connection or handshake for the repository's host.
  fix: Let the machine reach `pkgs.k8s.io` and `prod-cdn.packages.k8s.io`, to which it redirects.
    Behind a proxy, set `Acquire::https::Proxy` for apt or `proxy=` for dnf, and install the proxy's
    CA.
  commands: ["curl -IL https://pkgs.k8s.io/core:/stable:/v1.33/deb/Release"]
  signatures:
  - summary: the package manager cannot reach {host}
    source: Debian/apt methods/connect.cc; report
      https://github.com/huweihuang/kubernetes-notes/blob/HEAD/node_modules/verror/README.md; report
      https://github.com/kubernetes/release/issues/3818; recalled
    phrases:
    - temporary failure resolving
    - could not resolve
    - could not connect to
    - unable to connect to
    - cannot initiate the connection to
    - certificate verification failed
    - failed to connect to
    - curl error (
    - could not handshake
    - in connection to pkgs.k8s.io
    - in connection to prod-cdn.packages.k8s.io
    - in connection to download.docker.com
    matching: (?P<host>(?:prod-cdn\.packages|pkgs)\.k8s\.io|download\.docker\.com)
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - "hit: * packages.k8s.io"

- id: package-manager-locked
  breaks: [packages]
  instead-of: [package-source-missing]
  cause: Another process holds the package manager's lock, usually unattended-upgrades or cloud-init
    just after boot.
  evidence: apt or yum gives up on its lock.
  fix: Wait for that process to end; in a script, run `cloud-init status --wait` first and pass `-o
    DPkg::Lock::Timeout=600`. Do not delete the lock file.
  commands: [fuser -v /var/lib/dpkg/lock-frontend /var/lib/apt/lists/lock]
  signatures:
  - summary: another process holds the package manager's lock
    source: Debian/apt apt-pkg/contrib/fileutl.cc; Debian/apt apt-pkg/deb/debsystem.cc; report
      https://github.com/kubernetes-sigs/image-builder/pull/2130; recalled
    phrases:
    - could not get lock /var/
    - is another process using it?
    - yum lockfile is held by another process
    - failed to lock apt for exclusive operation
    unless: [waiting for cache lock, permission denied]
    without: [["are you root?"]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
      - unpacking * over (
      - setting up * ) ...

- id: package-install-interrupted
  breaks: [packages]
  cause: An earlier install was cut short or damaged the package database, and the package manager
    does nothing more until that is fixed.
  evidence: dpkg's or rpm's own complaint.
  fix: Run `dpkg --configure -a`, then `apt-get -f install`. For rpm, copy /var/lib/rpm aside and
    run `rpm --rebuilddb`.
  commands: [dpkg --audit]
  signatures:
  - summary: dpkg was interrupted, and must finish first
    source: Debian/apt apt-pkg/deb/debsystem.cc
    phrases: ["dpkg was interrupted, you must manually run"]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: rpm cannot open its database
    source: public code; recalled
    phrases: [rpmdb open failed, cannot open packages database in]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version

- id: package-conflict
  breaks: [packages]
  cause: Two packages that are wanted or installed exclude each other, such as Docker's
    `containerd.io` and the distribution's `containerd`, `runc` or `podman`, or a dependency is not
    on offer.
  evidence: An unmet dependency, a conflict or a file that two packages hold.
  fix: Take the runtime from one source only, and the kubelet, `kubernetes-cni` and `cri-tools` from
    one repository. Removing the other runtime's package stops its containers, so drain the node
    first.
  commands: [apt-cache policy containerd containerd.io runc kubernetes-cni cri-tools]
  signatures:
  - summary: the packages' dependencies cannot all be met
    source: Debian/apt apt-private/private-output.cc; Debian/apt apt-pkg/deb/dpkgpm.cc; report
      https://github.com/kubernetes/kubernetes/issues/75681; recalled
    phrases:
    - "depends: * but it is not"
    - "depends: * is to be installed"
    - "conflicts: containerd"
    - "conflicts: runc"
    - trying to overwrite * which is also in package
    matching: kube(?:let|adm|ctl|rnetes-cni)|containerd|cri-tools|cri-o|docker-ce|runc
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: dnf cannot satisfy the packages' dependencies
    source: rpm-software-management/libdnf libdnf/goal/Goal.cpp; report
      https://github.com/kubernetes/release/issues/1371; recalled
    phrases:
    - but none of the providers can be installed
    - conflicts with * provided by
    - nothing provides * needed by
    - conflicts with file from package
    - conflicts between attempted installs of
    - "requires: container-selinux"
    - "requires: kubernetes-cni"
    matching: kube(?:let|adm|ctl|rnetes-cni)|containerd|cri-tools|cri-o|docker-ce|runc|container-selinux
    without: [[filtered out by exclude filtering]]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: yum cannot satisfy what {package} needs
    source: report https://github.com/kubernetes/website/issues/23713
    phrases: ["error: package: "]
    with: [["requires:"]]
    matching: 'package: (?:\d+:)?(?P<package>kube(?:let|adm)|containerd\.io|cri-o|docker-ce)-'
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
    pasted: true
    fix: Enable the distribution's base and extras repositories, which hold `conntrack-tools`,
      `socat` and `container-selinux`, and install again.
  - summary: the kubelet's package excludes another that holds the network plugins
    source: report https://github.com/kubernetes/kubernetes/issues/92240; report
      https://github.com/kubernetes/kubernetes/issues/92242
    phrases:
    - kubelet- * conflicts with containernetworking-plugins
    - kubernetes-cni is obsoleted by kubelet
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
    pasted: true

- id: distribution-repo-retired
  breaks: [packages]
  instead-of: [package-source-missing]
  cause: The operating system is past its end of life and its mirrors are gone, so every install
    fails.
  evidence: A failure for CentOS's mirror list, or a retired release's missing Release file.
  fix: "Move to a supported release. Until then, point the system's sources at its archive:
    `vault.centos.org`, `archive.debian.org` or `old-releases.ubuntu.com`."
  commands: [cat /etc/os-release]
  signatures:
  - summary: CentOS's mirrors no longer serve this release
    source: a public report; recalled
    phrases: ["could not resolve host: mirrorlist.centos.org", no urls in mirrorlist]
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version
  - summary: the mirrors no longer serve this release
    source: Debian/apt apt-pkg/acquire-item.cc
    phrases: [does not have a release file, no longer has a release file]
    matching: (?:deb\.debian\.org|security\.debian\.org|(?:archive|security|ports)\.ubuntu\.com)\S* \S+ release
    until:
    - bootstrapped
    - said:
      - setting up kubeadm (
      - setting up kubelet (
      - setting up containerd
      - "[init] using kubernetes version"
      - "[preflight] running pre-flight"
      - "installing : kubeadm"
      - "upgrading : kubeadm"
      - kubeadm is already the newest version

harmless:
- why: apt and debconf remark on how they are run, and carry on.
  phrases:
  - apt does not have a stable cli interface
  - "debconf: unable to initialize frontend"
  - "debconf: delaying package configuration"
  - "dpkg-preconfigure: unable to re-open stdin"
  - apt-key is deprecated
  - key is stored in legacy trusted.gpg keyring
  - apt-key output should not be parsed
  - is configured multiple times in
  - download is performed unsandboxed as root
  - skipping acquire of configured file
  - waiting for cache lock
  - setting locale failed
  - "locale: cannot set lc_"
  - possible missing firmware
  - can not write log (is /dev/pts mounted
  - policy-rc.d denied execution
  - "could not execute systemctl:"
  - failed to retrieve available kernel versions
  - failed to check for processor microcode upgrades
  - libgpg-error
  - liberror-perl
  - perl-error
- why: dnf and yum try the next mirror, or do without a subscription.
  phrases:
  - "[mirror] * status code"
  - "[mirror] * curl error"
  - trying other mirror
  - unable to read consumer identity
  - this system is not registered with an entitlement server
  - failed to set locale, defaulting to
  - is listed more than once in the configuration
  - rpmdb altered outside of yum
  - delta rpms disabled because
