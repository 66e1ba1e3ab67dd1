apiVersion: v2
name: consul
description: One Consul server, and a client agent on each node. It knows nothing of tolerations.
version: 0.1.0
appVersion: 1.7.3
