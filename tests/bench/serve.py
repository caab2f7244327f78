"""`python -m tests.bench.serve FOLDER PORT`: serve a kept world again, until interrupted."""

import sys
from contextlib import suppress
from pathlib import Path

from tests.bench.world import DELAY
from tests.support.server import Server


class SamePort(Server):
    """The locks and settings of a kept world hold the port."""

    def server_bind(self):
        self.server_address = (self.server_address[0], int(sys.argv[2]))
        super().server_bind()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        SamePort(Path(sys.argv[1]), DELAY).stopping.wait()
