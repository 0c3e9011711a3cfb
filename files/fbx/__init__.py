"""FBX: its tree of nodes, importing it, adding takes to it, and exporting a new one."""
