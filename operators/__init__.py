"""Thin operators: context in, one `api` call, report out."""

from . import chains, solving

CLASSES = (*chains.CLASSES, *solving.CLASSES)
