"""Thin operators: context in, one `api` call, report out."""

from . import chains, posing, solving

CLASSES = (*chains.CLASSES, *solving.CLASSES, *posing.CLASSES)
