"""The least, smoothest change to a clip that holds its contacts. docs/fit.md has the method."""
