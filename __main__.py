"""`python -m surefoot` is the `surefoot` command."""

from .cli import main

main()
