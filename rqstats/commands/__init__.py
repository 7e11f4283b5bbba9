"""One file for each command: what to fit and test, a call of the engine, and the tables."""
