# Tries the repository's own Action, against upstream's real servers.
name: action
on: workflow_dispatch
permissions:
  contents: read
jobs:
  cluster:
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ['1.33', '1.37']
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95
      - id: cluster
        uses: ./
        with:
          kubernetes: ${{ matrix.kubernetes }}
      - run: kubectl run pulled --image docker.io/library/busybox:1.37 --attach --rm --restart Never -- true
      - if: failure()
        run: hullwright logs -f "$CONFIG"
        env:
          CONFIG: ${{ steps.cluster.outputs.config }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.kubernetes }}
          path: hullwright-logs.tar.gz
