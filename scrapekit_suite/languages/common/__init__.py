"""Reading a definition's file, for every language that is written in YAML or JSON.

`yaml_file` and `json_file` read text. Both give positions through the nodes of `tree`, and a
compiler gathers what is wrong in `problems`.
"""
