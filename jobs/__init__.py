"""One file a job, each read top to bottom: preflight, read, compute, write, report. `api.py` re-exports them."""
