"""What sits above `sc_modules`: the in-process model and the command line."""
