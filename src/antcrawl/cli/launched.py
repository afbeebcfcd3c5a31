"""The entry point of the commands that the web interface starts on a MongoDB store.

The address may hold a password, and other users can read a process's arguments, so it comes in a variable.
"""

import os
import sys

from antcrawl.cli.main import main
from antcrawl.web.launching import with_store

if __name__ == "__main__":
    sys.exit(main(with_store(sys.argv[1:], os.environ["ANTCRAWL_STORE"])))
