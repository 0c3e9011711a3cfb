"""glTF: its document, importing it, adding animations to it, and exporting a new one."""
