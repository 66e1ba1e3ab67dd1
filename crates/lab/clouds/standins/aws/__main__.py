"""Usage: python -m standins.aws [POLICY.json ...]. With no policy, everything is allowed."""

import json
import sys
from pathlib import Path

from standins.aws.backend import Aws
from standins.front import serve

serve(Aws([json.loads(Path(path).read_text()) for path in sys.argv[1:]]))
