"""The build engine: plans a build, runs its stale cells and commits them. It knows no theme by name."""
