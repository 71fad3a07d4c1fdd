"""Turn a user's own Keras code into a graph, with that user's Keras. See docs/custom.md."""
