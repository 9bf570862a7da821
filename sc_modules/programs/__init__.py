"""The DSPy modules, which draw samples and drive the core."""
