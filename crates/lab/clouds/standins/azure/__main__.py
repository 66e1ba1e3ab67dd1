"""Serves one subscription until standard input closes."""

import tempfile
from pathlib import Path

from standins.azure.backend import Azure
from standins.azure.tls import Authority
from standins.front import serve

with tempfile.TemporaryDirectory(prefix="azure-standin-") as folder:
    authority = Authority(Path(folder))
    serve(Azure(authority.bundle), authority.server)
