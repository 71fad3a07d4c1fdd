import os

# `make test-dist` builds the packages, and says where it has installed the library.
if "VIVACE_PREFIX" not in os.environ:
    collect_ignore_glob = ["test_*.py"]
