"""The 3D viewer's Python side: in a browser, in a notebook, in one file and as pictures."""
