"""The bytes of files, and who may read them.

`stores` keeps bytes under their hash, and `holds` says who has them. `sources` is how a call reaches them.
Only `holds`, `models`, `uploads` and `downloads` need Django.
"""
