"""One file a solver, and the moves that they share. `solvers/dispatch.py` chooses among them."""
