"""Each command's options, as a dataclass whose fields are its flags.

``--help`` imports all of these modules, so they import nothing heavy.
"""
