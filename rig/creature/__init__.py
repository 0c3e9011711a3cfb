"""Finds and reads the creature that Walk and Plant work on."""
