import importlib.util

# They need Keras, which `make test-keras` installs.
collect_ignore_glob = [] if importlib.util.find_spec("keras") else ["*.py"]
