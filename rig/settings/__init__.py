"""What Surefoot stores in a .blend, and its upkeep."""
