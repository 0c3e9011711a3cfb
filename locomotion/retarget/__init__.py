"""Plays one body's motion on another: pairs their bones by anatomy, and makes a reference for the fit."""
